//! What scripts can read of a launch afterwards: its fallbacks, its gates and what comes next.

use serde_json::{Value, json};

use super::scene::{CLAIM, CONTRACT, HOLD, STATE, Scene, WAVE_FILE, assert_has};
use super::stages::full_cast;

fn state_file(scene: &Scene, path: &str) -> Value {
    scene.read_json(&format!("{STATE}/{path}"))
}

/// A1 passes. A2 fails on a `claude` that is only a shell, and then states nothing on `command`.
fn fallen_back() -> Scene {
    let scene = Scene::new();
    let agents = [scene.agent("A1", CLAIM, CONTRACT), scene.agent("A2", "", CONTRACT)];
    scene.wave_file(0, &["true"], &agents);
    let executors = json!({ "claude": { "command": "sh" }, "profiles": { "quiet": { "command": { "args": ["agents/A2.sh"] } } } });
    scene.configure(json!({ "executors": executors }));
    scene.edit(
        WAVE_FILE,
        "- command.args: agents/A2.sh",
        "- id: claude\n- profile: quiet\n- fallbacks: command",
    );
    scene.launch("").exits(1);
    scene
}

#[test]
fn a_fallback_is_in_the_summaries_the_trace_and_the_relaunch_plan() {
    let scene = fallen_back();
    let history = json!([
        { "attempt": 0, "executorId": "claude", "reason": "initial" },
        { "attempt": 2, "executorId": "command", "reason": "retry:2" },
    ]);
    let runtimes = state_file(&scene, "integration/wave-0.json")["runtimeAssignments"].take();
    assert_eq!(runtimes[0]["fallbackUsed"], false);
    assert_eq!(runtimes[1]["executorHistory"], history);
    assert_eq!(runtimes[1]["selectedBy"], "retry-fallback");

    let trace = state_file(&scene, "traces/wave-0/attempt-2/run-metadata.json");
    assert_eq!(trace["agents"][1]["executor"], runtimes[1]);
    assert_eq!([0, 1].map(|at| &trace["agents"][at]["launchedInAttempt"]), [false, true]);
    let starts = trace["historySnapshot"]["launchEvents"].as_array().unwrap();
    let executors: Vec<_> = starts.iter().map(|start| &start["executorId"]).collect();
    assert_eq!(executors, ["command", "claude", "command"]);
    let gate = &trace["gateSnapshot"]["implementationGate"];
    assert_eq!(gate["failureClass"], "transport-failure");
    assert_eq!(gate["logPath"], format!("{STATE}/logs/wave-0-0-a2.log"));

    let plan = scene.status()["relaunchPlan"].take();
    assert_eq!(plan["fallbackHistory"], json!({ "A2": history }));
    assert_eq!(
        [&plan["reusableAgentIds"], &plan["invalidatedAgentIds"]],
        [&json!(["A1"]), &json!(["A2"])]
    );
    assert_eq!(
        [&plan["reasonBuckets"]["closureGate"], &plan["reasonBuckets"]["blocker"]],
        [true, false]
    );
}

#[test]
fn a_builder_that_owns_everything_does_not_own_the_summaries() {
    let scene = Scene::of(&["true"]);
    scene.edit(WAVE_FILE, "- A1/\n", "- `**`\n");
    scene.launch("").exits(0);
    assert_eq!(state_file(&scene, "integration/wave-0.json")["agentId"], "launcher");
    assert_eq!(state_file(&scene, "docs-queue/wave-0.json")["kind"], "wave-docs-queue");
}

