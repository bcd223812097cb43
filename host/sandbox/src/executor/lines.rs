//! Cuts a byte stream into batches of whole lines, in bounded memory.

use std::mem;

use crate::MAX_LINE_BYTES;

/// What a piece of the stream completed.
pub(super) enum Batch {
    /// Whole lines, each ended by LF.
    Lines(String),
    /// A line that was too long to keep.
    Skipped,
}

#[derive(Default)]
pub(super) struct LineBuffer {
    /// The start of a line whose end has not come.
    partial: Vec<u8>,
    /// The current line is over the limit, and is being dropped.
    skipping: bool,
}

impl LineBuffer {
    /// Takes the next `bytes`, which must themselves be shorter than the longest line.
    pub(super) fn push(&mut self, mut bytes: &[u8]) -> Vec<Batch> {
        let mut batches = Vec::new();
        let line_end = memchr::memchr(b'\n', bytes);
        if !self.skipping && self.partial.len() + line_end.unwrap_or(bytes.len()) > MAX_LINE_BYTES {
            *self = Self { partial: Vec::new(), skipping: true };
            batches.push(Batch::Skipped);
        }
        if self.skipping {
            let Some(end) = line_end else { return batches };
            self.skipping = false;
            bytes = &bytes[end + 1..];
        }
        let (whole, rest) = bytes.split_at(memchr::memrchr(b'\n', bytes).map_or(0, |end| end + 1));
        if !whole.is_empty() {
            self.partial.extend_from_slice(whole);
            batches.push(Batch::Lines(text(mem::take(&mut self.partial))));
        }
        self.partial.extend_from_slice(rest);
        batches
    }

    /// Ends a last line that has no line end.
    pub(super) fn flush(&mut self) -> Vec<Batch> {
        if self.partial.is_empty() { Vec::new() } else { self.push(b"\n") }
    }
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}
