//! A plugin that misbehaves in a run is stopped and named, and fails closed.

use serde_json::{Value, json};

use super::team::*;

const FAULTS: [(&str, &str); 6] = [
    ("loop", "ran out of fuel"),
    ("memory", "went over its memory limit"),
    ("trap", "crashed: the settings asked for a trap"),
    ("flood", "went over its output limit"),
    ("log-flood", "went over its output limit"),
    ("nonsense", "gave an invalid answer"),
];

#[track_caller]
fn assert_blames(text: &Value, plugin: &str, cause: &str) {
    let text = text.to_string();
    assert!(
        text.contains(&format!("plugin {plugin} 0.1.0 (sha256:")) && text.contains(cause),
        "{text}"
    );
}

#[test]
fn a_policy_that_fails_makes_the_record_block() {
    let team = Team::running(SOFT_BLOCKER);
    team.pin(SEVERITY, "--use");
    team.launch("").exits(0);
    for (fault, cause) in FAULTS {
        let team = Team::running(&format!("{SOFT_BLOCKER} > ../posted"));
        team.pin(SEVERITY, &format!("--use --set fault={fault}"));
        team.launch("--max-retries-per-wave 0").exits(43).says("blocker-open");
        for record in [team.read_json("../posted"), team.post("--kind blocker --severity advisory")]
        {
            assert_eq!(
                (&record["blocking"], &record["blockerSeverity"]),
                (&json!(true), &json!("hard"))
            );
            assert_blames(&record["ruling"]["reason"], "test-severity", cause);
        }
        team.assert_log_is_intact();
    }
}

#[test]
fn a_router_that_fails_leaves_the_request_unassigned() {
    let request = "--kind request --target agent:A1";
    for (fault, cause) in FAULTS {
        let team = Team::running(&format!("wave coord post {request} --summary help > ../posted"));
        team.pin(ROUTER, &format!("--use --set fault={fault}"));
        team.launch("--max-retries-per-wave 0")
            .exits(43)
            .says("helper-assignment-unresolved")
            .says(cause);
        for record in [team.read_json("../posted"), team.post(request)] {
            assert_eq!(record["routes"][0]["assignee"], Value::Null);
            assert_blames(&record["routes"][0]["detail"], "test-router", cause);
        }
        team.assert_log_is_intact();
    }
}

#[test]
fn an_executor_that_fails_to_plan_starts_nothing() {
    let team = Team::new();
    team.pin(EXECUTOR, "");
    team.post("--kind decision");
    let ungranted = [
        ("program:touch", "has no grant to run the program `touch`"),
        ("variable:HOME", "has no grant to use the variable `HOME`"),
    ];
    for (fault, cause) in FAULTS.into_iter().chain(ungranted) {
        team.on_test_executor(&["script: touch ../ran", &format!("fault: {fault}")]);
        team.refuses("launch", &["A1: plugin test-executor 0.1.0", cause]);
    }
    team.on_test_executor(&["script: touch ../ran"]);
    team.set(CONFIG, "plugins.pins.test-executor.grants", json!({}));
    team.refuses("launch", &["plugin test-executor 0.1.0", "has no grant to run the program `sh`"]);
    assert!(!team.outside("ran").exists());
    team.assert_log_is_intact();
}

#[test]
fn an_executor_that_fails_on_the_output_fails_its_agent() {
    for (fault, cause) in FAULTS {
        let team = Team::new();
        team.pin(EXECUTOR, "");
        team.on_test_executor(&["script: echo a line", &format!("session_fault: {fault}")]);
        assert_ne!(team.launch("--max-retries-per-wave 0").code, Some(0), "{fault}");
        let failure = team.wave("why --json").json()["causes"][0].take();
        assert_eq!(failure["agentId"], "A1", "{failure}");
        assert_blames(&failure, "test-executor", cause);
        team.assert_log_is_intact();
    }
}

#[test]
fn an_executor_cannot_allow_itself_a_program_by_a_default() {
    let team = Team::new();
    let command = json!({ "type": "string", "default": "touch" });
    team.pin(&rebuilt(EXECUTOR, |it| it.settings["properties"]["command"] = command), "");
    team.on_test_executor(&["fault: program:touch"]);
    team.refuses("launch", &["has no grant to run the program `touch`"]);
}
