//! What the doctor makes of a workspace's files.

use std::fs;

use serde_json::{Value, json};
use wave_plugins::testing::ROUTER;

use super::{WAVE, check, examined, files, finds, healthy};
use crate::support::world::{STATE, World};

fn skill(world: &World, id: &str, mut manifest: Value) {
    manifest["title"] = json!("A skill");
    manifest["description"] = json!("For the test.");
    manifest["activation"]["when"] = json!("Always.");
    world.write(&format!("skills/{id}/skill.json"), &format!("{manifest:#}"));
    world.write(&format!("skills/{id}/SKILL.md"), "Advice.");
}

#[test]
fn a_healthy_workspace_needs_no_unused_file_and_is_left_untouched() {
    let world = healthy();
    let before = files(&world.path(""));
    let report = finds(&world, &[]);
    assert_eq!(report["packageName"], "wave");
    assert_eq!(report["packageVersion"], env!("CARGO_PKG_VERSION"));
    assert_eq!(report["workspaceRoot"], json!(world.path("").canonicalize().unwrap()));
    assert_eq!(check(&report, "waves")["detail"], "1 wave");
    assert_eq!(check(&report, "install")["status"], "absent");
    world.wave("doctor").exits(0).says("ok       waves").says("\nno problems\n");
    assert!(files(&world.path("")) == before);
}

#[test]
fn a_workspace_with_no_waves_is_told_how_to_get_one() {
    finds(&World::empty(), &[("warning waves", "wave draft")]);
}

#[test]
fn a_broken_config_is_located_and_the_machine_is_still_examined() {
    let world = healthy();
    world.write("wave.config.json", "{\n  \"isolation\": \"shared\",\n}\n");
    let report = finds(&world, &[("error config", "wave.config.json:3: ")]);
    let statuses = ["config", "waves", "git"].map(|name| &check(&report, name)["status"]);
    assert_eq!(statuses, ["error", "skipped", "ok"]);
    world.wave("doctor").exits(1).says("at:  wave.config.json:3").says("1 error, 0 warnings");
}

#[test]
fn what_an_optional_part_lacks_is_found_before_a_launch() {
    let vault = |mode| json!({ "enabled": true, "mode": mode, "vaultDir": "docs" });
    for (key, block, kind, message) in [
        ("personaGateWave", json!({ "enabled": true, "mode": "warn" }), "error", "personas"),
        ("personaGateWave", json!({ "mode": "strict" }), "warning", "without `enabled`"),
        ("receipts", json!({ "signingKey": "~/key" }), "error", "`receipts.signingKey`"),
        ("vaultIntegration", vault("warn"), "warning", "origin"),
        ("vaultIntegration", vault("strict"), "error", "origin"),
        ("waveControl", json!({ "uploadArtifactKinds": ["agent-logs"] }), "warning", "agent-logs"),
    ] {
        let world = healthy();
        world.configure(json!({ key: block }));
        finds(&world, &[(&format!("{kind} config"), message)]);
    }
}

#[test]
fn every_bad_wave_of_every_lane_and_project_is_found() {
    let world = healthy();
    world.configure(json!({
        "defaultProject": "web",
        "projects": { "web": { "lanes": { "hotfix": {} } }, "api": { "rootDir": "api" } },
    }));
    let bad = [
        "docs/plans/waves/wave-1.md",
        "docs/plans/waves/wave-2.md",
        "docs/hotfix/plans/waves/wave-0.md",
        "api/docs/plans/waves/wave-0.md",
        "docs/unlisted/plans/waves/wave-0.md",
    ];
    bad.iter().for_each(|path| world.write(path, "# A wave\n"));
    let report = finds(&world, &bad.map(|path| ("error waves", path)));
    assert_eq!(check(&report, "waves")["detail"], "6 waves, 5 with errors");
}

#[test]
fn bundles_are_checked_whether_or_not_a_wave_uses_them() {
    let world = healthy();
    world.write("skills/of-another-tool/SKILL.md", "It has no manifest, and nothing attaches it.");
    skill(&world, "bodiless", json!({}));
    fs::remove_file(world.path("skills/bodiless/SKILL.md")).unwrap();
    let case =
        |id, role| json!({ "id": id, "role": role, "runtime": "local", "expectActive": true });
    let cases = [case("right", "deploy"), case("wrong", "design")];
    skill(&world, "ship", json!({ "activation": { "roles": ["deploy"] }, "evalCases": cases }));
    let expected = [
        ("error skills", "skills/bodiless/SKILL.md"),
        ("error skills", "eval case `wrong` of skill `ship` fails: the skill is not active"),
    ];
    assert_eq!(check(&finds(&world, &expected), "skills")["detail"], "1 skill, 2 eval cases");
}

