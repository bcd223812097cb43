//! Wave JS 0.9.15 itself, run offline beside `wave` on the same repositories.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::six_agents::{LAUNCH, WAVE_JS};
use crate::support::vendors::node_module;
use crate::support::world::{Run, STATE, World};

/// Who runs in each wave of a dry run, on what, and with which files.
fn casting(world: &World) -> Vec<Value> {
    let manifest = world.read_json(&format!("{STATE}/dry-run/waves.manifest.json"));
    let waves = manifest["waves"].as_array().unwrap().iter();
    let agents = waves.flat_map(|wave| wave["agents"].as_array().unwrap());
    let fields = "/slug /agentId /title /ownedPaths /deliverables /components /capabilities \
        /exitContract /skillsResolved/ids /executorResolved/id /executorResolved/model \
        /executorResolved/profile /executorResolved/role /executorResolved/fallbacks \
        /executorResolved/budget/minutes";
    let cast = |agent: &Value| {
        fields.split_whitespace().map(|field| (field, json!(agent.pointer(field)))).collect()
    };
    agents.map(cast).collect()
}

#[test]
#[ignore = "needs Wave JS, node and unshare"]
fn the_waves_in_the_npm_package_dry_run_alike() {
    let [theirs, ours] = [(); 2].map(|()| {
        let world = World::empty();
        for entry in ["docs", "skills", "wave.config.json"] {
            world.copy_in(&node_module(&format!("{WAVE_JS}/{entry}")));
        }
        let mut config = world.read_json("wave.config.json");
        config["waveControl"] = json!({"enabled": false, "reportMode": "disabled"});
        world.write("wave.config.json", &config.to_string());
        world
    });
    Run::of(&mut theirs.wave_js(&format!("{LAUNCH} --dry-run"))).exits(0).says("7 wave files");
    ours.wave(&format!("{LAUNCH} --dry-run")).exits(0);

    let (theirs, ours) = (casting(&theirs), casting(&ours));
    assert_eq!(ours.len(), theirs.len());
    for (ours, theirs) in ours.iter().zip(&theirs) {
        assert!(theirs["/ownedPaths"][0].is_string() && theirs["/executorResolved/id"].is_string());
        assert_eq!(ours, theirs);
    }
}

/// Adds the path of each key that `theirs` has and `ours` lacks. Any item of a list may have a key.
fn missing_keys(path: &str, theirs: &Value, ours: &[&Value], missing: &mut BTreeSet<String>) {
    match theirs {
        Value::Object(fields) => {
            for (key, value) in fields {
                let path = format!("{path}.{key}");
                let found: Vec<_> = ours.iter().filter_map(|ours| ours.get(key)).collect();
                if found.is_empty() {
                    missing.insert(path);
                } else {
                    missing_keys(&path, value, &found, missing);
                }
            }
        }
        Value::Array(items) => {
            let ours: Vec<_> = ours.iter().filter_map(|ours| ours.as_array()).flatten().collect();
            items.iter().for_each(|item| missing_keys(&format!("{path}[]"), item, &ours, missing));
        }
        _ => {}
    }
}

const COMMANDS: [&str; 6] = [
    "coord post --agent A1 --kind request --summary help --target agent:A2",
    "coord post --agent A1 --kind blocker --summary stuck --priority high",
    "coord show --json",
    "coord inbox --agent A2",
    "control status --json",
    "control status --agent A2 --json",
];

const FILES: [&str; 15] = [
    "docs-queue/wave-0.json",
    "security/wave-0.json",
    "traces/wave-0/attempt-1/dependency-snapshot.json",
    "traces/wave-0/attempt-1/integration.json",
    "traces/wave-0/attempt-1/structured-signals.json",
    "assignments/wave-0.json",
    "executors/wave-0/0-a1/launch-preview.json",
    "results/wave-0/attempt-1/A0.json",
    "results/wave-0/attempt-1/A1.json",
    "results/wave-0/attempt-1/A8.json",
    "results/wave-0/attempt-1/A9.json",
    "run-state.json",
    "status/wave-0-0-a0.summary.json",
    "status/wave-0-0-a1.summary.json",
    "status/wave-0-0-a8.summary.json",
];

/// Parts of the paths that are expected to differ.
const EXCUSED: [&str; 6] = [
    // These keys are random ids.
    ".byId.coord-",
    // Wave JS records a wave as blocked before its first launch, so only its list has an item.
    ".blockedReasons[].",
    // These name Wave JS's private bookkeeping, which we do not write.
    ".dashboardPath",
    ".statusFiles",
    ".statusPath",
    // Wave JS shows its own seed records as what blocks.
    "\"updated\".data.blocking.",
];

