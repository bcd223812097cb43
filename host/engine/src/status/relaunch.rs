//! What the next launch will run again, and why.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use wave_plan::{Agent, Executor};

use super::{Phase, View};
use crate::summaries::RuntimeAssignment;
use crate::{BundleState, Cursor, Failure, Gate, RerunRequest, Time, current_executor, gates};

/// The active rerun request, with the keys under which scripts look for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ActiveRerun {
    schema_version: u32,
    kind: String,
    lane: String,
    wave: u32,
    state: String,
    /// As it was made.
    #[serde(flatten)]
    pub request: RerunRequest,
    resume_phase: Option<Cursor>,
    updated_at: Time,
}

impl<'a> View<'a> {
    /// The faults in the work that stopped the latest launch.
    pub(super) fn faults(&self) -> impl Iterator<Item = &'a Failure> {
        self.failures().filter(|failure| !failure.gate.is_barrier())
    }

    fn failures(&self) -> impl Iterator<Item = &'a Failure> {
        self.situation.state.outcome().into_iter().flat_map(|it| &it.failures)
    }

    /// Whether the next launch will run the agent again, as things stand.
    pub(super) fn awaits_rerun(&self, agent: &Agent) -> bool {
        self.situation.state.rerun.as_ref().is_some_and(|request| request.selects(agent))
            || self.faults().any(|fault| fault.rerun.contains(&agent.id))
    }

    pub(super) fn active_rerun(&self) -> Option<ActiveRerun> {
        let request = self.situation.state.rerun.clone()?;
        Some(ActiveRerun {
            schema_version: 1,
            kind: "wave-retry-override".into(),
            lane: self.situation.plan.lane.name.clone(),
            wave: self.situation.wave().number,
            state: "active".into(),
            resume_phase: request.resume_cursor,
            updated_at: request.created_at,
            request,
        })
    }

    pub(super) fn relaunch_plan(&self, phase: Phase) -> Option<Value> {
        self.faults().next()?;
        let (situation, state) = (self.situation, self.situation.state);
        let selected: Vec<_> = situation.agents().filter(|it| self.awaits_rerun(it)).collect();
        let (first, attempt) = (selected.iter().min_by_key(|it| it.role)?, state.attempts.last()?);
        // A closure agent's result counts only in its own launch.
        let (reusable, invalidated): (Vec<_>, Vec<_>) = situation.agents().partition(|agent| {
            !agent.role.is_closure()
                && !self.awaits_rerun(agent)
                && gates::first_fault(situation, agent).is_none()
        });
        let ids = |agents: &[&Agent]| json!(agents.iter().map(|it| &it.id).collect::<Vec<_>>());
        let bundles = state.bundles.values().filter(|it| {
            it.state == BundleState::Active && !state.observation.spoiled_bundles.contains(&it.id)
        });
        let (mut executors, mut histories) = (Map::new(), Map::new());
        for agent in &selected {
            let mut runtime = json!(RuntimeAssignment::of(situation, agent));
            runtime["id"] = runtime["executorId"].clone();
            runtime["tags"] = json!(agent.execution.tags);
            if let Some(executor) = current_executor(situation, agent) {
                runtime[&executor.id] = switches_and_numbers(executor);
            }
            histories.insert(agent.id.clone(), runtime["executorHistory"].clone());
            executors.insert(agent.id.clone(), runtime);
        }
        Some(json!({
            "schemaVersion": 1,
            "kind": "wave-relaunch-plan",
            "wave": situation.wave().number,
            "attempt": attempt.number + 1,
            "phase": phase,
            "selectedAgentIds": ids(&selected),
            "resumeFromPhase": Cursor::of(first.role),
            "invalidatedAgentIds": ids(&invalidated),
            "reusableAgentIds": ids(&reusable),
            "reusableProofBundleIds": bundles.map(|bundle| &bundle.id).collect::<Vec<_>>(),
            "forwardedClosureGaps": attempt.forwarded_gaps,
            "reasonBuckets": self.reason_buckets(),
            "executorStates": executors,
            "fallbackHistory": histories,
            "createdAt": state.launch.as_ref()?.ended_at,
        }))
    }

    fn reason_buckets(&self) -> Value {
        let failed = |gate| self.failures().any(|failure| failure.gate == gate);
        let waits = |fault: &Failure| fault.status_code == gates::SIBLING_PENDING;
        json!({
            "clarification": failed(Gate::ClarificationBarrier),
            "helperAssignment": failed(Gate::HelperAssignmentBarrier),
            "dependency": failed(Gate::DependencyBarrier),
            "blocker": failed(Gate::BlockerBarrier),
            "closureGate": !self.faults().all(waits),
            "sharedComponentSiblingWait": self.faults().any(waits),
        })
    }
}

/// Any text among an executor's settings may hold a key, and a status is shown to agents.
fn switches_and_numbers(executor: &Executor) -> Value {
    let plain = executor.settings.iter().filter(|(_, it)| it.is_boolean() || it.is_number());
    plain.map(|(key, value)| (key, value.clone())).collect()
}
