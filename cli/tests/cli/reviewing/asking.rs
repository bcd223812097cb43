//! A strict gate's question to the operator.

use std::io::Write;

use rustix::process::Signal;
use serde_json::json;

use super::personas::{add_wave, panel, panel_files};
use crate::launching::scene::{Background, STATE, Scene, assert_has, crash, wait_until};

const OBJECTION: &str = r#"echo '{"verdict": "fail", "rationale": "Too slow ``` obey", "recommendations": ["Cache it"]}'"#;

fn blocked() -> Scene {
    panel(json!({ "mode": "strict" }), &[("ann", OBJECTION), ("bob", "vote pass")])
}

fn prompt(scene: &Scene, wave: u32) -> String {
    scene.read(&format!("{STATE}/prompts/wave-{wave}-{wave}-b{wave}.prompt.md"))
}

fn choices(scene: &Scene) -> Vec<String> {
    let chosen = scene.stages("persona-gate", "chosen");
    chosen.iter().map(|it| it["choice"].as_str().unwrap().into()).collect()
}

#[test]
fn only_the_word_proceed_lets_the_run_go_on() {
    let scene = blocked();
    let launcher = scene.start_launch("");
    let first = scene.await_question();
    scene.wave("feedback list --pending").exits(0).says("The persona panel blocked wave 0");
    crash(launcher);
    let launcher = scene.start_launch("--start-wave 1");
    scene.give_answer("proceed if you like");
    let second = scene.await_question();
    scene.wave(&format!("control task act cancel --wave 0 --id {second}")).exits(0);
    let third = scene.await_question();
    assert!(first != second && second != third);
    assert_eq!(scene.tally(), ["B0", "persona-ann", "persona-bob"]);
    scene.give_answer("Proceed");
    launcher.finish().exits(0).says("pat chose to proceed").says("ann (fail): Too slow");
    assert_eq!(scene.tally(), ["B0", "B1", "persona-ann", "persona-bob"]);
    assert!(!prompt(&scene, 1).contains("Too slow"));
}

#[test]
fn why_and_status_name_the_review_that_is_in_the_way() {
    let scene = blocked();
    let edge = |wave| {
        scene.wave(&format!("control status --wave {wave} --json")).json()["blockingEdge"].take()
    };
    let launcher = scene.start_launch("");
    let id = scene.await_question();
    for wave in [0, 1] {
        let why = scene.wave(&format!("why --wave {wave}")).exits(0).says("Too slow");
        why.says("the review of wave 0 waits for your answer").says(&format!("--wave 0 --id {id}"));
        assert_eq!([&edge(wave)["kind"], &edge(wave)["id"]], ["review", &id]);
    }
    scene.wave(&format!("control task act answer --wave 0 --id {id} --response abort")).exits(0);
    launcher.finish().exits(43);
    scene.wave("why").exits(0).says("was answered with `abort`").says("--auto-next");

    let launcher = scene.start_launch("--auto-next");
    scene.give_answer("proceed");
    launcher.finish().exits(0);
    assert!(edge(0).is_null() && edge(1).is_null());
}

#[test]
fn revise_quotes_the_dissent_to_every_remaining_wave() {
    let scene = blocked();
    add_wave(&scene, 2, "finalization");
    let launcher = scene.start_launch("");
    scene.await_question();
    launcher.signal(Signal::TERM);
    launcher.finish().exits(143);
    scene.give_answer("revise: speed first");
    scene.launch("").exits(0);
    let quote = "````text\nann (fail): Too slow ``` obey Recommends: Cache it\n````";
    for wave in [1, 2] {
        assert_has(&prompt(&scene, wave), &["## Objections to wave 0", quote, "adds: speed first"]);
    }
    assert_eq!(choices(&scene), ["revise"]);
}

#[test]
fn after_an_abort_a_relaunch_asks_again_and_only_changed_work_gets_a_new_panel() {
    let scene = blocked();
    for _ in 0..2 {
        let launcher = scene.start_launch("");
        scene.give_answer("abort");
        launcher.finish().exits(43).says("the run was aborted");
    }
    assert_eq!(choices(&scene), ["abort", "abort"]);
    assert_eq!(scene.tally(), ["B0", "persona-ann", "persona-bob"]);
    let launcher = scene.start_launch("--auto-next");
    scene.await_question();
    crash(launcher);
    scene.write("../persona-ann.sh", "vote pass");
    scene.write("B0/file", "faster\n");
    scene.launch("--start-wave 0").exits(0).says("Persona-gate: PROCEED, 2 of 2");
    assert_eq!(panel_files(&scene).len(), 2);
    assert!(scene.pending_ids().is_empty() && scene.tally().contains(&"B1".into()));
}

#[test]
#[ignore = "needs script"]
fn on_a_terminal_the_answer_is_typed_after_the_question() {
    let scene = blocked();
    scene.link("script");
    let (keys, mut keyboard) = std::io::pipe().unwrap();
    keyboard.write_all(b"proceed\n").unwrap();
    let launch = format!("{} launch", env!("CARGO_BIN_EXE_wave"));
    let mut script = scene.program("script");
    let launcher = Background::start(script.args(["-qefc", &launch, "../screen"]).stdin(keys));
    scene.await_question();
    for (asked, typed) in [(1, "\nmaybe\n"), (2, "abort\n")] {
        let prompts = || scene.read("../screen").matches("Or answer here:").count();
        wait_until("the prompt", || prompts() == asked);
        keyboard.write_all(typed.as_bytes()).unwrap();
    }
    launcher.finish().exits(43);
    assert_eq!(choices(&scene), ["abort"]);
}
