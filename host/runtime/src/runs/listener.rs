use std::time::Duration;

use anyhow::Result;
use wave_supervisor::Doorbell;

use crate::Repo;

/// Waits for anything to be logged in a workspace.
#[derive(Debug)]
pub struct Listener(Option<Doorbell>);

impl Listener {
    /// Hears everything from now on. Where nothing has ever run, it creates nothing and only waits.
    pub fn new(repo: &Repo) -> Self {
        let bell = repo.doorbell();
        let has_state = bell.parent().is_some_and(|folder| folder.exists());
        Self(has_state.then(|| Doorbell::open(&bell).ok()).flatten())
    }

    /// Returns at the next event, or after `limit`, since a process that dies rings no bell.
    pub fn wait(&mut self, limit: Duration) -> Result<()> {
        match &mut self.0 {
            Some(bell) => drop(bell.wait_blocking(Some(limit))?),
            None => std::thread::sleep(limit),
        }
        Ok(())
    }
}
