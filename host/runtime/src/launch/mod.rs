//! Runs a lane's waves in order, and stops at the first that does not close.
//!
//! A launch takes the lane's lock, makes an [`agenda`] of waves and passes each through
//! [`preflight`]. The [`launcher`] then gives them, one by one, to the [`wave_loop`]. That loop only
//! logs that an agent or a check is to run; [`jobs`] makes the processes match the log,
//! and [`isolation`] the worktrees and the branch. A wave that closes is given its [`seal`],
//! and then whatever [`reviews`] it is owed.

mod agenda;
mod agent_job;
mod agent_result;
mod check_job;
mod dry_run;
mod gate_plugins;
mod host;
mod interrupts;
mod invocation;
mod isolation;
mod jobs;
mod journal;
mod launcher;
mod mcp;
mod observe;
mod offload;
mod opening;
mod pages;
mod preflight;
mod request;
mod resident;
mod reviews;
mod seal;
mod stand_in;
mod wave_loop;

use std::path::PathBuf;

use anyhow::Result;
use host::Host;
pub(crate) use host::watcher;
pub use interrupts::Interrupt;
pub(crate) use interrupts::Interrupts;
pub(crate) use invocation::{bare_input, locate};
pub(crate) use isolation::{Setup, Site};
use launcher::Launcher;
pub use mcp::MCP_TOOLS;
pub(crate) use observe::{in_scope, owed_files, own_files};
pub(crate) use preflight::obstacles;
pub use request::{Board, LaunchEnd, LaunchRequest, Leg, Preview, Progress, Reporter};
use reviews::Reviews;
pub use stand_in::{StandIn, stand_in};
use wave_supervisor::{LaneLock, LockError};

use crate::planning::Planner;
use crate::resources::Heartbeat;
use crate::telemetry::{Courier, Telemetry};
use crate::{Repo, exports, files, import};

/// Launches the requested waves. The running program must offer [`crate::WATCH_COMMAND`].
pub fn launch(
    repo: &Repo,
    request: &LaunchRequest,
    reporter: &mut dyn Reporter,
) -> Result<LaunchEnd> {
    let order = Order::new(repo, request)?;
    // Checked first, so that a launch in the wrong folder leaves nothing behind.
    agenda::require_waves(&order)?;
    let is_concluding = request.concludes.is_some();
    files::create_ignored(&order.state_dir())?;
    let _lock = match LaneLock::acquire(&order.state_dir(), &order.planner.lane.name, "launch") {
        // The vault takes in earlier runs, so only a review that is owed can change the verdict.
        Err(LockError::Held { .. })
            if is_concluding && !Reviews::prepare(&order, &[])?.are_unfinished()? =>
        {
            return Ok(LaunchEnd::NothingToDo);
        }
        Err(held @ LockError::Held { .. }) => return Ok(LaunchEnd::Locked(held.to_string())),
        lock => lock?,
    };
    if !request.address.dry_run {
        seal::catch_up(&order)?;
    }
    let agenda = if is_concluding { None } else { agenda::make(&order, reporter)? };
    let agenda = agenda.unwrap_or_default();
    let reviews = Reviews::prepare(&order, &agenda.plans)?;
    if agenda.plans.is_empty()
        && !is_concluding
        && (request.address.dry_run || !reviews.are_unfinished()?)
    {
        if !request.address.dry_run {
            order.tidy_up()?;
        }
        if !request.address.dry_run
            && let Some(summary) = crate::vault::catch_up(repo, &order.planner)?
        {
            reporter.report(Progress::Mirrored { summary: &summary });
        }
        return Ok(LaunchEnd::NothingToDo);
    }
    if request.address.dry_run {
        return dry_run::preview(&order, agenda, reporter).map(|()| LaunchEnd::Finished);
    }
    agenda::write_manifest(&order, agenda.from_files)?;
    let _heartbeat = Heartbeat::start();
    agenda.plans.iter().try_for_each(|plan| isolation::repository(repo, plan).map(drop))?;
    let waves = agenda.plans.into_iter().map(|plan| preflight::clear(&order, plan));
    let waves = waves.collect::<Result<Vec<_>>>()?;
    let _courier = order.telemetry.clone().and_then(Courier::start);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let end =
        runtime.block_on(async { Launcher::new(&order, reporter)?.run(waves, &reviews).await })?;
    if end.closes_the_run()
        && let Some(summary) = order.close_run(matches!(end, LaunchEnd::Finished))?
    {
        reporter.report(Progress::Mirrored { summary: &summary });
    }
    match (end, agenda.broken_files) {
        (LaunchEnd::Finished, Some(error)) => Err(error),
        (end, _) => Ok(end),
    }
}

