//! Cuts a stream of bytes into whole lines, in bounded memory.

use std::mem;

use memchr::{memchr, memrchr};

/// The longest line that is passed on, in bytes, without its newline.
pub const MAX_LINE: usize = 16 << 20;

/// One or more whole lines, exactly as they were written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lines<'a>(&'a [u8]);

impl<'a> Lines<'a> {
    /// Lines that each end in a newline, except perhaps the last.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// All of them with their newlines. Only the last line of a stream can lack one.
    pub fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// Each of them without its newline.
    pub fn iter(self) -> impl Iterator<Item = &'a [u8]> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let end = memchr(b'\n', rest).or((!rest.is_empty()).then_some(rest.len()))?;
            let line = &rest[..end];
            rest = rest.get(end + 1..).unwrap_or_default();
            Some(line)
        })
    }
}

pub(super) enum Piece<'a> {
    Lines(Lines<'a>),
    Skipped(u64),
}

/// Holds the line that is still being written.
pub(super) struct Splitter {
    limit: usize,
    /// The start of that line; empty once it is over the limit.
    partial: Vec<u8>,
    length: u64,
}

impl Splitter {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit, partial: Vec::new(), length: 0 }
    }

    /// Emits every line that `chunk` completes. A chunk is never longer than the limit.
    pub(super) fn push(&mut self, mut chunk: &[u8], emit: &mut impl FnMut(Piece<'_>)) {
        if self.length > 0
            && let Some(newline) = memchr(b'\n', chunk)
        {
            self.extend(&chunk[..newline]);
            self.partial.push(b'\n');
            self.flush(emit);
            chunk = &chunk[newline + 1..];
        }
        let (whole, rest) = chunk.split_at(memrchr(b'\n', chunk).map_or(0, |newline| newline + 1));
        if !whole.is_empty() {
            emit(Piece::Lines(Lines(whole)));
        }
        self.extend(rest);
    }

    /// Emits the line that is held, as at the end of the stream.
    pub(super) fn flush(&mut self, emit: &mut impl FnMut(Piece<'_>)) {
        let line = mem::take(&mut self.partial);
        match mem::take(&mut self.length) {
            0 => {}
            length if length > self.limit as u64 => emit(Piece::Skipped(length)),
            _ => emit(Piece::Lines(Lines(&line))),
        }
    }

    fn extend(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        if self.length > self.limit as u64 {
            self.partial = Vec::new();
        } else {
            self.partial.extend_from_slice(bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lines_do_not_depend_on_how_the_bytes_arrive() {
        const LIMIT: usize = 8;
        for seed in 0..500 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let text: Vec<u8> =
                (0..rng.usize(..120)).map(|_| b"ab\r\xff\0\n"[rng.usize(..6)]).collect();
            let expected: Vec<_> =
                text.split_inclusive(|&byte| byte == b'\n')
                    .map(|line| line.strip_suffix(b"\n").unwrap_or(line))
                    .map(|line| {
                        if line.len() > LIMIT { Err(line.len() as u64) } else { Ok(line.to_vec()) }
                    })
                    .collect();

            let mut seen = Vec::new();
            let mut emit = |piece: Piece<'_>| match piece {
                Piece::Lines(lines) => seen.extend(lines.iter().map(|line| Ok(line.to_vec()))),
                Piece::Skipped(length) => seen.push(Err(length)),
            };
            let mut splitter = Splitter::new(LIMIT);
            for chunk in text.chunks(rng.usize(1..=LIMIT)) {
                splitter.push(chunk, &mut emit);
                assert!(splitter.partial.len() <= LIMIT, "seed {seed}");
            }
            splitter.flush(&mut emit);
            assert_eq!(seen, expected, "seed {seed}");
        }
    }
}
