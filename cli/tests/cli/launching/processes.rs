//! Deadlines, process trees, and what running agents costs.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;

use rustix::process::Signal;
use serde_json::json;

use super::scene::{Background, CLAIM, CONTRACT, HOLD, Run, STATE, Scene, wait_until};

#[test]
fn a_timeout_ends_children_that_detach_or_ignore_term_and_spares_a_namesake() {
    let scene = Scene::of(&["trap '' TERM; (setsid sleep 600 &); sleep 600"]);
    let _namesake = Background::start(scene.program("sleep").arg("600"));
    scene.launch("--timeout-minutes 0.02 --max-retries-per-wave 0").exits(43);
    assert_eq!(scene.status_code(), "timeout-no-status");
    wait_until("only the namesake", || scene.processes().len() <= 1);
    assert_eq!(scene.processes().len(), 1);
}

#[test]
fn a_server_that_an_agent_leaves_running_is_ended_before_its_checks() {
    let scene = Scene::solo(
        "setsid sleep 600 & echo $! > ../server",
        "### Checks\n- `! kill -0 $(cat ../server)`",
    );
    scene.launch("--max-retries-per-wave 0").exits(0);
}

#[test]
fn silence_is_shown_and_ends_an_agent_only_with_an_idle_limit() {
    let scene = Scene::of(&[&format!("echo 'Shall I go on?'; {HOLD}")]);
    let launcher = scene.start_launch("");
    scene.await_hold("A1");
    wait_until("silence", || {
        scene.status()["logicalAgents"][0]["silentSeconds"].as_u64() >= Some(1)
    });
    let log = scene.status()["logicalAgents"][0]["logPath"].take();
    assert_eq!(scene.read(log.as_str().unwrap()), "Shall I go on?\n");
    scene.release();
    launcher.finish().exits(0);
    Scene::of(&[HOLD])
        .launch("--idle-minutes 0.01 --max-retries-per-wave 0")
        .exits(43)
        .says("staying silent");
}

#[test]
fn a_second_launcher_is_told_who_holds_the_lane() {
    let scene = Scene::of(&[HOLD]);
    let first = scene.start_launch("");
    scene.await_hold("A1");
    let pid = scene.read_json(&format!("{STATE}/launcher.lock"))["pid"].take();
    scene.launch("").exits(32).says(&format!("another launcher (pid {pid},"));
    scene.launch("--dry-run").exits(0);
    scene.launch("--reconcile-status").exits(0).says("[reconcile] completed waves: none");
    scene.release();
    first.finish().exits(0);
    assert_eq!(scene.starts(), "A1");
}

#[test]
fn a_lock_whose_pid_a_stranger_now_has_neither_blocks_nor_harms() {
    let scene = Scene::of(&["true"]);
    let _stranger = Background::start(scene.program("sleep").arg("600"));
    let strangers = || scene.processes().into_iter().filter(|(_, name)| name == "sleep");
    wait_until("the stranger", || strangers().count() == 1);
    let pid = strangers().next().unwrap().0.as_raw_pid();
    scene.write(
        &format!("{STATE}/launcher.lock"),
        &json!({ "pid": pid, "processStartTime": 1 }).to_string(),
    );
    scene.launch("").exits(0);
    assert_eq!(strangers().count(), 1);
}

#[test]
fn an_idle_agent_costs_one_process_of_ours() {
    let scene = Scene::of(&["exec sleep 600"; 6]);
    let launcher = scene.start_launch("");
    let count = |name: &str| scene.processes().iter().filter(|(_, it)| it == name).count();
    wait_until("six agents", || count("sleep") == 6);
    assert_eq!((count("wave-watcher"), scene.processes().len()), (6, 13));
    launcher.signal(Signal::INT);
    launcher.finish().exits(130);
}

#[test]
fn a_large_log_is_read_whole_and_stored_once_outside_the_database() {
    const SIZE: u64 = 4 << 20;
    let filler = format!("yes {} | head -c {SIZE}", "x".repeat(1023));
    let scene = Scene::solo(&format!("{CLAIM}; {filler}"), CONTRACT);
    scene.launch("--max-retries-per-wave 0").exits(0);
    let large = Run::of(scene.program("find").args([".", "-type", "f", "-size", "+2048k"])).stdout;
    let log = fs::metadata(scene.path(&format!("{STATE}/logs/wave-0-0-a1.log"))).unwrap();
    assert!(log.len() > SIZE);
    for path in large.lines() {
        assert_eq!(fs::metadata(scene.path(path)).unwrap().ino(), log.ino(), "{path} is large too");
    }
}

#[test]
fn nothing_is_sent_or_queued_for_upload() {
    let scene = Scene::of(&["wave coord post --kind decision --summary private"]);
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    proxy.set_nonblocking(true).unwrap();
    let url = format!("http://{}", proxy.local_addr().unwrap());
    Run::of(scene.command("launch").envs(["HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, &url))))
        .exits(0);
    assert!(proxy.accept().is_err());
    assert_eq!(Run::of(scene.program("find").args(["..", "-ipath", "*telemetry*"])).stdout, "");
}
