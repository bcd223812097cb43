use std::fs;

use serde_json::json;

use super::{RECEIPT, WORK, close, closed, commit, forged, git, in_clone, project};
use crate::support::world::{Run, World};

#[test]
fn head_must_have_the_tree_whatever_its_history() {
    let world = project(WORK, &["true"]);
    world.launch("").exits(0);
    world.wave("verify").exits(1).says("they differ in A1/out");
    commit(&world);
    world.wave("verify").exits(0).says("the chain holds");
    git(&world, "commit -q --amend -m 'Other words'");
    world.write("uncommitted", "");
    world.wave("verify --wave 0").exits(0);
    commit(&world);
    world.wave("verify --wave 0").exits(1).says("they differ in uncommitted").says("Not verified.");
}

#[test]
fn learnings_may_be_committed_afterwards() {
    for isolation in ["shared", "worktree"] {
        let world = project(WORK, &["true"]);
        world.configure(json!({ "isolation": isolation }));
        commit(&world);
        let world = close(world);
        world.write(".wave/memory/learnings.jsonl", "\n");
        git(&world, "add -f .wave/memory/learnings.jsonl");
        commit(&world);
        world.wave("verify").exits(0);
        git(&world, "mv A1/out .wave/memory/out");
        commit(&world);
        world.wave("verify").exits(1).says("A1/out");
    }
}

#[test]
fn with_no_wave_named_it_takes_the_newest_receipt() {
    let world = project(WORK, &["true"]);
    world.wave_file(1, &["true"], &[world.agent("B1", "mkdir B1; touch B1/out", "")]);
    let world = close(world);
    assert_eq!(world.wave("verify --json").json()["receipt"]["wave"], 1);
    world.wave("verify --wave 0").exits(1).says("B1/out");
    world.wave("verify --wave 2").exits(1).says("no wave 2");
}

#[test]
fn the_file_is_enough_in_a_fresh_clone() {
    let world = closed();
    in_clone(&world, "verify ../receipt.json").exits(0).says("the log that wrote it is not here");
    let resaved = format!("\u{feff}{}", world.read(RECEIPT).replace('\n', "\r\n"));
    world.write("../resaved.json", &resaved);
    in_clone(&world, "verify ../resaved.json").exits(0);
    world.wave("verify ../resaved.json").exits(0).says("the chain holds");
    assert!(!world.outside("clone/.wave").exists());

    world.write("../clone/A1/out", "other");
    git(&world, "-C ../clone commit -qam later");
    in_clone(&world, "verify ../receipt.json").exits(1).says("and the receipt is for");
}

#[test]
fn a_changed_or_damaged_receipt_fails() {
    let world = closed();
    let whole = world.read(RECEIPT);
    for (text, words) in [
        (whole.replace("test -s", "test -n"), "checksum does not match"),
        (whole.replace("\"checksum\"", "\"was\""), "checksum does not match"),
        (whole.replace("receipt:v1", "receipt:v2"), "this wave reads urn:wave:receipt:v1"),
        (whole[..whole.len() / 2].into(), "it is not JSON"),
        ("[]".into(), "not an in-toto statement"),
    ] {
        world.write(RECEIPT, &text);
        world.wave("verify").exits(1).says(words);
        world.wave(&format!("report {RECEIPT}")).exits(1).says(words);
        let found = world.wave(&format!("verify --json {RECEIPT}")).exits(1).stdout;
        assert_eq!(serde_json::from_str::<serde_json::Value>(&found).unwrap()["ok"], false);
    }
    world.wave("verify nowhere.json").exits(1).says("cannot read nowhere.json");
    world.wave("verify /dev/zero").exits(1).says("the limit for a receipt");
}

#[test]
fn the_log_exposes_a_careful_forgery() {
    let world = closed();
    let statement = world.read_json(RECEIPT);
    world.write(
        RECEIPT,
        &forged(statement.clone(), |it| it["checks"][0]["command"] = json!("make")),
    );
    world.wave(&format!("verify {RECEIPT}")).exits(1).says("the log has no record of this receipt");
    world.write(RECEIPT, &forged(statement, |it| it["log"]["identity"] = json!("another")));
    world.wave("verify").exits(1).says("not the one that the log recorded");
}

#[test]
fn an_edited_log_fails() {
    let world = closed();
    let log = rusqlite::Connection::open(world.path(".wave/state/events.db")).unwrap();
    log.execute("UPDATE events SET actor = 'operator' WHERE type = 'check-finished'", []).unwrap();
    world.wave("verify").exits(1).says("failed   log");
}

#[test]
fn a_workspace_may_be_a_subfolder() {
    let world = project(WORK, &["test -s A1/out"]);
    fs::create_dir(world.path("app")).unwrap();
    git(&world, "mv agents docs wave.config.json app");
    commit(&world);
    let in_app = |args: &str| Run::of(world.command(args).current_dir(world.path("app")));
    in_app("launch").exits(0);
    world.write("elsewhere", "");
    commit(&world);
    in_app("verify --recheck").exits(0).says(&git(&world, "rev-parse HEAD:app"));
}

#[test]
fn a_submodule_counts_by_its_files() {
    let (world, library) = (project(WORK, &["test -e lib/code"]), World::empty());
    library.write("code", "1");
    commit(&library);
    let add = format!(
        "-c protocol.file.allow=always submodule add -q {} lib",
        library.path("").display()
    );
    git(&world, &add);
    let world = close(world);
    world.wave("verify --recheck").exits(0);
    world.write("lib/code", "2");
    git(&world, "-C lib commit -qam later");
    commit(&world);
    world.wave("verify").exits(1);
}

#[test]
fn a_wave_that_ran_in_worktrees_verifies_on_the_users_branch() {
    let world = project(WORK, &["test -s A1/out -a -e ready"]);
    world.configure(json!({ "isolation": "worktree", "worktree": { "setup": "touch ready" } }));
    world.write(".gitignore", "ready\n");
    commit(&world);
    world.launch("").exits(0);
    world.wave("verify").exits(0);
    in_clone(&world, "verify ../receipt.json --recheck").exits(0).says("`touch ready` passed");
}
