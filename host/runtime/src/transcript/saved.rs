//! Reads the claims in a log that is already on disk.

use std::io::Read;

use wave_engine::markers::Claims;
use wave_sandbox::executor::{Channel, Event, Exit, Session};

use super::Error;
use super::reader::Reader;
use crate::Repo;
use crate::plugins::Catalog;

const CHUNK_BYTES: u64 = 64 << 10;

/// What closure would accept from `log`, read in bounded memory.
///
/// `session` is a fresh one of the executor that wrote the log. `prompt` and `report` are the
/// texts of the agent's prompt and report file, or empty.
pub fn scan(
    mut log: impl Read,
    mut session: Session,
    prompt: &str,
    report: &str,
) -> Result<Claims, Error> {
    let mut reader = Reader::new(prompt);
    let mut read =
        |events: Vec<Event>| events.iter().for_each(|event| reader.event(event, &mut |_| {}));
    let mut chunk = Vec::new();
    while log.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk).map_err(Error::Read)? > 0 {
        read(session.feed(Channel::Stdout, &chunk)?);
        chunk.clear();
    }
    read(session.finish(Exit { code: Some(0), ..Exit::default() })?.events);

    let mut claims = reader.finish(&mut |_| {}).claims;
    claims.read_report(report);
    Ok(claims)
}

/// A session of one of the workspace's executors, for reading a saved log.
pub fn session(repo: &Repo, executor: &str) -> anyhow::Result<Session> {
    let catalog = Catalog::load(repo, &wave_plan::Config::load(repo.root())?, &Default::default())?;
    Ok(catalog.executor(&executor.to_lowercase())?.session("")?)
}
