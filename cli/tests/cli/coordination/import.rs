//! Taking over a state folder from Wave JS.

use serde_json::{Value, json};

use super::{fixture, world_of};
use crate::support::world::{STATE, World};

const LOG: &str = ".tmp/main-wave-launcher/coordination/wave-0.jsonl";

fn record(id: &str) -> String {
    let record = json!({ "id": id, "kind": "blocker", "priority": "high", "wave": 0, "lane": "main", "agentId": "A1", "summary": id });
    record.to_string()
}

#[test]
fn a_real_log_gives_the_status_that_wave_js_gave() {
    let world = world_of([("A1", vec!["api"]), ("A2", vec!["db"]), ("A3", vec![])]);
    world.write(LOG, &fixture("coordination-log.sample.jsonl"));
    let (found, expected) = (
        world.status(),
        serde_json::from_str::<Value>(&fixture("control-status.sample.json")).unwrap(),
    );
    let pick = |list: &Value, keys: &[&str]| -> Vec<Vec<Value>> {
        let own = list
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| !it["taskId"].as_str().unwrap_or("").starts_with("assignment:"));
        own.map(|item| keys.iter().map(|key| item[key].clone()).collect()).collect()
    };
    let task = [
        "taskId",
        "taskType",
        "state",
        "title",
        "ownerAgentId",
        "assigneeAgentId",
        "blocking",
        "blockerSeverity",
        "createdAt",
    ];
    assert_eq!(pick(&found["tasks"], &task), pick(&expected["tasks"], &task));
    let assignment = ["id", "state", "assignedAgentId", "assignmentReason", "blocking"];
    assert_eq!(
        pick(&found["helperAssignments"], &assignment),
        pick(&expected["helperAssignments"], &assignment)
    );
    assert_eq!(found["blockingEdge"], expected["blockingEdge"]);
    let missing: Vec<_> =
        expected.as_object().unwrap().keys().filter(|key| found.get(key).is_none()).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn completed_waves_stay_completed_and_are_not_run_again() {
    let world = World::with_team(&[("A1", "true", "")]);
    world.wave_file(1, &["true"], &[world.agent("B1", "echo B1 >> runs", "")]);
    world.write(&format!("{STATE}/run-state.json"), r#"{"completedWaves": [0]}"#);
    world.launch("--auto-next").exits(0);
    assert_eq!(world.who_ran(), "B1");
    assert_eq!(
        world.read_json(&format!("{STATE}/run-state.json"))["completedWaves"],
        json!([0, 1])
    );
}

#[test]
fn a_torn_last_line_is_set_aside_and_the_rest_is_imported_once() {
    let world = world_of([("A1", vec![])]);
    world.write(LOG, &format!("\u{feff}{}\r\n\r\n{{\"id\":\"cut", record("whole")));
    world
        .wave("control status")
        .exits(0)
        .says("wave-0.jsonl:3: the last line was cut short")
        .says("blocker whole");
    assert_eq!(world.read(&format!("{LOG}.torn")), "{\"id\":\"cut");
    world.wave("control task act resolve --id whole").exits(0);
    assert_eq!(
        world.read(LOG).matches("\"whole\",\"kind\"").count(),
        2,
        "the original and its update"
    );
    world.write(LOG, &format!("{}{}\n", world.read(LOG), record("late")));
    assert_eq!(world.status()["blockingEdge"], Value::Null);
}

#[test]
fn other_damage_is_named_and_nothing_is_imported_until_it_is_mended() {
    let world = world_of([("A1", vec![])]);
    world.write(
        LOG,
        &format!(
            "{}\n{}\n{}\n",
            record("one"),
            record("two").replace("blocker", "note"),
            record("three")
        ),
    );
    world
        .wave("coord post --kind claim --summary x")
        .exits(1)
        .says("wave-0.jsonl:2: kind must be one of");
    world.write(&format!("{STATE}/run-state.json"), "{\"completedWaves\": [0");
    world.write(LOG, &format!("{}\n", record("one")));
    world.wave("control status").exits(1).says("run-state.json");
    std::fs::remove_file(world.path(&format!("{STATE}/run-state.json"))).unwrap();
    assert_eq!(world.status()["blockingEdge"]["id"], "one");
}

#[test]
fn our_own_exports_are_never_imported() {
    let world =
        World::with_team(&[("A1", "wave feedback ask --blocking false --question 'Why?'", "")]);
    world.launch("").exits(0);
    std::fs::remove_dir_all(world.path(".wave/state")).unwrap();
    assert_eq!(
        (&world.status()["phase"], &world.status()["tasks"]),
        (&json!("planned"), &json!([]))
    );
}

#[test]
fn questions_tickets_bundles_and_rerun_requests_come_along() {
    let world = world_of([("A1", vec![])]);
    let at = "2026-01-01T00:00:00.000Z";
    let question = json!({
        "id": "q1", "project": null, "createdAt": at, "updatedAt": at, "lane": "main", "wave": 0, "agentId": "A1",
        "orchestratorId": null, "status": "pending", "question": "May I?", "context": "", "response": null,
    });
    world.write(".tmp/wave-orchestrator/feedback/requests/q1.json", &question.to_string());
    let ticket = json!({
        "id": "d1", "kind": "request", "wave": 1, "lane": "sdk", "agentId": "A1", "required": true,
        "ownerLane": "sdk", "ownerWave": 1, "requesterLane": "main", "requesterWave": 0,
    });
    world.write(".tmp/wave-orchestrator/dependencies/sdk.jsonl", &format!("{ticket}\n"));
    let line = |kind: &str, id: &str, action: &str, data: Value| {
        format!(
            "{}\n",
            json!({ "entityType": kind, "entityId": id, "action": action, "data": data })
        )
    };
    let lines = [
        line(
            "proof_bundle",
            "p1",
            "registered",
            json!({ "agentId": "A1", "authoritative": true, "proof": null, "detail": null }),
        ),
        line(
            "rerun_request",
            "old",
            "requested",
            json!({ "state": "active", "selectedAgentIds": ["A1"] }),
        ),
        line("rerun_request", "old", "cleared", json!({ "state": "cleared" })),
        line(
            "rerun_request",
            "new",
            "requested",
            json!({ "state": "active", "selectedAgentIds": ["A1"], "resumeCursor": null }),
        ),
        line("fact", "f1", "noted", json!({})),
    ];
    world.write(&format!("{STATE}/control-plane/wave-0.jsonl"), &lines.concat());
    let status = world.status();
    let ids = [
        "/feedbackRequests/0/id",
        "/dependencies/0/id",
        "/proofBundles/0/id",
        "/rerunRequest/requestId",
    ];
    assert_eq!(
        ids.map(|pointer| status.pointer(pointer).cloned().unwrap_or_default()),
        ["q1", "d1", "p1", "new"]
    );
}

#[test]
fn a_lane_that_wave_js_is_still_running_is_left_to_it() {
    let world = world_of([("A1", vec![])]);
    world.write(LOG, &format!("{}\n", record("one")));
    let lock = json!({ "lane": "main", "pid": std::process::id(), "startedAt": "now", "argv": [], "cwd": "/", "mode": "launch" });
    world.write(&format!("{STATE}/launcher.lock"), &lock.to_string());
    world.wave("coord post --kind claim --summary x").exits(1).says("still running this lane");
    world.launch("").exits(32);
    std::fs::remove_file(world.path(&format!("{STATE}/launcher.lock"))).unwrap();
    assert_eq!(world.status()["blockingEdge"]["id"], "one");
}

#[test]
fn a_damaged_log_is_refused_at_its_line_or_imported_without_loss() {
    let sample = fixture("coordination-log.sample.jsonl");
    let words = ["\n", r#""id":"other","#, r#""wave":7,"#, r#""dependsOn":["x"],"#];
    wave_fuzz::check(25, &[sample], &words, |log| {
        let world = world_of([("A1", vec!["api"]), ("A2", vec!["db"]), ("A3", vec![])]);
        world.write(LOG, log);
        let run = world.wave("coord show --json --wave 0");
        if run.stdout.is_empty() {
            run.exits(1).says("wave-0.jsonl:");
            return assert_eq!(world.read(LOG), log);
        }
        let shown = run.json();
        let records = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        for id in records.filter_map(|record| Some(record["id"].as_str()?.trim().to_owned())) {
            assert!(id.is_empty() || shown["byId"][&id].is_object(), "{id:?} is lost");
        }
        assert!(world.read(LOG).starts_with(log));
        world.wave("control status").exits(0);
    });
}

#[test]
fn a_log_or_a_line_that_may_never_end_is_refused() {
    let world = world_of([("A1", vec![])]);
    world.write(LOG, &"x".repeat((16 << 20) + 1));
    world.wave("control status").exits(1).says("wave-0.jsonl:1: over the limit of 16 MiB");
    std::fs::remove_file(world.path(LOG)).unwrap();
    std::os::unix::fs::symlink("/dev/zero", world.path(LOG)).unwrap();
    world.wave("control status").exits(1).says("wave-0.jsonl: it is not a regular file");
}

#[test]
fn a_proof_registry_counts_where_the_control_plane_has_no_bundle_unless_it_is_ours() {
    let (world, later) = (world_of([("A1", vec![])]), world_of([("A1", vec![])]));
    let path = format!("{STATE}/proof/wave-0.json");
    let entry = json!({ "id": "p1", "agentId": "A1", "authoritative": true, "proof": null });
    world.write(&path, &json!({ "entries": [entry] }).to_string());
    assert_eq!(world.status()["proofBundles"][0]["id"], "p1");

    world.wave("control proof revoke --id p1").exits(0);
    later.write(&path, &world.read(&path));
    assert_eq!(later.status()["proofBundles"], json!([]));
}

#[test]
fn a_contradiction_keeps_its_fields_and_blocks_only_the_gates_that_it_names() {
    for (gates, exit) in
        [(json!(["docs"]), 0), (json!(["integrationBarrier"]), 43), (json!(null), 43)]
    {
        let world = world_of([("A1", vec![])]);
        let data = json!({ "impactedGates": gates, "affectedTasks": ["t1"], "repairWork": [{ "taskId": "t2" }] });
        let line = json!({ "entityType": "contradiction", "entityId": "c1", "action": "detected", "data": data });
        world.write(&format!("{STATE}/control-plane/wave-0.jsonl"), &format!("{line}\n"));
        let kept = world.wave("control contradiction list").json()[0].take();
        assert_eq!([&kept["affectedTasks"][0], &kept["repairWork"][0]["taskId"]], ["t1", "t2"]);
        world.launch("").exits(exit);
    }
}
