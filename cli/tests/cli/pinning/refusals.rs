//! What cannot be pinned gets one error that names it, and leaves both files as they were.

use std::fs;

use serde_json::json;
use wave_sandbox::{Manifest, World, pack};

use super::team::*;

/// A team that has a lockfile to lose.
fn team() -> Team {
    let team = Team::new();
    team.pin(SEVERITY, "");
    team
}

#[test]
fn what_is_not_a_plugin_for_this_wave() {
    let team = team();
    let mut too_new = ROUTER.to_vec();
    let contract = br#""contract":"0.1"#;
    let at = too_new.windows(contract.len()).position(|it| it == contract).unwrap();
    too_new[at + contract.len() - 1] = b'9';
    let mut prying = rebuilt(ROUTER, |it| it.grants.read = vec!["xx/secret".into()]);
    let at = prying.windows(9).position(|it| it == b"xx/secret").unwrap();
    prying[at..at + 2].copy_from_slice(b"..");
    let importing = r#"(component
        (import "acme:time/clock" (instance (export "now" (func))))
        (instance $empty) (export "wave:router/routing@0.1.0" (instance $empty)))"#;
    let importing = pack(&wat::parse_str(importing).unwrap(), &Manifest::read(ROUTER).unwrap());
    for (component, words) in [
        (too_new, ["plugin test-router 0.1.0", "needs version 0.9.0 of the router contract"]),
        (prying, ["new.wasm", "read grant `../secret` leaves the workspace"]),
        (wat::parse_str("(module)").unwrap(), ["new.wasm", "core WebAssembly module"]),
        (wat::parse_str("(component)").unwrap(), ["new.wasm", "no wave manifest"]),
        (ROUTER[..9000].to_vec(), ["new.wasm", "not a valid WebAssembly component"]),
        (importing.unwrap(), ["plugin test-router 0.1.0", "acme:time/clock"]),
        (
            rebuilt(ROUTER, |it| it.world = World::Executor),
            ["plugin test-router 0.1.0", "does not export `wave:executor/"],
        ),
        (
            rebuilt(EXECUTOR, |it| it.name = "profiles".into()),
            ["plugin profiles", "a key of the config"],
        ),
    ] {
        team.put("new.wasm", &component);
        team.refuses("plugin add new.wasm --use --yes", &words);
    }
}

#[test]
fn a_file_that_is_missing_a_folder_or_too_large() {
    let team = team();
    team.refuses("plugin add gone.wasm --yes", &["gone.wasm", "No such file"]);
    team.refuses("plugin add docs --yes", &["docs", "not a regular file"]);
    fs::File::create(team.path("huge.wasm")).unwrap().set_len((64 << 20) + 1).unwrap();
    team.refuses("plugin add huge.wasm --yes", &["huge.wasm", "limit of 64 MiB"]);
}

#[test]
fn a_changed_byte() {
    let team = team();
    team.put("test-severity.wasm", &with_a_changed_byte(SEVERITY));
    let words = ["plugin test-severity", &digest(SEVERITY), "wave plugin update test-severity"];
    team.refuses("plugin verify", &words);
    team.refuses("plugin sync", &words);
    let clone = team.cloned();
    clone.refuses("plugin sync --locked", &words);
    clone.refuses("launch", &["plugin test-severity is not synced"]);
}

#[test]
fn the_wrong_world() {
    let team = team();
    team.set(CONFIG, "lanes.ops.wavesDir", json!("docs/plans/waves"));
    team.set(CONFIG, "lanes.ops.plugins.router", json!("test-severity"));
    let words = [
        "plugin test-severity 0.1.0 is of the severity-policy world, not the router world",
        r#""router": "test-severity""#,
    ];
    for command in ["plugin sync", "plugin verify", "plugin update", "launch --lane ops"] {
        team.refuses(command, &words);
    }
}

#[test]
fn bad_settings() {
    let team = team();
    team.put("new.wasm", ROUTER);
    team.refuses(
        "plugin add new.wasm -y --set falt=x",
        &["plugin test-router", "did you mean `fault`?"],
    );
    team.put("new.wasm", &rebuilt(ROUTER, |it| it.settings["required"] = json!(["fault"])));
    team.refuses(
        "plugin add new.wasm -y --use",
        &["plugin test-router", "\"fault\" is a required", "--set"],
    );

    team.set(CONFIG, "plugins.severityPolicies", json!(["test-severity"]));
    team.set(CONFIG, "plugins.pins.test-severity.settings", json!({ "fault": 5 }));
    let words = ["plugin test-severity", "`fault`: 5 is not of type", "--> wave.config.json:"];
    for command in ["plugin sync", "plugin verify", "launch", "launch --dry-run"] {
        team.refuses(command, &words);
    }
}

