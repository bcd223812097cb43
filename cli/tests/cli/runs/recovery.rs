//! Submitted runs whose processes are killed.

use serde_json::{Value, json};

use super::{contents, held, kill};
use crate::support::world::{Background, Run, STATE, World, wait_until};

const LEARNINGS: &str = ".wave/memory/learnings.jsonl";

impl World {
    /// Kills a run's launcher and waits for the next.
    fn kill_launcher(&self, run_id: &str) {
        let before = self.run_report(run_id);
        kill(&before["launcherPid"]);
        wait_until("a new launcher", || {
            self.run_report(run_id)["resumeAttempts"] != before["resumeAttempts"]
        });
    }
}

#[test]
fn ten_waves_finish_through_kills_and_nothing_runs_twice() {
    let world = World::new();
    let lenient = json!({ "requireContext7DeclarationsFromWave": null, "requireExitContractsFromWave": null });
    world.configure(json!({ "validation": lenient }));
    for wave in 0..10 {
        world.counted_wave(
            wave,
            &if wave % 3 == 1 { held(&wave.to_string()) } else { String::new() },
        );
    }
    let run_id = world.submit("");

    world.wait_for_file("at-1");
    world.kill_launcher(&run_id);
    world.wave("signals status").exits(10);
    world.release("1");

    world.wait_for_file("at-4");
    let before = world.run_report(&run_id);
    kill(&before["daemonPid"]);
    wait_until("a new daemon", || !world.run_report(&run_id)["daemonPid"].is_null());
    assert_eq!(world.run_report(&run_id)["launcherPid"], before["launcherPid"]);
    world.kill_launcher(&run_id);
    world.release("4");

    world.wait_for_file("at-7");
    kill(&world.run_report(&run_id)["launcherPid"]);
    world.release("7");

    assert_eq!(world.completed_run(&run_id)["resumeAttempts"], 3);
    let state = world.read_json(&format!("{STATE}/run-state.json"));
    assert_eq!(state["completedWaves"], json!(Vec::from_iter(0..10)));
    for wave in 0..10 {
        assert_eq!(world.times_run(&format!("W{wave}")), 1, "wave {wave}");
        world.wave(&format!("trace verify {STATE}/traces/wave-{wave}/attempt-1")).exits(0);
        assert!(!world.path(&format!("{STATE}/traces/wave-{wave}/attempt-2")).exists());
    }
}

/// Starts a held wave, and kills its daemon and its launcher. Returns the run's id.
fn orphaned_run(world: &World) -> String {
    let daemon = Background::start(&mut world.command("supervise"));
    world.wait_for_file(".wave/state/queue/default/main/daemon.json");
    let run_id = world.submit("");
    world.wait_for_file("at-it");
    drop(daemon);
    kill(&world.run_report(&run_id)["launcherPid"]);
    run_id
}

#[test]
fn with_both_dead_status_only_reports_and_wait_resumes() {
    let world = World::new();
    world.counted_wave(0, &held("it"));
    let run_id = orphaned_run(&world);
    let before = contents(&world.path(".wave/state/queue"));
    world
        .wave("status")
        .exits(0)
        .says("terminal_disposition=launcher-lost-agents-running recovery_state=degraded");
    assert_eq!(contents(&world.path(".wave/state/queue")), before);
    world.wave("signals status").exits(40);
    world.release("it");
    world.completed_run(&run_id);
    assert_eq!(world.times_run("W0"), 1);
}

#[test]
fn a_wave_that_closed_before_the_resume_is_not_launched_again() {
    for (last_wave, recovery) in [(0, "recovered-from-progress"), (1, "healthy")] {
        let world = World::new();
        (0..=last_wave).for_each(|wave| world.counted_wave(wave, &held("it")));
        let run_id = orphaned_run(&world);
        world.release("it");
        world.launch("--end-wave 0").exits(0);
        let traces = format!("{STATE}/traces/wave-0");
        std::fs::remove_file(world.path(&format!("{traces}/attempt-1/run-metadata.json"))).unwrap();
        world.wave("supervise --once").exits(0);
        assert_eq!(world.completed_run(&run_id)["recoveryState"], recovery);
        assert_eq!(world.times_run("W1"), last_wave as usize);
        world.wave(&format!("trace verify {traces}/attempt-1")).exits(0);
        assert!(!world.path(&format!("{traces}/attempt-2")).exists());
    }
}

