//! `wave plugin test` passes good plugins, and fails each kind of bad one.

use serde_json::{Value, json};

use super::fetch;
use crate::support::world::World;

/// The names and messages of the checks that a test plugin fails with these settings.
fn failures(component: &str, settings: Value) -> Vec<(String, String)> {
    let world = World::empty();
    fetch(&world, &format!("testing/{component}.wasm"));
    let run = world.wave(&format!("plugin test {component}.wasm --json --settings '{settings}'"));
    let report: Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
    let checks = report["checks"].as_array().unwrap().iter();
    let failed = checks.filter(|check| !check["problem"].is_null());
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let failed: Vec<_> =
        failed.map(|it| (text(&it["name"]), text(&it["problem"]["message"]))).collect();
    run.exits((!failed.is_empty()).into());
    failed
}

#[test]
fn the_built_in_plugins_conform() {
    let world = World::empty();
    for (name, _) in wave_plugins::ALL {
        world
            .wave(&format!("plugin test {name}"))
            .exits(0)
            .says("ok    gives the same answer twice");
    }
}

#[test]
fn each_misbehaviour_fails_its_own_check() {
    let (valid, limits, twice) = ("valid answers", "within the limits", "same answer twice");
    for (component, settings, check, message) in [
        (
            "test-severity",
            json!({"fault": "lower"}),
            valid,
            "on records declared critical, it gave",
        ),
        ("test-severity", json!({"fault": "trap"}), valid, "the settings asked for a trap (at "),
        ("test-router", json!({"fault": "nonsense"}), valid, "`a-stranger` is not a candidate"),
        (
            "test-executor",
            json!({"fault": "program:rm"}),
            valid,
            "no grant to run the program `rm`",
        ),
        ("test-executor", json!({"sessionFault": "always-done"}), valid, "on a failing run"),
        ("test-wasi", json!({}), valid, "add a case, or pass --settings"),
        ("test-router", json!({"fault": "memory"}), limits, "memory limit"),
        ("test-executor", json!({"fault": "loop"}), limits, "ran out of fuel"),
        ("test-wasi", json!({"probe": "random"}), twice, "on a request for a capability"),
        ("test-wasi", json!({"probe": "clock"}), twice, "on a request for a capability"),
        ("test-severity", json!({"fault": "remember"}), "alone as in a batch", "of each kind"),
        ("test-severity", json!({"fault": "drift"}), "until the time", "of each kind"),
        ("test-executor", json!({"sessionFault": "batch"}), "however it is batched", "a plain run"),
    ] {
        let failed = failures(component, settings.clone());
        let is_expected =
            matches!(&failed[..], [(name, why)] if name.contains(check) && why.contains(message));
        assert!(is_expected, "{component} with {settings}: {failed:?}");
    }
    assert_eq!(failures("test-severity", json!({})), []);
}

#[test]
fn a_wrong_expectation_is_shown_as_a_diff_and_can_be_blessed() {
    let world = World::empty();
    fetch(&world, "default-severity.wasm");
    world.write("cases/a.input.json", r#"{"records": [{"kind": "claim"}, {"kind": "blocker"}]}"#);
    world.write("cases/a.expected.json", r#"[{"blocking": false}, {"severity": "hard"}]"#);
    world.wave("plugin test default-severity.wasm").exits(1).says(
        "FAIL  case a\n      cases/a.expected.json differs from the answer\n      \
         [1].severity\n      - \"hard\"\n      + \"soft\"\n\n5 passed, 1 failed\n",
    );
    world.wave("plugin test default-severity.wasm --bless").exits(0).says("case a (blessed)");
    assert_eq!(world.read_json("cases/a.expected.json")[1]["severity"], "soft");
    world.wave("plugin test default-severity.wasm").exits(0).says("case a\n");
}

#[test]
fn a_case_that_cannot_check_anything_fails_and_the_others_still_run() {
    let world = World::empty();
    fetch(&world, "testing/test-router.wasm");
    for (file, text) in [
        ("crash.input", r#"{"settings": {"fault": "trap"}}"#),
        ("crash.expected", r#"{"fault": {"kind": "trap"}}"#),
        ("empty.input", "{}"),
        ("empty.expected", "{}"),
        ("misnamed.inptu", "{}"),
        ("unfinished.input", "{}"),
    ] {
        world.write(&format!("cases/{file}.json"), text);
    }
    let run = world.wave("plugin test test-router.wasm").exits(1).says("ok    case crash");
    run.says("expects nothing").says("misnamed.inptu.input.json").says("is missing; --bless");
    world.write("cases/crash.expected.json", r#"{"assignee": null}"#);
    world
        .wave("plugin test test-router.wasm --bless")
        .exits(1)
        .says("case crash\n      it crashed");
    world.wave("plugin test test-router.wasm --cases none").exits(1).says("cannot list none");
}
