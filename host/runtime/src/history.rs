//! Reading the event log as it is, for its operator.

use anyhow::Result;
pub use wave_store::Entry;
use wave_store::Filter;
use wave_supervisor::Doorbell;

use crate::Repo;

/// Which events to show. An empty field matches every event.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// Only those after this sequence number.
    pub after: u64,
    /// Only this project's.
    pub project: Option<String>,
    /// Only this lane's.
    pub lane: Option<String>,
    /// Only this wave's.
    pub wave: Option<u32>,
    /// Only those of these types.
    pub types: Vec<String>,
    /// Only those that this agent caused, or that are about it.
    pub agent: Option<String>,
    /// Then wait for more, for ever.
    pub follow: bool,
}

impl Query {
    fn matches(&self, entry: &Entry) -> bool {
        let mut names = entry.scope.lane.split('/');
        let agrees = |wanted: &Option<String>, name: Option<&str>| {
            wanted
                .as_ref()
                .is_none_or(|wanted| name.is_some_and(|name| name.eq_ignore_ascii_case(wanted)))
        };
        let involves = |agent: &String| {
            let data: serde_json::Value = serde_json::from_str(&entry.data).unwrap_or_default();
            entry.actor.strip_prefix("agent:") == Some(agent) || data["agentId"] == *agent
        };
        agrees(&self.project, names.next())
            && agrees(&self.lane, names.next())
            && (self.types.is_empty() || self.types.contains(&entry.name))
            && self.agent.as_ref().is_none_or(involves)
    }
}

/// Shows the matching events in order.
pub fn read(repo: &Repo, query: &Query, mut show: impl FnMut(&Entry) -> Result<()>) -> Result<()> {
    let store = if query.follow { repo.store()? } else { repo.store_for_reading()? };
    let mut doorbell = query.follow.then(|| Doorbell::open(&repo.doorbell())).transpose()?;
    let mut filter = Filter { after: query.after, lane: None, wave: query.wave };
    loop {
        store.scan(&filter.clone(), |entry| {
            filter.after = entry.moment.seq;
            if query.matches(&entry) { show(&entry) } else { Ok(()) }
        })?;
        match &mut doorbell {
            Some(doorbell) => doorbell.wait_blocking(None)?,
            None => return Ok(()),
        };
    }
}

/// Checks the hash chain. Returns how many events there are, and the hash that covers them all.
pub fn verify(repo: &Repo) -> Result<(u64, String)> {
    repo.store_for_reading()?.consistently(|store| {
        let (count, mut newest) = (store.verify()?, String::new());
        store.scan(
            &Filter { after: count.saturating_sub(1), ..Filter::default() },
            |entry| -> Result<()> {
                newest = hex::encode(entry.hash);
                Ok(())
            },
        )?;
        Ok((count, newest))
    })
}
