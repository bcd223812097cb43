//! Runs a lane's waves in order, and stops at the first that does not close.

mod agent_job;
mod check_job;
mod dry_run;
mod interrupts;
mod invocation;
mod jobs;
mod journal;
mod observe;
mod opening;
mod preflight;
mod request;
mod wave_loop;

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
pub use interrupts::Interrupt;
use interrupts::Interrupts;
use journal::Journal;
pub use request::{Board, LaunchEnd, LaunchRequest, Preview, Progress, Reporter};
use wave_engine::{Kind, LaunchOptions, RunPlan};
use wave_loop::{WaveEnd, WaveLoop};
use wave_plan::{Lane, Options, SessionBackend};
use wave_store::{Selection, Store};
use wave_supervisor::{
    Backend, LaneLock, LockError, ProcessBackend, TmuxBackend, TmuxNames, WatcherCommand,
    auto_backend,
};

use crate::api::Explanation;
use crate::desk::{Caller, Desk};
use crate::planning::{Planned, Planner};
use crate::{Repo, WATCH_COMMAND, exports, files, now};

/// Launches the requested waves. The running program must offer [`WATCH_COMMAND`].
pub fn launch(
    repo: &Repo,
    request: &LaunchRequest,
    reporter: &mut dyn Reporter,
) -> Result<LaunchEnd> {
    let planner = Planner::new(repo, &request.address)?;
    let state_dir = repo.path(&planner.lane.paths.state_dir);
    files::create_ignored(&state_dir)?;
    let _lock = match LaneLock::acquire(&state_dir, &planner.lane.name, "launch") {
        Err(held @ LockError::Held { .. }) => return Ok(LaunchEnd::Locked(held.to_string())),
        lock => lock?,
    };
    let launcher = Launcher { repo, request, store: repo.store_for_reading()?, planner };
    match launcher.range()? {
        None => Ok(LaunchEnd::NothingToDo),
        Some(range) if request.address.dry_run => launcher.preview(range, reporter),
        Some(range) => {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(launcher.run(range, reporter))
        }
    }
}

/// Writes `run-state.json` again from the log and, unless a launcher is at work, removes the
/// sessions of agents that have ended. Returns the completed waves.
pub fn reconcile(repo: &Repo, request: &LaunchRequest) -> Result<Vec<u32>> {
    let planner = Planner::new(repo, &request.address)?;
    let launcher = Launcher { repo, request, store: repo.store_for_reading()?, planner };
    let lane = &launcher.planner.lane;
    files::create_ignored(&repo.path(&lane.paths.state_dir))?;
    if !LaneLock::holder(&repo.path(&lane.paths.state_dir)).is_some_and(|holder| holder.is_alive())
    {
        backend(repo, lane, request.backend)?.clean_up()?;
    }
    launcher.export_run_state(&launcher.store)
}

struct Launcher<'a> {
    repo: &'a Repo,
    request: &'a LaunchRequest,
    planner: Planner<'a>,
    /// The log as it was before the launch.
    store: Store,
}

