//! Measures what a plugin costs.

use std::time::{Duration, Instant};

use wave_sandbox::{Cost, Sandbox, Settings};

use crate::subject::Question;
use crate::worlds::{Kit, with_kit};
use crate::{Error, Result, Source, Subject};

const MAX_RUNS: usize = 1000;
/// How long one thing is repeated for, at most.
const PATIENCE: Duration = Duration::from_secs(1);

/// What a plugin costs on this machine.
#[derive(Clone, Copy, Debug)]
pub struct Measurement {
    /// Compiling it, which happens once.
    pub compile: Duration,
    /// The median time to load it from the compile cache.
    pub load: Duration,
    /// The median time of a call in a fresh instance.
    pub call: Duration,
    /// The slowest call.
    pub slowest_call: Duration,
    /// How many calls were timed.
    pub calls: usize,
    /// The fuel and memory of one call.
    pub cost: Cost,
}

impl Subject {
    /// Times the plugin on `input`, or else on the first of its world's samples.
    pub fn measure(&self, input: Option<&Source>, settings: &Settings) -> Result<Measurement> {
        with_kit!(self.plugin.manifest().world, K => {
            let sample = || Question { input: K::samples().remove(0).1, ..Question::default() };
            let mut question = input.map_or_else(|| Ok(sample()), Question::<K>::parse)?;
            question.input.settings().extend(settings.clone());
            self.plugin.check_settings(question.input.settings())?;
            self.measure_on(&question)
        })
    }

    fn measure_on<K: Kit>(&self, question: &Question<K>) -> Result<Measurement> {
        let temp_dir = std::env::temp_dir();
        let cache = tempfile::tempdir().map_err(Error::io("make a folder in", &temp_dir))?;
        let sandbox = Sandbox::with_cache(cache.path().join("plugins"));
        let load = || {
            let plugin = sandbox.load(self.plugin.bytes().to_vec());
            let plugin = plugin.map_err(Error::load(&self.plugin.manifest().name))?;
            plugin.compile()?;
            Ok(plugin)
        };
        let (plugin, compile) = timed(&load)?;
        let loads = repeat(&load)?;
        let subject = Self { plugin, ..self.clone() }.among_files(question);
        let call = || Ok(question.input.ask(&subject)?.cost);
        let (cost, calls) = (call()?, repeat(&call)?);
        Ok(Measurement {
            compile,
            load: loads[loads.len() / 2],
            call: calls[calls.len() / 2],
            slowest_call: calls[calls.len() - 1],
            calls: calls.len(),
            cost,
        })
    }
}

fn timed<T>(work: &impl Fn() -> Result<T>) -> Result<(T, Duration)> {
    let start = Instant::now();
    work().map(|value| (value, start.elapsed()))
}

/// At least one time, shortest first.
fn repeat<T>(work: &impl Fn() -> Result<T>) -> Result<Vec<Duration>> {
    let start = Instant::now();
    let mut times = vec![timed(work)?.1];
    while times.len() < MAX_RUNS && start.elapsed() < PATIENCE {
        times.push(timed(work)?.1);
    }
    times.sort();
    Ok(times)
}