#[test]
fn the_integration_summary_ends_with_the_stewards_word_unless_the_file_is_its_own() {
    let scene = full_cast(CLAIM);
    scene.edit("agents/A8.sh", "ready-for-doc-closure", "needs-more-work --detail 'Ids clash'");
    scene.launch("--max-retries-per-wave 0").exits(1);
    let summary = state_file(&scene, "integration/wave-0.json");
    let said = ["agentId", "recommendation", "detail"].map(|key| &summary[key]);
    assert_eq!(said, ["A8", "needs-more-work", "Ids clash"]);

    let page = format!("{STATE}/integration/wave-0.md");
    scene.edit("agents/A8.sh", "echo report", &format!("echo mine > {page}; echo report"));
    let wave = scene.read(WAVE_FILE);
    for owned in ["wave-0.md", "", "*.md"] {
        let list = format!("- integration.md\n- {STATE}/integration/{owned}");
        scene.write(WAVE_FILE, &wave.replace("- integration.md", &list));
        scene.launch("--max-retries-per-wave 0").exits(1);
        assert_eq!(scene.read(&page), "mine\n", "{owned}");
    }
}

#[test]
fn a_closed_wave_whose_file_changes_has_drifted_and_stays_complete() {
    let scene = Scene::of(&["true"]);
    let standing = || state_file(&scene, "run-state.json")["waves"]["0"]["currentState"].take();
    scene.launch("").exits(0);
    assert_eq!(standing(), "completed");
    scene.edit(WAVE_FILE, "Scripted", "Reworded");
    scene.wave("launch --reconcile-status").exits(0).says("wave 0 stays completed");
    assert_eq!(standing(), "completed_with_drift");
    let kept = state_file(&scene, "run-state.json")["waves"]["0"]["lastEvidence"].take();
    assert_eq!(kept["preservedCompletion"]["preservedFromReasonCode"], "wave-complete");
    scene.launch("--dry-run").exits(0);
    assert_eq!(state_file(&scene, "dry-run/run-state.json")["completedWaves"], json!([0]));
    scene.launch("--auto-next").exits(0).says("every selected wave is complete");
    scene.edit(WAVE_FILE, "Reworded", "Scripted");
    let done = scene.wave("launch --reconcile-status --json").json();
    assert_eq!(done, json!({ "completedWaves": [0], "driftedWaves": [] }));
}

#[test]
fn retry_and_rerun_each_have_their_own_name_for_the_request() {
    let scene = Scene::of(&["true"]);
    let request = scene.wave("retry apply --resume-phase implementation").json()["override"].take();
    assert_eq!([&request["resumePhase"], &request["state"]], ["implementation", "active"]);
    assert_eq!(scene.wave("control rerun get").json()["rerunRequest"], request);
}

#[test]
fn a_gate_names_its_component() {
    let scene = Scene::new();
    let component = json!({ "currentLevel": "inventoried", "promotions": [{ "wave": 0, "target": "repo-landed" }] });
    let matrix =
        json!({ "levels": ["inventoried", "repo-landed"], "components": { "core": component } });
    scene.write("docs/plans/component-cutover-matrix.json", &matrix.to_string());
    let sections = [
        "## Component promotions\n- core: repo-landed\n".into(),
        scene.agent("A1", "true", "### Components\n- core"),
    ];
    scene.wave_file(0, &["true"], &sections);
    scene.launch("--max-retries-per-wave 0").exits(43);
    let gates = state_file(&scene, "traces/wave-0/attempt-1/outcome.json")["gateSnapshot"].take();
    assert_eq!(gates["componentMatrixGate"]["componentId"], "core");
    assert_eq!(gates["checksGate"].get("componentId"), Some(&Value::Null));
}

#[test]
fn a_running_wave_is_blocked_while_it_waits_for_a_required_ticket() {
    let scene = Scene::of(&[HOLD]);
    let launcher = scene.start_launch("");
    scene.await_hold("A1");
    assert_eq!(scene.status()["phase"], "running");
    let ticket =
        "--owner-lane sdk --owner-wave 0 --requester-lane main --requester-wave 0 --required";
    scene.wave(&format!("dep post {ticket} --id d --agent A1 --summary Schema")).exits(0);
    assert_eq!(scene.status()["phase"], "blocked");
    scene.release();
    launcher.finish().exits(43);
    scene.wave(&format!("trace verify {STATE}/traces/wave-0/attempt-1")).exits(0);
}

