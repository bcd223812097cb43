use std::fs;
use std::os::unix::fs::MetadataExt;

use serde_json::json;

use super::{contents, counted};
use crate::support::world::{STATE, World};

fn in_bundle(attempt: u32, name: &str) -> String {
    format!("{STATE}/traces/wave-0/attempt-{attempt}/{name}")
}

/// A wave that fails its check in attempt 1, and closes in attempt 2.
fn retried_wave() -> World {
    let world = World::new();
    let work = "echo \"this is attempt $WAVE_ATTEMPT\"; [ $WAVE_ATTEMPT = 1 ] || touch mended";
    let agents = [
        world.agent("A1", &counted("A1", work), "### Checks\n\n- `test -e mended`"),
        world.agent(
            "A2",
            &counted("A2", "wave coord post --kind claim --summary 'conflict over ids'"),
            "",
        ),
    ];
    world.wave_file(0, &["true"], &agents);
    world.launch("").exits(0);
    world
}

#[test]
fn each_attempt_keeps_its_own_files_and_a_log_is_stored_once() {
    let world = retried_wave();
    for attempt in [1, 2] {
        let log = world.read(&in_bundle(attempt, "logs/0-a1.log"));
        assert_eq!(log.matches("this is attempt").count(), 1, "{log}");
        assert!(log.contains(&format!("this is attempt {attempt}")));
        assert!(
            world
                .read(&in_bundle(attempt, "prompts/0-a1.prompt.md"))
                .contains(&format!("attempt {attempt};"))
        );
    }
    let inode = |path: &str| world.path(path).metadata().unwrap().ino();
    assert_eq!(
        inode(&in_bundle(2, "logs/0-a1.log")),
        inode(&format!("{STATE}/logs/wave-0-0-a1.log"))
    );
    assert!(!world.path(&in_bundle(2, "logs/0-a2.log")).exists());

    let [failed, passed] =
        [1, 2].map(|attempt| world.read_json(&in_bundle(attempt, "outcome.json")));
    assert_eq!(failed["gateSnapshot"]["overall"]["statusCode"], "check-failed");
    assert_eq!(failed["quality"]["proofCompletenessRatio"], 0.5);
    assert_eq!(passed["quality"]["relaunchCountByRole"], json!({ "implementation": 1 }));
    assert_eq!(passed["quality"]["contradictionCount"], 1);
    assert_eq!(passed["quality"]["finalRecommendation"], "pass");
    assert_eq!(world.read_json(&in_bundle(1, "ledger.json"))["tasks"][0]["state"], "blocked");
    assert_eq!(world.read_json(&in_bundle(2, "ledger.json"))["phase"], "completed");
}

#[test]
fn a_bundle_replays_without_its_repository_and_is_left_as_it_was() {
    let (world, elsewhere) = (retried_wave(), World::empty());
    fs::rename(world.path(&format!("{STATE}/traces/wave-0")), elsewhere.path("kept")).unwrap();
    drop(world);
    let before = contents(&elsewhere.path(""));
    for (attempt, has_passed) in [(1, false), (2, true)] {
        let found = elsewhere.wave(&format!("trace verify kept/attempt-{attempt} --json")).json();
        assert_eq!(found["gateSnapshot"]["checksGate"]["ok"], has_passed);
        assert_eq!(found["matchesStoredGateSnapshot"], true);
        assert_eq!(found["matchesStoredQuality"], true);
    }
    assert_eq!(contents(&elsewhere.path("")), before);
    elsewhere.wave("trace verify kept").exits(1).says("is not a trace bundle");
}

