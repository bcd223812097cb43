//! Each flag is honoured or refused.

use std::time::Duration;

use serde_json::json;
use wave_engine::Event;

use super::scene::{STATE, Scene, TALLY, WAVE_FILE, assert_has};
use crate::support::world::Background;

#[test]
fn bad_flags_exit_1_with_their_cause_and_start_nothing() {
    let scene = Scene::of(&[TALLY]);
    for (flags, cause) in [
        ("--frobnicate", "--frobnicate"),
        ("--timeout-minutes 0", "above 0"),
        ("--timeout-minutes NaN", "above 0"),
        ("--max-retries-per-wave many", "--max-retries-per-wave"),
        ("--agent-rate-limit-base-delay-seconds 500", "must not be less than the base delay"),
        ("--auto-next --start-wave 0", "cannot be used with"),
        ("--executor gpt", "gpt"),
        ("--force-executor gpt", "gpt"),
        ("--codex-sandbox open", "read-only"),
        ("--terminal-surface none", "needs --dry-run"),
        ("--terminal-surface emacs", "vscode"),
        ("--session-backend tmux", "not on PATH"),
        ("--no-orchestrator-board --coordination-note hi", "cannot be used with"),
        ("--adhoc-run nope", "nope"),
        ("--lane nope", "nope"),
        ("--state-file wave.config.json/x", "cannot write"),
        ("--manifest-out wave.config.json/x", "cannot write"),
        ("--orchestrator-board wave.config.json/x", "cannot write"),
    ] {
        let refusal = scene.launch(flags).exits(1).says(cause);
        assert!(refusal.stderr.lines().any(|line| line.starts_with("[wave] ")), "{flags}");
    }
    assert_eq!(scene.tally(), [""; 0]);
}

#[test]
fn flags_for_what_is_always_so_are_accepted() {
    let flags = "-- --resume-control-state --no-dashboard --no-context7 --no-telemetry \
        --keep-terminals --cleanup-sessions --terminal-surface tmux";
    Scene::of(&["true"]).launch(flags).exits(0);
}

#[test]
fn the_largest_values_overflow_nothing() {
    let most = u32::MAX;
    let flags = format!(
        "launch --timeout-minutes inf --idle-minutes 1e300 --max-retries-per-wave {most} --end-wave {most} \
         --agent-rate-limit-retries {most} --agent-launch-stagger-ms {}",
        u64::MAX
    );
    Scene::of(&["true", "true"]).wave(&flags).exits(0);
}

#[test]
fn starts_are_staggered() {
    let scene = Scene::of(&["until [ -e ../second ]; do sleep 0.05; done", "touch ../second"]);
    scene.wave("launch --agent-launch-stagger-ms 300").exits(0);
    let state =
        scene.store().state(&wave_store::Scope { lane: "default/main".into(), wave: 0 }).unwrap();
    let started = |agent| state.runs_of(agent)[0].started.at;
    assert!(started("A2").since(started("A1")) >= Duration::from_millis(300));
}

