//! What was decided about each agent whose marker was garbled. A claim is never rebuilt from a
//! rejected line: the agent runs again and is shown that line.

use serde::{Deserialize, Serialize};

use crate::markers::ProofState;
use crate::{Attempt, Failure, RunPlan, Time, WaveState};

/// The decision about one garbled marker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Adjudication {
    pub schema_version: u32,
    pub kind: String,
    pub lane: String,
    pub wave: u32,
    pub attempt: u32,
    pub agent_id: String,
    pub status: String,
    pub failure_class: String,
    pub reason: String,
    pub detail: String,
    pub evidence: Vec<serde_json::Value>,
    pub synthesized_signals: Vec<String>,
    pub created_at: Time,
}

/// Every such decision about the wave, oldest first.
pub fn adjudications(plan: &RunPlan, state: &WaveState) -> Vec<Adjudication> {
    let failures =
        state.attempts.iter().flat_map(|it| it.failures().iter().map(move |failure| (it, failure)));
    failures.filter_map(|(attempt, failure)| adjudicate(plan, state, attempt, failure)).collect()
}

fn adjudicate(
    plan: &RunPlan,
    state: &WaveState,
    attempt: &Attempt,
    failure: &Failure,
) -> Option<Adjudication> {
    failure.status_code.strip_prefix("invalid-")?.strip_suffix("-format")?;
    let agent_id = failure.agent_id.clone()?;
    let run =
        state.runs_of(&agent_id).iter().find(|run| Some(&run.start.job) == failure.job.as_ref())?;
    let (ended, result) = run.end.as_ref()?;
    let claims = &result.report.claims;
    let admits_gap = !claims.gaps.is_empty()
        || claims.proof.as_ref().is_some_and(|it| it.state == ProofState::Gap);
    let agent = plan.wave.agent(&agent_id);
    let is_artifact = |path: &&String| {
        agent.is_some_and(|it| it.proof_artifacts.iter().any(|it| it.path == **path))
    };
    let (artifacts, deliverables): (Vec<_>, Vec<_>) = result.files.keys().partition(is_artifact);
    let stewards = state.runs_of(&plan.wave.bindings.integration_agent_id).iter();
    let mut earlier = stewards.filter(|it| it.started < run.started).filter_map(|it| it.result());
    let recommendation = earlier.next_back().and_then(|it| it.report.claims.integration.as_ref());
    Some(Adjudication {
        schema_version: 1,
        kind: "wave-closure-adjudication".into(),
        lane: plan.lane.name.clone(),
        wave: plan.wave.number,
        attempt: attempt.number,
        agent_id,
        status: "rework-required".into(),
        failure_class: "transport-failure".into(),
        reason: if admits_gap { "semantic-negative-signal" } else { "reconstruction-failed" }
            .into(),
        detail: failure.detail.clone(),
        evidence: vec![
            serde_json::json!({ "kind": "exit-code", "value": result.exit_code }),
            serde_json::json!({ "kind": "deliverables", "value": deliverables }),
            serde_json::json!({ "kind": "proof-artifacts", "value": artifacts }),
            serde_json::json!({ "kind": "envelope-role", "value": agent.map(|it| it.role) }),
            serde_json::json!({ "kind": "integration-summary", "value": recommendation.map(|it| it.state) }),
            serde_json::json!({ "kind": "rejected-lines", "value": failure.evidence }),
        ],
        synthesized_signals: Vec::new(),
        created_at: ended.at,
    })
}
