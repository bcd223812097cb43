//! The shapes of the files that people and scripts read.

use serde_json::{Value, json};

use super::scene::{CLAIM, CONTRACT, STATE, Scene, assert_has, assert_keys};
use super::stages::full_cast;

fn closed() -> Scene {
    let script = format!(
        "mkdir A1; printf abc > A1/out.txt; wave coord post --kind decision --summary Tabs; {CLAIM}"
    );
    let scene = Scene::solo(&script, &format!("{CONTRACT}\n### Deliverables\n- A1/out.txt"));
    scene.launch("").exits(0);
    scene
}

fn lines(scene: &Scene, path: &str) -> Vec<Value> {
    let text = scene.read(&format!("{STATE}/{path}"));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_result_has_a_summary_an_envelope_and_a_preview() {
    let scene = closed();
    let read = |path| scene.read_json(&format!("{STATE}/{path}"));
    let summary = read("status/wave-0-0-a1.summary.json");
    assert_keys(&summary, "agentId promptHash exitCode completedAt proof docDelta components gaps");
    assert_keys(
        &summary,
        "verdict deliverables proofArtifacts terminationReason logPath reportPath",
    );
    assert_eq!(summary["structuredSignalDiagnostics"]["proof"]["acceptedCount"], 1);
    let envelope = read("results/wave-0/attempt-1/A1.json");
    assert_keys(&envelope, "agentId waveNumber attempt completedAt exitCode role implementation");
    assert_eq!(
        (&envelope["schemaVersion"], &envelope["proof"]["state"]),
        (&json!(2), &json!("satisfied"))
    );
    let hash_of_abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(envelope["deliverables"][0]["sha256"], hash_of_abc);
    let preview = read("executors/wave-0/0-a1/launch-preview.json");
    assert_keys(&preview, "executorId command env invocationLines limits skills confinement");
    assert_eq!(preview["argv"], json!(["sh", "agents/A1.sh"]));
}

#[test]
fn the_lane_has_its_run_state_logs_and_board() {
    let scene = closed();
    let state = scene.read_json(&format!("{STATE}/run-state.json"));
    assert_eq!(
        (&state["kind"], &state["waves"]["0"]["currentState"]),
        (&json!("wave-run-state"), &json!("completed"))
    );
    assert_keys(&state["history"][0], "seq at wave fromState toState source reasonCode evidence");
    let control = lines(&scene, "control-plane/wave-0.jsonl");
    assert_keys(
        &control[0],
        "recordVersion id lane wave runKind entityId source actor recordedAt data",
    );
    let actions = |kind: &str| -> Value {
        control
            .iter()
            .filter(|line| line["entityType"] == kind)
            .map(|line| line["action"].clone())
            .collect()
    };
    assert_eq!(actions("wave_run"), json!(["started", "completed"]));
    assert_eq!(actions("attempt"), json!(["running", "completed"]));
    assert_eq!(actions("agent_run"), json!(["started", "completed"]));
    let records = lines(&scene, "coordination/wave-0.jsonl");
    let posted = records.iter().find(|record| record["summary"] == "Tabs").unwrap();
    assert_keys(posted, "id kind wave lane agentId targets status priority createdAt updatedAt");
    assert_has(
        &scene.read(&format!("{STATE}/messageboards/wave-0.md")),
        &["A1 | decision/open | Tabs"],
    );
}

#[test]
fn each_role_has_its_section_in_its_envelope() {
    let scene = full_cast(CLAIM);
    scene.launch("").exits(0);
    for (agent, role, section) in [
        ("D1", "design", "design"),
        ("E0", "cont-eval", "contEval"),
        ("S1", "security", "security"),
        ("A8", "integration", "integration"),
        ("A9", "documentation", "documentation"),
        ("A0", "cont-qa", "contQa"),
    ] {
        let envelope = scene.read_json(&format!("{STATE}/results/wave-0/attempt-1/{agent}.json"));
        assert!(envelope["role"] == role && envelope[section].is_object(), "{envelope:#}");
    }
}
