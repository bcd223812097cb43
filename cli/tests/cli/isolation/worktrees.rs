//! Where worktrees are, what is put into them, and what is taken out.

use std::path::Path;

use serde_json::json;

use super::project::{NO_RETRY, Project};

#[test]
fn a_worktree_is_in_the_users_data_folder_and_is_saved_before_removal() {
    let project = Project::new("true");
    let agents = [
        project.builder("A1", "a", "put a 1; put scratch unowned; pwd > $out/folder", ""),
        project.builder(
            "A2",
            "b",
            "await 'landed a'; echo late > $(cat $out/folder)/late; put b 1",
            "",
        ),
    ];
    project.plan("true", &agents).launch("").exits(0);
    let folder = project.read("../folder");
    let folder = Path::new(folder.trim());
    assert!(
        folder.starts_with(project.outside("home/.local/share/wave/worktrees")) && !folder.exists()
    );
    assert!(project.keeps("scratch", "unowned") && project.keeps("late", "late"));
}

#[test]
fn unlanded_work_outlasts_its_worktree() {
    let project = Project::new("true");
    project.solo("a", "echo $WAVE_ATTEMPT >> a; test $WAVE_ATTEMPT = 2").launch(NO_RETRY).exits(1);
    project.sh("rm -r ~/.local/share/wave; git gc -q --prune=now");
    project.launch("").exits(0);
    assert_eq!(project.read("a"), "1\n2\n");
}

#[test]
fn worktrees_may_be_kept_inside_the_checkout() {
    let project = Project::with(json!({ "worktree": { "root": "trees" } }), "true");
    project.solo("a", "pwd > a").launch("").exits(0);
    assert!(Path::new(&project.read("a")).starts_with(project.path("trees")));
    assert_eq!(project.sh("git status -s"), "");
}

#[test]
fn agents_and_checks_get_the_copied_files_and_then_the_setup() {
    let config =
        json!({ "worktree": { "copy": [".env"], "setup": "mkdir -p deps; cp .env deps/env" } });
    let project = Project::with(config, "put .gitignore '.env\ndeps'; put .env secret");
    let script = "cmp .env deps/env; put a 1; git add -f .env; put .env changed";
    project.plan("grep -q secret deps/env", &[project.builder("A1", "a, .env", script, "")]);
    project.launch(NO_RETRY).exits(0);
    assert_eq!(project.sh("git show --name-only --format=; cat .env; test ! -e deps"), "a\nsecret");
}

#[test]
fn a_failed_setup_is_named_and_the_agent_does_not_start() {
    let project =
        Project::with(json!({ "worktree": { "setup": "echo no network; false" } }), "true");
    project
        .solo("a", "put a 1")
        .launch(NO_RETRY)
        .exits(1)
        .says("worktree.setup failed")
        .says("no network");
    assert!(project.tally().is_empty());
}

#[test]
fn owed_files_on_ignored_paths_are_collected() {
    let project = Project::new("put .gitignore out");
    let owed = "### Deliverables\n- out/report.md\n### Proof artifacts\n- out/proof.json";
    let agents = [
        project.builder(
            "A1",
            "out/",
            "put out/report.md 1; put out/proof.json 2; put out/junk 3",
            owed,
        ),
        project.builder("A2", "a", "cp out/report.md a", "### Depends on\n- A1"),
    ];
    project.plan("true", &agents).launch(NO_RETRY).exits(0);
    assert_eq!(project.sh("ls out; cat a; git ls-files out"), "proof.json\nreport.md\n1");
}

#[test]
fn an_old_report_in_the_checkout_is_not_taken_for_the_agents() {
    let project = Project::new("put .gitignore out; put out/report.md old");
    project.plan(
        "true",
        &[project.builder("A1", "a, out/", "put a 1", "### Deliverables\n- out/report.md")],
    );
    project.launch(NO_RETRY).exits(1).says("out/report.md");
}

#[test]
fn a_check_that_must_fail_first_runs_on_the_starting_tree() {
    let project = Project::new("put code old");
    let check = "### Checks\n- `sh test.sh` (fails-before, tests: test.sh)";
    let script = "put code new; if [ -e test.sh ]; then put test.sh 'grep -q new code'; else put test.sh true; fi";
    project.plan("true", &[project.builder("A1", "code, test.sh", script, check)]);
    project.launch("").exits(0).says("proves nothing");
    assert_eq!(project.tally(), ["A1", "A1"]);
}

#[test]
fn an_agent_reaches_its_inbox_and_the_log_from_its_worktree() {
    let project = Project::new("true");
    let script = "cat .tmp/main-wave-launcher/prompts/*.md > /dev/null
        wave coord post --kind decision --summary 'from a worktree'; git status -s > $out/status; put a 1";
    project.solo("a", script).launch(NO_RETRY).exits(0);
    assert_eq!(project.read("../status"), "");
    project.wave("coord show --wave 0").exits(0).says("from a worktree");
}

#[test]
fn a_check_sees_the_caches_of_another_tree_and_not_its_output() {
    let project = Project::new("put .gitignore 'dist\ntarget'; put src/util 1");
    let build = "mkdir -p dist target; touch target/CACHEDIR.TAG; echo >> target/runs; \
                 cp target/runs $HOME; cp src/* dist";
    let script = "put src/main $WAVE_ATTEMPT; [ $WAVE_ATTEMPT = 1 ] || rm src/util";
    let checks = [build, "test -e dist/util && grep -q 2 dist/main"];
    project.wave_file(0, &checks, &[project.builder("A1", "src/", script, "")]);
    project.sh("commit Start");
    project.launch("").exits(1).says("check-failed");
    assert_eq!(project.read("../home/runs"), "\n\n");
}

#[test]
fn a_check_sees_the_files_as_new_attributes_have_them() {
    let project = Project::new("put text x");
    let script = "put a $WAVE_ATTEMPT; [ $WAVE_ATTEMPT = 1 ] || put .gitattributes 'text eol=crlf'";
    let agent = project.builder("A1", "a, .gitattributes", script, "");
    project.plan("grep -qx x text && grep -q 2 a", &[agent]).launch("").exits(1);
    assert_eq!(project.tally(), ["A1", "A1"]);
}

#[test]
fn an_ignored_file_that_a_collected_one_replaces_is_saved() {
    let project = Project::new("put .gitignore out; put out/report.md mine; put out/same.md 2");
    let owed = "### Deliverables\n- out/report.md\n- out/same.md";
    let agent = project.builder("A1", "out/", "put out/report.md 1; put out/same.md 2", owed);
    let run = project.plan("true", &[agent]).launch(NO_RETRY).exits(0);
    run.says("A1 replaced out/report.md; what it held is in .wave/state/replaced/main/0/");
    project.wave("clean --older-than 0s").exits(0).says("--replaced frees it");
    project.wave("clean --replaced").exits(0);
    let contents = || project.sh("cat out/report.md $(find .wave/state/replaced -type f)");
    assert_eq!(contents(), "1\nmine");
    project.wave("clean --replaced --older-than 0s").exits(0).says("Freed 5 B");
    assert_eq!(contents(), "1");
}
