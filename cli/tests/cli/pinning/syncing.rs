//! Getting the locked builds onto a machine, and keeping a run on them.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use super::team::*;

#[test]
fn a_clone_is_told_to_sync_and_shown_what_it_gets() {
    let team = Team::new();
    team.pin(SEVERITY, "--use");
    let clone = team.cloned();
    clone.refuses(
        "launch",
        &["plugin test-severity is not synced", "run `wave plugin sync --locked`"],
    );
    clone.plugin("list").exits(0).says("is not synced on this machine");
    clone.refuses("plugin verify", &["plugin test-severity", "run `wave plugin sync`"]);
    clone.plugin("sync --locked").exits(0).says("may read \"OWNERS\"");
    clone.launch("").exits(0);
    assert_eq!(clone.read(LOCK), team.read(LOCK));
}

#[test]
fn sync_drops_an_entry_that_has_no_pin() {
    let team = Team::new();
    team.pin(ROUTER, "");
    team.configure(json!({}));
    for command in ["plugin sync --locked", "plugin verify"] {
        team.refuses(command, &["plugin test-router", "not in the config"]);
    }
    team.plugin("sync").exits(0).says("removed test-router");
    team.plugin("sync --locked").exits(0);
}

#[test]
fn a_damaged_store_is_named_and_sync_repairs_it() {
    let team = Team::new();
    team.pin(SEVERITY, "--use");
    team.post("--kind decision");
    damage(&team.user_store().join("components"), "wasm");
    for command in ["plugin verify", "launch"] {
        team.refuses(command, &["plugin test-severity", &digest(SEVERITY), "`wave plugin sync`"]);
    }
    team.plugin("sync --locked").exits(0).says("synced");
    team.launch("").exits(0);
}

#[test]
fn a_damaged_compile_cache_heals_itself() {
    let team = Team::new();
    team.pin(SEVERITY, "--set fault=answered");
    team.set(CONFIG, "plugins.severityPolicies", json!(["test-severity"]));
    let post = || {
        let mut post = team.command("coord post --kind blocker --summary words");
        let run = Run::of(post.env("XDG_CACHE_HOME", team.outside("cache")));
        assert_eq!(run.stderr, "");
        assert_eq!(run.json()["ruling"]["reason"], "answered");
    };
    post();
    let paths = damage(&team.outside("cache/wave/plugins"), "cwasm");
    let damaged: Vec<_> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
    post();
    for (path, damaged) in paths.iter().zip(damaged) {
        assert!(fs::read(path).unwrap() != damaged, "{} is still damaged", path.display());
    }
}

#[test]
fn a_launch_uses_the_locked_build_of_a_file_that_has_changed_and_says_so() {
    let team = Team::new();
    team.pin(SEVERITY, "--use");
    team.put("test-severity.wasm", b"half of a new build");
    team.launch("").exits(0).says("`wave plugin update test-severity` takes the new one");
}

#[test]
fn a_run_keeps_its_plugins_through_changes_and_a_crash() {
    let wait =
        "touch ../held; n=0; until [ -e ../go ] || [ $((n+=1)) = 2400 ]; do sleep 0.05; done";
    let team = Team::running(&format!("{wait}; {SOFT_BLOCKER} > ../posted"));
    team.pin(SEVERITY, "--use --set fault=as-launched");
    let launcher = team.start_launch("");
    team.wait_for_file("../held");

    team.pin(&with_a_changed_byte(SEVERITY), "--set fault=trap");
    assert_eq!(team.post("--kind decision")["ruling"]["reason"], "as-launched");
    fs::remove_dir_all(team.user_store()).unwrap();
    fs::remove_file(team.path("test-severity.wasm")).unwrap();
    team.write(LOCK, "<<<<<<<");
    launcher.signal(Signal::KILL);
    launcher.finish();

    let resumed = team.start_launch("");
    team.write("../go", "");
    resumed.finish().exits(0);
    assert_eq!(team.read_json("../posted")["ruling"]["reason"], "as-launched");
    let kept = format!(".wave/state/plugins/{}.wasm", digest(SEVERITY).replace(':', "-"));
    assert!(fs::read(team.path(&kept)).unwrap() == SEVERITY);
    team.assert_log_is_intact();
}

#[test]
fn clean_frees_unused_plugins_when_asked_but_keeps_those_pinned_here() {
    let team = Team::new();
    let cache = team.outside("cache");
    let wave = |args: &str| Run::of(team.command(args).env("XDG_CACHE_HOME", &cache)).exits(0);
    let count = |folder: std::path::PathBuf| folder.read_dir().unwrap().count();
    let counts = || [cache.join("wave/plugins"), team.user_store().join("components")].map(count);
    team.pin(ROUTER, "--use");
    team.pin(SEVERITY, "");
    team.plugin("remove test-severity").exits(0);
    wave("launch --dry-run");
    let before = counts();
    assert!(before[0] > 0 && before[1] == 2, "{before:?}");
    for args in ["--older-than 0s", "--plugins", "--plugins --older-than 0s --dry-run"] {
        wave(&format!("clean {args}"));
        assert_eq!(counts(), before, "{args}");
    }
    wave("clean --plugins --older-than 0s");
    assert_eq!(counts(), [0, 1]);
    wave("launch --dry-run");
}
