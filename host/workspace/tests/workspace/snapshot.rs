use wave_workspace::{TreeId, snapshot};

use crate::repo::{Repo, round_trip};

#[track_caller]
fn check(script: &str, folder: &str, expected: &str) {
    assert_eq!(round_trip(&Repo::new(script).root().join(folder), &[]), expected);
}

#[test]
fn a_clean_tree_has_the_hash_of_its_commit_and_an_undone_edit_restores_it() {
    let repo = Repo::new("put a 1; put dir/b 2; commit");
    let clean = repo.snapshot();
    assert_eq!(clean, repo.sh("git rev-parse HEAD^{tree}").trim().parse().unwrap());
    repo.sh("put a 2");
    assert_ne!(repo.snapshot(), clean);
    repo.sh("put a 1");
    assert_eq!(repo.snapshot(), clean);
}

#[test]
fn the_files_count_and_not_what_is_staged() {
    let script = "put edited 1; put gone 1; put old.log 1; commit; put .gitignore '*.log'
        put edited 2; git add edited; put edited 3; rm gone; put new 1; put new.log 1; put old.log 2
        put planned 1; git add -N planned; mkfifo pipe";
    check(script, "", ".gitignore=*.log edited=3 new=1 old.log=2 planned=1");
}

#[test]
fn a_repository_needs_no_commits_or_files() {
    check("", "", "");
    check("put a 1", "", "a=1");
    check("mkdir sub; put a 1", "sub", "");
}

#[test]
fn names_stay_text_and_paths_may_change_their_kind() {
    check("put '-a b' 1; put ':(x)*' 2; put 'é\n' 3", "", "-a b=1 :(x)*=2 é\n=3");
    let script = "put a 1; put b/x 1; put c/x 1; put d/x 1; commit
        rm -r a b c; put a/x 2; put b 2; ln -s d c";
    check(script, "", "a/x=2 b=2 c->d d/x=1");
}

#[test]
fn nothing_in_the_index_hides_an_edit() {
    let script = "put a 1; put b 1; put c 1; commit; git update-index --assume-unchanged a c
        git update-index --skip-worktree b; git update-index --split-index; put a 2; put b 2; rm c";
    check(script, "", "a=2 b=2");
    let same_second_same_size = "git config core.trustctime false; put a 1; touch -t 202001010000 a
        commit; put a 2; touch -t 202001010000 a .git/index";
    check(same_second_same_size, "", "a=2");
}

#[test]
fn a_sparse_checkout_keeps_the_files_it_does_not_show() {
    let script =
        "put in/a 1; put out/b 1; commit; git sparse-checkout set --sparse-index in; put in/a 2";
    check(script, "", "in/a=2 out/b=1");
}

#[test]
fn a_merge_conflict_is_no_obstacle() {
    let script = "put a 0; put sub/b 0; commit; git checkout -qb other; put a 1; commit
        git checkout -q main; put a 2; commit; git merge other || put a 3";
    check(script, "", "a=3 sub/b=0");
    check(script, "sub", "b=0");
}

#[test]
fn a_subfolder_or_a_linked_worktree_is_a_root_of_its_own() {
    check("put a 1; put sub/b 1; commit; put sub/b 2; put sub/c/d 3; put e 4", "sub", "b=2 c/d=3");
    let script = "put a 1; commit; git worktree add -q ../linked; put a 2; put ../linked/b 3";
    check(script, "../linked", "a=1 b=3");
}

#[test]
fn nested_repositories_count_file_by_file() {
    let script = "git init -q new; put new/a 1; put new/.gitignore x; put new/x 1
        git init -q new/deeper; put new/deeper/b 2";
    check(script, "", "new/.gitignore=x new/a=1 new/deeper/b=2");
    let script = "git init -q ../lib; (cd ../lib; put a 1; put b 1; commit)
        git -c protocol.file.allow=always submodule -q add ../lib; rm .gitmodules; commit
        put lib/a 2; rm lib/b; put lib/c 3";
    check(script, "", "lib/a=2 lib/c=3");
}

#[test]
fn excluded_paths_are_left_out_even_if_tracked() {
    let repo = Repo::new(
        "put state/old 1; put a 1; commit; put state/new 1; put states 1; put x/y 1; put z 1",
    );
    let excluded =
        ["./state/".into(), repo.root().join("x/y"), "x/../z".into(), "/elsewhere".into()];
    assert_eq!(round_trip(&repo.root(), &excluded), "a=1 states=1");
}

#[test]
fn there_is_no_tree_where_git_does_not_look() {
    let repo = Repo::new("put .gitignore scratch; put scratch/deep/a 1; mkdir ../plain");
    for root in ["../plain", "scratch", "scratch/deep", ".git"] {
        assert_eq!(snapshot(&repo.root().join(root), &[]).unwrap(), None, "{root}");
    }
    assert!(snapshot(&repo.beside("missing"), &[]).is_err());
}

#[test]
fn the_repository_gains_only_objects_and_runs_no_hook() {
    let repo = Repo::new(
        "put a 1; commit; put a 2; git stash -q; put a 3; git add a; put b 1
        put .git/hooks/post-index-change '#!/bin/sh\ntouch .git/hook-ran'; chmod +x .git/hooks/*
        git config core.fsmonitor .git/hooks/post-index-change; git config core.splitIndex true",
    );
    let state = || repo.sh("find .git -name objects -prune -o -type f -exec cksum {} + | sort");
    let before = state();
    assert_eq!(round_trip(&repo.root(), &[]), "a=3 b=1");
    assert_eq!(state(), before);
}

#[test]
fn only_a_hash_is_a_tree_id() {
    assert!("--output=x".parse::<TreeId>().is_err());
    check("rm -rf .git; git init -q --object-format=sha256; put a 1", "", "a=1");
}