fn control_plane(world: &World) -> Vec<Value> {
    let text = world.read(&format!("{STATE}/control-plane/wave-0.jsonl"));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
#[ignore = "needs Wave JS, node and unshare"]
fn json_output_and_files_have_the_keys_of_wave_js() {
    let (theirs, ours) = (World::six_agents(), World::six_agents());
    Run::of(&mut theirs.wave_js(LAUNCH)).exits(0);
    ours.wave(LAUNCH).exits(0);

    let mut missing = BTreeSet::new();
    for command in COMMANDS {
        let args = format!("{command} --lane main --wave 0");
        let expected = Run::of(&mut theirs.wave_js(&args)).json();
        missing_keys(command, &expected, &[&ours.wave(&args).json()], &mut missing);
    }
    for file in FILES {
        let path = format!("{STATE}/{file}");
        missing_keys(file, &theirs.read_json(&path), &[&ours.read_json(&path)], &mut missing);
    }
    let (expected, found) = (control_plane(&theirs), control_plane(&ours));
    assert!(expected.iter().any(|line| line["entityType"] == "agent_signal"));
    for line in &expected {
        let kind = |line: &Value| format!("{} {}", line["entityType"], line["action"]);
        let alike: Vec<_> = found.iter().filter(|ours| kind(ours) == kind(line)).collect();
        missing_keys(&kind(line), line, &alike, &mut missing);
    }
    missing.retain(|path| !EXCUSED.iter().any(|part| path.contains(part)));
    assert!(missing.is_empty(), "{missing:#?}");
}

#[test]
#[ignore = "needs Wave JS, node and unshare"]
fn the_output_about_a_failed_wave_has_the_keys_of_wave_js() {
    let (theirs, ours) = (World::six_agents(), World::six_agents());
    for world in [&theirs, &ours] {
        world.write("agent.sh", &world.read("agent.sh").replace("A8)", "A2) exit 1 ;;\nA8)"));
    }
    Run::of(&mut theirs.wave_js(LAUNCH)).exits(1);
    ours.wave(LAUNCH).exits(1);

    let mut missing = BTreeSet::new();
    for command in [
        "control rerun request --agent A2",
        "control rerun get",
        "retry show",
        "coord explain",
        "control proof register --agent A2 --artifact A1.txt --authoritative",
    ] {
        let args = format!("{command} --lane main --wave 0");
        let expected = Run::of(&mut theirs.wave_js(&args)).json();
        missing_keys(command, &expected, &[&ours.wave(&args).json()], &mut missing);
    }
    // Wave JS also selects the closure agents, and repeats every executor's settings for each.
    missing
        .retain(|path| !path.contains(".executorStates.") && !path.contains(".fallbackHistory."));
    assert!(missing.is_empty(), "{missing:#?}");
}

#[test]
#[ignore = "needs Wave JS, node and unshare"]
fn a_lane_that_wave_js_started_is_finished() {
    let world = World::six_agents();
    let second = world.read("docs/plans/waves/wave-0.md").replace("Wave 0", "Wave 1");
    world.write("docs/plans/waves/wave-1.md", &second);
    Run::of(&mut world.wave_js(&format!("{LAUNCH} --end-wave 0"))).exits(0);
    let post = "coord post --lane main --wave 1 --agent A1 --kind blocker --priority high \
                    --summary 'The disk is full'";
    let blocker = Run::of(&mut world.wave_js(post)).json();
    let wave_0 = world.read("runs.log");
    assert_eq!(wave_0.lines().count(), 6);

    let go_on = format!("{LAUNCH} --auto-next --max-retries-per-wave 0");
    world.wave(&go_on).exits(43).says("The disk is full");
    world.wave(&format!("control task act resolve --wave 1 --id {}", blocker["id"])).exits(0);
    world.wave(&go_on).exits(0);

    let run_state = world.read_json(&format!("{STATE}/run-state.json"));
    assert_eq!(run_state["completedWaves"], json!([0, 1]));
    let runs = world.read("runs.log");
    let ours: Vec<_> = runs.strip_prefix(&wave_0).unwrap().lines().collect();
    assert!(ours.iter().all(|run| run.starts_with("wave:main:1:")), "{runs}");
    assert_eq!(ours.len(), 6, "{runs}");
}

#[test]
#[ignore = "needs Wave JS, node and unshare"]
fn the_proven_builders_of_a_wave_that_wave_js_left_open_do_not_run_again() {
    let world = World::six_agents();
    let agent = world.read("agent.sh");
    world.write("agent.sh", &agent.replace("A8)", "A2) exit 1 ;;\nA8)"));
    Run::of(&mut world.wave_js(&format!("{LAUNCH} --max-retries-per-wave 0"))).exits(1);
    world.write("agent.sh", &agent);
    world.write("runs.log", "");
    world.wave(&format!("{LAUNCH} --max-retries-per-wave 0")).exits(0);
    let runs = world.read("runs.log");
    let ran: Vec<_> = runs.lines().filter_map(|run| run.rsplit(':').next()).collect();
    assert_eq!(ran, ["A2", "A8", "A9", "A0"]);
}