#[test]
fn a_read_that_leaves_its_grant() {
    for path in ["notes/../secret", "../secret", "notes/inside", "notes/outside"] {
        let team = Team::new();
        team.write("notes/fine", "");
        team.write("secret", "hunter2");
        team.write("../secret", "hunter2");
        std::os::unix::fs::symlink("../secret", team.path("notes/inside")).unwrap();
        std::os::unix::fs::symlink(team.outside("secret"), team.path("notes/outside")).unwrap();
        team.pin(EXECUTOR, "");
        team.on_test_executor(&[&format!("fault: read:{path}")]);
        team.refuses("launch", &["plugin test-executor 0.1.0", "has no grant to read", path]);

        team.pin(SEVERITY, &format!("--use --set fault=read:{path}"));
        let record = team.post("--kind blocker --severity soft").to_string();
        assert!(record.contains("has no grant to read") && !record.contains("hunter2"), "{record}");
    }
}

#[test]
fn a_mistake_in_the_block_is_shown_at_its_line() {
    let pin = |more: &str| format!(r#"{{"pins": {{"p": {{"source": "p.wasm", {more}}}}}}}"#);
    for (block, words) in [
        (r#"{"routr": "x"}"#.into(), "did you mean `router`?"),
        (r#"{"router": "default-ruter"}"#.into(), "did you mean `default-router`?"),
        (r#"{"severityPolicies": []}"#.into(), "names no policy"),
        (r#"{"settings": {"nobody": {}}}"#.into(), "there is no plugin `nobody`"),
        (r#"{"settings": {"codex": {}}}"#.into(), "move them to `executors.codex`"),
        (r#"{"requireSigners": ["release"]}"#.into(), "not in `plugins.signers`"),
        (r#"{"signers": {"release": "hello"}}"#.into(), "not an SSH public key"),
        (r#"{"pins": {"p": {}}}"#.into(), "plugins.pins.p.source is required"),
        (r#"{"pins": {"p": {"source": "http://127.0.0.1/p"}}}"#.into(), "and not http://"),
        (pin(r#""signer": []"#), "did you mean `signers`?"),
        (pin(r#""version": "latest""#), "such as `^1.2`"),
        (pin(r#""grants": {"write": []}"#), "unknown field `write`"),
        (pin(r#""version": "1""#), "plugin p is not in wave.lock"),
    ] {
        let (team, block): (_, String) = (Team::new(), block);
        team.set(CONFIG, "plugins", serde_json::from_str(&block).unwrap());
        team.refuses("launch", &[words, "--> wave.config.json:"]);
    }
    let team = Team::new();
    team.set(CONFIG, "lanes.ops.plugins.pins", json!({}));
    team.refuses("plugin list", &["lanes.ops.plugins.pins is set for the whole repository"]);
}

#[test]
fn an_agent_may_not_touch_the_pins() {
    let commands = "'add new.wasm -y' 'install new.wasm -y' 'remove test-severity' update sync";
    let team = Team::running(&format!(
        "for c in {commands}; do wave plugin $c; echo $? >> ../codes; done"
    ));
    team.pin(SEVERITY, "");
    team.put("new.wasm", ROUTER);
    let before = [team.read(CONFIG), team.read(LOCK)];
    team.launch("").exits(0);
    assert_eq!(team.read("../codes"), "1\n".repeat(5));
    assert_eq!([team.read(CONFIG), team.read(LOCK)], before);
}

#[test]
fn a_lack_of_address_space_is_not_blamed_on_the_plugins_answer() {
    let team = Team::new();
    let capped = ["-c", "ulimit -v 3000000; exec $0 launch --dry-run", env!("CARGO_BIN_EXE_wave")];
    let run = Run::of(team.program("sh").args(capped).env("RAYON_NUM_THREADS", "2"));
    run.exits(1).says("cannot be used: the system refused the memory").says("`ulimit -v`");
}
