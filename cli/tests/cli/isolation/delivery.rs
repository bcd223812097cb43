//! A closed wave reaches the operator's branch only if that is safe.

use serde_json::json;

use super::project::{BRANCH, NO_RETRY, Project};

#[test]
fn a_dirty_tree_is_neither_seen_nor_touched_and_no_hook_runs() {
    let project = Project::new("put a 1; put b 1");
    project.solo("a", "cat b > a; echo 2 >> a; test ! -e untracked").sh(r##"
        put b staged; git add b; put b edited; put untracked 1
        for hook in pre-commit post-commit post-checkout post-merge reference-transaction; do
            put .git/hooks/$hook "#!/bin/sh
            touch $out/hook-ran"
        done; chmod +x .git/hooks/*"##);
    project.launch("").exits(0).says("will not see uncommitted work in b, untracked");
    assert_eq!(
        project.sh("cat a b; git show :b; git status -s"),
        "1\n2\nedited\nstaged\nMM b\n?? untracked"
    );
    assert!(!project.outside("hook-ran").exists());
}

#[test]
fn an_unsafe_fast_forward_names_the_branch_to_merge() {
    let cases = [
        ("put a mine", "would overwrite uncommitted a"),
        ("put new mine", "would overwrite uncommitted new"),
        ("put b mine; commit Mine", "has new commits"),
    ];
    for (meanwhile, reason) in cases {
        let project = Project::new("put a 1");
        project.solo("a, new", "put a 2; put new 2; touch $out/started; await '[ -e $out/go ]'");
        let launcher = project.start_launch("");
        project.wait_for_file("../started");
        let state = "git rev-parse main; git status -s; git diff";
        let before = project.sh(&format!("{meanwhile}; {state}"));
        project.release();

        launcher.finish().exits(0).says(reason).says(&format!("git merge {BRANCH}"));
        assert_eq!(project.sh(state), before);
        assert_eq!(project.history(BRANCH), ["Start", "Work of A1"]);
    }
}

#[test]
fn the_next_wave_builds_on_one_that_was_left_on_its_branch() {
    let project = Project::new("true");
    project.wave_file(1, &["true"], &[project.builder("A2", "b", "cp a b", "")]);
    project.solo("a", "put a 1").sh("git switch -q --detach");
    project.launch("").exits(0).says("git merge wave/main/1");
    assert_eq!(project.history("wave/main/1"), ["Start", "Work of A1", "Work of A2"]);
    assert_eq!(project.history("HEAD"), ["Start"]);
}

#[test]
fn a_closed_wave_starts_again_from_what_the_operator_has_made_of_it() {
    let cases = [
        ("git reset -q --hard HEAD~", "2", &["Start", "Work of A1"][..]),
        ("git reset -q --soft HEAD~; commit Squashed", "1", &["Start", "Squashed"]),
        ("git reset -q --soft HEAD~; put a mine; commit Edited", "mine", &["Start", "Edited"]),
    ];
    for (afterwards, content, history) in cases {
        let project = Project::new("true");
        project.solo("a", "put a $(wc -l < $out/tally)").launch("").exits(0);
        project.sh(afterwards);
        project.launch("").exits(0);
        assert_eq!(project.sh("cat a"), content, "{afterwards}");
        assert_eq!(project.history("main"), history, "{afterwards}");
    }
}

#[test]
fn a_gate_does_not_hold_the_operators_commits_against_an_agent() {
    let project = Project::with(json!({ "plugins": { "gates": ["secrets"] } }), "true");
    project.plan("test -e mine", &[project.builder("A1", "a, mine", "put a 1", "")]);
    project.launch(NO_RETRY).exits(1);
    project.sh(r#"put mine 'password = "kq83Hd92LxPw7Zr4Tb6Vn1Yc"'; commit Mine"#);
    project.launch(NO_RETRY).exits(0);
}

#[test]
fn a_relaunch_takes_in_what_the_operator_has_committed() {
    let project = Project::new("true");
    project.plan("test -e mine", &[project.builder("A1", "a", "put a 1", "")]).launch("").exits(1);
    project.sh("put mine 1; commit Mine");
    project.launch("").exits(0).says("main is now at");
    assert_eq!(project.sh("cat a mine; git status -s"), "1\n1");
}

#[test]
fn the_waves_branch_is_never_taken_for_the_operators() {
    let project = Project::new("true");
    project.plan("test -e $HOME/ready", &[project.builder("A1", "a", "put a 1", "")]);
    project.launch("").exits(1);
    project.sh(&format!("touch ~/ready; git switch -q {BRANCH}"));
    project.launch("").exits(1).says("switch back to yours");
    project.sh("git switch -q main");
    project.launch("").exits(0);
    assert_eq!(project.history("main"), ["Start", "Work of A1"]);
}

#[test]
fn a_commit_that_the_operators_branch_lacks_is_not_delivered_with_the_work() {
    for meanwhile in ["git branch -q -m old; git switch -qc main HEAD~", "git switch -qc new HEAD~"]
    {
        let project = Project::new("true");
        project.plan("test -e $HOME/ready", &[project.builder("A1", "a", "put a 1", "")]);
        project.sh("put key 1; commit Oops");
        project.launch("").exits(1);
        project.sh(&format!("touch ~/ready; {meanwhile}"));
        project.launch("").exits(0).says("was not moved: the wave builds on");
        assert_eq!(project.history("HEAD"), ["Start"]);
    }
}

#[test]
fn a_branch_with_unchecked_commits_is_not_offered_for_merging() {
    let project = Project::new("true");
    let late = format!("git switch -q {BRANCH}; put junk 1; commit Junk");
    let sections = "### Depends on\n- A1\n### Exit contract\n- allow-no-change: true";
    let agents =
        [project.builder("A1", "a", "put a 1", ""), project.builder("A2", "b", &late, sections)];
    project.plan("true", &agents).sh("git switch -q --detach");
    project.launch("").exits(1).says("something else moved the branch");

    project.sh(&format!("git branch --force {BRANCH} {BRANCH}~"));
    project.launch("").exits(0).says(&format!("git merge {BRANCH}"));
}