#[test]
fn the_executor_flag_is_a_default_and_force_executor_is_not() {
    let scene = Scene::of(&["true", "true"]);
    scene.edit(WAVE_FILE, "- command.args: agents/A1.sh", "- id: command");
    scene.edit("wave.config.json", r#""command": "sh""#, r#""command": "true""#);
    scene.launch("--executor local").exits(0);
    scene.launch("--force-executor local").exits(0);
    let starts = scene.events().into_iter().filter_map(|event| match event {
        Event::AgentStarted(start) => Some(format!("{} {}", start.agent_id, start.executor)),
        _ => None,
    });
    assert_eq!(starts.take(3).collect::<Vec<_>>(), ["A1 command", "A2 local", "A1 local"]);
}

#[test]
fn files_go_where_they_are_sent() {
    let scene = Scene::of(&["true"]);
    let flags = "--state-file out/state.json --manifest-out 'out/a b.json' \
        --orchestrator-board out/board.md --orchestrator-id night --coordination-note 'Back at nine'";
    scene.launch(flags).exits(0).says("[state] completed waves (out/state.json): 0");
    assert_eq!(scene.read_json("out/state.json")["completedWaves"], json!([0]));
    assert_eq!(scene.read_json("out/a b.json")["waves"][0]["agents"][0]["agentId"], "A1");
    assert_has(
        &scene.read("out/board.md"),
        &["| night | lane main | launch", "Back at nine", "completed"],
    );
    scene.launch("--no-orchestrator-board").exits(0);
    assert!(!scene.path(".tmp/wave-orchestrator/messageboards").exists());
}

#[test]
fn a_state_file_that_wave_js_wrote_is_not_overwritten() {
    let scene = Scene::of(&["true"]);
    let theirs = r#"{"schemaVersion": 2, "kind": "wave-run-state", "completedWaves": [0]}"#;
    scene.write("state.json", theirs);
    for flags in ["--dry-run", "--auto-next", "--reconcile-status"] {
        let run = scene.launch(&format!("{flags} --state-file state.json"));
        run.exits(1).says("state.json has the waves that Wave JS completed");
    }
    assert_eq!(scene.read("state.json"), theirs);

    scene.write(&format!("{STATE}/run-state.json"), theirs);
    scene.launch("--auto-next").exits(0).says("every selected wave is complete");
    for _ in 0..2 {
        scene.launch("--start-wave 0 --state-file ours.json").exits(0);
    }
}

#[test]
fn a_file_that_cannot_be_written_afterwards_does_not_change_the_verdict() {
    let scene = Scene::of(&["rm -r out; touch out"]);
    let flags = "--state-file out/state.json --orchestrator-board out/board.md";
    scene.launch(flags).exits(0).says("warning: cannot write");
}

#[test]
fn reconcile_writes_the_run_state_again() {
    let scene = Scene::of(&["true"]);
    scene.launch("").exits(0);
    std::fs::remove_dir_all(scene.path(".tmp")).unwrap();
    scene.launch("--reconcile-status").exits(0).says("[reconcile] completed waves: 0");
    assert_eq!(scene.read_json(&format!("{STATE}/run-state.json"))["completedWaves"], json!([0]));
}

#[test]
fn a_dry_run_starts_nothing_and_keeps_to_its_own_folder() {
    let scene = Scene::solo(TALLY, "### Checks\n- `echo check >> ../tally`");
    scene.launch("--dry-run --terminal-surface none").exits(0).says("sh agents/A1.sh <");
    assert_eq!(scene.tally(), [""; 0]);
    assert!(scene.path(&format!("{STATE}/dry-run/waves.manifest.json")).exists());
    let read = |name| scene.read_json(&format!("{STATE}/dry-run/{name}"));
    assert_eq!(read("coordination/wave-0.jsonl")["id"], "wave-0-agent-A1-request");
    assert_eq!(read("run-state.json")["completedWaves"], json!([]));
    assert_eq!(read("security/wave-0.json")["overallState"], "not-applicable");
    assert_eq!(std::fs::read_dir(scene.path(STATE)).unwrap().count(), 1);
    assert!(!scene.path(".wave").exists());
}

#[test]
fn a_dry_run_shows_the_file_that_the_program_would_really_read() {
    let scene = Scene::solo(TALLY, "");
    scene.write(WAVE_FILE, &scene.read(WAVE_FILE).replace("Do the work.", "Use @types/node."));
    let escaped = format!("< {STATE}/dry-run/executors/wave-0/0-a1/stdin\n");
    scene.launch("--dry-run --force-executor gemini").exits(0).says(&escaped);
}

/// Previews that shared the compiler's threads hung about one time in four, with this many.
#[test]
fn a_first_dry_run_on_a_machine_with_many_cores_ends() {
    let scene = Scene::solo(TALLY, "");
    let agents = (1..=6).map(|number| scene.agent(&format!("A{number}"), "true", ""));
    scene.wave_file(0, &["true"], &Vec::from_iter(agents));
    for round in 0..6 {
        let mut dry_run = scene.command("launch --dry-run");
        dry_run.env("XDG_CACHE_HOME", scene.outside(&format!("cache-{round}")));
        Background::start(dry_run.env("RAYON_NUM_THREADS", "6")).finish().exits(0);
    }
}

#[test]
fn help_works_for_every_command() {
    let (scene, mut commands) = (Scene::empty(), vec![String::new()]);
    while let Some(command) = commands.pop() {
        let help = scene
            .wave(&format!("{command} --help"))
            .exits(0)
            .says(&format!("Usage: wave{command}"));
        let listed = help.stdout.lines().skip_while(|line| *line != "Commands:").skip(1);
        let listed =
            listed.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
        let names =
            listed.filter_map(|line| line.split_whitespace().next()).filter(|it| *it != "help");
        commands.extend(names.map(|name| format!("{command} {name}")));
    }
}