/// Does what was left to do by a launcher that died after a wave had failed.
pub(crate) fn wrap_up(repo: &Repo, request: &LaunchRequest) -> Result<()> {
    let order = Order::new(repo, request)?;
    let _lock = match LaneLock::acquire(&order.state_dir(), &order.planner.lane.name, "launch") {
        // Every launcher begins with the same.
        Err(LockError::Held { .. }) => return Ok(()),
        lock => lock?,
    };
    seal::catch_up(&order)?;
    order.tidy_up()?;
    order.close_run(false).map(drop)
}

/// Writes `run-state.json` again from the log and, unless a launcher is at work, removes the
/// sessions of agents that have ended and the editor's terminals.
pub fn reconcile(repo: &Repo, request: &LaunchRequest) -> Result<exports::Completions> {
    let order = Order::new(repo, request)?;
    files::create_ignored(&order.state_dir())?;
    if !LaneLock::holder(&order.state_dir()).is_some_and(|holder| holder.is_alive()) {
        Host::for_order(&order)?.clean_up();
        drop(order.terminals(false));
    }
    order.export_run_state()
}

/// A request, with the workspace and the lane that it is about.
struct Order<'a> {
    repo: &'a Repo,
    request: &'a LaunchRequest,
    planner: Planner<'a>,
    run_id: String,
    /// `None` if the launch is not reported.
    telemetry: Option<Telemetry>,
}

impl<'a> Order<'a> {
    fn new(repo: &'a Repo, request: &'a LaunchRequest) -> Result<Self> {
        if let Some(chosen) = &request.state_file {
            import::refuse_legacy_run_state(&repo.path(chosen))?;
        }
        let planner = Planner::new(repo, &request.address)?;
        let leg = request.leg.clone().unwrap_or_else(Leg::of_new_run);
        let new_id = || format!("{}-{}", planner.lane.name, leg.run_stamp);
        let run_id = request.concludes.clone().unwrap_or_else(new_id);
        let telemetry = Some(Telemetry::open(repo, &request.address)?);
        let telemetry = telemetry.filter(|it| it.is_on() && !request.no_telemetry);
        Ok(Self { repo, request, planner, run_id, telemetry })
    }

    fn is_last_leg(&self) -> bool {
        self.request.leg.as_ref().is_none_or(|leg| leg.is_last)
    }

    fn state_dir(&self) -> PathBuf {
        self.repo.path(&self.planner.lane.paths.state_dir)
    }

    fn state_file(&self) -> PathBuf {
        self.output(self.request.state_file.as_ref(), "run-state.json")
    }

    fn manifest_file(&self) -> PathBuf {
        self.output(self.request.manifest_out.as_ref(), "waves.manifest.json")
    }

    fn output(&self, chosen: Option<&PathBuf>, name: &str) -> PathBuf {
        chosen.map_or_else(|| self.state_dir().join(name), |path| self.repo.path(path))
    }

    /// What follows a wave's verdict, in case its launcher got no further.
    fn tidy_up(&self) -> Result<()> {
        if !self.request.keep_sessions {
            Host::for_order(self)?.clean_up();
        }
        self.export_run_state().map(drop)
    }

    /// Ages the learnings and brings the vault up to date. Returns what the vault did.
    fn close_run(&self, has_succeeded: bool) -> Result<Option<String>> {
        if self.is_last_leg() || !has_succeeded {
            crate::memory::close_run(self.repo, &self.planner.lane, &self.run_id);
        }
        match crate::vault::close_run(self.repo, &self.planner, &self.run_id) {
            // The wave's own failure matters more.
            Err(error) if !has_succeeded => {
                tracing::warn!("{error:#}");
                Ok(None)
            }
            mirrored => mirrored,
        }
    }

    fn export_run_state(&self) -> Result<exports::Completions> {
        let (store, lane) = (self.repo.store_for_reading()?, self.planner.scope(0).lane);
        exports::write_run_state(self.repo, &store, &lane, &self.state_file())
    }
}

fn list(waves: impl IntoIterator<Item = u32>) -> String {
    waves.into_iter().map(|wave| wave.to_string()).collect::<Vec<_>>().join(", ")
}
