//! JSON Lines files that follow the log.
//!
//! Each of our lines names the event that it came from, so the file is its own cursor: one that
//! is behind, cut short or deleted catches up at the next write. Other tools' lines are left alone.

use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wave_engine::{Event, Record, Situation};
use wave_store::{Entry, Filter, Scope, Store};

use crate::desk::Desk;
use crate::import::IMPORT;
use crate::layout::Layout;
use crate::{Repo, files};

/// The key that marks a line as ours. Its value is `<log identity>:<sequence number>`.
pub(crate) const MARK: &str = "waveEvent";

/// The value of [`MARK`] in a file that is written whole.
pub(crate) fn mark(store: &Store) -> Result<String> {
    Ok(format!("{}:{}", store.identity()?, store.head()?))
}

pub(crate) fn coordination_log(desk: &Desk) -> Result<()> {
    let path = desk.repo.path(desk.layout().file("coordination", ".jsonl"));
    catch_up(&desk.store, &desk.scope, &path, |entry| {
        let Event::RecordWritten(record) = entry.event()? else { return Ok(Vec::new()) };
        Ok(vec![json!(record)])
    })
}

/// The same file for a dry run, whose seeds are in no log: each record as it stands.
pub(crate) fn coordination_preview(
    repo: &Repo,
    store: &Store,
    situation: Situation<'_>,
) -> Result<()> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Marked<'a> {
        #[serde(flatten)]
        record: &'a Record,
        wave_event: &'a str,
    }
    let (wave_event, mut lines) = (&mark(store)?, Vec::new());
    for record in situation.coordination.records() {
        serde_json::to_writer(&mut lines, &Marked { record, wave_event })?;
        lines.push(b'\n');
    }
    files::replace(&repo.path(Layout::of(situation.plan).file("coordination", ".jsonl")), lines)
}

/// Appends the lines that `lines_of` makes of each event that the file has not reached.
pub(super) fn catch_up(
    store: &Store,
    scope: &Scope,
    path: &Path,
    mut lines_of: impl FnMut(&Entry) -> Result<Vec<Value>>,
) -> Result<()> {
    Follower::extend(store, path, |file| {
        store.scan(&Filter::of(scope, file.reached), |entry| file.follow(&entry, &mut lines_of))
    })
}

/// One such file, held against every other writer.
pub(super) struct Follower {
    out: BufWriter<File>,
    identity: String,
    /// The last event that the file has seen.
    pub(super) reached: u64,
    has_originals: bool,
}

impl Follower {
    pub(super) fn extend(
        store: &Store,
        path: &Path,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let append = || -> Result<()> {
            files::create_parent(path)?;
            let file = OpenOptions::new().read(true).append(true).create(true).open(path)?;
            file.lock()?;
            let identity = store.identity()?;
            let reached = resume(&file, &identity)?;
            let has_originals = file.metadata()?.len() > 0;
            let mut follower = Self { out: BufWriter::new(file), identity, reached, has_originals };
            write(&mut follower)?;
            Ok(follower.out.flush()?)
        };
        append().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Moves on to `entry`, and appends the lines that `lines_of` makes of it.
    pub(super) fn follow(
        &mut self,
        entry: &Entry,
        lines_of: impl FnOnce(&Entry) -> Result<Vec<Value>>,
    ) -> Result<()> {
        self.reached = entry.moment.seq;
        if entry.actor == IMPORT && self.has_originals {
            return Ok(());
        }
        lines_of(entry)?.into_iter().try_for_each(|line| self.append(line))
    }

    /// Appends a line, marked with the event that the file has reached.
    pub(super) fn append(&mut self, mut line: Value) -> Result<()> {
        line[MARK] = format!("{}:{}", self.identity, self.reached).into();
        Ok(writeln!(self.out, "{line}")?)
    }
}

/// Drops a torn last line, and returns the last event of this log that the file has.
fn resume(file: &File, identity: &str) -> io::Result<u64> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Marked<'a> {
        wave_event: &'a str,
    }
    let reached = |line: &[u8]| {
        let (log, seq) =
            serde_json::from_slice::<Marked<'_>>(line).ok()?.wave_event.split_once(':')?;
        seq.parse().ok().filter(|_| log == identity)
    };
    let mut window = 4096;
    loop {
        let length = file.metadata()?.len();
        let start = length.saturating_sub(window);
        let mut tail = vec![0; (length - start) as usize];
        file.read_exact_at(&mut tail, start)?;
        let whole = tail.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        if whole < tail.len() && (whole > 0 || start == 0) {
            file.set_len(start + whole as u64)?;
        }
        match tail[..whole].rsplit(|&byte| byte == b'\n').find_map(reached) {
            Some(seq) => return Ok(seq),
            None if start == 0 => return Ok(0),
            None => window *= 16,
        }
    }
}
