//! A grant counts only if it is both declared and approved.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use rustix::fs::{CWD, Mode, mkfifoat};
use serde_json::json;
use tempfile::{TempDir, tempdir};
use wave_plugins::testing;
use wave_sandbox::executor::Input;
use wave_sandbox::{Access, Cause, Digest, FileRead, Grants, MAX_READ_BYTES};

use crate::support::{launch, load, misroute, request, route_input, sandbox, settings, trusted};

/// A workspace in `repo/`, beside a file that is outside it.
fn workspace() -> (TempDir, Access) {
    let dir = tempdir().unwrap();
    fs::create_dir_all(dir.path().join("repo/notes")).unwrap();
    for name in ["outside", "repo/OWNERS", "repo/.env", "repo/notes/a.md", "repo/notes-b.md"] {
        fs::write(dir.path().join(name), name).unwrap();
    }
    let access = trusted(&load(testing::ROUTER), dir.path().join("repo"));
    (dir, access)
}

fn read(path: &str, access: &Access) -> Result<String, Cause> {
    let answer = misroute(&format!("read:{path}"), access);
    answer.map(|answer| answer.value.detail).map_err(|fault| fault.cause)
}

#[test]
fn granted_reads_are_reported() {
    let (_dir, access) = workspace();
    let answer = misroute("read:OWNERS", &access).unwrap();
    let (digest, text) = (Some(Digest::of(b"repo/OWNERS")), Some("repo/OWNERS".into()));
    assert_eq!(answer.reads, [FileRead { path: "OWNERS".into(), digest, text, unreadable: None }]);
    assert_eq!(read("./notes/a.md", &access).unwrap(), "repo/notes/a.md");

    let missing = misroute("read:notes/none.md", &access).unwrap();
    assert!(missing.value.detail.contains("NotFound"), "{missing:?}");
    assert_eq!(
        missing.reads,
        [FileRead { path: "notes/none.md".into(), digest: None, text: None, unreadable: None }]
    );
}

#[test]
fn a_read_needs_both_halves_of_its_grant() {
    let (_dir, access) = workspace();
    let approved = Grants { read: vec![".env".into()], ..Grants::default() };
    let access = Access { approved, ..access };
    for path in ["OWNERS", ".env"] {
        assert_eq!(read(path, &access), Err(Cause::Ungranted(format!("read `{path}`"))));
    }
}

#[test]
fn a_read_cannot_leave_its_grant() {
    let (dir, access) = workspace();
    let (notes, outside) = (access.workspace.join("notes"), dir.path().join("outside"));
    symlink("../.env", notes.join("sibling")).unwrap();
    symlink("../../outside", notes.join("relative")).unwrap();
    symlink(&outside, notes.join("absolute")).unwrap();
    symlink("..", notes.join("up")).unwrap();
    symlink("a.md", notes.join("granted")).unwrap();
    let links = ["notes/sibling", "notes/relative", "notes/absolute", "notes/up/.env"];
    let paths = ["notes/../.env", "../outside", "notes-b.md", outside.to_str().unwrap()];
    for path in links.into_iter().chain(paths) {
        assert!(matches!(read(path, &access), Err(Cause::Ungranted(_))), "{path}");
    }
    assert_eq!(read("notes/granted", &access).unwrap(), "repo/notes/a.md");
}

#[test]
fn a_wide_grant_stops_at_gits_folder_and_the_log_unless_it_names_them() {
    let (_dir, Access { workspace, .. }) = workspace();
    let private = [".git/config", "notes/.git/config", ".wave/state/events.db"];
    for path in private {
        fs::create_dir_all(workspace.join(path).parent().unwrap()).unwrap();
        fs::write(workspace.join(path), "token").unwrap();
    }
    symlink(".git/config", workspace.join("link")).unwrap();
    let may_read = |grant: &str, path: &str| {
        let mut manifest = load(testing::ROUTER).manifest().clone();
        manifest.grants.read = vec![grant.into()];
        let plugin =
            sandbox().load(wave_sandbox::pack(testing::ROUTER, &manifest).unwrap()).unwrap();
        let input = route_input(json!({"fault": format!("read:{path}")}));
        plugin.route(&input, &trusted(&plugin, &workspace)).is_ok()
    };
    assert!(may_read("./", "notes/a.md") && may_read(".git/", ".git/config"));
    for path in private.into_iter().chain(["link"]) {
        assert!(!may_read("./", path), "{path}");
    }
}

#[test]
fn only_small_regular_text_files_are_read() {
    let (_dir, access) = workspace();
    let notes = access.workspace.join("notes");
    fs::write(notes.join("large"), vec![b'x'; MAX_READ_BYTES + 1]).unwrap();
    fs::write(notes.join("binary"), [0xff]).unwrap();
    mkfifoat(CWD, notes.join("fifo"), Mode::RWXU).unwrap();
    for (name, why) in [("large", "4 MiB"), ("binary", "UTF-8"), ("fifo", "not a regular file")] {
        let error = read(&format!("notes/{name}"), &access).unwrap();
        assert!(error.contains("Unreadable") && error.contains(why), "{error}");
    }
}

#[test]
fn programs_and_variables_need_grants() {
    let plugin = load(testing::EXECUTOR);
    let plan = |json, access: &Access| {
        let input = Input { settings: settings(json), request: request() };
        plugin.launch(&input, access).map(drop).map_err(|fault| fault.cause.to_string())
    };
    let denied = |action: &str| Err(format!("has no grant to {action}"));
    let (all, none) = (trusted(&plugin, "/repo"), Access::default());
    let programs =
        Access { approved: Grants { variables: vec![], ..all.approved.clone() }, ..none.clone() };

    assert_eq!(plan(json!({"fault": "variable:TOKEN"}), &all), Ok(()));
    assert_eq!(plan(json!({}), &none), denied("run the program `sh`"));
    assert_eq!(plan(json!({"fault": "program:cc"}), &all), denied("run the program `cc`"));
    assert_eq!(plan(json!({"fault": "program:./sh"}), &all), denied("run the program `./sh`"));
    assert_eq!(plan(json!({"fault": "variable:HOME"}), &all), denied("use the variable `HOME`"));
    assert_eq!(
        plan(json!({"fault": "variable:TOKEN"}), &programs),
        denied("use the variable `TOKEN`")
    );
    assert_eq!(plan(json!({"fault": "program:cc", "command": "cc"}), &none), Ok(()));
}

#[test]
fn overlay_files_are_private_and_stay_in_their_folder() {
    let dir = tempdir().unwrap();
    let overlay = dir.path().join("overlay");
    let plan =
        |fault| launch(&load(testing::EXECUTOR), json!({"fault": fault}), request()).unwrap();
    plan("file:a/b.txt").write_files(&overlay).unwrap();
    assert_eq!(fs::read_to_string(overlay.join("a/b.txt")).unwrap(), "text");
    assert_eq!(fs::metadata(overlay.join("a/b.txt")).unwrap().permissions().mode() & 0o777, 0o600);

    symlink("../escaped", overlay.join("link")).unwrap();
    assert!(plan("file:link").write_files(&overlay).is_err());
    assert!(!dir.path().join("escaped").exists());
}
