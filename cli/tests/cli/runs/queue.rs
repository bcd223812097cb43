use super::{contents, held};
use crate::support::world::{Background, Run, World, wait_until};

#[test]
fn bad_flags_are_refused_before_anything_is_queued() {
    let world = World::new();
    world.counted_wave(0, "");
    for (flags, complaint) in [
        ("--bogus", "--bogus"),
        ("--timeout-minutes 0", "above 0"),
        ("--agent-rate-limit-max-delay-seconds 1", "base delay"),
        ("--start-wave 5", "no wave"),
        ("--force-executor nothing", "nothing"),
        ("--reconcile-status", "cannot be queued"),
    ] {
        world.wave(&format!("submit {flags}")).exits(1).says(complaint);
    }
    world.wave("status").exits(0).says("no run has been submitted");
    world.wave("wait").exits(1);
    world.wave("status --run-id ../x").exits(1).says("has no run");
    assert!(!world.path(".wave").exists());
}

#[test]
fn runs_go_one_at_a_time_oldest_first_and_the_daemon_then_exits() {
    let world = World::new();
    world.counted_wave(0, "echo 0 >> order");
    world.counted_wave(1, "echo 1 >> order");
    world.counted_wave(2, &format!("{}; echo 2 >> order", held("it")));
    let runs =
        [2, 0, 1].map(|wave| world.submit(&format!("--start-wave {wave} --end-wave {wave}")));
    world.wait_for_file("at-it");
    let first = world.run_report(&runs[0]);
    assert_eq!(first["agentRuntimeSummary"][0]["agentId"], "W2");
    assert_eq!(world.status()["supervisor"]["runId"], runs[0]);
    world
        .wave("supervise")
        .exits(0)
        .says(&format!("a daemon already (pid {})", first["daemonPid"]));
    world.wave("wait --timeout-seconds 0.05").exits(0).says(&format!(
        "run_id={} status=pending lane=main project=default pid=none exit_code=none \
         terminal_disposition=none recovery_state=pending resume_action=none",
        runs[2]
    ));
    world.release("it");
    world.completed_run(&runs[2]);
    assert_eq!(world.read("order"), "2\n0\n1\n");
    wait_until("the daemon to exit", || world.run_report(&runs[2])["daemonPid"].is_null());
}

#[test]
fn no_submission_is_lost_to_a_daemon_that_is_exiting() {
    let world = World::new();
    world.counted_wave(0, "");
    for _ in 0..4 {
        let submits = [(); 3].map(|()| Background::start(&mut world.command("submit --dry-run")));
        submits.into_iter().for_each(|submit| drop(submit.finish().exits(0)));
        // `wait` would start a daemon, and so hide a lost run.
        wait_until("the runs to end", || {
            world.wave("status").stdout.lines().all(|line| line.contains("status=completed"))
        });
    }
    assert_eq!(world.wave("status --json").json().as_array().unwrap().len(), 12);
}

#[test]
fn wait_exits_with_the_code_of_the_launch() {
    let world = World::new();
    world.counted_wave(0, "exit 3");
    world.counted_wave(1, "wave coord post --kind blocker --summary stuck --severity hard");
    for (wave, code) in [(0, 1), (1, 43)] {
        let run_id = world.submit(&format!("--start-wave {wave}"));
        world
            .wave("wait --timeout-seconds 300")
            .exits(code)
            .says("status=failed")
            .says("launcher.log");
        assert_eq!(world.run_report(&run_id)["activeWave"], wave);
    }
}

#[test]
fn a_queued_relaunch_keeps_a_failed_wave_active() {
    let world = World::new();
    world.counted_wave(0, "test -e go-it || exit 3");
    world.counted_wave(1, &held("it"));
    world.launch("").exits(1);
    world.submit("--start-wave 1");
    world.wave("signals status --wave 0").exits(40);
    let again = world.submit("--end-wave 0");
    world.wave("signals status --wave 0").exits(10).says("signal=resume-ready");
    world.release("it");
    world.wave("signals watch --wave 0").exits(0);
    world.completed_run(&again);
}

#[test]
fn the_environment_reaches_agents_and_never_the_disk() {
    let world = World::new();
    world.counted_wave(0, &format!("{}; test \"$TOKEN\" = hush-$((40 + 2)) || exit 3", held("it")));
    let first = Run::of(world.command("submit").env("TOKEN", "hush-42")).exits(0);
    assert_eq!(first.stderr, "");
    let second = Run::of(world.command("submit").env("TOKEN", "hush-43")).exits(0);
    assert!(!second.says("differs from this one in TOKEN").stderr.contains("hush"));
    world.release("it");
    world.wave("wait --timeout-seconds 300").exits(0).says("status=completed");
    for (path, content) in
        contents(&world.path("")).into_iter().filter(|(path, _)| !path.is_symlink())
    {
        assert!(!String::from_utf8_lossy(&content).contains("hush-4"), "{}", path.display());
    }
}

#[test]
fn cancel_stops_the_agents_and_empties_the_queue() {
    let world = World::new();
    world.counted_wave(0, &held("it"));
    world.counted_wave(1, "");
    let runs = [world.submit("--end-wave 0"), world.submit("--start-wave 1")];
    world.wait_for_file("at-it");
    let agent = world.run_report(&runs[0])["agentRuntimeSummary"][0]["pid"].as_u64().unwrap();
    let said = world.wave("cancel --all").exits(0).stdout;
    assert_eq!(said.matches("terminal_disposition=cancelled").count(), 2, "{said}");
    world.wave(&format!("wait --run-id {}", runs[0])).exits(143);
    assert!(!std::path::Path::new(&format!("/proc/{agent}")).exists());
    assert_eq!(world.times_run("W1"), 0);
}

#[test]
fn a_run_can_be_cancelled_though_its_config_has_broken() {
    let world = World::new();
    world.counted_wave(0, &held("it"));
    let run = world.submit("");
    world.wait_for_file("at-it");
    world.write("wave.config.json", "<<<<<<< HEAD");
    world.wave("cancel --all --lane other").exits(1).says("wave.config.json:1");
    world.wave("cancel --all").exits(0).says("terminal_disposition=cancelled");
    world.wave(&format!("wait --run-id {run}")).exits(143);
}

#[test]
fn a_standing_daemon_lends_its_environment_and_an_agent_cannot_submit() {
    let world = World::new();
    world.counted_wave(0, "echo \"$FROM\" > from; wave submit 2> refusal");
    let _daemon =
        Background::start(world.command("supervise --poll-ms 3600000").env("FROM", "daemon"));
    world.wait_for_file(".wave/state/queue/default/main/daemon.json");
    world.completed_run(&world.submit(""));
    assert_eq!(world.read("from"), "daemon\n");
    assert!(world.read("refusal").contains("only the operator"));
}

#[test]
fn a_run_that_has_ended_still_says_what_became_of_its_agents() {
    let world = World::new();
    world.counted_wave(0, "echo $WAVE_SUPERVISOR_RUN_ID > run-id");
    let run_id = world.submit("--session-backend process");
    let run = world.completed_run(&run_id);
    assert_eq!(world.read("run-id").trim(), run_id);
    let agent = &run["agentRuntimeSummary"][0];
    let keys = ["agentId", "terminalDisposition", "sessionBackend", "attachMode"];
    assert_eq!(keys.map(|key| &agent[key]), ["W0", "completed", "process", "log-tail"]);
    assert!(agent["exitCode"] == 0 && agent["pid"].is_null(), "{agent}");
    assert_eq!(world.status()["supervisor"]["runId"], run_id);
}