#[test]
fn a_shared_component_says_which_of_its_owners_it_waits_for() {
    let scene = Scene::new();
    let component = json!({ "currentLevel": "inventoried", "promotions": [{ "wave": 0, "target": "repo-landed" }] });
    let matrix =
        json!({ "levels": ["inventoried", "repo-landed"], "components": { "core": component } });
    scene.write("docs/plans/component-cutover-matrix.json", &matrix.to_string());
    let met =
        format!("{CLAIM}; echo '[wave-component] component=core level=repo-landed state=met'");
    let (owns, bound) = ("### Components\n- core", format!("{CONTRACT}\n### Components\n- core"));
    let sections = [
        "## Component promotions\n- core: repo-landed\n".into(),
        scene.agent("A1", &met, &bound),
        scene.agent("A2", "true", &bound),
        scene.agent("A3", "true", owns),
    ];
    scene.wave_file(0, &["true"], &sections);
    scene.launch("--max-retries-per-wave 0").exits(1);
    let gates = state_file(&scene, "traces/wave-0/attempt-1/outcome.json")["gateSnapshot"].take();
    let lists = ["owner", "satisfied", "waitingOn", "failedOwnContract"]
        .map(|list| &gates["componentGate"][format!("{list}AgentIds")]);
    assert_eq!(json!(lists), json!([["A1", "A2", "A3"], ["A1"], ["A2", "A3"], ["A2"]]));
    scene.wave(&format!("trace verify {STATE}/traces/wave-0/attempt-1")).exits(0);
}

#[test]
fn an_adjudication_has_what_the_steward_had_said_by_then() {
    let scene = full_cast(CLAIM);
    scene.edit("agents/A8.sh", "ready-for-doc-closure", "needs-more-work");
    scene.launch("--max-retries-per-wave 0").exits(1);
    scene.edit("agents/A1.sh", "=met", "=done");
    scene.wave("control rerun request --agent A1").exits(0);
    scene.launch("--max-retries-per-wave 0").exits(1);
    let decided = scene.wave("control adjudication get").json();
    let evidence = decided["adjudications"][0]["evidence"].as_array().unwrap();
    let said = json!({ "kind": "integration-summary", "value": "needs-more-work" });
    assert!(evidence.contains(&said), "{evidence:?}");
}

#[test]
fn a_builder_that_runs_again_is_told_how_the_wave_stands_and_who_runs_on_what() {
    let prompt = fallen_back().prompt("A2");
    let runtimes = "## Runtime assignments\n- A1: command (implementation)\n\
        - A2: command (implementation) profile=quiet\n";
    assert_has(&prompt, &["## Integration note\n- Recommendation: needs-more-work\n", runtimes]);
}

#[test]
fn a_relaunch_plan_and_a_trace_have_an_agents_settings_but_none_that_is_text() {
    let scene = Scene::solo("", CONTRACT);
    let claude =
        json!({ "command": "sh", "maxTurns": 7, "settingsJson": { "env": { "KEY": "hush" } } });
    scene.configure(json!({ "executors": { "claude": claude } }));
    let on_claude = "- id: claude\n- model: small\n- budget.minutes: 9";
    scene.edit(WAVE_FILE, "- command.args: agents/A1.sh", on_claude);
    scene.launch("--max-retries-per-wave 0").exits(1);
    let status = scene.status();
    let state = &status["relaunchPlan"]["executorStates"]["A1"];
    assert_eq!(json!([state["model"], state["claude"]["maxTurns"]]), json!(["small", 7]));
    assert!(!status.to_string().contains("hush"));

    let agent = state_file(&scene, "traces/wave-0/attempt-1/run-metadata.json")["agents"][0].take();
    let preview = state_file(&scene, "executors/wave-0/0-a1/launch-preview.json");
    assert_eq!(agent["executor"]["budget"]["minutes"], 9);
    assert_eq!(
        agent["skills"]["ids"].as_array(),
        Some(preview["skills"]["ids"].as_array().unwrap())
    );
    let docs = &agent["context7"];
    assert_eq!([&docs["mode"], &docs["selection"]["bundleId"]], ["none", "none"]);
}
