//! Reruns, proof bundles, contradictions and garbled markers.

use serde_json::{Value, json};

use super::CONTRACT;
use crate::support::world::{CLAIM, STATE, World};

#[test]
fn a_rerun_request_takes_effect_once_even_on_a_closed_wave() {
    let world = World::with_team(&[("A1", "true", ""), ("A2", "true", "")]);
    world.launch("").exits(0);
    world.wave("control rerun request --agent A1").exits(0);
    let standing = world.wave("retry apply --agent A2 --reason 'new data'").json();
    assert_eq!(
        standing["effectiveSelectedAgentIds"],
        json!(["A2"]),
        "a new request replaces the old"
    );
    world.launch("--auto-next").exits(0);
    world.launch("--auto-next").exits(0).says("every selected wave is complete");
    assert_eq!(world.who_ran(), "A1 A2 A2");
}

#[test]
fn a_rerun_request_is_checked_when_it_is_made_and_can_be_cleared() {
    let world = World::with_team(&[("A1", "true", "")]);
    world.wave("control rerun request --agent A5").exits(1).says("no agent \"A5\"");
    world
        .wave("control rerun request --resume-cursor docs-closure")
        .exits(1)
        .says("selects nobody");
    world
        .wave("control rerun request --invalidate-component cart")
        .exits(1)
        .says("component \"cart\"");
    world.wave("control rerun request --resume-phase implementation").exits(0);
    world.wave("control rerun clear").says("cleared rerun request for wave 0");
    assert_eq!(world.wave("control rerun get").json()["rerunRequest"], Value::Null);
}

/// A wave whose one agent has admitted a gap, and a file of evidence.
fn unproven(extra: &str) -> World {
    let gap = CLAIM.replace("state=met", "state=gap");
    let world = World::with_team(&[("A1", &gap, &format!("{CONTRACT}\n\n{extra}"))]);
    world.launch("--max-retries-per-wave 0").exits(1);
    world.write("evidence.txt", "seen to work");
    world
}

const REGISTER: &str = "control proof register --agent A1 --artifact evidence.txt";

#[test]
fn an_authoritative_bundle_closes_the_wave_without_another_run() {
    let world = unproven("");
    world.wave(&format!("{REGISTER} --authoritative")).exits(0);
    world.launch("").exits(0);
    assert_eq!(world.who_ran(), "A1");
    assert_eq!(
        world.status()["logicalAgents"][0]["activeProofBundleIds"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn a_bundle_does_not_cover_the_gap_of_a_later_run() {
    let world = unproven("");
    world.wave(&format!("{REGISTER} --authoritative")).exits(0);
    world.wave("control rerun request --agent A1").exits(0);
    world.launch("--max-retries-per-wave 0").exits(1).says("wave-proof-gap");
}

#[test]
fn a_bundle_counts_only_while_it_is_authoritative_active_and_unchanged() {
    let world = unproven("");
    let stays_open = || world.launch("--max-retries-per-wave 0").exits(1).says("wave-proof-gap");
    let id = |args: &str| world.wave(args).json()["entry"]["id"].clone();
    let first = id(REGISTER);
    stays_open();
    let reply = world
        .wave(&format!("control proof supersede --id {first} --agent A1 --authoritative"))
        .json();
    let second = reply["entry"]["id"].clone();
    assert_eq!(reply["superseded"], first);
    world.write("evidence.txt", "tampered with");
    stays_open();
    world.write("evidence.txt", "seen to work");
    world.wave(&format!("control proof revoke --id {second}")).exits(0);
    stays_open();
    let entries = world.wave("proof show").json()["entries"].clone();
    assert_eq!((&entries[0]["supersededBy"], &entries[1]["state"]), (&second, &json!("revoked")));
    assert_ne!(first, second);
}

#[test]
fn a_bundle_whose_artifact_is_missing_does_not_count() {
    let world = unproven("");
    world
        .wave(&format!("{REGISTER} --artifact nope.log --authoritative"))
        .exits(0)
        .says("will not count");
    world.launch("--max-retries-per-wave 0").exits(1).says("wave-proof-gap");
}

#[test]
fn a_bundle_never_outweighs_a_failed_check() {
    let world = unproven("### Checks\n\n- `false`");
    world.wave(&format!("{REGISTER} --authoritative")).exits(0);
    world.launch("--max-retries-per-wave 0").exits(1).says("check-failed");
    world
        .wave("control proof register --agent A1 --artifact ../outside")
        .exits(1)
        .says("outside the workspace");
    world.wave("control proof register --agent A1 --artifact docs").exits(1).says("is a folder");
}

#[test]
fn a_garbled_marker_reruns_its_agent_with_the_rejected_line() {
    let script = format!(
        "if grep -q 'state=done'; then {CLAIM}; else {}; fi",
        CLAIM.replace("=met", "=done")
    );
    let world = World::with_team(&[("A1", &script, CONTRACT), ("A2", CLAIM, CONTRACT)]);
    world.launch("").exits(0);
    assert_eq!(world.who_ran(), "A1 A1 A2");
    let decided = world.wave("control adjudication get").json()["adjudications"][0].clone();
    assert_eq!(
        (&decided["status"], &decided["synthesizedSignals"]),
        (&json!("rework-required"), &json!([]))
    );
    assert_eq!(decided["filePath"], format!("{STATE}/closure/wave-0/attempt-1/A1.json"));
    assert_eq!(
        world.read_json(decided["filePath"].as_str().unwrap())["reason"],
        "reconstruction-failed"
    );
}

#[test]
fn a_contradiction_reruns_its_parties_until_one_settles_it() {
    let report = "wave control contradiction open --summary 'two page sizes' --party 'A2=it is 50'";
    let settle = "id=$(grep -o 'contradiction-[0-9a-f]\\{8\\}' | head -n 1)
        [ -z \"$id\" ] || { ! wave control contradiction waive --id $id && wave control contradiction resolve --id $id; }";
    let world = World::with_team(&[("A1", report, ""), ("A2", settle, "")]);
    world.launch("").exits(0).says("integration-contradiction-open");
    assert_eq!(world.who_ran(), "A1 A2 A2");
    assert_eq!(world.wave("control contradiction list").json()[0]["resolvedBy"], "A2");
}

#[test]
fn the_operator_can_waive_a_contradiction_once() {
    let world = World::with_team(&[("A1", "true", "")]);
    let id = world.wave("control contradiction open --summary 'two page sizes'").json()["contradictionId"].clone();
    world.launch("").exits(43);
    world.wave(&format!("control contradiction waive --id {id}")).exits(0);
    world.wave(&format!("control contradiction resolve --id {id}")).exits(1).says("waived already");
    world.launch("").exits(0);
}
