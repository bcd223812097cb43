//! The gates at an attempt's end, as a `gateSnapshot`.

use serde_json::{Map, Value, json};
use wave_engine::{Attempt, Gate, GateResult, RunPlan};
use wave_plan::Role;

use crate::layout::Layout;

/// Every gate by name, and under `overall` the failure that stopped the attempt.
pub(crate) fn gate_snapshot(plan: &RunPlan, attempt: &Attempt) -> Option<Value> {
    let end = attempt.end.as_ref()?;
    let described = end.gates.iter().map(|it| (it.gate.to_string(), describe(plan, attempt, it)));
    let mut snapshot: Map<_, _> = described.collect();
    let overall = match end.failures.first() {
        Some(first) => json!({
            "ok": false, "gate": first.gate, "statusCode": first.status_code,
            "detail": first.detail, "agentId": first.agent_id,
        }),
        None => {
            json!({ "ok": true, "gate": "pass", "statusCode": "pass", "detail": "", "agentId": null })
        }
    };
    let integration = json!(snapshot.get(&Gate::Integration.to_string()));
    snapshot.extend([
        ("integrationGate".into(), integration),
        ("gateMode".into(), json!("strict")),
        ("advisoryFailures".into(), json!([])),
        ("overall".into(), overall),
    ]);
    Some(snapshot.into())
}

fn describe(plan: &RunPlan, attempt: &Attempt, result: &GateResult) -> Value {
    let mut json = json!(result);
    if let Value::Object(fields) = &mut json
        && let Some(Value::Object(siblings)) = fields.shift_remove("siblings")
    {
        fields.extend(siblings);
    }
    let agent = result.agent_id.as_ref().and_then(|id| plan.wave.agent(id));
    json["logPath"] = json!(agent.map(|agent| Layout::of(plan).log(agent)));
    json["componentId"] = json!(result.component_id);
    let (key, value) = match result.gate {
        Gate::Implementation | Gate::Deliverables => ("failureClass", json!(failure_class(result))),
        Gate::Integration => ("integrationState", json!(attempt.skipped.get(&Role::Integration))),
        Gate::Documentation => {
            ("docClosureState", json!(attempt.skipped.get(&Role::Documentation)))
        }
        _ => return json,
    };
    json[key] = value;
    json
}

/// Whether a builder left no result, left out a file, failed to get a marker across, or fell short.
fn failure_class(result: &GateResult) -> Option<&'static str> {
    (!result.ok).then_some(match result.status_code.as_str() {
        "missing-summary" => "state-failure",
        "missing-deliverable" | "missing-proof-artifact" => "artifact-failure",
        code if code.starts_with("missing-") || code.starts_with("invalid-") => "transport-failure",
        _ => "semantic-failure",
    })
}
