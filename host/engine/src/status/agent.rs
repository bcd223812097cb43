//! Where each agent stands.

use serde::{Deserialize, Serialize};
use strum::Display;
use wave_plan::Agent;

use super::{ClosureState, ExecutionState, View};
use crate::{BundleState, Pass, Record, Status, Time, Usage, current_executor, gates, resumes_at};

/// One agent's standing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct LogicalAgent {
    pub agent_id: String,
    pub state: AgentState,
    pub reason: Option<String>,
    pub execution_state: ExecutionState,
    pub closure_state: ClosureState,
    pub task_ids: Vec<String>,
    pub selected_for_rerun: bool,
    pub selected_for_active_attempt: bool,
    pub active_proof_bundle_ids: Vec<String>,
    pub executor_id: Option<String>,
    pub runs: usize,
    pub usage: Usage,
    /// When its current run began.
    pub running_since: Option<Time>,
    /// When it will be started again after a rate limit.
    pub resumes_at: Option<Time>,
    /// How long its current run has printed nothing. The runtime fills this in.
    pub silent_seconds: Option<u64>,
    /// The runtime fills this in.
    pub log_path: Option<String>,
}

/// An agent's standing, in a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs, reason = "the variants are the words that scripts read")]
pub enum AgentState {
    Planned,
    Working,
    Blocked,
    NeedsRerun,
    Satisfied,
    Closed,
}

impl View<'_> {
    pub(super) fn logical_agent(&self, agent: &Agent) -> LogicalAgent {
        let situation = self.situation;
        let runs = situation.state.runs_of(&agent.id);
        let running = runs.last().filter(|run| run.end.is_none());
        let resumes_at = resumes_at(situation, agent);
        let tasks: Vec<_> =
            self.records.iter().copied().filter(|it| it.involves(&agent.id)).collect();
        let is_selected = situation.state.open_attempt().is_some_and(|attempt| {
            Pass::all(agent).iter().any(|&pass| attempt.selection(&agent.id, pass).is_some())
        });
        let (state, reason) = match (running, resumes_at) {
            (Some(_), _) => (AgentState::Working, None),
            (None, Some(time)) => (AgentState::Working, Some(format!("rate-limited until {time}"))),
            (None, None) => self.resting_state(agent, &tasks),
        };
        let bundles = situation
            .state
            .bundles
            .values()
            .filter(|it| it.agent_id == agent.id && it.state == BundleState::Active);
        let mut usage = Usage::default();
        runs.iter().for_each(|run| usage += situation.state.usage_of(run));
        LogicalAgent {
            agent_id: agent.id.clone(),
            state,
            reason,
            execution_state: match (running, runs.is_empty()) {
                (Some(_), _) => ExecutionState::Active,
                (None, false) => ExecutionState::Settled,
                (None, true) => ExecutionState::Pending,
            },
            closure_state: match state {
                AgentState::Planned => ClosureState::Pending,
                AgentState::Working => ClosureState::Evaluating,
                AgentState::Blocked => ClosureState::Blocked,
                AgentState::NeedsRerun => ClosureState::Failed,
                AgentState::Satisfied | AgentState::Closed => ClosureState::Passed,
            },
            task_ids: tasks.iter().map(|task| task.id.clone()).collect(),
            selected_for_rerun: self.awaits_rerun(agent),
            selected_for_active_attempt: is_selected || running.is_some(),
            active_proof_bundle_ids: bundles.map(|bundle| bundle.id.clone()).collect(),
            executor_id: current_executor(situation, agent).map(|executor| executor.id.clone()),
            runs: runs.len(),
            usage,
            running_since: running.map(|run| run.started.at),
            resumes_at,
            silent_seconds: None,
            log_path: None,
        }
    }

    fn resting_state(&self, agent: &Agent, tasks: &[&Record]) -> (AgentState, Option<String>) {
        let situation = self.situation;
        let done = if agent.role.is_closure() { AgentState::Closed } else { AgentState::Satisfied };
        if let Some(fault) = self.faults().find(|fault| fault.rerun.contains(&agent.id)) {
            return (AgentState::NeedsRerun, Some(fault.detail.clone()));
        }
        if let Some(request) = situation.state.rerun.as_ref().filter(|it| it.selects(agent)) {
            return (AgentState::NeedsRerun, request.reason.clone());
        }
        if let Some(skip) = situation.skip(agent.role) {
            return (done, Some(format!("skipped: {skip}")));
        }
        if situation.state.is_completed() {
            return (done, None);
        }
        let blocking = || tasks.iter().filter(|task| task.blocks());
        if let Some(task) = blocking().find(|task| task.status != Status::Open) {
            return (AgentState::Working, Some(task.title().into()));
        }
        let assigned = self.assignments.iter().find(|it| it.assignee() == Some(&agent.id));
        let mut tickets = self.dependencies.iter().filter(|ticket| ticket.blocking);
        let ticket = tickets.find(|ticket| ticket.assigned_agent_id.as_ref() == Some(&agent.id));
        let waits_for = blocking().copied().chain(assigned.map(|it| it.request)).map(Record::title);
        if let Some(what) = waits_for.chain(ticket.map(|ticket| ticket.summary.as_str())).next() {
            return (AgentState::Blocked, Some(what.into()));
        }
        match situation.finished_run(agent, Pass::last(agent)).and_then(|run| run.ended()) {
            None => (AgentState::Planned, None),
            Some(ended) if ended > situation.state.observed => {
                (AgentState::Working, Some("finished, and not yet judged".into()))
            }
            Some(_) => match gates::first_fault(situation, agent) {
                None => (done, None),
                Some(fault) if fault.rerun.contains(&agent.id) => {
                    (AgentState::NeedsRerun, Some(fault.detail))
                }
                Some(fault) => (AgentState::Blocked, Some(fault.detail)),
            },
        }
    }
}
