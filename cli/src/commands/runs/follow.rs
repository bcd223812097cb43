//! Printing the end of a log, and what is added to it.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::terminal::print_line;

/// How often a log is looked at.
pub(super) const INTERVAL: Duration = Duration::from_millis(200);

/// How far back a log is read.
const TAIL_BYTES: u64 = 1 << 20;
const LIVE_LINES: usize = 200;
const ENDED_CHARACTERS: usize = 12_000;

/// Prints a log's last lines, and then its new ones until `goes_on`, which should pause, says no.
pub(super) fn follow(path: &Path, mut goes_on: impl FnMut() -> Result<bool>) -> Result<()> {
    let (mut log, mut line) = (None, Vec::new());
    let mut is_live = true;
    loop {
        if log.is_none() {
            log = tail(path, |end| {
                let breaks = end.iter().enumerate().filter(|(_, byte)| **byte == b'\n');
                breaks.rev().nth(LIVE_LINES).map_or(0, |(at, _)| at + 1)
            })?;
        }
        while let Some(log) = &mut log
            && log.read_until(b'\n', &mut line)? > 0
            && line.ends_with(b"\n")
        {
            print(&std::mem::take(&mut line))?;
        }
        if !is_live {
            return print(&line);
        }
        is_live = goes_on()?;
    }
}

/// Prints the end of a log that will not grow.
pub(super) fn print_end(path: &Path) -> Result<()> {
    let log = tail(path, |end| {
        let is_start = |byte: u8| byte & 0xC0 != 0x80;
        let characters = end.iter().enumerate().filter(|(_, byte)| is_start(**byte));
        characters.rev().nth(ENDED_CHARACTERS - 1).map_or(0, |(at, _)| at)
    })?;
    let mut end = Vec::new();
    log.with_context(|| format!("there is no {}", path.display()))?.read_to_end(&mut end)?;
    print(&end)
}

/// Opens a log, if it exists, at the offset that `start` picks from its last bytes.
fn tail(path: &Path, start: impl FnOnce(&[u8]) -> usize) -> Result<Option<BufReader<File>>> {
    let mut file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        file => file.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let from = file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    let mut end = Vec::new();
    file.by_ref().take(TAIL_BYTES).read_to_end(&mut end)?;
    file.seek(SeekFrom::Start(from + start(&end) as u64))?;
    Ok(Some(BufReader::new(file)))
}

fn print(bytes: &[u8]) -> Result<()> {
    String::from_utf8_lossy(bytes).lines().try_for_each(print_line)
}