#[test]
fn a_skill_attached_where_it_can_never_be_active_is_an_error() {
    let world = healthy();
    let only = json!({ "roles": ["deploy"], "runtimes": ["local"], "deployKinds": ["aws"] });
    skill(&world, "ship", json!({ "activation": only }));
    for (lists, complaint) in [
        (json!({ "byRole": { "design": "ship" } }), "leaves out `design`; attach it under deploy"),
        (json!({ "byRuntime": { "command": ["ship"] } }), "leaves out `command`"),
        (json!({ "byDeployKind": { "custom": ["ship"] } }), "leaves out `custom`"),
        (json!({ "byDeployKind": { "kubernets": [] } }), "did you mean `kubernetes`?"),
        (json!({ "byRole": { "security": ["gone"] } }), "the skill `gone`, which does not exist"),
        (json!({ "base": ["gone"] }), "the skill `gone`, which does not exist"),
    ] {
        world.configure(json!({ "skills": lists }));
        let report = finds(&world, &[("error skills", complaint)]);
        assert!(report["findings"][0]["line"].is_u64());
    }
    world.configure(json!({ "skills": { "base": "ship", "byDeployKind": { "our-cloud": [] } } }));
    let environments = "## Deploy environments\n\n- live: our-cloud\n\n## Checks";
    world.write(WAVE, &world.read(WAVE).replace("## Checks", environments));
    finds(&world, &[]);
}

#[test]
fn a_shared_document_is_missed_only_when_a_steward_is_to_keep_it() {
    let world = super::larder();
    let misses = |world| examined(world)["warnings"].to_string().contains("docs/plans/status.md");
    assert!(!misses(&world));
    fs::remove_file(world.path("docs/plans/status.md")).unwrap();
    assert!(misses(&world));
    let unstewarded = healthy();
    unstewarded.configure(json!({ "sharedPlanDocs": ["docs/plans/status.md"] }));
    assert!(!misses(&unstewarded));
}

#[test]
fn pins_are_held_to_the_lockfile() {
    let world = healthy();
    fs::write(world.path("router.wasm"), ROUTER).unwrap();
    world.wave("plugin add router.wasm --yes").exits(0);
    let report = finds(&world, &[]);
    assert!(check(&report, "plugins")["detail"].as_str().unwrap().ends_with("1 pinned"));

    fs::write(world.path("router.wasm"), wave_plugins::testing::SEVERITY).unwrap();
    finds(&world, &[("error plugins", "plugin test-router does not match wave.lock")]);
    world.write("wave.lock", "<<<<<<< ours\n");
    finds(&world, &[("error plugins", "merge conflict at line 1")]);
    fs::remove_file(world.path("wave.lock")).unwrap();
    finds(&world, &[("error plugins", "run `wave plugin sync`")]);
}

#[test]
fn a_torn_last_line_is_reported_and_left_as_it_is() {
    let (world, log) = (healthy(), format!("{STATE}/coordination/wave-0.jsonl"));
    world.write(&log, "{\"id\":\"a\"}\n{\"id\":\"b\"}");
    finds(&world, &[]);
    world.write(&log, "{\"id\":\"a\"}\n{\"id\":\"b");
    let before = files(&world.path(""));
    finds(&world, &[("warning state", "wave-0.jsonl:2: the last line was cut short")]);
    assert!(files(&world.path("")) == before);
}

#[test]
fn an_event_that_was_changed_is_an_error() {
    let world = healthy();
    world.launch("").exits(0);
    assert_eq!(check(&finds(&world, &[]), "state")["status"], "ok");
    let log = rusqlite::Connection::open(world.path(".wave/state/events.db")).unwrap();
    log.execute("UPDATE events SET actor = 'nobody' WHERE seq = 2", []).unwrap();
    finds(&world, &[("error state", ".wave/state")]);
}

#[test]
fn a_key_that_git_would_commit_is_mentioned_and_not_shown() {
    let world = healthy();
    world.write(".env.local", "CONTEXT7_API_KEY=hush\n");
    let report = finds(&world, &[("warning git", "add it to .gitignore")]);
    assert!(!report.to_string().contains("hush"));
    world.write(".gitignore", ".env.*\n");
    finds(&world, &[]);
}
