//! Values recorded from Wave JS 0.9.15.

use std::fs;

use serde_json::{Value, json};

use crate::workspace::{Workspace, fixtures};

/// Rewrites a recorded agent where we differ on purpose.
fn apply_deliberate_differences(agent: &mut Value) {
    // Command lines come from the executor plugins, and are compared through the binary.
    agent.as_object_mut().unwrap().remove("launch");
    // Prompts lose their CRs.
    for key in ["prompt", "promptOverlay"] {
        agent[key] = json!(agent[key].as_str().unwrap().replace('\r', ""));
    }
    // `*` bullets count in an ownership list.
    let overlay = agent["promptOverlay"].as_str().unwrap().to_owned();
    let owned = agent["ownedPaths"].as_array_mut().unwrap();
    owned.extend(overlay.lines().filter_map(|line| line.strip_prefix("* ")).map(Value::from));
    owned.sort_by_key(|path| overlay.find(path.as_str().unwrap()));
    // These only repeat which key set a turn limit, and the host knows no executor's keys.
    for block in agent["executorResolved"].as_object_mut().unwrap().values_mut() {
        if let Some(block) = block.as_object_mut() {
            block.retain(|key, _| !["maxTurnsSource", "stepsSource"].contains(&key.as_str()));
        }
    }
}

/// Lists where `actual` lacks what `expected` has. We may add keys, and may leave out null ones.
fn compare(path: &str, expected: &Value, actual: &Value, differences: &mut Vec<String>) {
    match (expected, actual) {
        (Value::Object(expected), Value::Object(_)) => {
            for (key, value) in expected {
                compare(&format!("{path}.{key}"), value, &actual[key], differences);
            }
        }
        (Value::Array(expected), Value::Array(actual)) if expected.len() == actual.len() => {
            for (index, (expected, actual)) in expected.iter().zip(actual).enumerate() {
                compare(&format!("{path}[{index}]"), expected, actual, differences);
            }
        }
        _ if expected == actual => {}
        _ => differences.push(format!("{path}: expected {expected}, got {actual}")),
    }
}

#[test]
fn waves_resolve_as_recorded() {
    let workspace = Workspace::larder();
    let manifest =
        wave_plan::manifest(workspace.root(), &workspace.plan(), "2026-01-01T00:00:00.000Z");
    let recorded = |number| {
        let text =
            fs::read_to_string(fixtures().join(format!("expected/wave-{number}.json"))).unwrap();
        let mut wave: Value = serde_json::from_str(&text).unwrap();
        wave["agents"].as_array_mut().unwrap().iter_mut().for_each(apply_deliberate_differences);
        wave
    };
    let mut differences = Vec::new();
    compare("waves", &(0..6).map(recorded).collect(), &manifest["waves"], &mut differences);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn the_manifest_indexes_the_documents() {
    let workspace = Workspace::starter();
    workspace.write("docs/a/abc.txt", "abc");
    let manifest = wave_plan::manifest(workspace.root(), &workspace.plan(), "now");
    let sha256 = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(
        manifest["docs"][0],
        json!({ "path": "docs/a/abc.txt", "bytes": 3, "sha256": sha256 })
    );
    assert_eq!([&manifest["kind"], &manifest["source"]], ["wave-manifest", "docs/**/*"]);
}

#[test]
fn the_recorded_workspace_warns_only_about_what_is_dropped_or_doubtful() {
    Workspace::larder().expect(&[
        ("warning[W6]", "agent A4 runs on claude with `coder-m`"),
        ("warning[W2]", "`colour`"),
        ("warning[W1]", "Notes for people"),
        ("warning[W2]", "is read as 10, without `min`"),
        ("warning[W2]", "`mood`"),
        ("warning[W3]", "Prose before the fence"),
        ("warning[W3]", "```text"),
    ]);
}

#[test]
fn invalid_workspaces_break_the_recorded_rule() {
    let cases = fs::read_to_string(fixtures().join("invalid.jsonl")).unwrap();
    assert_eq!(cases.lines().count(), 53);
    for case in cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let workspace = Workspace::larder();
        for edit in case["edits"].as_array().unwrap() {
            let text = |key: &str| edit[key].as_str().unwrap();
            match edit.get("merge") {
                Some(patch) => workspace.merge(text("file"), patch.clone()),
                None => workspace.replace(text("file"), text("find"), text("replace")),
            };
        }
        let Err(problems) = workspace.load() else { panic!("{} was accepted", case["id"]) };
        let aimed: Vec<_> = problems.errors().filter(|error| error.rule == case["rule"]).collect();
        assert!(aimed.iter().any(|error| error.location.is_some()), "{case}\n{problems}");
        let shown: String = aimed.iter().map(|error| error.render(false)).collect();
        for mention in case["stderrMentions"].as_array().unwrap() {
            assert!(shown.contains(mention.as_str().unwrap()), "{mention} in {case}\n{shown}");
        }
    }
}

#[test]
fn a_plan_survives_being_stored() {
    let plan = Workspace::larder().plan();
    let stored = serde_json::to_string(&(&plan.lane, &plan.waves)).unwrap();
    assert_eq!((plan.lane, plan.waves), serde_json::from_str(&stored).unwrap());
}
