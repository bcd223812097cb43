//! Moves the user's own branch and files, when that loses nothing.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::changes::Entry;
use crate::files::{entries, read, remove, replace};
use crate::git::Git;
use crate::repository::status;
use crate::{CommitId, Error, Repository, Result, mending};

/// In the git folder: the file that is locked during a fast-forward.
const TURN: &str = "wave-forward";

/// In the git folder: the commit of a fast-forward that git has not been seen to end.
const INTENT: &str = "wave-forward-to";

/// What git leaves in a checkout's git folder while the user is in the middle of something.
pub(crate) const OPERATIONS: [(&str, &str); 7] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("sequencer", "cherry-pick"),
    ("BISECT_START", "bisect"),
];

/// Why a branch was not fast-forwarded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsafe {
    /// The branch is gone.
    #[error("the branch no longer exists")]
    Missing,
    /// It would take a merge.
    #[error("the branch has new commits")]
    Diverged,
    /// The user is in the middle of this operation.
    #[error("a {0} is under way")]
    Busy(&'static str),
    /// These files hold something that is not committed.
    #[error("it would overwrite uncommitted {}", some_of(.0))]
    Overwrites(Vec<String>),
    /// git gave this reason.
    #[error("git refused: {0}")]
    Refused(String),
}

impl Repository {
    /// Moves `branch` forward to `to`, with its files if it is checked out. A branch that has `to`
    /// already is a success. Uncommitted and staged work on other files stays as it is.
    pub fn fast_forward(&self, branch: &str, to: &CommitId) -> Result<Result<(), Unsafe>> {
        // Waits for a fast-forward that a killed process began.
        drop(self.git().holding(&self.common.join(TURN))?);
        let intent = self.common.join(INTENT);
        let was_cut_short = read(&intent)? == to.as_str().as_bytes();
        let outcome = self.forward(branch, to, was_cut_short)?;
        remove(&intent).map(|()| outcome)
    }

    fn forward(
        &self,
        branch: &str,
        to: &CommitId,
        was_cut_short: bool,
    ) -> Result<Result<(), Unsafe>> {
        let Some(tip) = self.tip(branch)? else { return Ok(Err(Unsafe::Missing)) };
        let full = format!("refs/heads/{branch}");
        // git reports a submodule's git folder as its checkout.
        let folder = match self.head()?.branch {
            Some(here) if here == branch => Some(self.top.clone()),
            _ => tip.checked_out_in,
        };
        if was_cut_short && let Some(folder) = &folder {
            mending::clear_locks(folder, &full)?;
        }
        if self.is_ancestor(to, &tip.commit)? {
            return Ok(Ok(()));
        }
        if !self.is_ancestor(&tip.commit, to)? {
            return Ok(Err(Unsafe::Diverged));
        }
        if self.is_being_rebased(&full)? {
            return Ok(Err(Unsafe::Busy("rebase")));
        }
        let Some(folder) = folder else {
            self.clear_stale_lock(&full)?;
            let update = ["update-ref", "-m", "wave", &full, to.as_str(), tip.commit.as_str()];
            return self.unless_refused(self.git().run(&update));
        };
        if let Some(operation) = operation_in(&folder)? {
            return Ok(Err(Unsafe::Busy(operation)));
        }
        let changes = self.compare("--no-renames", tip.commit.as_str(), to.as_str())?;
        if was_cut_short
            && let Err(refusal) = self.unless_refused(mending::adopt_files(&folder, &changes))?
        {
            return Ok(Err(refusal));
        }
        match self.edits_among(&folder, changes)? {
            lost if lost.is_empty() => self.unless_refused(self.merge_into(&folder, to)),
            lost => Ok(Err(Unsafe::Overwrites(lost))),
        }
    }

    fn merge_into(&self, folder: &Path, to: &CommitId) -> Result<Vec<u8>> {
        let git = Git::in_checkout(folder).holding(&self.common.join(TURN))?;
        replace(&self.common.join(INTENT), to.as_str().as_bytes())?;
        let safely = ["--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore"];
        git.run(&[&["merge", "--quiet"], &safely[..], &[to.as_str()]].concat())
    }

    fn unless_refused<T>(&self, result: Result<T>) -> Result<Result<(), Unsafe>> {
        match result {
            Err(Error::Git { message, .. }) => Ok(Err(self.refusal(&message))),
            other => other.map(|_| Ok(())),
        }
    }

    /// HEAD is detached during a rebase, so the branch does not show as checked out.
    fn is_being_rebased(&self, full_name: &str) -> Result<bool> {
        for git_dir in entries(&self.common.join("worktrees")).chain([self.common.clone()]) {
            for state in ["rebase-merge/head-name", "rebase-apply/head-name"] {
                if read(&git_dir.join(state))?.trim_ascii() == full_name.as_bytes() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// git protects the rest, but would bring back a file that the user has deleted.
    fn edits_among(&self, folder: &Path, changes: Vec<Entry>) -> Result<Vec<String>> {
        let changed: HashSet<PathBuf> = changes.into_iter().map(|entry| entry.path).collect();
        let edited = status(folder)?.into_iter().filter(|dirty| dirty.code[1] != b' ');
        let lost = edited.filter(|dirty| changed.contains(&dirty.path));
        Ok(lost.map(|dirty| self.name(&dirty.path)).collect())
    }

    /// git lists the files in its way, indented by a tab.
    fn refusal(&self, message: &str) -> Unsafe {
        let listed = message.lines().filter_map(|line| line.strip_prefix('\t'));
        let paths: Vec<_> = listed.map(|path| self.name(Path::new(path))).collect();
        if paths.is_empty() {
            let reason = message.lines().next().unwrap_or_default();
            Unsafe::Refused(
                reason
                    .trim_start_matches("error: ")
                    .trim_start_matches("fatal: ")
                    .trim_end_matches('.')
                    .into(),
            )
        } else {
            Unsafe::Overwrites(paths)
        }
    }
}

/// What the user is in the middle of in a checkout.
pub(crate) fn operation_in(folder: &Path) -> Result<Option<&'static str>> {
    let git = Git::at(folder);
    let git_dir = git.line(&["rev-parse", "--absolute-git-dir"])?;
    let mut refs = Vec::new();
    for &name in operation_refs(&git_dir) {
        refs.extend(git.ask(&["rev-parse", "--quiet", "--verify", name], &[])?.0.then_some(name));
    }
    let is_there = |mark: &str| refs.contains(&mark) || git_dir.join(mark).exists();
    Ok(OPERATIONS.iter().find(|(mark, _)| is_there(mark)).map(|(_, name)| *name))
}

/// Those of [`OPERATIONS`] that are no files in `git_dir`, because it keeps refs in a reftable.
pub(crate) fn operation_refs(git_dir: &Path) -> &'static [&'static str] {
    if git_dir.join("reftable").is_dir() { &["CHERRY_PICK_HEAD", "REVERT_HEAD"] } else { &[] }
}

fn some_of(paths: &[String]) -> String {
    match paths.split_at_checked(3) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => paths.join(", "),
    }
}