#[test]
fn a_run_whose_launcher_died_at_its_last_verdict_is_still_sealed() {
    let world = World::new();
    world.counted_wave(0, &held("it"));
    let run_id = orphaned_run(&world);
    world.release("it");
    world.launch_up_to_the_verdict();
    assert_eq!(world.completed_run(&run_id)["recoveryState"], "recovered-from-progress");
    world.wave("log").says("receipt-written");
}

#[test]
fn a_second_death_with_no_progress_ends_the_run() {
    let world = World::new();
    world.counted_wave(0, &held("it"));
    let run_id = world.submit("");
    world.wait_for_file("at-it");
    world.kill_launcher(&run_id);
    kill(&world.run_report(&run_id)["launcherPid"]);
    let failed = "terminal_disposition=launcher-lost-before-status recovery_state=failed";
    world.wave("wait --timeout-seconds 300").exits(1).says(failed);
    world.release("it");
    world.completed_run(&world.submit(""));
    assert_eq!(world.times_run("W0"), 1);
}

#[test]
fn the_queue_goes_on_when_wave_is_upgraded() {
    let world = World::new();
    world.counted_wave(0, &held("it"));
    world.counted_wave(1, "");
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = folder.path().join("wave");
    let install = || std::fs::hard_link(env!("CARGO_BIN_EXE_wave"), &program).unwrap();
    install();
    Run::of(world.program(&program).args(["submit", "--end-wave", "0"])).exits(0);
    let second = world.submit("--start-wave 1");
    world.wait_for_file("at-it");
    std::fs::remove_file(&program).unwrap();
    install();
    world.release("it");
    // `wait` would start a daemon of its own.
    wait_until("the second run", || world.run_report(&second)["status"] == "completed");
}

/// The launcher of a submitted run that has a vault and a learning dies just
/// after the verdict on `script`. Returns the world and the run's report.
fn recovered_at_the_verdict(script: &str) -> (World, Value) {
    let world = World::new();
    let learning = json!({
        "id": "a", "type": "convention", "subject": "a", "insight": "Tests pin the clock.",
        "evidence": "Seen twice.", "confidence": 0.7, "createdAt": wave_runtime::now(),
    });
    world.counted_wave(0, &format!("{}; {script}", held("it")));
    let run_id = orphaned_run(&world);
    world.release("it");
    match script {
        "true" => world.launch_up_to_the_verdict(),
        _ => drop(world.launch("").exits(1)),
    }
    // Only now, so that the launch above has done nothing about them.
    world.write(LEARNINGS, &format!("{learning}\n"));
    world.configure(json!({"vaultIntegration": {"enabled": true}}));
    let vault =
        "git init -q ../vault; git -C ../vault remote add origin git@git.example:agents/vault";
    Run::of(world.program("sh").args(["-ec", vault])).exits(0);
    Run::of(world.command("supervise --once").env("WAVE_VAULT_DIR", world.outside("vault")));
    let report = world.run_report(&run_id);
    (world, report)
}

#[test]
fn a_recovered_run_still_ages_the_learnings_and_reaches_the_vault() {
    for (script, code) in [("true", 0), ("exit 3", 1)] {
        let (world, report) = recovered_at_the_verdict(script);
        assert_eq!(report["exitCode"], code, "{report:#}");
        assert_eq!(world.read_json(LEARNINGS)["confidence"], 0.65);
        assert!(world.outside("vault/40-learnings").exists());
    }
}

/// A submitted run whose launcher died at its last verdict, with a strict review to come.
fn owing_documentation() -> (World, String) {
    let world = World::new();
    let task = json!({"audience": "user", "target": "guide.md", "rationale": "Explain it"});
    world.configure(
        json!({"docsOrchestrator": {"enabled": true, "mode": "strict", "tasks": [task]}}),
    );
    world.counted_wave(0, &held("it"));
    world.commit_everything();
    let run_id = orphaned_run(&world);
    world.release("it");
    world.launch_up_to_the_verdict();
    (world, run_id)
}

#[test]
fn a_recovered_run_still_owes_its_documentation() {
    let (world, run_id) = owing_documentation();
    world.wave("supervise --once").exits(0);
    assert_eq!(world.run_report(&run_id)["exitCode"], 43);
    assert_eq!(world.times_run("W0"), 1);
}

#[test]
fn a_recovered_run_does_not_pass_unreviewed_because_another_launcher_has_the_lane() {
    let (world, run_id) = owing_documentation();
    let _other = wave_supervisor::LaneLock::acquire(&world.path(STATE), "main", "launch").unwrap();
    world.wave("supervise --once").exits(0);
    let report = world.run_report(&run_id);
    assert_eq!(report["exitCode"], 32, "{report:#}");
}
