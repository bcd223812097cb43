use wave_workspace::tracked_along;

use crate::repo::{Repo, SUBMODULE};

const FILES: &str = "put .s-not 1; put .S/upper 1; put .s/in/a 1; put .s/in/b 1; put .s0 1
    put .r/$(printf '%0200d' 0) 1; put way 1; put z/.s/deep 1; put zz 1";

fn found(repo: &Repo, root: &str, paths: &[&str]) -> String {
    let root = repo.beside(root).canonicalize().unwrap();
    let name = |it: wave_workspace::Tracked| {
        let mark = if it.is_submodule { "@" } else { "" };
        format!("{}{mark}", it.path.strip_prefix(&root).unwrap().display())
    };
    Vec::from_iter(tracked_along(&root, paths).unwrap().into_iter().map(name)).join(" ")
}

#[test]
fn every_form_of_the_index_gives_the_same_answer() {
    // With a config that git cannot read, an answer can only have come from the index itself.
    let no_git = "put .git/config [";
    let forms = [
        ("", no_git),
        ("", &format!("git update-index --skip-worktree .s-not; {no_git}")),
        ("", &format!("git update-index --index-version 4; {no_git}")),
        ("rm -rf .git; git init -q --object-format=sha256", no_git),
        ("", "git update-index --split-index"),
    ];
    for (before, after) in forms {
        let repo = Repo::new(&format!("{before}\n{FILES}; commit; put .s/mine 1; {after}"));
        let along = found(&repo, "repo", &[".s", "./way/to/it"]);
        assert_eq!(along, ".S/upper .s/in/a .s/in/b way", "{before}{after}");
        assert_eq!(found(&repo, "repo/z", &[".s/"]), ".s/deep", "{before}{after}");
        assert_eq!(found(&repo, "repo", &[".s/out", "y"]), "", "{before}{after}");
    }
}

#[test]
fn worktrees_and_submodules_have_indexes_of_their_own() {
    let repo = Repo::new(&format!(
        "{SUBMODULE}; git worktree add -q ../w; mkdir ../plain; cd ../w; put new 1; git add new"
    ));
    assert_eq!(found(&repo, "repo", &["lib/state", "new"]), "lib@");
    assert_eq!(found(&repo, "w", &["new"]), "new");
    assert_eq!(found(&repo, "repo/lib", &["a"]), "a");
    assert_eq!(found(&repo, "plain", &["a"]), "");
    assert_eq!(found(&Repo::new("put a 1"), "repo", &["a"]), "");
}
