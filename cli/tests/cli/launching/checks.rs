//! A claim is not proof.

use std::fs;

use serde_json::json;
use wave_engine::Event;

use super::scene::{CLAIM, CONTRACT, Run, Scene, WAVE_FILE, assert_has};

const ONCE: &str = "--max-retries-per-wave 0";

#[test]
fn a_claim_never_outweighs_a_failed_check() {
    let scene =
        Scene::solo(CLAIM, &format!("{CONTRACT}\n### Checks\n- `echo 2 tests failed; exit 3`"));
    scene
        .launch("")
        .exits(1)
        .says("Wave 0 failed after 2 attempt(s):")
        .says("  - A1: exit=check-failed, log=");
    let cause = &scene.why()["causes"][0];
    assert_eq!(cause["evidence"], "2 tests failed");
    assert_eq!(scene.read(cause["logPath"].as_str().unwrap()), "2 tests failed\n");
}

#[test]
fn success_markers_do_not_hide_the_real_exit() {
    for (ending, code) in [("exit 7", "7"), ("kill -9 $$", "137")] {
        let scene = Scene::solo(&format!("{CLAIM}; {ending}"), CONTRACT);
        scene.launch(ONCE).exits(1);
        assert_eq!(scene.status_code(), code);
    }
}

#[test]
fn quoted_or_echoed_markers_close_nothing() {
    let in_a_fence =
        format!("echo '```'; echo 'I failed. It would have been:'; {CLAIM}; echo '```'");
    for script in
        [&in_a_fence, &format!("({CLAIM}) | sed 's/^/> /'"), &format!("({CLAIM}) >&2"), "cat"]
    {
        let scene = Scene::solo(script, CONTRACT);
        let example = "[wave-proof] completion=contract durability=none proof=unit state=met";
        scene.edit(
            WAVE_FILE,
            "Do the work.",
            &format!("Say:\n{example}\n[wave-doc-delta] state=none"),
        );
        scene.launch(ONCE).exits(1);
        assert_eq!(scene.status_code(), "missing-wave-proof", "{script}");
    }
}

#[test]
fn a_deliverable_must_exist_with_or_without_a_contract() {
    for contract in [CONTRACT, ""] {
        let scene = Scene::solo(CLAIM, &format!("{contract}\n### Deliverables\n- A1/out.txt"));
        scene.launch(ONCE).exits(1).says("A1/out.txt");
        assert_eq!(scene.status_code(), "missing-deliverable");
    }
}

#[test]
fn the_test_command_of_the_config_is_a_check() {
    let scene = Scene::of(&["true"]);
    scene.configure(json!({ "validation": { "testCommand": "exit 5" } }));
    scene.launch(ONCE).exits(1).says("`exit 5` exited with 5");
}

#[test]
fn an_agent_cannot_edit_its_check_away() {
    let scene = Scene::solo(&format!("sed -i s/false/true/ {WAVE_FILE}"), "### Checks\n- `false`");
    scene.launch("").exits(1).says("`false` exited with 1");
    assert!(!scene.read(WAVE_FILE).contains("false"));
}

#[test]
fn a_check_that_hangs_is_stopped_with_its_children() {
    let scene = Scene::solo("true", "### Checks\n- `setsid sleep 600 & sleep 600` (timeout: 1s)");
    scene.launch(ONCE).exits(1).says("was stopped after 1s");
    scene.await_quiet();
}

#[test]
fn a_check_may_read_the_wave_but_not_act_on_it() {
    let wave = env!("CARGO_BIN_EXE_wave");
    let check = format!("'{wave}' why && '{wave}' coord post --kind decision --summary mine");
    let scene = Scene::solo("true", &format!("### Checks\n- `{check}`"));
    scene.launch(ONCE).exits(1);
    let evidence = scene.why()["causes"][0]["evidence"].to_string();
    assert_has(&evidence, &["Wave 0 is in attempt 1", "a check may only read"]);
}

/// The agent adds a feature, and this test of it.
fn fails_before(test: &str) -> Scene {
    let script = format!("mkdir -p A1; echo new > A1/feature; echo '{test}' > A1/test.sh");
    Scene::solo(&script, "### Checks\n- `sh A1/test.sh` (fails-before, tests: A1/test.sh)")
}

#[test]
fn a_new_test_must_fail_without_the_change() {
    let scene = fails_before("test -e A1/feature");
    let mut launch = scene.command("launch");
    Run::of(launch.env("TMPDIR", scene.outside("home"))).exits(0).says("as it should");
    assert_eq!(fs::read_dir(scene.outside("home")).unwrap().count(), 0, "the base tree is removed");
    let on_base = scene.events().into_iter().find_map(|event| match event {
        Event::CheckStarted(start) if start.on_base => Some(start),
        _ => None,
    });
    assert!(on_base.is_some_and(|it| it.tree.is_some() && it.base_tree != it.tree));
}

#[test]
fn a_test_that_passes_anyway_proves_nothing_on_any_attempt() {
    fails_before("true")
        .launch("")
        .exits(1)
        .says("passes without the change, so it proves nothing");
}

#[test]
fn outside_git_checks_run_and_fails_before_is_refused_before_any_agent_starts() {
    let scene = fails_before("test -e A1/feature");
    fs::remove_dir_all(scene.path(".git")).unwrap();
    scene.launch("").exits(1).says("needs the workspace to be in a git repository");
    assert!(!scene.path("A1").exists());
    scene.edit(WAVE_FILE, " (fails-before, tests: A1/test.sh)", "");
    scene.launch("").exits(0).says("`sh A1/test.sh` passed");
}

#[test]
fn a_workspace_may_be_a_folder_within_a_repository() {
    let scene = fails_before("test -e A1/feature");
    fs::rename(scene.path(".git"), scene.outside(".git")).unwrap();
    scene.launch("").exits(0).says("as it should");
}
