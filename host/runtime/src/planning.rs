//! From the files that the user wrote to the plans that waves run to.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use wave_engine::{RunPlan, WaveState};
use wave_plan::{Config, Diagnostics, Lane, Options, Plan, Wave};
use wave_store::{Scope, Store};
use wave_supervisor::LaneLock;

use crate::desk::Mode;
use crate::import::Legacy;
use crate::plugins::Catalog;
use crate::{Address, Repo};

/// A lane whose config has been read, and whose wave files have not.
pub(crate) struct Planner<'a> {
    repo: &'a Repo,
    address: Address,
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
    pub(crate) fn new(repo: &'a Repo, address: &Address) -> Result<Self> {
        Ok(Self::with_log(repo, address, Mode::Read)?.0)
    }

    /// Also opens the log, having imported whatever Wave JS left of a lane that it does not know.
    pub(crate) fn with_log(repo: &'a Repo, address: &Address, mode: Mode) -> Result<(Self, Store)> {
        let address = address.as_planned(repo);
        let config = Config::for_lane(repo.root(), &address.choice())?;
        let lane = config.lane(&address.choice())?;
        repo.refuse_supplied_links(&lane)?;
        let (planner, mut store) =
            (Self { repo, address, config, lane }, repo.store_for_reading()?);
        if !store.knows_lane(&planner.live_key())? {
            planner
                .import(&mut store, mode)
                .context("cannot take over Wave JS's state; nothing was changed")?;
        }
        Ok((planner, store))
    }

    fn import(&self, store: &mut Store, mode: Mode) -> Result<()> {
        let live = Address { dry_run: false, ..self.address.clone() };
        let lane = self.config.lane(&live.choice())?;
        if self.address.dry_run {
            self.repo.refuse_supplied_links(&lane)?;
        }
        let holder = LaneLock::holder(&self.repo.path(&lane.paths.state_dir));
        // Only our own launchers write their start time.
        if let Some(holder) = holder.filter(|it| it.process_start_time.is_none() && it.is_alive()) {
            ensure!(mode == Mode::Read, "it is still running this lane ({holder})");
            return Ok(());
        }
        let legacy = Legacy::read(self.repo, &lane)?;
        if legacy.has_news(store)? {
            *store = self.repo.store()?;
            legacy.adopt(self.repo, store, &self.live_key(), |store, wave| {
                self.plan_or_blank(store, wave)
            })?;
        }
        Ok(())
    }

    /// A wave whose file is gone or broken has no agents, so its requests wait to be routed.
    fn plan_or_blank(&self, store: &Store, number: u32) -> Result<RunPlan> {
        self.plan_wave(store, number).or_else(|_| {
            let wave = Wave { number, ..Wave::default() };
            Ok(RunPlan {
                lane: self.lane.clone(),
                plugins: self.catalog()?.pin(&self.lane, &wave)?,
                wave,
            })
        })
    }

    fn catalog(&self) -> Result<Catalog> {
        Catalog::load(self.repo, &self.config, &self.address.choice())
    }

    /// A dry run asks about the live lane, as it previews its launch.
    pub(crate) fn live_key(&self) -> String {
        Address { dry_run: false, ..self.address.clone() }.key(&self.lane)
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

    /// The waves that are complete, and that nobody has asked to have run again.
    pub(crate) fn completed(&self, store: &Store) -> Result<BTreeSet<u32>> {
        self.waves_where(store, WaveState::is_done)
    }

    fn waves_where(&self, store: &Store, holds: fn(&WaveState) -> bool) -> Result<BTreeSet<u32>> {
        let (lane, mut waves) = (self.live_key(), BTreeSet::new());
        for wave in store.waves(&lane)? {
            waves.extend(holds(&store.state(&Scope { lane: lane.clone(), wave })?).then_some(wave));
        }
        Ok(waves)
    }

    /// The wave that the lane has got to: the one launched last if it did not close, else the
    /// lowest that has yet to, else the last.
    pub(crate) fn current_wave(&self, store: &Store) -> Result<u32> {
        let mut newest = None;
        for wave in self.launched(store)? {
            let state = store.state(&self.scope(wave))?;
            let launched = state.launch.as_ref().map(|launch| launch.started_at);
            newest = newest.max(launched.map(|at| (at, wave, state.is_completed())));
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
        let catalog = self.catalog()?;
        let options = Options {
            executors: catalog.executor_schemas(),
            tracked_files: |root| wave_workspace::tracked_files(root).unwrap_or_default(),
            completed: self.waves_where(store, |state| state.has_ever_closed)?,
            gate_timeout_ms: crate::resources::gate_timeout_override(),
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
        Ok(RunPlan {
            lane: lane.clone(),
            wave: wave.clone(),
            plugins: self.catalog.pin(lane, wave)?,
        })
    }
}
