//! Where a wave stands. Its verdict is the [`Outcome`] that [`next`](crate::next) reached, so a
//! status can never disagree with the exit code of the launch.

mod agent;
mod edge;
mod relaunch;
mod task;

pub use agent::{AgentState, LogicalAgent};
pub use edge::Edge;
pub use relaunch::ActiveRerun;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strum::Display;
pub use task::{FeedbackRequest, Task, TaskState, Timer};

use crate::{
    Assignment, Contradiction, Cursor, Dependency, Failure, Kind, Outcome, OutcomeKind, Pass,
    ProofBundle, Record, Situation, Time, Usage,
};

/// Where a wave stands, in the shape of `wave control status --json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct WaveStatus {
    pub lane: String,
    pub wave: u32,
    pub phase: Phase,
    pub agent_id: Option<String>,
    pub execution_state: ExecutionState,
    pub closure_state: ClosureState,
    pub controller_state: ControllerState,
    pub blocking_edge: Option<Edge>,
    pub logical_agents: Vec<LogicalAgent>,
    pub tasks: Vec<Task>,
    pub tasks_omitted: usize,
    pub helper_assignments: Vec<Value>,
    pub dependencies: Vec<Dependency>,
    pub proof_bundles: Vec<ProofBundle>,
    pub contradictions: Vec<Contradiction>,
    pub feedback_requests: Vec<FeedbackRequest>,
    pub selection_source: String,
    pub rerun_request: Option<ActiveRerun>,
    pub relaunch_plan: Option<Value>,
    pub forwarded_closure_gaps: Vec<Failure>,
    pub supervisor: Option<Value>,
    pub next_timer: Option<Timer>,
    pub active_attempt: Option<Value>,
    /// The number of the latest attempt; zero before the first.
    pub attempt: u32,
    pub outcome: Option<Outcome>,
    pub exit_code: Option<u8>,
    pub usage: Usage,
    /// The launch that goes on from here. The runtime fills this in.
    pub next_command: Option<String>,
}

macro_rules! states {
    ($(#[$doc:meta])* $name:ident { $($variant:ident),+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        #[allow(missing_docs, reason = "the variants are the words that scripts read")]
        pub enum $name { $($variant),+ }
    };
}

states! {
    /// The part of its life that a wave is in.
    Phase {
        Planned, Design, Running, Clarifying, ContEval, SecurityReview, Integrating, DocsClosure,
        ContQaClosure, Completed, Blocked, Failed, Interrupted
    }
}
states! {
    /// Whether anything is running.
    ExecutionState { Pending, Active, Settled }
}
states! {
    /// How near closure is.
    ClosureState { Pending, Evaluating, Blocked, Failed, Passed }
}
states! {
    /// Whether a launcher is at work.
    ControllerState { Idle, Active, RelaunchPlanned, Stale }
}

/// What to report on, and what only the runtime can know.
#[derive(Clone, Copy, Debug)]
pub struct Inquiry<'a> {
    /// Only this agent's items.
    pub agent: Option<&'a str>,
    /// Whether a launcher holds the lane and is alive.
    pub launcher_is_alive: bool,
    /// The time.
    pub now: Time,
}

/// Where a wave stands. The situation needs every blocking record; the others are only listed.
pub fn status(situation: Situation<'_>, inquiry: Inquiry<'_>) -> WaveStatus {
    let state = situation.state;
    let view = View::new(situation, inquiry.agent);
    let phase = phase(situation, inquiry.launcher_is_alive);
    let agents = situation.agents().filter(|it| inquiry.agent.is_none_or(|id| id == it.id));
    let logical_agents: Vec<_> = agents.map(|agent| view.logical_agent(agent)).collect();
    let tasks: Vec<_> = view.records.iter().map(|record| Task::of(record, inquiry.now)).collect();
    let blocking_edge = view.edge();
    let mut usage = Usage::default();
    logical_agents.iter().for_each(|agent| usage += agent.usage);
    let is_active = state.is_under_way() && inquiry.launcher_is_alive;
    let relaunch_plan = view.relaunch_plan(phase);
    let questions = view.records.iter().filter(|record| record.kind.is_human());
    WaveStatus {
        lane: situation.plan.lane.name.clone(),
        wave: situation.wave().number,
        phase,
        agent_id: inquiry.agent.map(String::from),
        execution_state: match (is_active, state.launch.is_some()) {
            (true, _) => ExecutionState::Active,
            (false, true) => ExecutionState::Settled,
            (false, false) => ExecutionState::Pending,
        },
        closure_state: match state.outcome() {
            Some(outcome) if outcome.is_completed() => ClosureState::Passed,
            None if blocking_edge.is_none() && is_active => ClosureState::Evaluating,
            None if blocking_edge.is_none() => ClosureState::Pending,
            _ => ClosureState::Blocked,
        },
        controller_state: match phase {
            _ if is_active => ControllerState::Active,
            Phase::Interrupted => ControllerState::Stale,
            _ if relaunch_plan.is_some() => ControllerState::RelaunchPlanned,
            _ => ControllerState::Idle,
        },
        blocking_edge,
        next_timer: Timer::next(&tasks).filter(|_| !state.is_completed()),
        tasks,
        tasks_omitted: 0,
        helper_assignments: view.assignments.iter().map(|assignment| json!(assignment)).collect(),
        dependencies: view.dependencies.iter().copied().cloned().collect(),
        proof_bundles: state
            .bundles
            .values()
            .filter(|it| inquiry.agent.is_none_or(|id| id == it.agent_id))
            .cloned()
            .collect(),
        contradictions: state.contradictions.values().filter(|it| it.is_open()).cloned().collect(),
        feedback_requests: questions.map(|record| FeedbackRequest::of(record)).collect(),
        selection_source: match (state.open_attempt(), &state.rerun, &relaunch_plan) {
            (Some(_), ..) => "active-attempt",
            (None, Some(_), _) => "rerun-request",
            (None, None, Some(_)) => "relaunch-plan",
            (None, None, None) => "none",
        }
        .into(),
        rerun_request: view.active_rerun(),
        relaunch_plan,
        forwarded_closure_gaps: state
            .attempts
            .last()
            .map(|it| it.forwarded_gaps.clone())
            .unwrap_or_default(),
        supervisor: None,
        active_attempt: state.open_attempt().map(|attempt| {
            let selected = logical_agents.iter().filter(|agent| agent.selected_for_active_attempt);
            json!({
                "attemptId": format!("wave-{}-attempt-{}", situation.wave().number, attempt.number),
                "attemptNumber": attempt.number,
                "state": "running",
                "selectedAgentIds": selected.map(|agent| &agent.agent_id).collect::<Vec<_>>(),
                "detail": null,
                "createdAt": attempt.started.at,
                "updatedAt": attempt.started.at.max(state.last_agent_start.at),
            })
        }),
        logical_agents,
        attempt: state.attempts.last().map_or(0, |attempt| attempt.number),
        outcome: state.outcome().cloned(),
        exit_code: state.outcome().map(Outcome::exit_code),
        usage,
        next_command: None,
    }
}

