//! Keeps quoted text out of the claims.
//!
//! Whether a fence quotes is known only when it closes. Until then its lines are folded into
//! claims of their own, which are kept or dropped whole, so no text is ever buffered.

use super::claims::Claims;
use super::limits::FENCE_DEPTH;
use super::line::Candidate;
use super::marker::Marker;
use super::status::Status;

/// A run of three or more backticks or tildes.
#[derive(Clone, Copy, Debug)]
struct Rail {
    symbol: u8,
    length: usize,
}

impl Rail {
    fn starting(line: &str) -> Option<Self> {
        let symbol = line.bytes().next().filter(|symbol| matches!(symbol, b'`' | b'~'))?;
        let length = line.bytes().take_while(|&byte| byte == symbol).count();
        (length >= 3).then_some(Self { symbol, length })
    }

    fn closes(self, opening: Self) -> bool {
        self.symbol == opening.symbol && self.length >= opening.length
    }
}

#[derive(Debug)]
struct Fence {
    opening: Rail,
    /// Whether it holds anything but marker lines, which makes all of it a quotation.
    quotes: bool,
    claims: Claims,
}

/// The claims of one text, read line by line.
#[derive(Debug, Default)]
pub(super) struct Fences {
    claims: Claims,
    /// Outermost first. An inner fence matters if the outer one turns out never to close, as
    /// after a heading underlined with tildes.
    open: Vec<Fence>,
}

impl Fences {
    /// Takes a line that is not blank.
    pub(super) fn line(&mut self, line: &str) {
        if let Some(rail) = Rail::starting(line.trim_start()) {
            return self.rail(rail);
        }
        match Candidate::find(line) {
            Some(candidate) => self.innermost().add_candidate(&candidate),
            None => self.prose(),
        }
        if line.starts_with('[')
            && let Some(status) = Status::read(line)
        {
            self.innermost().add_status(status);
        }
    }

    /// Takes a structured line, with the claims of the message that it carried, if any.
    pub(super) fn structured(&mut self, claims: Option<Box<Claims>>) {
        self.prose();
        if let Some(claims) = claims {
            self.innermost().absorb(*claims);
        }
    }

    /// Takes a marker that holds whatever becomes of the open fences. Not for gaps, which add up.
    pub(super) fn overrule(&mut self, marker: &Marker) {
        self.claims.add(marker.clone());
        self.open.iter_mut().for_each(|fence| fence.claims.add(marker.clone()));
    }

    /// The lines of a fence that never closed are ordinary lines.
    pub(super) fn finish(mut self) -> Claims {
        self.open.into_iter().for_each(|fence| self.claims.absorb(fence.claims));
        self.claims
    }

    fn rail(&mut self, rail: Rail) {
        if let Some(depth) = self.open.iter().position(|fence| rail.closes(fence.opening)) {
            self.open.truncate(depth + 1);
            if let Some(fence) = self.open.pop().filter(|fence| !fence.quotes) {
                self.innermost().absorb(fence.claims);
            }
        } else {
            self.prose();
            if self.open.len() < FENCE_DEPTH {
                self.open.push(Fence { opening: rail, quotes: false, claims: Claims::default() });
            }
        }
    }

    fn prose(&mut self) {
        if let Some(fence) = self.open.last_mut() {
            fence.quotes = true;
        }
    }

    fn innermost(&mut self) -> &mut Claims {
        self.open.last_mut().map_or(&mut self.claims, |fence| &mut fence.claims)
    }
}
