use std::process::{Command, Stdio};

use wave_workspace::Error;

use crate::repo::{Repo, contents};

const WAVE: &str = "put a 1; put b 1; put in/c 1; commit; git switch -qc wave; put a 2; put new/x 2; commit; git switch -q main";

fn forward(repo: &Repo) -> Result<(), String> {
    repo.open().fast_forward("main", &repo.id("wave")).unwrap().map_err(|reason| reason.to_string())
}

#[test]
fn unrelated_work_stays_as_it_is() {
    let repo = Repo::new(&format!(
        "{WAVE}; put b 2; git add b; put b 3; put mine 1; touch -t 202001010000 a"
    ));
    for _ in 0..2 {
        assert_eq!(forward(&repo), Ok(()));
        assert_eq!(repo.id("main"), repo.id("wave"));
        assert_eq!(contents(&repo.root()), "a=2 b=3 in/c=1 mine=1 new/x=2");
        assert_eq!(repo.sh("git status -s; git show :b"), "MM b\n?? mine\n2");
    }
}

#[test]
fn the_files_move_only_where_the_branch_is_checked_out() {
    let cases = [
        ("git switch -qc other", "repo", "a=1 b=1 in/c=1"),
        ("git switch -qc other; git worktree add -q ../w main", "w", "a=2 b=1 in/c=1 new/x=2"),
        ("git sparse-checkout set in", "repo", "a=2 b=1 in/c=1"),
        ("git read-tree -mu wave", "repo", "a=2 b=1 in/c=1 new/x=2"),
    ];
    for (user, folder, files) in cases {
        let repo = Repo::new(&format!("{WAVE}; {user}"));
        assert_eq!(forward(&repo), Ok(()), "{user}");
        assert_eq!(
            (repo.id("main"), contents(&repo.beside(folder))),
            (repo.id("wave"), files.into())
        );
    }
}

#[test]
fn anything_in_the_way_is_a_reason_and_nothing_changes() {
    let cases = [
        ("put b 2; commit", "the branch has new commits"),
        ("put a 3; git config merge.autoStash true", "it would overwrite uncommitted a"),
        ("put a 3; git add a", "it would overwrite uncommitted a"),
        ("rm a", "it would overwrite uncommitted a"),
        ("put new/x 3", "it would overwrite uncommitted new/x"),
        ("put new 3", "it would overwrite uncommitted new"),
        ("put .gitignore new; put new/x 3", "it would overwrite uncommitted new/x"),
        ("git merge -q --no-ff --no-commit wave", "a merge is under way"),
        ("git rebase -q --root --exec false || :", "a rebase is under way"),
        ("touch -t 202001010000 .git/index.lock", "git refused: Unable to create"),
    ];
    for (user, reason) in cases {
        let repo = Repo::new(&format!("{WAVE}; {user}"));
        let state = || (repo.id("main"), contents(&repo.root()), repo.sh("git ls-files -s"));
        let before = state();
        let found = forward(&repo).expect_err(user);
        assert!(found.starts_with(reason), "{user}: {found}");
        assert_eq!(state(), before, "{user}");
    }
}

/// A repository whose fast-forward was killed at `m`, once it had deleted `b` and written `a`.
fn cut_short() -> Repo {
    let repo = Repo::new(
        "put a 1; put b 1; put m 1; put y/z 1; commit; git switch -qc wave
        put a 2; rm b; put c/new 2; put m 2; put y/z 2; commit; git switch -q main; put mine 1
        put .git/info/attributes 'm filter=kill'; git config filter.kill.smudge 'kill -9 $PPID'",
    );
    let killed = repo.open().fast_forward("main", &repo.id("wave")).unwrap_err();
    assert!(matches!(killed, Error::Killed { .. }), "{killed}");
    assert_eq!(contents(&repo.root()), "a=2 c/new=2 mine=1 y/z=1");
    repo.sh("rm .git/info/attributes; test -e .git/index.lock; touch -t 202001010000 .git/*.lock");
    repo
}

#[test]
fn one_whose_git_was_killed_is_finished() {
    let repo = cut_short();
    repo.sh("touch -t 202001010000 .git/HEAD.lock .git/ORIG_HEAD.lock .git/refs/heads/main.lock");
    assert_eq!(forward(&repo), Ok(()));
    assert_eq!(contents(&repo.root()), "a=2 c/new=2 m=2 mine=1 y/z=2");
    assert_eq!(repo.sh("git status -s; find .git -name '*.lock'"), "?? mine\n");
    assert_eq!(repo.id("main"), repo.id("wave"));
}

#[test]
fn what_the_user_has_done_since_the_kill_is_kept() {
    let repo = cut_short();
    repo.sh("put a 3; put b 3");
    assert_eq!(forward(&repo), Err("it would overwrite uncommitted a, b".into()));
    assert_eq!(contents(&repo.root()), "a=3 b=3 c/new=2 m=2 mine=1 y/z=1");
}

#[test]
fn a_file_that_the_user_has_put_in_place_of_a_folder_is_not_taken_for_half_written() {
    let repo = cut_short();
    repo.sh("rm -r y; put y 3");
    assert_eq!(forward(&repo), Err("it would overwrite uncommitted y/z".into()));
    assert_eq!(contents(&repo.root()), "a=2 c/new=2 m=2 mine=1 y=3");
}

#[test]
fn neither_is_a_link_in_place_of_a_folder() {
    let repo = cut_short();
    repo.sh("rm -r y; mkdir ../empty; ln -s ../empty y");
    assert_eq!(forward(&repo), Err("it would overwrite uncommitted y/z".into()));
    assert!(repo.root().join("y").is_symlink());
}

#[test]
fn a_mending_that_is_killed_too_is_finished() {
    let repo = cut_short();
    repo.sh("put .git/info/attributes 'm filter=kill'");
    let killed = repo.open().fast_forward("main", &repo.id("wave")).unwrap_err();
    assert!(matches!(killed, Error::Killed { .. }), "{killed}");
    repo.sh("rm .git/info/attributes");
    assert_eq!(forward(&repo), Ok(()));
    assert_eq!(contents(&repo.root()), "a=2 c/new=2 m=2 mine=1 y/z=2");
}

#[test]
fn a_lock_that_may_be_another_gits_stays() {
    let repo = cut_short();
    let mut other = Command::new("git");
    other.args(["cat-file", "--batch"]).current_dir(repo.root()).stdin(Stdio::piped());
    let mut other = other.spawn().unwrap();
    assert!(forward(&repo).unwrap_err().starts_with("git refused: Unable to create"));
    other.wait().unwrap();
    assert!(repo.root().join(".git/index.lock").exists());
}

#[test]
fn a_shared_lock_stays_while_git_runs_in_another_worktree() {
    let repo = cut_short();
    repo.sh("git worktree add -q --detach ../w; touch -t 202001010000 .git/packed-refs.lock");
    let mut other = Command::new("git");
    other.args(["cat-file", "--batch"]).current_dir(repo.root().join("../w")).stdin(Stdio::piped());
    let mut other = other.spawn().unwrap();
    // Whether git then goes ahead depends on its version.
    let _ = forward(&repo);
    other.wait().unwrap();
    assert!(repo.root().join(".git/packed-refs.lock").exists());
    assert!(!repo.root().join(".git/index.lock").exists());
}
