use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use crate::git::{Git, ScratchIndex};
use crate::{Error, Result, TreeId};

/// Writes every file of `tree`, a snapshot of `root`, into the folder `into`.
///
/// The folder is created if it is missing. Files of the same name are replaced, and others stay.
pub fn export(root: &Path, tree: &TreeId, into: &Path) -> Result<()> {
    let index = ScratchIndex::new()?;
    load(root, tree, into, &index)?.run(&["checkout-index", "--force", "--all"]).map(drop)
}

/// Like [`export`], but only for `paths`: files, folders or globs, relative to `root`.
///
/// If one of them matches nothing in `tree`, nothing is written.
pub fn overlay(root: &Path, tree: &TreeId, paths: &[PathBuf], into: &Path) -> Result<()> {
    let index = ScratchIndex::new()?;
    let git = load(root, tree, into, &index)?;
    let mut files = Vec::new();
    for path in paths {
        // With `./` in front, a leading colon is part of the name.
        let pattern = Path::new(".").join(path.strip_prefix(root).unwrap_or(path));
        let matches =
            git.paths(&[OsStr::new("ls-files"), OsStr::new("-z"), pattern.as_os_str()])?;
        if matches.is_empty() {
            return Err(Error::NotInTree { path: path.clone(), tree: tree.clone() });
        }
        files.extend(matches);
    }
    git.feed(&["checkout-index", "--force"], &files)
}

/// git with `tree` in `index`, and `into` as its working tree.
fn load(root: &Path, tree: &TreeId, into: &Path, index: &ScratchIndex) -> Result<Git> {
    let git_dir = Git::at(root).line(&["rev-parse", "--absolute-git-dir"])?;
    fs::create_dir_all(into).map_err(Error::io("create", into))?;
    let git = Git::at(into)
        .with("GIT_DIR", &git_dir)
        .with("GIT_WORK_TREE", Path::new("."))
        .with("GIT_INDEX_FILE", index.path());
    git.run(&["read-tree", "--no-recurse-submodules", tree.as_str()])?;
    Ok(git)
}
