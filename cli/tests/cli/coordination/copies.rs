//! The files that copy triage, signals and questions, and the hashes in `run-state.json`.

use std::process::Command;

use serde_json::{Value, json};

use super::world_of;
use crate::support::world::{Run, STATE, World};

fn lines(world: &World, path: &str) -> Vec<Value> {
    let text = world.read(&format!("{STATE}/{path}"));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn control_plane(world: &World, entity: &str) -> Vec<Value> {
    let mut lines = lines(world, "control-plane/wave-0.jsonl");
    lines.retain(|line| line["entityId"] == entity || line["entityType"] == entity);
    lines
}

#[test]
fn triage_has_its_own_log_and_a_list_of_open_escalations() {
    let post = "wave coord post --kind clarification-request";
    let ask = format!("{post} --id c --summary 'Is A2/a final?'; {post} --id d --summary 'Blue?'");
    let reply = "until wave control task act resolve --id route-c-1; do sleep 0.02; done";
    let world = World::with_team(&[("A1", &ask, ""), ("A2", reply, "")]);
    world.launch("").exits(43);
    let pending = || world.read(&format!("{STATE}/feedback/triage/wave-0/pending-human.md"));
    assert!(pending().ends_with("\n\n- escalation-d: Blue?\n"), "{}", pending());

    world.wave("feedback respond --id escalation-d --response Yes").exits(0);
    assert!(pending().ends_with("\n\n- None.\n"));
    let brief = |line: &Value| json!([line["id"], line["kind"], line["status"]]).to_string();
    let mut logged: Vec<_> =
        lines(&world, "feedback/triage/wave-0.jsonl").iter().map(brief).collect();
    logged.sort();
    assert_eq!(
        logged,
        [
            r#"["escalation-d","human-escalation","open"]"#,
            r#"["escalation-d","human-escalation","resolved"]"#,
            r#"["route-c-1","request","open"]"#,
            r#"["route-c-1","request","resolved"]"#,
            r#"["triage-c-route-1","orchestrator-guidance","resolved"]"#,
        ]
    );
    let inputs = control_plane(&world, "human_input");
    let states: Vec<_> =
        inputs.iter().map(|it| json!([it["action"], it["data"]["response"]])).collect();
    assert_eq!(states, [json!(["requested", null]), json!(["answered", "Yes"])]);
}

#[test]
fn each_version_of_a_signal_is_one_line_of_the_control_plane() {
    let world = world_of([("A1", vec![])]);
    world.wave("coord post --id b --agent A1 --kind blocker --summary Stuck").exits(0);
    world.status();
    world.wave("control task act resolve --id b").exits(0);
    world.launch("").exits(0);
    world.status();

    let kinds = [("wave_signal", "wave-0", ""), ("agent_signal", "wave-0-agent-A1", "/A1")];
    for (kind, id, file) in kinds {
        let mut updates = control_plane(&world, id);
        updates.retain(|line| line["entityType"] == kind && line["action"] == "updated");
        let versions: Vec<_> = updates.iter().map(|it| it["data"]["version"].clone()).collect();
        assert_eq!(versions, (1..=updates.len()).map(|it| json!(it)).collect::<Vec<_>>());
        assert_eq!(updates[0]["data"]["signal"], "coordination-action");
        let saved = world.read_json(&format!("{STATE}/signals/wave-0{file}.json"));
        assert_eq!(
            (&updates.last().unwrap()["data"], &saved["signal"]),
            (&saved, &json!("completed"))
        );
    }
    let runs: Vec<_> =
        control_plane(&world, "agent_run").iter().map(|it| it["action"].clone()).collect();
    assert_eq!(runs, ["started", "completed"]);
}

#[test]
fn the_run_states_hashes_are_those_of_files_that_never_change() {
    let flaky = "[ -e tried ] || { touch tried; exit 1; }";
    let world = World::with_team(&[("A1", "true", ""), ("A2", flaky, "")]);
    world.launch("").exits(0);
    world.wave("coord post --agent A1 --kind decision --summary Later").exits(0);
    world.wave("launch --reconcile-status").exits(0);

    let hash = |path: &str| {
        json!(Run::of(Command::new("sha256sum").arg(world.path(path))).exits(0).stdout[..64])
    };
    let run_state = world.read_json(&format!("{STATE}/run-state.json"));
    let evidence = &run_state["waves"]["0"]["lastEvidence"];
    let trace = evidence["traceDir"].as_str().unwrap();
    let gates = &world.read_json(&format!("{trace}/outcome.json"))["gateSnapshot"];
    world.write("gates.json", &gates.to_string());
    for (key, path) in [
        ("waveFileHash", "docs/plans/waves/wave-0.md".to_owned()),
        ("coordinationLogSha256", format!("{trace}/coordination.raw.jsonl")),
        ("assignmentsSha256", format!("{trace}/capability-assignments.json")),
        ("dependencySnapshotSha256", format!("{trace}/dependency-snapshot.json")),
        ("gateSnapshotSha256", "gates.json".into()),
    ] {
        assert_eq!(evidence[key], hash(&path), "{key}");
    }
    let summary = |agent: &str, attempt: u32| {
        let slug = agent.to_lowercase();
        let path =
            format!("{STATE}/traces/wave-0/attempt-{attempt}/summaries/0-{slug}.summary.json");
        json!({ "agentId": agent, "path": path, "sha256": hash(&path) })
    };
    assert_eq!(evidence["summaryFiles"], json!([summary("A1", 1), summary("A2", 2)]));
}

#[test]
fn a_recovery_is_named_when_it_is_queued_and_closed_when_it_is_applied() {
    let world = World::with_team(&[("A1", "[ -e again ] || sleep 600", "")]);
    world.launch("--timeout-minutes 0.01 --max-retries-per-wave 0").exits(43);
    world.write("again", "");
    world.launch("").exits(0);

    let requests = control_plane(&world, "rerun_request");
    let states: Vec<_> =
        requests.iter().map(|it| json!([it["action"], it["data"]["state"]])).collect();
    assert_eq!(states, [json!(["requested", "active"]), json!(["cleared", "applied"])]);
    let blocked = &control_plane(&world, "wave_run")[1]["data"];
    assert_eq!(
        (&blocked["recoverable"], &blocked["rerunRequestId"]),
        (&json!(true), &requests[0]["entityId"])
    );
    assert_eq!(blocked["gateSnapshot"]["overall"]["statusCode"], "timeout-no-status");
    assert_eq!(control_plane(&world, "agent_run")[1]["data"]["statusCode"], "timeout-no-status");
    assert_eq!(
        control_plane(&world, "gate")[1]["data"]["qualitySummary"],
        json!({ "contradictionCount": 0, "finalRecommendation": "pass" })
    );
}
