//! What the commands do to `wave.config.json` and `wave.lock`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use super::team::*;

#[test]
fn the_rest_of_the_config_stays_as_it_was_typed() {
    let team = Team::new();
    let typed = "\u{feff}{\r\n\t\"version\": 1.0,\r\n\r\n\t\"projectName\" : \"caf\\u00e9\",\r\n\t\"lanes\": {\"z\": {}, \"a\": {}}\r\n}";
    team.write(CONFIG, typed);
    team.pin(&rebuilt(ROUTER, |it| it.grants = Default::default()), "--use");
    let block = ",\r\n\t\"plugins\": {\r\n\t\t\"pins\": {\r\n\t\t\t\"test-router\": {\r\n\t\t\t\t\"source\": \"test-router.wasm\"\r\n\t\t\t}\r\n\t\t},\r\n\t\t\"router\": \"test-router\"\r\n\t}\r\n}";
    assert_eq!(team.read(CONFIG), typed.replace("\r\n}", block));
    team.plugin("remove test-router").exits(0);
    assert_eq!(team.read(CONFIG), typed);
}

#[test]
fn a_setting_stays_text() {
    let team = Team::new();
    let text = "a \"b\" \\ \u{1b}[0m\ttab\nline";
    team.put("new.wasm", ROUTER);
    Run::of(team.command("plugin add new.wasm -y --set").arg(format!("fault={text}"))).exits(0);
    assert_eq!(team.read_json(CONFIG)["plugins"]["pins"]["test-router"]["settings"]["fault"], text);
}

#[test]
fn a_linked_config_keeps_its_link_and_permissions() {
    let team = Team::new();
    fs::rename(team.path(CONFIG), team.path("real.json")).unwrap();
    fs::set_permissions(team.path("real.json"), Permissions::from_mode(0o640)).unwrap();
    symlink("real.json", team.path(CONFIG)).unwrap();
    team.pin(ROUTER, "");
    assert!(team.path(CONFIG).is_symlink() && team.read("real.json").contains("test-router"));
    assert_eq!(team.path("real.json").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn the_lockfile_depends_on_neither_order_nor_machine() {
    let [one, other] = [[ROUTER, SEVERITY], [SEVERITY, ROUTER]].map(|components| {
        let team = Team::new();
        fs::remove_file(team.path(CONFIG)).unwrap();
        components.iter().for_each(|component| _ = team.pin(component, ""));
        team
    });
    assert_eq!(one.read(LOCK), other.read(LOCK));
    assert_eq!(one.read_json(LOCK)["lockfileVersion"], 1);
    let expected = json!({
        "source": "test-router.wasm",
        "version": "0.1.0",
        "world": "router",
        "digest": digest(ROUTER),
        "grants": { "read": ["OWNERS", "notes/"], "programs": ["sh"], "variables": ["TOKEN"] },
    });
    assert_eq!(one.locked("test-router"), expected);
}

#[test]
fn commands_at_the_same_time_lose_nothing() {
    let team = Team::new();
    let adding = [("a", ROUTER), ("b", SEVERITY), ("c", EXECUTOR)].map(|(file, component)| {
        team.put(file, component);
        Background::start(&mut team.command(&format!("plugin add {file} --yes")))
    });
    adding.into_iter().for_each(|it| _ = it.finish().exits(0));
    assert_eq!(team.plugin("verify --json").json().as_array().unwrap().len(), 3);
}

#[test]
fn adding_again_changes_nothing() {
    let team = Team::new();
    team.pin(SEVERITY, "--use");
    let before = [team.read(CONFIG), team.read(LOCK)];
    let absolute = team.path("test-severity.wasm");
    team.plugin(&format!("add {} --use", absolute.display())).exits(0).says("is up to date");
    assert_eq!([team.read(CONFIG), team.read(LOCK)], before);
}

#[test]
fn removing_takes_every_selection_along() {
    let team = Team::new();
    team.pin(SEVERITY, "--use");
    let own = json!({ "severityPolicies": ["test-severity"], "settings": { "test-severity": {} } });
    team.set(CONFIG, "lanes.ops.plugins", own);
    team.refuses("plugin remove test-severty", &["did you mean `test-severity`?"]);
    team.plugin("remove test-severity").exits(0);
    let config = team.read_json(CONFIG);
    assert_eq!(config["plugins"], json!({ "severityPolicies": ["default-severity"] }));
    assert_eq!(config["lanes"], json!({ "ops": {} }));
    assert_eq!(team.read_json(LOCK)["plugins"], json!({}));
    team.launch("").exits(0);
}

#[test]
fn a_lockfile_is_read_as_people_save_it() {
    let team = Team::new();
    team.pin(ROUTER, "--use");
    let clean = team.read(LOCK);
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    team.write(LOCK, &windows);
    team.plugin("sync --locked").exits(0).says("is up to date");
    team.launch("--dry-run").exits(0);
    assert_eq!(team.read(LOCK), windows);

    for (text, words) in [
        (clean.replacen('\n', "\n<<<<<<< HEAD\n", 1), "wave.lock has a merge conflict at line 2"),
        (
            r#"{"lockfileVersion": 2, "plugins": []}"#.into(),
            "has format 2, and this wave reads up to 1",
        ),
        (clean.replace("sha256:", "md5:"), "at line 8"),
        (String::new(), "wave.lock is not valid"),
        (clean + &" ".repeat(8 << 20), "wave.lock is over the size limit of 8 MiB"),
    ] {
        team.write(LOCK, &text);
        for command in ["launch", "plugin sync", "plugin list", "plugin add test-router.wasm -y"] {
            team.refuses(command, &[words]);
        }
    }
}

#[test]
fn without_pins_the_lockfile_is_not_read() {
    let team = Team::new();
    team.write(LOCK, "not a lockfile");
    team.post("--kind blocker");
    assert!(!team.user_store().exists());
}
