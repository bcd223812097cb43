//! A lane's submitted runs, which a daemon launches one at a time, oldest first.
//!
//! A run is a folder, as a job is. Whoever holds the kernel lock on that folder may change its
//! file, and its launcher holds it for life. The file says only what was asked and how the process
//! ended. How far the waves have got is always read from the log.

mod daemon;
mod launcher;
mod report;
mod run;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
pub use daemon::{DAEMON_COMMAND, Daemon, LAUNCHER_COMMAND, Lifetime};
pub use report::{RunAgent, RunReport, RunStatus};
use run::{End, Run};
use wave_engine::WaveState;
use wave_plan::{Diagnostics, Options};

use super::Listener;
use crate::desk::Desk;
use crate::planning::Planner;
use crate::repo::STATE_DIR;
use crate::{Address, LaunchRequest, Repo, now};

/// How soon the death of a process is noticed.
const PULSE: Duration = Duration::from_millis(250);
/// In the state folder. It has one for each project, and that has one for each lane.
const FOLDER: &str = "queue";

/// One lane's submitted runs.
#[derive(Clone, Debug)]
pub struct Queue {
    repo: Repo,
    /// The name under which the log keeps the lane.
    key: String,
}

/// The key of the queue on disk that fits `address`, if just one does.
fn only_key(repo: &Repo, address: &Address) -> Option<String> {
    let fitting = |folder: &Path, wanted: &Option<String>| -> Vec<String> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        names.filter(|name| wanted.as_ref().is_none_or(|wanted| wanted == name)).collect()
    };
    let queues = repo.path(STATE_DIR).join(FOLDER);
    let [project] = &fitting(&queues, &address.project)[..] else { return None };
    let [lane] = &fitting(&queues.join(project), &address.lane)[..] else { return None };
    address.run.is_none().then(|| format!("{project}/{lane}"))
}

impl Queue {
    /// The queue of the lane at `address`. Its dry runs wait in the same one.
    pub fn of(repo: &Repo, address: &Address) -> Result<Self> {
        let live = Address { dry_run: false, ..address.clone() };
        let key = match Planner::new(repo, &live) {
            // A run goes on when its config breaks, and must still be found and stopped.
            Err(error) if error.is::<Diagnostics>() => only_key(repo, address).ok_or(error)?,
            planner => planner?.scope(0).lane,
        };
        Ok(Self::named(repo, key))
    }

    /// The queue with the key that [`DAEMON_COMMAND`] and [`LAUNCHER_COMMAND`] are given. This
    /// reads no config, which an agent may have broken in the meantime.
    pub fn named(repo: &Repo, key: String) -> Self {
        Self { repo: repo.clone(), key }
    }

    pub(super) fn of_desk(desk: &Desk) -> Self {
        Self::named(&desk.repo, desk.scope.lane.clone())
    }

    /// Checks the request against the plan and queues it, durably. `arguments` is the command line
    /// that the launcher will make its request from. Returns the run's id.
    pub fn submit(&self, request: &LaunchRequest, arguments: Vec<String>) -> Result<String> {
        let planner = Planner::new(&self.repo, &request.address)?;
        let (lane, submitted_at) = (&planner.lane, now());
        let run = Run {
            run_id: format!("run-{}-{:08x}", submitted_at.millis(), fastrand::u32(..)),
            address: Address {
                project: Some(lane.project.clone()),
                lane: Some(lane.name.clone()),
                ..request.address.clone()
            },
            start_wave: request.start_wave,
            end_wave: request.end_wave,
            leg: request.leg.clone(),
            launcher_args: arguments,
            submitted_at,
            ..Run::default()
        };
        let options = Options {
            selected: run.range(),
            default_executor: request.default_executor.clone(),
            forced_executor: request.forced_executor.clone(),
            settings: request.settings.clone(),
            ..Options::default()
        };
        let planned = planner.plan(&self.repo.store_for_reading()?, options)?;
        let is_met = planned.plan.waves.iter().any(|wave| run.range().contains(&wave.number));
        ensure!(is_met, "no wave is in the selected range");
        // Opening the log creates the state folder, with its rule for git.
        self.repo.store()?;
        self.save(&run)?;
        Ok(run.run_id)
    }

