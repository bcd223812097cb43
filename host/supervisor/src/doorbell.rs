//! A file that one process touches to wake others.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::fs::inotify::WatchFlags;

use crate::error::{Context, Result};
use crate::folder_watch::FolderWatch;
use crate::sys;

/// Wakes every [`Doorbell`] on `path`. It opens and closes the file, and never waits for anyone.
pub fn ring(path: &Path) -> Result<()> {
    File::options().create(true).append(true).open(path).map(drop).context("ring", path)
}

/// Hears every [`ring`] that comes after it was opened.
///
/// Rings that pile up count as one, and a wait may also end without one, so look for the news
/// after each wait.
#[derive(Debug)]
pub struct Doorbell {
    path: PathBuf,
    watch: FolderWatch,
}

impl Doorbell {
    /// Starts listening, and creates the file's folder if it is missing.
    pub fn open(path: &Path) -> Result<Self> {
        // Watching the folder keeps the bell working when its file is deleted and made again.
        let folder = sys::folder_of(path);
        fs::create_dir_all(folder).context("create", folder)?;
        let watch = FolderWatch::new(folder, WatchFlags::CLOSE_WRITE).context("watch", folder)?;
        Ok(Self { path: path.into(), watch })
    }

    /// Waits for a ring. Dropping the future loses none, so it may be used in `select!`.
    pub async fn wait(&mut self) -> Result<()> {
        loop {
            self.watch.ready().await.context("watch", &self.path)?;
            if self.rang()? {
                return Ok(());
            }
        }
    }

    /// Blocks until a ring, or returns `false` after `timeout`.
    pub fn wait_blocking(&mut self, timeout: Option<Duration>) -> Result<bool> {
        let began = Instant::now();
        loop {
            let left = timeout.map(|timeout| timeout.saturating_sub(began.elapsed()));
            self.watch.wait(left, None).context("watch", &self.path)?;
            let rang = self.rang()?;
            if rang || left == Some(Duration::ZERO) {
                return Ok(rang);
            }
        }
    }

    fn rang(&self) -> Result<bool> {
        self.watch.take(|name| Some(name) == self.path.file_name()).context("watch", &self.path)
    }
}
