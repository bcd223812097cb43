//! Signals: one word for what a wave, or one of its agents, should notice, with a version that
//! rises by one for each change.

mod board;
mod rules;

use anyhow::{Context, Result};
use board::{Board, Watcher};
use rules::Circumstances;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wave_engine::Time;
use wave_engine::status::{AgentState, Edge, Phase};
use wave_store::Selection;

use super::Queue;
use crate::api::Operation;
use crate::desk::{Caller, Desk, Mode, RESIDENT_ID, Snapshot};

/// The id under which an orchestrator that watches the whole wave has its signal and its ack.
pub const RESIDENT: &str = "resident-orchestrator";

/// The records that signals depend on.
const RECORDS: [Selection; 3] =
    [Selection::Blocking, Selection::Human, Selection::OtherTasks(rules::OTHER_TASKS)];

/// A wave's signals.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Signals {
    /// The wave's own.
    pub wave: Signal,
    /// One for each agent.
    pub agents: Vec<Signal>,
    /// The wave's again, with an ack of its own.
    pub resident_orchestrator: Signal,
    /// The launch stopped short of a verdict, and nothing will happen until someone launches again.
    pub stalled: bool,
}

/// One signal, as its file has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Signal {
    #[serde(flatten)]
    pub state: SignalState,
    pub artifacts: Value,
    pub version: u64,
    pub changed_at: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub should_wake: Option<bool>,
    pub ack: Option<Ack>,
    /// The version that first told of each answer. An ack of that version or a later one clears it.
    #[serde(default, skip_serializing_if = "board::Announced::is_empty")]
    answer_versions: board::Announced,
}

/// The part of a signal that its version counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct SignalState {
    pub kind: String,
    pub lane: String,
    pub wave: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
    pub status: String,
    pub phase: Phase,
    pub signal: Word,
    pub reason: String,
    pub attempt: u32,
    pub blocking: Option<Edge>,
    pub open_feedback_request_ids: Vec<String>,
    pub answered_feedback_request_ids: Vec<String>,
    pub pending_task_ids: Vec<String>,
    #[serde(flatten)]
    pub subject: Subject,
}

/// What only an agent's signal, or only the wave's, has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub enum Subject {
    Wave {
        selection_source: String,
        target_agent_ids: Vec<String>,
    },
    Agent {
        logical_state: AgentState,
        selected_for_rerun: bool,
        selected_for_active_attempt: bool,
        pending_coordination_action: Option<Value>,
    },
}

/// What a signal says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs, reason = "the variants are the words that scripts read")]
pub enum Word {
    Completed,
    Failed,
    FeedbackRequested,
    FeedbackAnswered,
    CoordinationAction,
    ResumeReady,
    Waiting,
    Stable,
}

/// What a watcher last saw. It may have written this itself, so only the version is relied on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Ack {
    pub agent_id: Value,
    pub version: u64,
    pub signal: Value,
    pub observed_at: Value,
}

impl Signals {
    /// The signal of an agent, or with no id the wave's. Any other id is the resident's.
    pub fn of(&self, agent: Option<&str>) -> &Signal {
        let own = self.agents.iter().find(|it| it.state.agent_id.as_deref() == agent);
        agent.map_or(&self.wave, |_| own.unwrap_or(&self.resident_orchestrator))
    }
}

impl Signal {
    /// Whether this version has yet to be acknowledged.
    pub fn is_news(&self) -> bool {
        self.version > self.ack.as_ref().map_or(0, |ack| ack.version)
    }

    /// The `signal=...` line that scripts read.
    pub fn line(&self) -> String {
        let SignalState { signal, lane, wave, phase, status, attempt, .. } = &self.state;
        let blocking = self.state.blocking.as_ref().map_or("none", |edge| &edge.kind);
        let who = match (&self.state.agent_id, &self.state.subject) {
            (Some(id), _) => format!("agent={id}"),
            (None, Subject::Wave { target_agent_ids: ids, .. }) if !ids.is_empty() => {
                format!("agents={}", ids.join(","))
            }
            (None, _) => "agents=none".into(),
        };
        let should_wake = self.should_wake.map_or("n/a", |wake| if wake { "yes" } else { "no" });
        format!(
            "signal={signal} lane={lane} wave={wave} phase={phase} status={status} \
             blocking={blocking} attempt={attempt} {who} version={} should_wake={should_wake}",
            self.version
        )
    }
}