    /// The ids of the runs, oldest first.
    pub fn run_ids(&self) -> Vec<String> {
        let entries = fs::read_dir(self.folder().join("runs")).into_iter().flatten().flatten();
        let whole = entries.filter(|entry| entry.path().join(run::FILE).exists());
        let mut ids: Vec<_> = whole.filter_map(|it| it.file_name().into_string().ok()).collect();
        ids.sort();
        ids
    }

    /// The ids of the runs that have not ended, in the order in which they are launched.
    pub fn open_run_ids(&self) -> Vec<String> {
        self.open_runs().into_iter().map(|run| run.run_id).collect()
    }

    fn open_runs(&self) -> Vec<Run> {
        let warn = |error: &anyhow::Error| tracing::warn!("{error:#}");
        let runs =
            self.run_ids().into_iter().filter_map(|id| self.load(&id).inspect_err(warn).ok());
        let mut open: Vec<_> = runs.filter(|run| run.end.is_none()).collect();
        open.sort_by_key(|run| run.start.is_none());
        open
    }

    /// Waits until a run has ended or `limit` has passed, and replaces a daemon that has died.
    pub fn wait(&self, run_id: &str, limit: Duration) -> Result<RunReport> {
        let (began, mut listener) = (Instant::now(), Listener::new(&self.repo));
        while self.load(run_id)?.end.is_none() {
            self.ensure_daemon()?;
            let Some(left) = limit.checked_sub(began.elapsed()) else { break };
            listener.wait(left.min(PULSE))?;
        }
        self.report(run_id)
    }

    /// Ends a run. Its launcher, if it has one, first stops the agents.
    pub fn cancel(&self, run_id: &str) -> Result<RunReport> {
        let (mut listener, mut told) = (Listener::new(&self.repo), None);
        loop {
            let launcher = self.load(run_id)?.launcher();
            if let Some(_lock) = self.try_lock(run_id)? {
                let run = self.load(run_id)?;
                if run.end.is_none() {
                    self.finish(run, End::cancelled())?;
                }
                return self.report(run_id);
            }
            // A second signal would cut the agents' grace short.
            if let Some(launcher) = launcher.filter(|&it| told.replace(it) != Some(it)) {
                launcher::terminate(launcher)?;
            }
            listener.wait(PULSE)?;
        }
    }

    /// Whether a daemon is going to launch, or to resume, a wave that has not closed.
    pub(super) fn will_launch(&self, wave: u32, state: &WaveState) -> bool {
        let is_ahead = |run: &Run| {
            let has_passed = run.has_launched(state) && !state.is_under_way();
            !run.address.dry_run && run.range().contains(&wave) && !has_passed
        };
        !state.is_completed() && self.daemon().is_some() && self.open_runs().iter().any(is_ahead)
    }

    fn folder(&self) -> PathBuf {
        self.repo.path(self.relative_folder())
    }

    fn relative_folder(&self) -> PathBuf {
        Path::new(STATE_DIR).join(FOLDER).join(&self.key)
    }

    /// One of a run's files, from the workspace root.
    fn run_file(&self, run_id: &str, name: &str) -> PathBuf {
        self.relative_folder().join("runs").join(run_id).join(name)
    }
}

/// Opens a folder in order to lock it.
fn open_folder(folder: &Path) -> Result<fs::File> {
    fs::File::open(folder).with_context(|| format!("cannot open {}", folder.display()))
}

/// Takes the kernel lock on a folder, unless someone has it.
fn try_lock(folder: &Path) -> Result<Option<fs::File>> {
    let lock = open_folder(folder)?;
    match lock.try_lock() {
        Err(fs::TryLockError::WouldBlock) => Ok(None),
        taken => {
            taken.map(|()| Some(lock)).with_context(|| format!("cannot lock {}", folder.display()))
        }
    }
}
