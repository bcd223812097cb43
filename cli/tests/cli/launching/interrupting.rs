//! Stopping a launch on purpose, and going on with it.

use std::fs;

use rustix::process::Signal;

use super::scene::{HOLD, Run, Scene, TALLY, WAVE_FILE, assert_has, crash};

#[test]
fn ctrl_c_stops_the_agents_and_prints_a_command_that_resumes_with_the_same_flags() {
    let scene = Scene::of(&["true", HOLD]);
    let launcher =
        scene.start_launch("--auto-next --max-retries-per-wave 0 --coordination-note 'a b'");
    scene.await_hold("A2");
    scene.await_finish("A1");
    launcher.signal(Signal::INT);
    let stderr = launcher.finish().exits(130).stderr;
    scene.await_quiet();
    let resume = stderr.lines().find_map(|line| line.strip_prefix("Next: ")).unwrap();
    assert!(resume.ends_with("--max-retries-per-wave 0 --coordination-note 'a b' --start-wave 0"));
    scene.release();
    Run::of(scene.program("sh").args(["-c", resume])).exits(0).says("Resuming");
    assert_eq!(scene.starts(), "A1 A2 A2");
    assert_has(&scene.prompt("A2"), &["attempt 1", "cut off"]);
}

#[test]
fn sigterm_stops_a_check_which_then_runs_again() {
    let scene = Scene::solo("true", &format!("### Checks\n- `WAVE_AGENT_ID=check; {HOLD}`"));
    let launcher = scene.start_launch("--max-retries-per-wave 0");
    scene.await_hold("check");
    launcher.signal(Signal::TERM);
    launcher.finish().exits(143);
    scene.await_quiet();
    scene.release();
    scene.launch("--max-retries-per-wave 0").exits(0);
    scene.await_hold("check");
    assert_eq!(scene.starts(), "A1");
}

#[test]
fn an_agent_that_ignores_the_request_is_killed() {
    let scene = Scene::of(&[&format!("trap '' TERM; {HOLD}")]);
    let launcher = scene.start_launch("");
    scene.await_hold("A1");
    launcher.signal(Signal::INT);
    launcher.finish().exits(130);
    scene.await_quiet();
}

#[test]
fn detaching_leaves_the_agents_to_finish_and_post() {
    let scene =
        Scene::of(&[&format!("{TALLY}; {HOLD}; wave coord post --kind decision --summary late")]);
    let launcher = scene.start_launch("");
    scene.await_hold("A1");
    launcher.signal(Signal::QUIT);
    launcher.finish().exits(131);
    scene.release();
    scene.await_quiet();
    scene.wave("coord show").says("late");
    scene.launch("").exits(0);
    assert_eq!(scene.tally(), ["A1"]);
}

/// A wave whose launcher died with A1 finished and A2 at work, which may now end.
fn half_done() -> Scene {
    let scene = Scene::of(&["true", HOLD]);
    let launcher = scene.start_launch("");
    scene.await_hold("A2");
    scene.await_finish("A1");
    crash(launcher);
    scene.release();
    scene
}

#[test]
fn a_resume_keeps_its_plan_and_says_how_the_files_differ() {
    let scene = half_done();
    scene.edit(WAVE_FILE, "`true`", "`false`");
    scene.launch("").exits(0).says("the wave's checks changed").says("--replan");
    assert_eq!(scene.starts(), "A1 A2");
}

#[test]
fn a_resume_needs_no_working_wave_file() {
    let broken = half_done();
    broken.write(WAVE_FILE, "## Agent A1: no prompt");
    broken.launch("--replan").exits(1).says("P2");
    broken.launch("").exits(0).says("the files have stopped loading");
    let deleted = half_done();
    fs::remove_file(deleted.path(WAVE_FILE)).unwrap();
    deleted.launch("").exits(0).says("goes on with the plan that it started with");
}

#[test]
fn a_broken_later_wave_is_reported_once_the_resumed_one_has_closed() {
    let scene = half_done();
    scene.write("docs/plans/waves/wave-1.md", "## Agent A1: no prompt");
    scene.launch("").exits(1).says("completed waves").says("wave-1.md");
}

#[test]
fn replan_reruns_only_the_agents_that_changed() {
    let scene = half_done();
    scene.edit(WAVE_FILE, "- A1/", "- A1/\n- more/");
    scene.launch("--replan").exits(0);
    assert_eq!(scene.starts(), "A1 A2 A1");
    assert_has(&scene.prompt("A1"), &["more/"]);
}

#[test]
fn repeating_an_interrupted_command_leaves_the_closed_waves_alone() {
    let scene = Scene::new();
    scene.wave_file(0, &["echo check >> ../tally"], &[scene.agent("A1", "true", "")]);
    scene.wave_file(1, &["true"], &[scene.agent("B1", HOLD, "")]);
    let launcher = scene.start_launch("");
    scene.await_hold("B1");
    crash(launcher);
    scene.launch("--end-wave 0").exits(1).says("wave 1 still has agents at work");
    scene.release();
    scene.await_quiet();
    scene.launch("").exits(0);
    assert_eq!(scene.tally(), ["check"]);
}
