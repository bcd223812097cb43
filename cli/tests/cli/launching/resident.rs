//! The resident orchestrator. It copies A1's executor settings, and so runs A1's script.

use rustix::process::{Signal, kill_process};

use super::scene::{
    HOLD, STATE, Scene, TALLY, WAVE_FILE, assert_has, crash, parent_of, wait_until,
};

const RESIDENT: &str = "--resident-orchestrator";
const STAYS: &str = "echo $$ > ../pid; mv ../pid ../ORCH.held; exec sleep 600";

fn with_resident(script: &str) -> Scene {
    Scene::of(&[&format!("{TALLY}; if [ $WAVE_AGENT_ID = ORCH ]; then {script}; else {HOLD}; fi")])
}

#[test]
fn it_acts_as_orch_and_is_stopped_when_the_wave_ends() {
    let post = "wave coord post --kind orchestrator-guidance --summary 'Use the old API'";
    let scene = with_resident(&format!("echo watching; {post}; wave launch; {STAYS}"));
    scene.write("docs/agents/wave-orchestrator-role.md", "Mind the lane.");
    let launcher = scene.start_launch(RESIDENT);
    scene.await_hold("ORCH");
    let prompt = scene.read(&format!("{STATE}/prompts/wave-0-resident-orchestrator.prompt.md"));
    let signal = format!("{STATE}/signals/wave-0/resident-orchestrator.json");
    assert_has(
        &prompt,
        &[&signal, "acks/resident-orchestrator.json", "observedAt", "Mind the lane."],
    );
    assert!(!prompt.contains("[wave-proof]") && scene.path(&signal).exists());
    scene.release();
    let output = launcher.finish().exits(0).stdout;
    assert_has(&output, &["ORCH  posted orchestrator-guidance", "refused launch"]);
    assert_has(
        &scene.read(&format!("{STATE}/logs/wave-0-resident-orchestrator.log")),
        &["watching"],
    );
    scene.await_quiet();
}

#[test]
fn it_acknowledges_its_own_signal_when_a_blocker_is_posted() {
    let scene = with_resident(&format!("wave signals next; {STAYS}"));
    let launcher = scene.start_launch(RESIDENT);
    scene.await_hold("A1");
    scene.wave("coord post --id key --kind blocker --priority urgent --summary 'No key'").exits(0);
    scene.await_hold("ORCH");
    let ack = scene.read_json(&format!("{STATE}/signals/wave-0/acks/resident-orchestrator.json"));
    assert!(ack["version"].as_u64() >= Some(1), "{ack}");
    scene.release();
    launcher.finish().exits(43);
    scene.await_quiet();
}

#[test]
fn its_failure_is_only_noted_and_it_is_not_restarted() {
    let scene = with_resident("exit 9");
    let launcher = scene.start_launch(RESIDENT);
    let watchers = || scene.processes().iter().filter(|(_, name)| name == "wave-watcher").count();
    wait_until("its exit", || scene.tally().len() == 2 && watchers() == 1);
    scene.release();
    launcher.finish().exits(0).says("the resident orchestrator has ended");
    assert_eq!(scene.tally(), ["A1", "ORCH"]);
}

#[test]
fn ctrl_c_stops_it() {
    let scene = with_resident(STAYS);
    let launcher = scene.start_launch(RESIDENT);
    scene.await_hold("ORCH");
    launcher.signal(Signal::INT);
    launcher.finish().exits(130);
    scene.await_quiet();
}

#[test]
fn after_a_crash_it_is_adopted_or_dismissed() {
    for flags in [RESIDENT, ""] {
        let scene = with_resident(STAYS);
        let launcher = scene.start_launch(RESIDENT);
        scene.await_hold("ORCH");
        crash(launcher);
        scene.release();
        scene.launch(flags).exits(0);
        assert_eq!(scene.tally(), ["A1", "ORCH"]);
        scene.await_quiet();
    }
}

#[test]
fn one_that_died_with_its_launcher_is_replaced() {
    let scene = with_resident(&format!("(setsid sleep 600 &); {STAYS}"));
    let launcher = scene.start_launch(RESIDENT);
    let watcher = parent_of(scene.await_hold("ORCH"));
    crash(launcher);
    kill_process(watcher, Signal::KILL).unwrap();
    wait_until("the watcher's death", || scene.processes().iter().all(|(pid, _)| *pid != watcher));
    let launcher = scene.start_launch(RESIDENT);
    scene.await_hold("ORCH");
    scene.release();
    launcher.finish().exits(0);
    assert_eq!(scene.tally(), ["A1", "ORCH", "ORCH"]);
    scene.await_quiet();
}

#[test]
fn it_copies_the_first_agent_on_the_default_executor_and_shows_in_a_dry_run() {
    let scene = Scene::of(&["true", "true"]);
    scene.edit(WAVE_FILE, "- command.args: agents/A1.sh", "- id: claude");
    let shown = scene.launch(&format!("--dry-run {RESIDENT}")).exits(0).stdout;
    assert_has(shown.split_once("ORCH Resident orchestrator").unwrap().1, &["sh agents/A2.sh"]);
    let prompt =
        scene.read(&format!("{STATE}/dry-run/prompts/wave-0-resident-orchestrator.prompt.md"));
    assert_has(&prompt, &["You keep this wave moving"]);
}

#[test]
fn it_needs_a_model_and_its_own_id() {
    let scene = Scene::of(&["true"]);
    scene
        .launch(&format!("--force-executor local {RESIDENT}"))
        .exits(0)
        .says("no resident orchestrator");
    scene.edit(WAVE_FILE, "Agent A1", "Agent ORCH");
    scene.launch(RESIDENT).exits(1).says("the resident orchestrator's id");
}
