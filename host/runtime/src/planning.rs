//! From the files that the user wrote to the plans that waves run to.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use wave_engine::RunPlan;
use wave_plan::{Config, Diagnostics, Lane, Options, Plan};
use wave_store::{Scope, Store};

use crate::plugins::Catalog;
use crate::{Address, Repo};

/// A lane whose config has been read, and whose wave files have not.
pub(crate) struct Planner<'a> {
    repo: &'a Repo,
    address: &'a Address,
    config: Config,
    pub(crate) lane: Lane,
}

/// A lane's waves, and what the user should know about them.
pub(crate) struct Planned {
    pub(crate) plan: Plan,
    pub(crate) warnings: Diagnostics,
    catalog: Catalog,
}

impl<'a> Planner<'a> {
    pub(crate) fn new(repo: &'a Repo, address: &'a Address) -> Result<Self> {
        let config = Config::load(repo.root())?;
        let lane = config.lane(&address.choice())?;
        Ok(Self { repo, address, config, lane })
    }

    pub(crate) fn scope(&self, wave: u32) -> Scope {
        Scope { lane: self.address.key(&self.lane), wave }
    }

    /// The numbers of the wave files.
    pub(crate) fn wave_numbers(&self) -> Vec<u32> {
        wave_plan::wave_numbers(self.repo.root(), &self.lane)
    }

    /// The waves that have ever been launched.
    pub(crate) fn launched(&self, store: &Store) -> Result<Vec<u32>> {
        Ok(store.waves(&self.address.key(&self.lane))?)
    }

    /// The waves that are complete. A dry run asks about the live lane, as it previews its launch.
    pub(crate) fn completed(&self, store: &Store) -> Result<BTreeSet<u32>> {
        let lane = Address { dry_run: false, ..self.address.clone() }.key(&self.lane);
        let mut completed = BTreeSet::new();
        for wave in store.waves(&lane)? {
            let state = store.state(&Scope { lane: lane.clone(), wave })?;
            completed.extend(state.is_completed().then_some(wave));
        }
        Ok(completed)
    }

    /// The wave that the lane has got to: the one launched last if it did not close, else the
    /// lowest that has yet to, else the last.
    pub(crate) fn current_wave(&self, store: &Store) -> Result<u32> {
        let mut newest = None;
        for wave in self.launched(store)? {
            let state = store.state(&self.scope(wave))?;
            newest = newest.max(Some((state.disturbed, wave, state.is_completed())));
        }
        if let Some((_, wave, false)) = newest {
            return Ok(wave);
        }
        let (numbers, completed) = (self.wave_numbers(), self.completed(store)?);
        let next = numbers.iter().find(|wave| !completed.contains(wave)).or(completed.last());
        next.copied().with_context(|| {
            format!(
                "there are no wave files in {}; `wave init` writes a first one",
                self.lane.paths.waves_dir
            )
        })
    }

    /// Reads the wave files. `options` says what is selected and what the command line chose.
    pub(crate) fn plan(&self, store: &Store, options: Options) -> Result<Planned> {
        let catalog = Catalog::load(self.repo)?;
        let options = Options {
            executors: catalog.executor_schemas(),
            completed: self.completed(store)?,
            ..options
        };
        let (plan, warnings) = wave_plan::load(&self.config, &self.address.choice(), &options)?;
        Ok(Planned { plan, warnings, catalog })
    }

    /// The plan of one wave, as the files have it now.
    pub(crate) fn plan_wave(&self, store: &Store, wave: u32) -> Result<RunPlan> {
        self.plan(store, Options { selected: wave..=wave, ..Options::default() })?.wave(wave)
    }
}

impl Planned {
    pub(crate) fn wave(&self, number: u32) -> Result<RunPlan> {
        let lane = &self.plan.lane;
        let wave = self.plan.waves.iter().find(|wave| wave.number == number);
        let wave = wave
            .with_context(|| format!("there is no wave-{number}.md in {}", lane.paths.waves_dir))?;
        Ok(RunPlan { lane: lane.clone(), wave: wave.clone(), plugins: self.catalog.pin(wave)? })
    }
}
