use anyhow::Result;
use serde::{Deserialize, Serialize};
use wave_engine::Tally;
use wave_engine::status::{Edge, Inquiry, LogicalAgent, WaveStatus, status};
use wave_store::Selection;
use wave_supervisor::LaneLock;

use super::Operation;
use super::remedies::next_launch;
use super::why::Explanation;
use crate::desk::{Desk, Mode, Snapshot};
use crate::now;
use crate::runs::{self, Signals};

/// How many tasks that do not block are listed, unless all are asked for.
const OTHER_TASKS: usize = 200;

/// Says where the wave stands.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Status {
    /// Only this agent's items.
    pub agent: Option<String>,
    /// List every task.
    #[serde(default)]
    pub all: bool,
}

/// Where the wave stands, and its signals.
#[derive(Debug, Serialize, Deserialize)]
pub struct StatusReport {
    /// Where it stands.
    #[serde(flatten)]
    pub status: WaveStatus,
    /// What watchers are told of that.
    pub signals: Signals,
}

impl Operation for Status {
    const NAME: &'static str = "control status";
    const MODE: Mode = Mode::Read;
    type Reply = StatusReport;

    fn perform(self, desk: &mut Desk) -> Result<StatusReport> {
        let (mut status, snapshot) = self.read(desk)?;
        status.supervisor = runs::supervisor(desk)?;
        Ok(StatusReport { status, signals: runs::signals(desk, &snapshot, self.agent.as_deref())? })
    }
}

impl Status {
    pub(super) fn read(&self, desk: &Desk) -> Result<(WaveStatus, Snapshot)> {
        let agent = self.agent.as_deref().map(|id| desk.participant(id)).transpose()?;
        let bounded = [Selection::Blocking, Selection::Human, Selection::OtherTasks(OTHER_TASKS)];
        let snapshot = desk.snapshot(if self.all { &[Selection::All] } else { &bounded })?;
        let inquiry = Inquiry {
            agent: agent.as_ref().map(|agent| agent.id.as_str()),
            launcher_is_alive: desk.launcher_is_alive(),
            now: now(),
        };
        let mut status = status(snapshot.situation(&desk.plan), inquiry);
        let read = snapshot.coordination.records().filter(|record| record.is_task()).count();
        status.tasks_omitted =
            (desk.store.tally(&desk.scope, &Tally::Tasks)? as usize).saturating_sub(read);
        status.next_command =
            next_launch(snapshot.situation(&desk.plan), inquiry.launcher_is_alive);
        if let Some(held) = Explanation::under_review(desk, snapshot.situation(&desk.plan))? {
            status.next_command.clone_from(&held.next);
            status.blocking_edge = Some(edge("review", held));
        } else if let Some(next) =
            status.next_command.clone().filter(|_| status.blocking_edge.is_none())
            && let Some(held) = Explanation::held_back(&desk.store, &desk.scope, &desk.plan, next)?
        {
            status.blocking_edge = Some(edge("earlier-blocker", held));
        }
        for agent in &mut status.logical_agents {
            add_output(desk, &snapshot, agent)?;
        }
        Ok((status, snapshot))
    }
}

fn edge(kind: &str, held: Explanation) -> Edge {
    let id = held.causes.into_iter().find_map(|cause| cause.failure.record_id);
    Edge { kind: kind.into(), id: id.unwrap_or_default(), agent_id: None, detail: held.headline }
}

fn add_output(desk: &Desk, snapshot: &Snapshot, standing: &mut LogicalAgent) -> Result<()> {
    let Some(run) = snapshot.state.runs_of(&standing.agent_id).last() else { return Ok(()) };
    standing.log_path = Some(desk.layout().log(desk.agent(&standing.agent_id)?));
    if run.end.is_none() {
        let last_output = desk.repo.job(&desk.scope, &run.start.job)?.last_output();
        standing.silent_seconds =
            Some(now().since(last_output.map_or(run.started.at, Into::into)).as_secs());
    }
    Ok(())
}

impl Desk {
    pub(crate) fn launcher_is_alive(&self) -> bool {
        let holder = LaneLock::holder(&self.repo.path(&self.plan.lane.paths.state_dir));
        holder.is_some_and(|holder| holder.is_alive())
    }
}
