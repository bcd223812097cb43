//! Reads the claims in a log that is already on disk.

use std::io::Read;

use wave_engine::markers::Claims;
use wave_sandbox::executor::{Channel, Event, Exit, Session};
use wave_sandbox::{Plugin, Sandbox, World};

use super::Error;
use super::reader::Reader;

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

/// A session of one of the executors that ship with `wave`, for reading a saved log.
pub fn first_party_session(executor: &str) -> Result<Session, Error> {
    let sandbox = Sandbox::for_user();
    let executors: Vec<Plugin> = (wave_plugins::ALL.iter())
        .filter_map(|&(_, component)| sandbox.load(component).ok())
        .filter(|plugin| plugin.manifest().world == World::Executor)
        .collect();
    match executors.iter().find(|plugin| plugin.manifest().name.eq_ignore_ascii_case(executor)) {
        Some(plugin) => Ok(plugin.session("")?),
        None => {
            let known = executors.iter().map(|plugin| plugin.manifest().name.clone()).collect();
            Err(Error::UnknownExecutor(executor.into(), known))
        }
    }
}
