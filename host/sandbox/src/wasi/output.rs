//! Sends what a plugin prints to the log, a line at a time.

use std::collections::VecDeque;
use std::mem;

use crate::Cause;
use crate::fault::printable;
use crate::imports::Host;

pub(super) const STDOUT: u32 = 0;
pub(super) const STDERR: u32 = 1;
/// How much a plugin is told that it may write at once.
pub(super) const PERMIT: u64 = 64 << 10;
/// Enough for the end of a traceback.
const LAST_LINES: usize = 8;

#[derive(Default)]
pub(super) struct Output {
    /// For each stream, the start of a line whose end has not come.
    partial: [Vec<u8>; 2],
    last_errors: VecDeque<String>,
}

impl Host {
    pub(super) fn print(&mut self, stream: u32, bytes: &[u8]) -> Result<(), Cause> {
        self.hear(bytes.len())?;
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.wasi.output.partial[stream as usize].extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                self.end_line(stream);
            }
        }
        Ok(())
    }

    /// Logs unfinished lines, and returns the last of what this call printed on standard error.
    pub(crate) fn end_output(&mut self) -> Option<String> {
        self.end_line(STDOUT);
        self.end_line(STDERR);
        let lines = Vec::from(mem::take(&mut self.wasi.output.last_errors));
        (!lines.is_empty()).then(|| printable(&lines.join(" / ")))
    }

    fn end_line(&mut self, stream: u32) {
        let Output { partial, last_errors } = &mut self.wasi.output;
        let bytes = mem::take(&mut partial[stream as usize]);
        if bytes.trim_ascii().is_empty() {
            return;
        }
        let line = printable(&String::from_utf8_lossy(bytes.trim_ascii_end()));
        tracing::info!("plugin {}: {line}", self.plugin.manifest().name);
        if stream == STDERR {
            last_errors.push_back(line.trim_start().into());
            last_errors.drain(..last_errors.len().saturating_sub(LAST_LINES));
        }
    }
}