/// Brings all of the wave's signal files up to date, and returns the signals, narrowed to one
/// agent if asked. `known` must hold at least the blocking records, those for a person and the
/// newest 100 other tasks. It is read again if the log has moved on.
pub(crate) fn signals(desk: &Desk, known: &Snapshot, agent: Option<&str>) -> Result<Signals> {
    // Whoever writes must have the newest view, or a version would be spent on going back.
    let mut board = Board::lock(desk);
    // A launcher that starts or exits while the log is read must not be taken for a dead one.
    let was_alive = desk.launcher_is_alive();
    let newer = (desk.store.head()? != known.head).then(|| read(desk)).transpose()?;
    let known = newer.as_ref().unwrap_or(known);
    let situation = known.situation(&desk.plan);
    let is_queued = Queue::of_desk(desk).will_launch(desk.scope.wave, situation.state);
    let is_alive = was_alive || is_queued || desk.launcher_is_alive();
    let circumstances = Circumstances::new(situation, is_alive, is_queued);

    let mut answers = circumstances.answers();
    let mut agents = Vec::new();
    for (declared, standing) in situation.agents().zip(&circumstances.status.logical_agents) {
        let own: Vec<_> = answers.iter().copied().filter(|it| it.involves(&declared.id)).collect();
        let describe = |unseen| circumstances.of_agent(standing, unseen);
        let signal = board.publish(Watcher::Agent(declared), &own, describe);
        let unseen = &signal.state.answered_feedback_request_ids;
        answers.retain(|it| it.agent_id != declared.id || unseen.contains(&it.id));
        agents.extend(agent.is_none_or(|id| id == declared.id).then_some(signal));
    }
    let resident_orchestrator = board.publish(Watcher::Resident, &answers, |unseen| SignalState {
        kind: "resident-orchestrator-signal".into(),
        agent_id: Some(RESIDENT.into()),
        ..circumstances.of_wave(unseen)
    });
    let unseen = resident_orchestrator.state.answered_feedback_request_ids.clone();
    let wave = board.publish(Watcher::Anyone, &[], |_| circumstances.of_wave(unseen));
    board.close(known);
    Ok(Signals { wave, agents, resident_orchestrator, stalled: circumstances.is_stalled() })
}

/// Brings the wave's signal files up to date.
pub(super) fn refresh(desk: &Desk) -> Result<Signals> {
    signals(desk, &read(desk)?, None)
}

/// A launcher's own snapshot has no tickets, and it must see what everyone else does.
fn read(desk: &Desk) -> Result<Snapshot> {
    let mut snapshot = desk.snapshot(&RECORDS)?;
    if desk.caller == Caller::Launcher {
        snapshot.coordination.dependencies = desk.dependencies()?;
    }
    Ok(snapshot)
}

/// Reads a wave's signals.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ReadSignals {
    /// An agent, or [`RESIDENT`], that must exist.
    pub agent: Option<String>,
    /// Acknowledge that agent's signal. The reply shows it as it was before.
    pub acknowledge: bool,
}

impl Operation for ReadSignals {
    const NAME: &'static str = "signals";
    const MODE: Mode = Mode::Read;
    type Reply = Signals;

    fn perform(self, desk: &mut Desk) -> Result<Signals> {
        let agent = self.agent.as_deref();
        if self.acknowledge {
            desk.author(Self::NAME, Some(agent.context("only an agent can acknowledge")?))?;
        }
        let watcher = match agent {
            None => Watcher::Anyone,
            Some(id @ (RESIDENT | RESIDENT_ID)) if desk.plan.wave.agent(id).is_none() => {
                Watcher::Resident
            }
            Some(id) => Watcher::Agent(desk.agent(id)?),
        };
        let signals = refresh(desk)?;
        if self.acknowledge && signals.of(agent).is_news() {
            board::acknowledge(desk, watcher, signals.of(agent))?;
            refresh(desk)?;
        }
        Ok(signals)
    }
}
