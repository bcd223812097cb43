//! Nothing runs with a grant that nobody approved.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use super::team::*;

/// `test-router` before it asked for anything.
fn modest_router() -> Vec<u8> {
    rebuilt(ROUTER, |it| (it.grants, it.version) = (Default::default(), "0.0.1".parse().unwrap()))
}

/// What the router made of a request, having tried to read `OWNERS`.
fn routing(team: &Team) -> Value {
    team.write("OWNERS", "the owners");
    team.post("--kind request --target agent:A1")["routes"][0]["detail"].take()
}

#[track_caller]
fn assert_cannot_read(team: &Team) {
    let detail = routing(team);
    assert!(detail.as_str().unwrap().ends_with("has no grant to read `OWNERS`"), "{detail}");
}

#[test]
fn grants_are_shown_and_need_a_yes() {
    let team = Team::new();
    team.put("new.wasm", EXECUTOR);
    team.refuses("plugin add new.wasm", &["plugin test-executor", "no terminal", "--yes"])
        .says(&digest(EXECUTOR))
        .says("read everything in \"notes/\"")
        .says("start the program \"sh\"")
        .says("Approving an executor is approving code");
    assert!(!team.user_store().exists());
}

#[test]
#[ignore = "needs script, from util-linux"]
fn a_terminal_shows_progress_and_asks() {
    let team = Team::new();
    team.link("script");
    team.put("new.wasm", ROUTER);
    for (answer, code) in [("\n", 1), ("no\n", 1), ("Y\n", 0)] {
        assert!(!team.path(LOCK).exists());
        let mut script = team.program("script");
        let command = format!("'{}' plugin add new.wasm", env!("CARGO_BIN_EXE_wave"));
        script.args(["-qec", &command, "/dev/null"]).env("TERM", "xterm");
        script.env("XDG_CACHE_HOME", team.outside(&format!("cache-{}", answer.trim())));
        let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut keyboard = child.stdin.take().unwrap();
        keyboard.write_all(answer.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let screen = String::from_utf8_lossy(&output.stdout);
        assert!(
            screen.contains("compiling test-router") && screen.contains("Approve? [y/N]"),
            "{screen}"
        );
        assert_eq!(output.status.code(), Some(code), "{screen}");
    }
    assert_eq!(team.locked("test-router")["digest"], digest(ROUTER));
}

#[test]
fn an_update_that_asks_for_more_needs_new_approval() {
    let team = Team::new();
    team.pin(&modest_router(), "--use --set fault=read:OWNERS");
    assert_cannot_read(&team);
    team.put("test-router.wasm", ROUTER);
    team.refuses("plugin update", &["plugin test-router", "needs approval"])
        .says("read \"OWNERS\" (new)");
    team.plugin("update --yes").exits(0).says("updated test-router 0.0.1");
    assert_eq!(routing(&team), "the owners");
}

#[test]
fn only_a_routine_update_goes_unasked() {
    let team = Team::new();
    team.pin(ROUTER, "");
    team.put("test-router.wasm", &router_at("0.2.0"));
    team.plugin("update test-router").exits(0);
    assert_eq!(team.locked("test-router")["version"], "0.2.0");
    team.put("test-router.wasm", ROUTER);
    team.refuses("plugin update", &["needs approval"]).says("replaces  0.2.0");

    team.pin(EXECUTOR, "");
    team.put("test-executor.wasm", &with_a_changed_byte(EXECUTOR));
    team.refuses("plugin update test-executor", &["plugin test-executor", "needs approval"]);
}

#[test]
fn an_update_drops_the_grants_that_are_no_longer_asked_for() {
    let team = Team::new();
    team.pin(ROUTER, "");
    team.put("test-router.wasm", &modest_router());
    team.plugin("update --yes").exits(0);
    assert_eq!(team.read_json(CONFIG)["plugins"]["pins"]["test-router"]["grants"], json!({}));
    team.plugin("verify").exits(0);
}

#[test]
fn a_grant_that_the_config_withholds_stays_withheld() {
    let team = Team::new();
    team.pin(ROUTER, "--use --set fault=read:OWNERS");
    team.set(CONFIG, "plugins.pins.test-router.grants", json!({ "read": ["notes/"] }));
    assert_cannot_read(&team);
    team.put("test-router.wasm", &router_at("0.2.0"));
    team.plugin("update").exits(0);
    assert_cannot_read(&team);
}

#[test]
fn editing_the_config_widens_nothing() {
    let team = Team::new();
    team.pin(&modest_router(), "--use");
    team.set(CONFIG, "plugins.pins.test-router.grants", json!({ "read": ["OWNERS"] }));
    let words = ["plugin test-router is granted more than wave.lock approves: to read \"OWNERS\""];
    team.refuses("launch", &words);
    team.refuses("plugin sync --locked --yes", &words);
    team.refuses("plugin sync --yes", &["plugin test-router does not ask to read \"OWNERS\""]);

    team.put("other.wasm", ROUTER);
    team.set(CONFIG, "plugins.pins.test-router.source", json!("other.wasm"));
    team.refuses("launch", &["plugin test-router is locked to another source"]);
    team.refuses("plugin sync", &["plugin test-router", "needs approval"]);
}

#[test]
fn editing_the_lockfile_widens_nothing() {
    let team = Team::new();
    team.pin(&modest_router(), "--use --set fault=read:OWNERS");
    team.set(LOCK, "plugins.test-router.grants", json!({ "read": ["OWNERS"] }));
    team.refuses("launch", &["plugin test-router is not synced", "wave plugin sync --locked"]);
    team.refuses("plugin sync --locked", &["plugin test-router", "wrong about its grants"]);

    team.put("test-router.wasm", ROUTER);
    team.set(LOCK, "plugins.test-router.digest", json!(digest(ROUTER)));
    team.refuses("plugin sync --locked", &["plugin test-router", "wrong about its version"]);
    team.set(LOCK, "plugins.test-router.version", json!("0.1.0"));
    team.plugin("sync --locked").exits(0);
    assert_cannot_read(&team);
}

#[test]
fn a_pin_written_by_hand_is_locked_by_sync() {
    let team = Team::new();
    team.put("r.wasm", ROUTER);
    let pin = json!({ "source": "./r.wasm", "settings": { "fault": "read:OWNERS" } });
    team.set(CONFIG, "plugins", json!({ "pins": { "test-router": pin }, "router": "test-router" }));
    team.refuses("plugin sync --locked", &["plugin test-router is not in wave.lock"]);
    team.refuses("plugin sync", &["needs approval"]);
    team.plugin("sync --yes").exits(0).says("added test-router 0.1.0");
    assert_eq!(routing(&team), "the owners");

    team.set(CONFIG, "plugins.pins.mine", json!({ "source": "r.wasm" }));
    team.refuses("plugin sync --yes", &["plugin mine: r.wasm is the plugin test-router"]);
}
