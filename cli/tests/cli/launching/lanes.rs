//! Several waves, lanes, projects and repositories.

use std::fs;

use serde_json::json;

use super::scene::{HOLD, STATE, Scene, WAVE_FILE};

const NOTES_ITS_WAVE: &str = "echo $WAVE_NUMBER >> ../tally; test ! -e ../fail-$WAVE_NUMBER";

fn waves(numbers: &[u32]) -> Scene {
    let scene = Scene::new();
    for &number in numbers {
        scene.wave_file(number, &["true"], &[scene.agent("A1", NOTES_ITS_WAVE, "")]);
    }
    scene
}

#[test]
fn waves_run_in_numeric_order_and_stop_at_the_first_failure() {
    let scene = waves(&[0, 2, 10, 11]);
    scene.configure(json!({ "validation": {
        "requireExitContractsFromWave": null,
        "requireContext7DeclarationsFromWave": null,
    } }));
    scene.write("../fail-10", "");
    scene.launch("--max-retries-per-wave 0").exits(1).says("0 --start-wave 10\n");
    assert_eq!((scene.read("../tally"), &scene.why()["wave"]), ("0\n2\n10\n".into(), &json!(10)));
    fs::remove_file(scene.outside("fail-10")).unwrap();
    let resumed = scene.launch("--auto-next").exits(0).says("run-state.json): 0, 2, 10, 11");
    assert!(
        resumed.stdout.starts_with("=== Wave 10 (docs/plans/waves/wave-10.md) ===\nAgents: A1\n")
    );
    scene.launch("--auto-next").exits(0).says("every selected wave is complete");
}

#[test]
fn the_range_is_inclusive_and_must_hold_a_wave() {
    let scene = waves(&[0, 1, 2, 3]);
    for range in ["--start-wave 4", "--start-wave 2 --end-wave 1"] {
        scene.launch(range).exits(1).says("the lane has 0, 1, 2, 3");
    }
    scene.launch("--start-wave 1 --end-wave 2").exits(0);
    assert_eq!(scene.tally(), ["1", "2"]);
}

#[test]
fn a_later_wave_that_cannot_run_is_found_before_the_first_starts() {
    let scene = waves(&[0, 1]);
    scene.edit("docs/plans/waves/wave-1.md", "- command.args: agents/A1.sh", "- id: claude");
    scene.launch("").exits(1).says("A1: `claude` is not installed");
    assert_eq!(scene.tally(), [""; 0]);
}

#[test]
fn an_urgent_blocker_stops_closure_until_it_is_resolved() {
    let scene = Scene::of(&[
        "wave coord post --id key --kind blocker --priority urgent --summary 'No key'",
    ]);
    scene.launch("").exits(43).says("blocker-open");
    let remedy = scene.why()["causes"][0]["remedy"].take();
    scene.wave(remedy.as_str().unwrap().strip_prefix("wave ").unwrap()).exits(0);
    scene.launch("").exits(0);
    assert_eq!(scene.starts(), "A1");
}

#[test]
fn a_blocker_on_an_earlier_wave_holds_back_the_next_whether_or_not_that_one_ran() {
    for has_run in [true, false] {
        let scene = waves(&[0, 1]);
        if has_run {
            scene.launch("--end-wave 0").exits(0);
        }
        scene
            .wave("coord post --wave 0 --kind blocker --priority urgent --summary 'Data loss'")
            .exits(0);
        scene.launch("--start-wave 1").exits(43).says("while wave 0 has a blocker open");
        assert!(!scene.tally().contains(&"1".into()));
    }
}

#[test]
fn lanes_run_side_by_side_and_keep_their_own_state() {
    let scene = Scene::of(&[&format!("[ $WAVE_LANE = ops ] || {{ {HOLD}; }}")]);
    scene.write("docs/ops/plans/waves/wave-0.md", &scene.read(WAVE_FILE));
    let main = scene.start_launch("");
    scene.await_hold("A1");
    scene.launch("--lane ops").exits(0).says(".tmp/ops-wave-launcher/run-state.json");
    assert_eq!(scene.status()["phase"], "running");
    scene.release();
    main.finish().exits(0);
}

#[test]
fn projects_have_their_own_waves_and_state() {
    let scene =
        Scene::of(&["echo $WAVE_PROJECT >> ../tally; wave coord post --kind decision --summary x"]);
    let projects = json!({ "web": { "rootDir": "web" }, "api": { "rootDir": "api" } });
    scene.configure(json!({ "defaultProject": "web", "projects": projects }));
    for project in ["web", "api"] {
        scene.write(&format!("{project}/{WAVE_FILE}"), &scene.read(WAVE_FILE));
    }
    scene.launch("--project api").exits(0).says(".tmp/projects/api/main-wave-launcher/");
    assert_eq!((scene.tally(), &scene.status()["phase"]), (vec!["api".into()], &json!("planned")));
    scene.launch("--project nope").exits(1).says("nope");
}

#[test]
fn two_repositories_of_one_user_share_no_state() {
    let scene = Scene::of(&[&format!("[ -e other ] && exit 1; {HOLD}")]);
    for path in ["wave.config.json", WAVE_FILE, "agents/A1.sh"] {
        scene.write(&format!("../my other/{path}"), &scene.read(path));
    }
    scene.write("../my other/other", "");
    let first = scene.start_launch("");
    scene.await_hold("A1");
    scene
        .launch("--repo-root '../my other'")
        .exits(1)
        .says("--repo-root '../my other' --start-wave 0");
    scene.release();
    first.finish().exits(0);
    let completed =
        |root| scene.read_json(&format!("{root}/{STATE}/run-state.json"))["completedWaves"].take();
    assert_eq!((completed("."), completed("../my other")), (json!([0]), json!([])));
}
