//! The ledger: everything that a wave owes, and whether it is done.

use serde_json::{Value, json};
use wave_engine::status::Phase;
use wave_engine::summaries::RuntimeAssignment;
use wave_engine::{Gate, Kind, Priority, Record, Situation, Time, gates};

use crate::runs::security::SecuritySummary;

/// The phase that a wave is in while one of these gates fails, earliest first.
const PHASES: [(&[Gate], Phase); 11] = [
    (&[Gate::BlockerBarrier], Phase::Blocked),
    (&[Gate::ClarificationBarrier], Phase::Clarifying),
    (&[Gate::DependencyBarrier], Phase::Blocked),
    (&[Gate::HelperAssignmentBarrier], Phase::Running),
    (&[Gate::Design], Phase::Design),
    (&[Gate::Checks, Gate::Implementation, Gate::Component, Gate::Infra], Phase::Running),
    (&[Gate::ContEval], Phase::ContEval),
    (&[Gate::Security], Phase::SecurityReview),
    (&[Gate::Integration], Phase::Integrating),
    (&[Gate::Documentation, Gate::ComponentMatrix], Phase::DocsClosure),
    (&[Gate::ContQa], Phase::ContQaClosure),
];

pub(super) fn ledger(situation: Situation<'_>, tickets: Value, at: Time) -> Value {
    let coordination = situation.coordination;
    let ids = |is_listed: &dyn Fn(&Record) -> bool| -> Vec<&str> {
        let blocking = coordination.records().filter(|record| record.blocks() && is_listed(record));
        blocking.map(|record| record.id.as_str()).collect()
    };
    let of_kind = |kind| ids(&|record| record.kind == kind);
    let stage = |gate| gates::evaluate(situation, gate).status_code;
    json!({
        "lane": situation.plan.lane.name,
        "wave": situation.wave().number,
        "attempt": situation.state.attempts.last().map(|attempt| attempt.number),
        "phase": phase(situation),
        "tasks": tasks(situation),
        "blockers": of_kind(Kind::Blocker),
        "openClarifications": of_kind(Kind::ClarificationRequest),
        "clarificationLinkedRequests": ids(&|record| coordination.is_follow_up(record)),
        "openRequests": of_kind(Kind::Request),
        "humanFeedback": of_kind(Kind::HumanFeedback),
        "humanEscalations": of_kind(Kind::HumanEscalation),
        "capabilityAssignments": coordination.assignments().collect::<Vec<_>>(),
        "dependencySnapshot": tickets,
        "contEvalState": stage(Gate::ContEval),
        "securityState": SecuritySummary::of(situation).overall_state,
        "integrationState": stage(Gate::Integration),
        "docClosureState": stage(Gate::Documentation),
        "contQaState": stage(Gate::ContQa),
        "updatedAt": at,
    })
}

fn phase(situation: Situation<'_>) -> Phase {
    let fails = |gates: &[Gate]| !gates::failures(situation, gates).is_empty();
    match PHASES.iter().find(|(gates, _)| fails(gates)) {
        Some((_, phase)) => *phase,
        None if fails(&Gate::ALL) => Phase::Running,
        None => Phase::Completed,
    }
}

fn tasks(situation: Situation<'_>) -> Vec<Value> {
    let task = |kind: &str, name: &str, title: &str, owner: Option<&str>, is_done: bool| {
        let state = if is_done { "done" } else { "blocked" };
        json!({
            "id": format!("{kind}:{name}"), "title": title, "owner": owner, "kind": kind,
            "state": state, "dependsOn": [], "priority": Priority::Normal,
        })
    };
    let agents = situation.agents().map(|agent| {
        let is_done =
            situation.skip(agent.role).is_some() || gates::first_fault(situation, agent).is_none();
        let mut task =
            task(&agent.role.to_string(), &agent.id, &agent.title, Some(&agent.id), is_done);
        let claims = situation.claims(agent);
        task["proofState"] = json!(claims.and_then(|it| Some(it.proof.as_ref()?.state)));
        task["docState"] = json!(claims.and_then(|it| Some(it.doc_delta.as_ref()?.state)));
        task["artifactRefs"] = json!(agent.owned_paths);
        task["infraState"] = json!(claims.and_then(|it| Some(&it.infra_statuses.last()?.state)));
        task["dependsOn"] = json!(agent.depends_on);
        task["runtime"] = json!(RuntimeAssignment::of(situation, agent));
        task
    });
    let promotions = situation.wave().component_promotions.iter().map(|promotion| {
        let (id, level) = (&promotion.component_id, &promotion.target_level);
        let is_done = situation.state.observation.levels.get(id) == Some(level);
        task("component", id, &format!("Promote {id} to {level}"), None, is_done)
    });
    let helpers = situation.coordination.assignments().map(|it| {
        let mut task = task("helper", &it.id(), it.request.title(), it.assignee(), !it.blocks());
        (task["dependsOn"], task["priority"]) =
            (json!([it.request.id]), json!(it.request.priority));
        task
    });
    let tickets = situation.coordination.dependencies.iter().map(|it| {
        let mut task =
            task("dependency", &it.id, &it.summary, it.assigned_agent_id.as_deref(), !it.blocking);
        task["priority"] = json!(it.priority);
        task
    });
    agents.chain(promotions).chain(helpers).chain(tickets).collect()
}