#[test]
fn every_kind_of_damage_is_named() {
    let world = retried_wave();
    let verify = || world.wave(&format!("trace verify {}", in_bundle(1, "")));
    for (name, from, to, complaint) in [
        ("logs/0-a1.log", "attempt 1", "attempt 7", "logs/0-a1.log has changed"),
        (
            "events.jsonl",
            r#"{"code":1}"#,
            r#"{"code":0}"#,
            "checksGate.statusCode is stored as \"check-failed\"",
        ),
        ("events.jsonl", "attempt-ended", "x", "cannot be replayed"),
        (
            "quality.json",
            "0.5",
            "1.0",
            "quality.proofCompletenessRatio is stored as 1.0, and replays as 0.5",
        ),
        ("run-metadata.json", "\"ledger.json", "\"../ledger.json", "outside the bundle"),
        ("run-metadata.json", "\"events.jsonl", "\"ledger.json", "events.jsonl is not listed"),
    ] {
        let (path, whole) = (in_bundle(1, name), world.read(&in_bundle(1, name)));
        world.write(&path, &whole.replace(from, to));
        verify().exits(1).says(complaint);
        world.write(&path, &whole);
    }
    verify().exits(0);
    fs::remove_file(world.path(&in_bundle(1, "docs-queue.json"))).unwrap();
    verify().exits(1).says("docs-queue.json is missing");
}

#[test]
fn a_long_log_is_sealed_by_its_size_and_its_ends() {
    let world = World::new();
    world.counted_wave(0, "yes \"$(printf %01000d 0)\" | head -n 5000");
    world.launch("").exits(0);
    let metadata = world.read_json(&in_bundle(1, "run-metadata.json"));
    let artifacts = metadata["artifacts"].as_array().unwrap();
    let log = artifacts.iter().find(|it| it["path"] == "logs/0-w0.log").unwrap();
    assert!(log["sha256"].is_null() && log["endsSha256"].is_string(), "{log}");
    let verify = || world.wave(&format!("trace verify {}", in_bundle(1, "")));
    verify().exits(0);
    let path = in_bundle(1, "logs/0-w0.log");
    world.write(&path, &world.read(&path).replace("state=met", "state=gap"));
    verify().exits(1).says("logs/0-w0.log has changed");
}

#[test]
fn the_security_summary_follows_the_review() {
    let world = World::new();
    let summary = format!("{STATE}/security/wave-0");
    let review = "mkdir -p S1; echo ok > S1/security-review.md\n\
                  echo '[wave-security] state=concerns findings=2 approvals=1 detail=weak hash'";
    let role = "docs/agents/wave-security-role.md";
    world.write(role, "## Standing prompt\n\n```text\nReview the work.\n```\n");
    let reviewer = world.agent("S1", review, &format!("### Role prompts\n\n- {role}"));
    let builder = world.agent("A1", &counted("A1", &format!("cp {summary}.json before.json")), "");
    world.wave_file(0, &["true"], &[builder, reviewer.replace("- S1/", "- S1/security-review.md")]);
    world.launch("").exits(0);
    assert_eq!(world.read_json("before.json")["overallState"], "pending");
    let after = world.read_json(&format!("{summary}.json"));
    assert_eq!((&after["overallState"], &after["totalFindings"]), (&json!("concerns"), &json!(2)));
    assert_eq!(after["concernAgentIds"], json!(["S1"]));
    assert!(
        world
            .read(&format!("{summary}.md"))
            .contains("S1 is concerns (findings 2, approvals 1) weak hash")
    );
    assert_eq!(after["agents"][0]["statusCode"], "security-concerns");
    assert_eq!(world.read_json(&in_bundle(1, "security.json"))["agents"], after["agents"]);
}

#[test]
fn a_bundle_keeps_what_triage_did_and_what_was_left_to_a_person() {
    let world = World::new();
    let ask = "wave coord post --kind clarification-request --id q1 --summary 'Which vendor?'";
    world.wave_file(0, &["true"], &[world.agent("A1", ask, "")]);
    world.launch("--max-retries-per-wave 0").exits(43);
    for name in ["feedback/triage.jsonl", "feedback/pending-human.md"] {
        let kept = world.read(&in_bundle(1, name));
        assert!(kept.contains("escalation-q1"), "{name}: {kept}");
    }
}
