//! Classifies the end of a run.

use super::{Exit, Outcome, OutcomeKind};

const RATE_LIMIT_PHRASES: [&str; 5] =
    ["too many requests", "status: 429", "rate limit", "usage limit", "quota exceeded"];
const AUTH_PHRASES: [&str; 4] =
    ["401 unauthorized", "status: 401", "invalid api key", "not logged in"];
const TURN_LIMIT_PHRASES: [&str; 2] = ["reached max turns (", "reached maximum number of turns ("];

impl Outcome {
    /// An outcome with no reset time or turn limit.
    pub fn new(kind: OutcomeKind, detail: &str) -> Self {
        Self { kind, detail: detail.into(), resets_at: None, turn_limit: None }
    }

    /// Judges a run by its exit and, if that is a failure, by its last `error` message.
    pub fn of_exit(exit: Exit, error: &str) -> Self {
        match (exit.code, exit.signal) {
            _ if exit.stopped => Self::new(OutcomeKind::Other, "wave stopped it"),
            (Some(0), _) => Self::new(OutcomeKind::Done, ""),
            (_, Some(signal)) => {
                Self::new(OutcomeKind::Failed, &format!("signal {signal} ended it"))
            }
            _ if !error.is_empty() => Self::of_error(error, exit.at),
            (Some(code), _) => Self::new(OutcomeKind::Failed, &format!("it exited with {code}")),
            (None, None) => Self::new(OutcomeKind::Other, "its exit is unknown"),
        }
    }

    /// Judges a run of a program with a terminal event, which said `reported` if it was seen.
    pub fn of_stream(exit: Exit, reported: Option<Self>, stderr: &Tail) -> Self {
        match reported {
            Some(error) if error.kind != OutcomeKind::Done && !exit.stopped => error,
            None if !exit.stopped && (exit.code == Some(0) || stderr.last().is_empty()) => {
                Self::new(OutcomeKind::Other, "its output ended before the turn did")
            }
            _ => Self::of_exit(exit, &stderr.text()),
        }
    }

    /// Classifies an HTTP status, or else the message that came with it.
    pub fn of_status(status: Option<u16>, message: &str, now: u64) -> Self {
        let by_message = Self::of_error(message, now);
        match status {
            Some(429) => Self { kind: OutcomeKind::RateLimit, ..by_message },
            Some(401 | 403) => Self::new(OutcomeKind::Auth, message),
            _ => by_message,
        }
    }

    /// Classifies an error by its wording. Prefer a runtime's structured fields where it has any.
    pub fn of_error(message: &str, now: u64) -> Self {
        let text = message.to_ascii_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
        let mut outcome = Self::new(OutcomeKind::Failed, message);
        if let Some((_, rest)) = TURN_LIMIT_PHRASES.iter().find_map(|start| text.split_once(start))
        {
            outcome.kind = OutcomeKind::TurnLimit;
            outcome.turn_limit = rest.split_once(')').and_then(|(turns, _)| turns.parse().ok());
        } else if mentions(&RATE_LIMIT_PHRASES) {
            outcome.kind = OutcomeKind::RateLimit;
            outcome.resets_at = wait_ms(&text).map(|wait| now.saturating_add(wait));
        } else if mentions(&AUTH_PHRASES) {
            outcome.kind = OutcomeKind::Auth;
        }
        outcome
    }
}

/// Reads a wait such as "try again in 2 hours 5 minutes" or "try again in 1m30.5s", rounding up.
fn wait_ms(text: &str) -> Option<u64> {
    let mut rest = text.split_once("try again in ")?.1;
    let mut total = None;
    loop {
        let (number, after) = split_while(rest, |c| c.is_ascii_digit());
        let (fraction, after) = split_while(after, |c| c == '.' || c.is_ascii_digit());
        let (unit, after) = split_while(after.trim_start(), |c| c.is_ascii_alphabetic());
        let scale = match unit {
            "ms" => 1,
            "s" | "second" | "seconds" => 1_000,
            "m" | "minute" | "minutes" => 60_000,
            "h" | "hour" | "hours" => 3_600_000,
            "day" | "days" => 86_400_000,
            _ => return total,
        };
        let Ok(count) = number.parse::<u32>() else { return total };
        let wait = (u64::from(count) + u64::from(!fraction.is_empty())) * scale;
        total = Some(wait.saturating_add(total.unwrap_or(0)));
        rest = after.trim_start_matches([' ', ',']);
    }
}

fn split_while(text: &str, test: fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !test(c)).unwrap_or(text.len()))
}

/// The last few lines of a channel that were not blank, where a program's final error is.
#[derive(Debug, Default)]
pub struct Tail {
    lines: [String; 4],
    next: usize,
}

impl Tail {
    const LINE_BYTES: usize = 240;

    /// Adds a line, and forgets the oldest.
    pub fn push(&mut self, line: &str) {
        let line = line.trim_ascii();
        if !line.is_empty() {
            line[..line.floor_char_boundary(Self::LINE_BYTES)]
                .clone_into(&mut self.lines[self.next]);
            self.next = (self.next + 1) % self.lines.len();
        }
    }

    /// The newest line.
    pub fn last(&self) -> &str {
        &self.lines[(self.next + self.lines.len() - 1) % self.lines.len()]
    }

    /// The lines, oldest first.
    pub fn text(&self) -> String {
        let (newer, older) = self.lines.split_at(self.next);
        [older, newer].concat().join("\n").trim_ascii_start().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stated_wait_gives_the_reset_time() {
        for (wait, expected) in [
            ("in 20s.", Some(20_000)),
            ("in 250ms", Some(250)),
            ("in 1m30.5s", Some(91_000)),
            ("in 1 day, 2 hours 5 minutes.", Some(93_900_000)),
            ("in a while", None),
            ("later.", None),
        ] {
            let outcome = Outcome::of_error(&format!("Rate limit reached. Try again {wait}"), 7);
            assert_eq!(outcome.kind, OutcomeKind::RateLimit);
            assert_eq!(outcome.resets_at, expected.map(|wait| wait + 7), "{wait}");
        }
    }

    #[test]
    fn the_tail_keeps_the_last_lines_in_order() {
        let mut tail = Tail::default();
        tail.push("a");
        assert_eq!(tail.text(), "a");
        ["b", " ", "c", "d", "e", ""].into_iter().for_each(|line| tail.push(line));
        assert_eq!((tail.text().as_str(), tail.last()), ("b\nc\nd\ne", "e"));
    }
}
