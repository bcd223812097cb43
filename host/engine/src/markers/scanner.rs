//! Turns a stream of an agent's statements into its claims.

use super::claims::Claims;
use super::echo::{EchoFilter, Prompt};
use super::kinds::Gap;
use super::limits::ENTRIES;
use super::marker::Marker;

/// Reads an agent's statements in order, in memory that does not grow with their number.
///
/// The caller decides what the agent said. The scanner decides what of it is a claim, leaving
/// out fenced quotations and copies of the prompt.
///
/// ```
/// use wave_engine::markers::Scanner;
///
/// let mut scanner = Scanner::new("Fix the queue.");
/// scanner.message("```\nFor example:\n[wave-gap] kind=docs\n```");
/// scanner.line("[wave-gap] kind=ops detail=no alert yet");
/// assert_eq!(scanner.finish().gaps.len(), 1);
/// ```
#[derive(Debug, Default)]
pub struct Scanner {
    prompt: Prompt,
    log: EchoFilter,
    signalled_gaps: Vec<Gap>,
}

impl Scanner {
    /// A scanner for an agent that was given `prompt`, which is empty if unknown.
    pub fn new(prompt: &str) -> Self {
        Self { prompt: Prompt::new(prompt), ..Self::default() }
    }

    /// Takes one line of plain output. Fences run on from line to line.
    pub fn line(&mut self, line: &str) {
        self.log.line(&self.prompt, line);
    }

    /// Takes a whole text out of a structured line. Its fences are its own, but if the line lies
    /// in a plain-text fence that closes, the text is discarded with that fence.
    pub fn message(&mut self, text: &str) {
        // Every marker and status line has a bracket, and most messages have none.
        let claims = text.contains('[').then(|| {
            let mut message = EchoFilter::default();
            text.lines().for_each(|line| message.line(&self.prompt, line));
            Box::new(message.finish())
        });
        self.log.structured(&self.prompt, claims);
    }

    /// Notes a structured line that holds no statement. Like prose, it makes a fence a quotation.
    pub fn other(&mut self) {
        self.log.structured(&self.prompt, None);
    }

    /// Takes a marker that `wave signal` reported directly. No fence can discard it, and a later
    /// statement replaces it. A gap that also shows up in the output counts once.
    pub fn signal(&mut self, marker: Marker) {
        match marker {
            Marker::Gap(gap) if self.signalled_gaps.len() < ENTRIES => {
                self.signalled_gaps.push(gap)
            }
            Marker::Gap(_) => {}
            marker => self.log.fences.overrule(&marker),
        }
    }

    /// The claims, now that the output has ended.
    pub fn finish(self) -> Claims {
        let mut claims = self.log.finish();
        let mut printed = claims.gaps.clone();
        for gap in self.signalled_gaps {
            match printed.iter().position(|seen| *seen == gap) {
                Some(index) => drop(printed.swap_remove(index)),
                None => claims.add(Marker::Gap(gap)),
            }
        }
        claims
    }
}
