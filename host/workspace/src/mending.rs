//! Clears up after a git that was killed while it fast-forwarded the user's checkout.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::changes::Entry;
use crate::files::entries;
use crate::git::{Git, ScratchIndex, path_of, records};
use crate::refs::remove_if_stale;
use crate::repository::status;
use crate::{Result, Status};

/// What a fast-forward locks in its own checkout, besides the branch.
const OWN: [&str; 4] = ["index", "HEAD", "ORIG_HEAD", "AUTO_MERGE"];
/// What it locks for all of the repository's checkouts.
const SHARED: [&str; 2] = ["packed-refs", "reftable/tables.list"];

/// Removes the locks that it left. One that may be another git's stays: `git commit` holds the
/// index for as long as its editor is open.
pub(crate) fn clear_locks(folder: &Path, full_name: &str) -> Result<()> {
    let listing = Git::at(folder).run(&["worktree", "list", "--porcelain", "-z"])?;
    let checkouts = records(&listing).filter_map(|line| line.strip_prefix(b"worktree "));
    let (here, anywhere) =
        ([folder.to_owned()], Vec::from_iter(checkouts.map(|it| path_of(it).into())));
    for name in OWN.into_iter().chain(SHARED).chain([full_name]) {
        let file = Git::at(folder).line(&["rev-parse", "--git-path", name])?;
        let is_orphaned = || !has_git(if SHARED.contains(&name) { &anywhere } else { &here });
        remove_if_stale(&folder.join(file).with_added_extension("lock"), is_orphaned)?;
    }
    Ok(())
}

/// git works in the top folder of a checkout, wherever it was started.
fn has_git(checkouts: &[PathBuf]) -> bool {
    let checkouts = Vec::from_iter(checkouts.iter().flat_map(fs::canonicalize));
    entries(Path::new("/proc")).any(|process| {
        fs::read(process.join("comm")).is_ok_and(|name| name == b"git\n")
            && process.join("cwd").read_link().is_ok_and(|cwd| checkouts.contains(&cwd))
    })
}

/// Stages those of `changes` that it had made in the files, and finishes those that it had begun,
/// so that they do not pass for the user's edits. A file with any other content is left alone.
pub(crate) fn adopt_files(folder: &Path, changes: &[Entry]) -> Result<()> {
    let dirty: HashMap<_, _> = status(folder)?.into_iter().map(|it| (it.path, it.code)).collect();
    let is_unstaged = |change: &&Entry| matches!(dirty.get(&change.path), Some([b' ' | b'?', _]));
    let mut touched: Vec<_> = changes.iter().filter(is_unstaged).collect();
    let index = ScratchIndex::new()?;
    let scratch = Git::at(folder).with("GIT_INDEX_FILE", index.path());
    stage(&scratch, &touched)?;
    let different = scratch.paths(&["ls-files", "--modified", "-z"])?;
    let (begun, foreign): (Vec<_>, Vec<_>) =
        different.into_iter().partition(|path| is_blank(folder, path));
    touched.retain(|change| match change.status() {
        Status::Deleted => folder.join(&change.path).symlink_metadata().is_err(),
        _ => !foreign.contains(&change.path),
    });
    // Staging comes last, so that a kill here leaves what the next try can mend too.
    let from_scratch = Git::in_checkout(folder).with("GIT_INDEX_FILE", index.path());
    from_scratch.feed(&["checkout-index", "--force"], &begun)?;
    stage(&Git::in_checkout(folder), &touched)
}

/// git removes a file, makes an empty one and then fills it. Anything else that is at this path,
/// or in place of one of its folders, is the user's.
fn is_blank(checkout: &Path, path: &Path) -> bool {
    let is_link = |part: &Path| !part.as_os_str().is_empty() && checkout.join(part).is_symlink();
    match checkout.join(path).symlink_metadata() {
        _ if path.ancestors().any(is_link) => false,
        Ok(found) => found.is_file() && found.len() == 0,
        Err(error) => error.kind() == ErrorKind::NotFound,
    }
}

fn stage(git: &Git, changes: &[&Entry]) -> Result<()> {
    let input: Vec<_> = changes.iter().flat_map(|change| change.index_info()).collect();
    git.run_with_input(&["update-index", "-z", "--index-info"], &input).map(drop)
}
