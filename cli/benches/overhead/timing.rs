//! Wall-clock times of whole commands.

use std::fmt;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::support::world::Run;

/// From the start of a command to its exit, which must be a success.
pub(crate) fn time(mut command: Command) -> Duration {
    let began = Instant::now();
    let run = Run::of(&mut command);
    let taken = began.elapsed();
    run.exits(0);
    taken
}

/// The times of several runs, shortest first.
pub(crate) struct Times(Vec<Duration>);

impl Times {
    /// How many times as long as `other` these took, by their medians.
    pub(crate) fn ratio_to(&self, other: &Self) -> f64 {
        self.median().div_duration_f64(other.median())
    }

    fn median(&self) -> Duration {
        self.0[self.0.len() / 2]
    }
}

impl FromIterator<Duration> for Times {
    fn from_iter<I: IntoIterator<Item = Duration>>(times: I) -> Self {
        let mut times = Vec::from_iter(times);
        times.sort();
        Self(times)
    }
}

impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (least, most) = (self.0[0], self.0[self.0.len() - 1]);
        f.pad(&format!("{:.1?} ({least:.1?} to {most:.1?})", self.median()))
    }
}
