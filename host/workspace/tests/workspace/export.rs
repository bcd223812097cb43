use std::path::PathBuf;

use wave_workspace::{Error, export, overlay};

use crate::repo::{Repo, contents};

#[test]
fn new_tests_are_laid_over_the_old_code() {
    let repo = Repo::new("put code old; put tests/a old; put run x; chmod +x run");
    let before = repo.snapshot();
    repo.sh("put code new; put tests/a new; put tests/b new; put 'x[1]' new; put lib/c.test new");
    let after = repo.snapshot();
    let trial = repo.beside("not yet/there");

    export(&repo.root(), &before, &trial).unwrap();
    overlay(&repo.root(), &after, &["tests/", "x[1]", "*.test"].map(PathBuf::from), &trial)
        .unwrap();

    assert_eq!(contents(&trial), "code=old lib/c.test=new run=x tests/a=new tests/b=new x[1]=new");
    repo.sh("test -x '../not yet/there/run'");
}

#[test]
fn a_path_that_is_not_in_the_tree_is_named_and_nothing_is_written() {
    let repo = Repo::new("put a 1");
    let (tree, trial) = (repo.snapshot(), repo.beside("trial"));
    let error = overlay(&repo.root(), &tree, &["a".into(), "typo".into()], &trial).unwrap_err();
    assert!(matches!(error, Error::NotInTree { path, .. } if path.as_os_str() == "typo"));
    assert!(overlay(&repo.root(), &tree, &["../repo/a".into()], &trial).is_err());
    assert_eq!(contents(&trial), "");
}

#[test]
fn an_overlay_does_not_write_through_a_link() {
    let repo = Repo::new("mkdir ../outside; ln -s ../outside tests");
    let trial = repo.beside("trial");
    export(&repo.root(), &repo.snapshot(), &trial).unwrap();
    repo.sh("rm tests; put tests/a 1");

    overlay(&repo.root(), &repo.snapshot(), &["tests".into()], &trial).unwrap();
    assert_eq!([contents(&trial), contents(&repo.beside("outside"))], ["tests/a=1", ""]);
}

#[test]
fn the_folder_may_be_inside_the_repository() {
    let repo = Repo::new("put a 1; commit; put a 2");
    let trial = repo.root().join(".wave/trial");
    export(&repo.root(), &repo.snapshot(), &trial).unwrap();
    assert_eq!(contents(&trial), "a=2");
}
