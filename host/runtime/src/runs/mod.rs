//! Runs that nobody sits in front of.
//!
//! A [`Queue`] holds a lane's submitted runs and sees them through, whichever process dies.
//! [`next_move`] steers a whole lane. [`Signals`] tell scripts and agents when to look, and each
//! attempt leaves a trace bundle that [`verify_trace`] replays.

mod attach;
mod autonomous;
mod listener;
mod queue;
mod security;
mod signals;
mod trace;

use anyhow::Result;
pub use attach::AgentOutput;
pub use autonomous::{Move, next_move};
pub use listener::Listener;
pub use queue::{
    DAEMON_COMMAND, Daemon, LAUNCHER_COMMAND, Lifetime, Queue, RunAgent, RunReport, RunStatus,
};
pub(crate) use security::{SecuritySummary, write as write_security_summary};
use serde_json::Value;
pub(crate) use signals::signals;
pub use signals::{Ack, RESIDENT, ReadSignals, Signal, SignalState, Signals, Subject, Word};
pub(crate) use trace::{METADATA as TRACE_METADATA, QUALITY as TRACE_QUALITY};
pub use trace::{Verification, verify_trace};
use wave_engine::{Event, Situation};
use wave_plan::Role;

use crate::desk::Desk;
use crate::exports;

/// Called by the launcher for each event once it is folded in.
pub(crate) fn on_event(desk: &Desk, situation: Situation<'_>, event: &Event) -> Result<()> {
    let reviews = |id: &str| situation.with_role(Role::Security).any(|agent| agent.id == id);
    match event {
        Event::AttemptEnded(_) => {
            warn_of(trace::write_latest(desk, situation.state));
            warn_of(security::write(&desk.repo, situation));
            warn_of(exports::final_views(&desk.repo, situation));
            Ok(())
        }
        Event::AttemptStarted { .. } | Event::StageSkipped { role: Role::Security, .. } => {
            security::write(&desk.repo, situation)
        }
        Event::AgentStarted(start) if reviews(&start.agent_id) => {
            security::write(&desk.repo, situation)
        }
        Event::AgentFinished { agent_id, .. } if reviews(agent_id) => {
            security::write(&desk.repo, situation)
        }
        _ => Ok(()),
    }
}

/// Called by the launcher before it waits, at most a tenth of the time, and when it stops.
pub(crate) fn on_pause(desk: &Desk, situation: Situation<'_>) -> Result<()> {
    warn_of(trace::write_missing(desk, situation.state));
    signals::refresh(desk).map(drop)
}

/// A trace or a summary is not worth ending a launch over.
fn warn_of(written: Result<()>) {
    if let Err(error) = written {
        tracing::warn!("{error:#}");
    }
}

/// For `wave control status`: the submitted run that the lane's daemon is at, or else the lane's
/// last, if that got to this wave.
pub(crate) fn supervisor(desk: &Desk) -> Result<Option<Value>> {
    let queue = Queue::of_desk(desk);
    let current = queue.daemon().and_then(|_| queue.open_run_ids().into_iter().next());
    let report = match current {
        Some(run_id) => Some(queue.report(&run_id)?),
        None => {
            let last = queue.run_ids().pop().and_then(|run_id| queue.report(&run_id).ok());
            last.filter(|run| run.active_wave == Some(desk.scope.wave))
        }
    };
    Ok(report.map(serde_json::to_value).transpose()?)
}
