//! `waves.manifest.json`, which scripts read.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use crate::input::files;
use crate::{Agent, Budget, Plan, Role, SkillSet, Wave, paths};

/// The plan and an index of the lane's documents. `generated_at` is an RFC 3339 time.
pub fn manifest(root: &Path, plan: &Plan, generated_at: &str) -> Value {
    let docs_dir = &plan.lane.paths.docs_dir;
    let document = |name: &String| {
        let path = paths::join(&[docs_dir, name]);
        let (bytes, sha256) = files::measure(&root.join(&path)).ok()?;
        Some(json!({ "path": path, "bytes": bytes, "sha256": sha256 }))
    };
    let mut manifest = json!({
        "schemaVersion": 1,
        "kind": "wave-manifest",
        "generatedAt": generated_at,
        "source": format!("{docs_dir}/**/*"),
    });
    // The large parts are moved in, here and below, since `json!` would copy them.
    manifest["waves"] = plan.waves.iter().map(|item| wave(item, plan)).collect();
    manifest["docs"] = files::walk(&root.join(docs_dir)).iter().filter_map(document).collect();
    manifest
}

fn wave(wave: &Wave, plan: &Plan) -> Value {
    let report = |id: &str| wave.agent(id).and_then(|agent| agent.report_path.as_ref());
    let reviewers = wave.agents.iter().filter(|agent| agent.has_role(Role::Security));
    let reviewers: BTreeSet<_> = reviewers.map(|agent| agent.id.as_str()).collect();
    let closure: BTreeSet<_> =
        wave.bindings.all().map(|(_, id)| id).iter().chain(&reviewers).copied().collect();
    let mut described = without(json!(Wave { agents: Vec::new(), ..wave.clone() }), "skills");
    described["lane"] = json!(plan.lane.name);
    described["contQaReportPath"] = json!(report(&wave.bindings.cont_qa_agent_id));
    described["contEvalReportPath"] = json!(report(&wave.bindings.cont_eval_agent_id));
    described["securityReviewerAgentIds"] = json!(reviewers);
    described["closureAgentIds"] = json!(closure);
    described["agents"] = wave.agents.iter().map(|item| agent(item, wave, plan)).collect();
    described
}

fn agent(agent: &Agent, wave: &Wave, plan: &Plan) -> Value {
    let execution = &agent.execution;
    let Some(first) = execution.chain.first() else { return json!(agent) };
    let mut executor = json!({
        "id": first.id,
        "initialExecutorId": first.id,
        "model": first.model,
        "role": agent.role,
        "profile": execution.profile,
        "selectedBy": execution.selected_by,
        "fallbacks": execution.fallbacks,
        "tags": execution.tags,
        "retryPolicy": execution.retry_policy,
        "allowFallbackOnRetry": execution.allow_fallback_on_retry,
        "budget": Some(execution.budget).filter(|&budget| budget != Budget::default()),
        "fallbackUsed": false,
        "fallbackReason": null,
        "executorHistory": [{ "attempt": 0, "executorId": first.id, "reason": "initial" }],
    });
    for entry in &execution.chain {
        executor[&entry.id] = json!(entry.settings);
    }
    let set = SkillSet::new(wave, agent, first);
    let mut skills = set.summary();
    skills["promptText"] = json!(set.catalog());
    skills["dir"] = json!(plan.lane.paths.skills_dir);
    let mut described = without(json!(agent), "execution");
    let selection = files::sha256(described["context7Resolved"].to_string());
    described["context7Resolved"]["selectionHash"] = selection.into();
    described["executorResolved"] = executor;
    described["skillsResolved"] = skills;
    described
}

fn without(mut object: Value, key: &str) -> Value {
    object.as_object_mut().and_then(|fields| fields.shift_remove(key));
    object
}
