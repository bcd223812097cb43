use std::fs;

use super::scene::{Run, Scene, assert_has};

#[test]
fn the_check_catches_the_false_claim_and_only_that_agent_reruns() {
    let scene = Scene::empty();
    fs::remove_dir_all(scene.path(".git")).unwrap();
    scene.write("../home/.gitconfig", "[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n");
    let story = scene.wave("demo .").exits(0).stdout;
    let mut rest = story.as_str();
    for beat in [
        "Its agents are scripted",
        "posted decision",
        "`sh tests/plural.sh` failed",
        "attempt 2 reruns A2\n",
        "Fixed what my prompt quotes: FAIL plural 1 file",
        "every gate passed",
        "Try next:",
    ] {
        rest =
            rest.split_once(beat).unwrap_or_else(|| panic!("{beat:?} is out of place:\n{story}")).1;
    }
    assert_eq!(scene.starts(), "A1 A2 A2 A0");
    let changed = Run::of(scene.program("git").args(["status", "--short"])).stdout;
    assert_eq!(changed, "?? docs/review.md\n?? src/\n");
}

#[test]
fn its_suggestions_work_as_printed_from_an_awkward_folder() {
    let scene = Scene::empty();
    let story = scene.wave("demo \"../it's a $demo; really\"").exits(0).stdout;
    let steps = story.split_once("Try next:\n").unwrap().1.lines().take_while(|it| !it.is_empty());
    let script = steps.collect::<Vec<_>>().join("\n");
    let tried = Run::of(scene.program("sh").args(["-ec", &script])).exits(0);
    assert_has(&tried.stdout, &["check-failed (checksGate)", "phase=completed", "reruns A1\n"]);
}

#[test]
fn with_no_folder_it_makes_a_new_one_each_time() {
    let scene = Scene::empty();
    for _ in 0..2 {
        Run::of(scene.command("demo").env("TMPDIR", scene.outside("home"))).exits(0);
    }
    assert_eq!(fs::read_dir(scene.outside("home")).unwrap().count(), 2);
}

#[test]
fn it_writes_over_nothing() {
    let scene = Scene::empty();
    scene.write("mine/README.md", "mine");
    scene.wave("demo mine").exits(1).says("mine is not empty");
    scene.wave("demo mine/README.md").exits(1).says("cannot create");
    assert_eq!(fs::read_dir(scene.path("mine")).unwrap().count(), 1);
    assert_eq!(scene.read("mine/README.md"), "mine");
}

#[test]
fn it_needs_no_usable_compile_cache() {
    let scene = Scene::empty();
    scene.write("../a-file", "");
    let run = Run::of(scene.command("demo new").env("XDG_CACHE_HOME", scene.outside("a-file")));
    run.exits(0).says("every gate passed");
}
