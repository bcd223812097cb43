//! Removes whole copies of the prompt, which some executors print back.
//!
//! Lines that may be the start of a copy are held until the copy either completes or breaks off.

use std::collections::VecDeque;

use serde::de::IgnoredAny;

use super::claims::Claims;
use super::fences::Fences;
use super::line::visible;

/// The lines by which a copy of the prompt is known.
#[derive(Debug, Default)]
pub(super) struct Prompt {
    lines: Vec<PromptLine>,
    /// The most pieces that one copy can arrive in.
    max_pieces: usize,
}

#[derive(Debug)]
struct PromptLine {
    text: String,
    /// Whether JSON lines come before it. An executor turns those into events, so their text
    /// cannot be compared.
    after_json: bool,
}

impl Prompt {
    pub(super) fn new(prompt: &str) -> Self {
        let mut this = Self::default();
        let mut after_json = false;
        for line in prompt.lines().map(visible).filter(|line| !line.is_empty()) {
            if is_json(&line) {
                after_json = true;
                // One event for the line, and at most one for each string in it.
                this.max_pieces += 1 + line.matches('"').count() / 2;
            } else {
                this.max_pieces += 1;
                let after_json = std::mem::take(&mut after_json);
                this.lines.push(PromptLine { text: line.into_owned(), after_json });
            }
        }
        this
    }

    /// If `line` holds the prompt's line `index`, the rest of it. A copy may begin and end in
    /// the middle of a line.
    fn surplus<'a>(&self, index: usize, line: &'a str) -> Option<&'a str> {
        let expected = self.lines.get(index)?.text.as_str();
        match (index == 0, index + 1 == self.lines.len()) {
            (true, false) => line.strip_suffix(expected),
            (false, true) => line.strip_prefix(expected),
            _ => (line == expected).then_some(""),
        }
    }
}

fn is_json(line: &str) -> bool {
    line.trim_start().starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(line).is_ok()
}

#[derive(Debug)]
enum Piece {
    Line(String),
    Structured(Option<Box<Claims>>),
}

/// Passes a text on to [`Fences`] without its copies of the prompt.
#[derive(Debug, Default)]
pub(super) struct EchoFilter {
    pub(super) fences: Fences,
    held: VecDeque<Piece>,
    /// How many held pieces fit a copy so far.
    fitted: usize,
    /// How many lines of the prompt they cover.
    covered: usize,
}

impl EchoFilter {
    pub(super) fn line(&mut self, prompt: &Prompt, line: &str) {
        let line = visible(line);
        if line.is_empty() {
            return;
        }
        if self.held.is_empty() && prompt.surplus(0, &line).is_none() {
            return self.fences.line(&line);
        }
        self.held.push_back(Piece::Line(line.into_owned()));
        self.advance(prompt);
    }

    pub(super) fn structured(&mut self, prompt: &Prompt, claims: Option<Box<Claims>>) {
        if self.held.is_empty() {
            return self.fences.structured(claims);
        }
        self.held.push_back(Piece::Structured(claims));
        self.advance(prompt);
    }

    pub(super) fn finish(mut self) -> Claims {
        while !self.held.is_empty() {
            self.release_first();
        }
        self.fences.finish()
    }

    fn advance(&mut self, prompt: &Prompt) {
        while let Some(piece) = self.held.get(self.fitted) {
            let json_fits = self.covered > 0
                && prompt.lines[self.covered].after_json
                && self.fitted < prompt.max_pieces;
            match piece {
                Piece::Line(line) if prompt.surplus(self.covered, line).is_some() => {
                    self.covered += 1
                }
                Piece::Line(line) if json_fits && is_json(line) => {}
                Piece::Structured(_) if json_fits => {}
                _ => {
                    self.release_first();
                    continue;
                }
            }
            self.fitted += 1;
            if self.covered == prompt.lines.len() {
                self.drop_copy(prompt);
            }
        }
    }

    /// Gives up on a copy starting at the first held piece. One may still start at the next.
    fn release_first(&mut self) {
        match self.held.pop_front() {
            Some(Piece::Line(line)) => self.fences.line(&line),
            Some(Piece::Structured(claims)) => self.fences.structured(claims),
            None => {}
        }
        (self.fitted, self.covered) = (0, 0);
    }

    /// Drops a complete copy, but not what shares its first and last line.
    fn drop_copy(&mut self, prompt: &Prompt) {
        for (piece, index) in [(0, 0), (self.fitted - 1, self.covered - 1)] {
            if let Piece::Line(line) = &self.held[piece]
                && let Some(surplus) = prompt.surplus(index, line)
                && !surplus.trim().is_empty()
            {
                self.fences.line(surplus);
            }
        }
        self.held.drain(..self.fitted);
        (self.fitted, self.covered) = (0, 0);
    }
}