impl Launcher<'_> {
    /// The selected wave numbers, or `None` if there is nothing left to do.
    fn range(&self) -> Result<Option<RangeInclusive<u32>>> {
        let (numbers, completed) =
            (self.planner.wave_numbers(), self.planner.completed(&self.store)?);
        let end = self.request.end_wave.unwrap_or(u32::MAX);
        let lowest_open = numbers.iter().copied().find(|wave| !completed.contains(wave));
        let start = match (self.request.start_wave, lowest_open) {
            (Some(start), _) => start,
            // Planning says what is wrong with a lane that has no waves.
            _ if numbers.is_empty() => 0,
            (None, Some(open)) if open <= end => open,
            (None, _) => return Ok(None),
        };
        let is_met = numbers.is_empty() || numbers.iter().any(|wave| (start..=end).contains(wave));
        ensure!(is_met, "no wave is in the selected range; the lane has {}", list(&numbers));
        Ok(Some(start..=end))
    }

    /// Reads the files, reports their warnings and writes the manifest.
    fn plan(
        &self,
        range: &RangeInclusive<u32>,
        reporter: &mut dyn Reporter,
    ) -> Result<Vec<RunPlan>> {
        let options = Options {
            selected: range.clone(),
            default_executor: self.request.default_executor.clone(),
            forced_executor: self.request.forced_executor.clone(),
            settings: self.request.settings.clone(),
            ..Options::default()
        };
        let planned: Planned = self.planner.plan(&self.store, options)?;
        reporter.report(Progress::Planned { warnings: &planned.warnings });
        let manifest = wave_plan::manifest(self.repo.root(), &planned.plan, &now().to_string());
        files::replace_json(
            &self.output(self.request.manifest_out.as_ref(), "waves.manifest.json"),
            &manifest,
        )?;
        let numbers = planned.plan.waves.iter().map(|wave| wave.number);
        numbers.filter(|number| range.contains(number)).map(|number| planned.wave(number)).collect()
    }

    fn preview(
        &self,
        range: RangeInclusive<u32>,
        reporter: &mut dyn Reporter,
    ) -> Result<LaunchEnd> {
        for plan in self.plan(&range, reporter)? {
            let scope = self.planner.scope(plan.wave.number);
            let previews = dry_run::preview(self.repo, &self.store, &scope, &plan)?;
            reporter.report(Progress::Previewed { plan: &plan, previews: &previews });
        }
        Ok(LaunchEnd::Finished)
    }

    async fn run(
        &self,
        range: RangeInclusive<u32>,
        reporter: &mut dyn Reporter,
    ) -> Result<LaunchEnd> {
        let (plans, broken_files) = self.plans_to_run(&range, reporter)?;
        let preflights = plans.iter().map(|plan| preflight::unusable_executors(self.repo, plan));
        let preflights = preflights.collect::<Result<Vec<_>>>()?;
        let mut interrupts = Interrupts::listen()?;
        let backend = backend(self.repo, &self.planner.lane, self.request.backend)?;
        let journal = self.journal()?;
        let numbers: Vec<_> = plans.iter().map(|plan| plan.wave.number).collect();
        journal.note(
            "launch",
            &format!(
                "Waves {}. {}",
                list(&numbers),
                self.request.note.as_deref().unwrap_or_default()
            ),
        )?;
        for (plan, uninstalled) in plans.into_iter().zip(preflights) {
            let options = LaunchOptions {
                orchestrator_id: journal.orchestrator_id.clone(),
                uninstalled,
                ..self.request.options.clone()
            };
            if let Some(end) =
                self.run_wave(plan, options, &backend, &journal, &mut interrupts, reporter).await?
            {
                return Ok(end);
            }
        }
        broken_files.map_or(Ok(LaunchEnd::Finished), Err)
    }

    /// A wave that is under way keeps its stored plan, even if the files no longer load. Their
    /// error is then returned beside it, to be raised if a later wave needs them.
    fn plans_to_run(
        &self,
        range: &RangeInclusive<u32>,
        reporter: &mut dyn Reporter,
    ) -> Result<(Vec<RunPlan>, Option<anyhow::Error>)> {
        let selected: Vec<_> =
            self.planner.wave_numbers().into_iter().filter(|wave| range.contains(wave)).collect();
        let mut plans = match (self.plan(range, reporter), selected.first()) {
            (Ok(plans), _) => plans,
            (Err(error), Some(&first)) if let Some(stored) = self.plan_under_way(first)? => {
                tracing::warn!(
                    "wave {first} goes on with the plan that it started with, because the files no longer load"
                );
                return Ok((vec![stored], (selected.len() > 1).then_some(error)));
            }
            (Err(error), _) => return Err(error),
        };
        for plan in &mut plans {
            let Some(stored) = self.plan_under_way(plan.wave.number)? else { continue };
            let differences = opening::differences(&stored, plan);
            if !differences.is_empty() {
                let (wave, differences) = (plan.wave.number, differences.join("; "));
                tracing::warn!(
                    "wave {wave} goes on with the plan that it started with. Since then {differences}. --replan takes the changes"
                );
            }
            *plan = stored;
        }
        Ok((plans, None))
    }

    fn plan_under_way(&self, wave: u32) -> Result<Option<RunPlan>> {
        let scope = self.planner.scope(wave);
        let is_fixed = !self.request.replan && self.store.state(&scope)?.is_under_way();
        Ok(if is_fixed { self.store.plan(&scope)? } else { None })
    }

    /// Returns how the launch ends, unless it goes on to the next wave.
    async fn run_wave(
        &self,
        plan: RunPlan,
        options: LaunchOptions,
        backend: &Arc<dyn Backend>,
        journal: &Journal,
        interrupts: &mut Interrupts,
        reporter: &mut dyn Reporter,
    ) -> Result<Option<LaunchEnd>> {
        let scope = self.planner.scope(plan.wave.number);
        let mut desk = Desk {
            repo: self.repo.clone(),
            store: self.repo.store()?,
            scope,
            plan,
            caller: Caller::Launcher,
        };
        if let Some(explanation) = self.earlier_blocker(&desk)? {
            return Ok(Some(LaunchEnd::HeldBack(explanation)));
        }
        let first = desk.plan.wave.agents.iter().min_by_key(|agent| agent.role);
        let attach = first.and_then(|agent| {
            backend.attach_command(&agent_job::session_name(desk.scope.wave, agent))
        });
        let resumed = desk.store.state(&desk.scope)?.is_under_way();
        reporter.report(Progress::WaveBegan {
            plan: &desk.plan,
            resumed,
            attach: attach.as_deref(),
        });
        opening::begin(&mut desk, &options)?;
        let ended =
            WaveLoop::new(desk, options, backend.clone(), interrupts, reporter)?.run().await;
        let (end, explanation) = ended.context(
            "the launcher stopped; agents that are running go on, and the next launch adopts them",
        )?;
        let completed = self.export_run_state(&self.repo.store()?)?;
        journal.note(&explanation.phase.to_string(), &explanation.headline)?;
        if !self.request.keep_sessions {
            backend.clean_up()?;
        }
        Ok(match end {
            WaveEnd::Decided(outcome) if outcome.is_completed() => {
                reporter.report(Progress::WaveClosed {
                    state_file: &self.state_file(),
                    completed: &completed,
                });
                None
            }
            WaveEnd::Decided(outcome) => Some(LaunchEnd::Stopped(outcome, explanation)),
            WaveEnd::Interrupted(interrupt) => Some(LaunchEnd::Interrupted(interrupt, explanation)),
        })
    }

    /// A hard blocker holds back every later wave, even if it came after its own wave had closed.
    fn earlier_blocker(&self, desk: &Desk) -> Result<Option<Explanation>> {
        for wave in
            self.planner.launched(&desk.store)?.into_iter().filter(|&wave| wave < desk.scope.wave)
        {
            let scope = self.planner.scope(wave);
            let blocking = desk.store.records(&scope, Selection::Blocking)?;
            if blocking.iter().any(|record| record.kind == Kind::Blocker && record.blocks_hard()) {
                let earlier = Desk::within_run(self.repo, scope, Caller::Launcher)?;
                let snapshot = earlier.snapshot(&[Selection::Blocking])?;
                return Ok(Some(Explanation::held_back(
                    &desk.plan,
                    snapshot.situation(&earlier.plan),
                )));
            }
        }
        Ok(None)
    }

    fn export_run_state(&self, store: &Store) -> Result<Vec<u32>> {
        exports::run_state(store, &self.planner.scope(0).lane, &self.state_file())
    }

    fn state_file(&self) -> PathBuf {
        self.output(self.request.state_file.as_ref(), "run-state.json")
    }

    fn output(&self, chosen: Option<&PathBuf>, name: &str) -> PathBuf {
        chosen.map_or_else(
            || self.repo.path(&self.planner.lane.paths.state_dir).join(name),
            |path| self.repo.path(path),
        )
    }

    fn journal(&self) -> Result<Journal> {
        let lane = &self.planner.lane;
        let path = match &self.request.board {
            Board::Shared => {
                let folder = self.repo.path(&lane.paths.orchestrator_dir);
                files::create_ignored(&folder)?;
                Some(folder.join("messageboards/orchestrator.md"))
            }
            Board::At(path) => Some(self.repo.path(path)),
            Board::Off => None,
        };
        let orchestrator_id = match self.request.options.orchestrator_id.as_str() {
            "" => format!("{}-orch-{}", lane.name, std::process::id()),
            chosen => chosen.into(),
        };
        Ok(Journal { path, lane: lane.name.clone(), orchestrator_id })
    }
}

fn backend(repo: &Repo, lane: &Lane, chosen: Option<SessionBackend>) -> Result<Arc<dyn Backend>> {
    let mut watcher = WatcherCommand::new(std::env::current_exe()?, [WATCH_COMMAND]);
    for (name, value) in wave_plan::local_env(repo.root())? {
        watcher = watcher.env(name, value);
    }
    let names = TmuxNames::new(&lane.project, &lane.name, repo.root());
    Ok(match chosen.unwrap_or(lane.session_backend) {
        SessionBackend::Auto => auto_backend(watcher, names),
        SessionBackend::Tmux => Arc::new(TmuxBackend::new(watcher, names)?),
        SessionBackend::Process => Arc::new(ProcessBackend::new(watcher)),
    })
}

fn list(numbers: &[u32]) -> String {
    numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(", ")
}