/// The part of its life that a wave is in.
pub fn phase(situation: Situation<'_>, launcher_is_alive: bool) -> Phase {
    let Situation { state, coordination, .. } = situation;
    let newest = situation.agents().find_map(|agent| {
        let run =
            state.runs_of(&agent.id).last().filter(|run| run.started == state.last_agent_start)?;
        let is_current = state.open_attempt()?.number == run.start.attempt;
        is_current.then_some((Cursor::of(agent.role), run.start.pass))
    });
    match (state.outcome().map(|outcome| outcome.kind), newest) {
        (Some(OutcomeKind::Completed), _) => Phase::Completed,
        (Some(OutcomeKind::Failed), _) => Phase::Failed,
        (Some(OutcomeKind::Blocked), _) => Phase::Blocked,
        _ if state.launch.is_none() => Phase::Planned,
        _ if !launcher_is_alive => Phase::Interrupted,
        _ if coordination.blocking(Kind::Blocker).any(Record::blocks_hard) => Phase::Blocked,
        _ if coordination.blocking(Kind::ClarificationRequest).next().is_some() => {
            Phase::Clarifying
        }
        _ if coordination.blocking(Kind::Request).any(|it| coordination.is_follow_up(it)) => {
            Phase::Clarifying
        }
        _ if coordination.dependencies.iter().any(|ticket| ticket.blocking) => Phase::Blocked,
        (_, Some((_, Pass::Design))) => Phase::Design,
        (_, Some((Cursor::ContEval, _))) => Phase::ContEval,
        (_, Some((Cursor::SecurityReview, _))) => Phase::SecurityReview,
        (_, Some((Cursor::Integrating, _))) => Phase::Integrating,
        (_, Some((Cursor::DocsClosure, _))) => Phase::DocsClosure,
        (_, Some((Cursor::ContQaClosure, _))) => Phase::ContQaClosure,
        _ => Phase::Running,
    }
}

/// The items of a wave, or of one of its agents.
struct View<'a> {
    situation: Situation<'a>,
    agent: Option<&'a str>,
    /// The tasks, oldest first.
    records: Vec<&'a Record>,
    /// The blocking ones.
    assignments: Vec<Assignment<'a>>,
    /// The open ones.
    dependencies: Vec<&'a Dependency>,
}

impl<'a> View<'a> {
    fn new(situation: Situation<'a>, agent: Option<&'a str>) -> Self {
        let coordination = situation.coordination;
        let is_party = |author: &str, assignee: Option<&str>| {
            agent.is_none_or(|id| id == author || Some(id) == assignee)
        };
        let tasks = coordination.records().filter(|record| record.is_task());
        let mut records: Vec<_> =
            tasks.filter(|it| agent.is_none_or(|id| it.involves(id))).collect();
        records.sort_by_key(|record| record.created_at);
        let assignments = coordination.blocking_assignments();
        let dependencies = coordination.open_dependencies();
        Self {
            situation,
            agent,
            records,
            assignments: assignments
                .filter(|it| is_party(&it.request.agent_id, it.assignee()))
                .collect(),
            dependencies: dependencies
                .filter(|it| is_party(&it.agent_id, it.assigned_agent_id.as_deref()))
                .collect(),
        }
    }
}
