//! The entries that a launch adds to VS Code's terminals.

use serde_json::Value;

use crate::launching::scene::{HOLD, Run, Scene, assert_has, crash};

const FILE: &str = ".vscode/terminals.json";
const VSCODE: &str = "--terminal-surface vscode";
const OWN: &str = "\u{feff}// Mine.\r\n{\r\n\t\"terminals\": [\r\n\t\t/* the server */\r\n\
    \t\t{ \"name\": \"default-main-wave0-mine\", \"command\": \"make\" }, // keep\r\n\t],\r\n}\r\n";

fn copying() -> Scene {
    let scene = Scene::of(&["cp .vscode/terminals.json ../during"]);
    scene.write(".gitignore", ".vscode/\n");
    scene
}

fn names(file: &Value) -> Vec<&str> {
    file["terminals"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect()
}

#[test]
fn there_are_entries_that_work_for_as_long_as_the_launch_lasts() {
    let scene = copying();
    assert!(!scene.launch(VSCODE).exits(0).stderr.contains(FILE));
    assert!(!scene.path(FILE).exists());
    let during = scene.read_json("../during");
    let expected =
        ["Current Wave Dashboard", "default-main-wave-dashboard-global", "default-main-wave0-0-a1"];
    assert_eq!(names(&during), expected);
    for (entry, shown) in during["terminals"].as_array().unwrap().iter().zip(["A1", "All", "A1"]) {
        let command = entry["command"].as_str().unwrap();
        Run::of(scene.program("sh").args(["-c", command]).current_dir("/")).exits(0).says(shown);
    }
}

#[test]
fn the_users_own_file_comes_back_byte_for_byte() {
    for own in [OWN, "", "{}", "{\"autorun\": true} // no list yet"] {
        let scene = copying();
        scene.write(FILE, own);
        scene.launch(VSCODE).exits(0);
        assert_has(&scene.read("../during"), &["Current Wave Dashboard"]);
        assert_eq!(scene.read(FILE), own);
    }
}

#[test]
fn an_edit_in_the_meantime_survives_and_so_do_comments_after_a_crash() {
    let scene = Scene::of(&[HOLD]);
    scene.write(FILE, OWN);
    let launcher = scene.start_launch(VSCODE);
    scene.await_hold("A1");
    scene.edit(FILE, "make", "make all");
    crash(launcher);
    scene.release();
    assert_has(&scene.read(FILE), &["wave0-0-a1", "// Mine.", "/* the server */", "// keep"]);
    scene.launch("--reconcile-status").exits(0);
    assert_eq!(scene.read(FILE), OWN.replace("make", "make all"));
}

#[test]
fn kept_entries_are_listed_once_however_often_their_wave_runs() {
    let scene = Scene::of(&["true"]);
    scene.wave_file(1, &["true"], &[scene.agent("B1", "true", "")]);
    let commit = "-c user.name=T -c user.email=t@example.com commit --allow-empty -m first";
    Run::of(scene.program("git").args(commit.split(' '))).exits(0);
    for _ in 0..2 {
        scene.launch(&format!("{VSCODE} --keep-terminals")).exits(0).says("have git ignore");
    }
    let kept = scene.read_json(FILE);
    assert_eq!(names(&kept).len(), 4);
    assert_has(&names(&kept).join(" "), &["wave0-0-a1", "wave1-1-b1"]);
}

#[test]
fn a_file_that_cannot_be_read_is_left_alone_and_the_wave_runs() {
    for broken in ["{\"terminals\": [", "[]", "{\"terminals\": 3}", "{\"a\": 1 \"b\": 2}"] {
        let scene = copying();
        scene.write(FILE, broken);
        scene.launch(VSCODE).exits(0).says("terminals.json is left as it is");
        assert_eq!([scene.read("../during"), scene.read(FILE)], [broken; 2]);
    }
}

#[test]
fn without_the_flag_or_in_a_dry_run_nothing_is_written() {
    let scene = Scene::of(&["true"]);
    scene.launch("--keep-terminals").exits(0);
    scene.launch(&format!("{VSCODE} --keep-terminals --dry-run")).exits(0);
    assert!(!scene.path(".vscode").exists());
}

#[test]
fn a_committed_link_out_of_the_repository_is_not_written_through() {
    let scene = Scene::of(&["cp ../settings/terminals.json ../during"]);
    scene.write("../settings/terminals.json", "{}");
    std::os::unix::fs::symlink("../settings", scene.path(".vscode")).unwrap();
    scene.commit_everything();
    scene.launch(VSCODE).exits(0).says("is left as it is: the repository supplies .vscode");
    assert_eq!(scene.read("../during"), "{}");
}
