//! `plan.json`: the reply in its own shape, with every default filled in.

use serde_json::{Value, json};
use wave_plan::{Context7Request, Role};

use super::record::Outcome;
use crate::{AgentSpec, StandardRoles, WaveSpec, Workshop};

pub(super) fn plan(workshop: &Workshop, outcome: &Outcome, specs: &[WaveSpec]) -> Value {
    json!({
        "schemaVersion": 1,
        "generatedAt": outcome.generated_at,
        "source": outcome.planner_source,
        "runtime": outcome.executor,
        "summary": outcome.summary,
        "openQuestions": outcome.open_questions,
        "waveOrder": outcome.wave_order,
        "waves": specs.iter().map(|spec| wave(workshop, spec)).collect::<Vec<_>>(),
        "attempts": outcome.attempts,
    })
}

fn wave(workshop: &Workshop, spec: &WaveSpec) -> Value {
    let has = |role| {
        let id = workshop.closure_agent(spec.wave, role).agent_id;
        spec.agents.iter().any(|agent| agent.role_kind.is_none() && agent.agent_id == id)
    };
    let mut json = with_context7(json!(spec), spec.context7_defaults.as_ref());
    json["standardRoles"] = json!(StandardRoles {
        cont_qa: has(Role::ContQa),
        cont_eval: has(Role::ContEval),
        integration: has(Role::Integration),
        documentation: has(Role::Documentation),
    });
    json["componentCatalog"] = remove(&mut json, "componentsCatalog");
    remove(&mut json, "agents");
    json["workerAgents"] = spec.workers().map(worker).collect();
    json
}

fn worker(agent: &AgentSpec) -> Value {
    let mut json = with_context7(json!(agent), agent.context7.as_ref());
    json["additionalContext"] = remove(&mut json, "requiredContext");
    json["executorProfile"] = json["executor"]["profile"].clone();
    json
}

fn with_context7(mut json: Value, request: Option<&Context7Request>) -> Value {
    json["context7Bundle"] = json!(request.map(|it| &it.bundle));
    json["context7Query"] = json!(request.map(|it| &it.query));
    json
}

fn remove(object: &mut Value, key: &str) -> Value {
    object.as_object_mut().and_then(|it| it.shift_remove(key)).unwrap_or_default()
}
