//! The refs that are wave's own: its branches, and what it keeps under `refs/wave/`.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use crate::files::remove;
use crate::git::{Git, id_of, path_of};
use crate::{CommitId, Error, Repository, Result};

/// git holds a ref's lock for an instant, so one that stays this long has lost its owner.
const STALE_AFTER: Duration = Duration::from_secs(2);

/// A branch as it is now.
pub(crate) struct Tip {
    pub(crate) commit: CommitId,
    pub(crate) checked_out_in: Option<PathBuf>,
}

impl Repository {
    /// The commit that a branch is at, if it exists.
    pub fn branch(&self, name: &str) -> Result<Option<CommitId>> {
        Ok(self.tip(name)?.map(|tip| tip.commit))
    }

    /// The names of all branches.
    pub fn branches(&self) -> Result<Vec<String>> {
        let names =
            self.git().run(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])?;
        Ok(String::from_utf8_lossy(&names).lines().map(String::from).collect())
    }

    /// Moves a branch from `expected` to `to`, or creates it if none is expected.
    ///
    /// A branch that is at `to` already is a success. One that is elsewhere, or is checked out,
    /// is an error and stays where it is.
    pub fn move_branch(
        &self,
        name: &str,
        expected: Option<&CommitId>,
        to: &CommitId,
    ) -> Result<()> {
        self.swap(name, expected, Some(to))
    }

    /// Deletes a branch that is at `expected`, with the care of [`Self::move_branch`].
    pub fn delete_branch(&self, name: &str, expected: &CommitId) -> Result<()> {
        self.swap(name, Some(expected), None)
    }

    fn swap(&self, name: &str, expected: Option<&CommitId>, to: Option<&CommitId>) -> Result<()> {
        if self.has_arrived(name, expected, to)? {
            return Ok(());
        }
        let full = format!("refs/heads/{name}");
        self.clear_stale_lock(&full)?;
        let old = expected.map_or("", CommitId::as_str);
        let swapped = match to {
            Some(to) => self.git().run(&["update-ref", "-m", "wave", &full, to.as_str(), old]),
            None => self.git().run(&["update-ref", "-d", &full, old]),
        };
        match swapped {
            Err(error) if !self.has_arrived(name, expected, to)? => Err(error),
            _ => Ok(()),
        }
    }

    /// Whether the branch is at `to`. Fails if it is not, and may not go there.
    fn has_arrived(
        &self,
        name: &str,
        expected: Option<&CommitId>,
        to: Option<&CommitId>,
    ) -> Result<bool> {
        let tip = self.tip(name)?;
        let found = tip.as_ref().map(|tip| &tip.commit);
        if found == to {
            return Ok(true);
        }
        let branch = name.to_owned();
        if found != expected {
            return Err(Error::Moved {
                branch,
                expected: expected.cloned(),
                found: found.cloned(),
            });
        }
        match tip {
            Some(Tip { commit, checked_out_in: Some(folder) }) => {
                Err(Error::CheckedOut { branch, folder, at: commit, to: to.cloned() })
            }
            _ => Ok(false),
        }
    }

    pub(crate) fn tip(&self, name: &str) -> Result<Option<Tip>> {
        let full = format!("refs/heads/{name}");
        let format = "--format=%(refname)%00%(objectname)%00%(worktreepath)%00";
        let listing = self.registry()?.run(&["for-each-ref", format, &full])?;
        let fields: Vec<_> = listing.split(|&byte| byte == 0).collect();
        // The name is a pattern to git, which also matches the branches below it.
        let found = fields.chunks_exact(3).find(|row| row[0].trim_ascii_start() == full.as_bytes());
        let Some(&[_, commit, folder]) = found else { return Ok(None) };
        let checked_out_in = Some(path_of(folder)).filter(|folder| folder.is_dir());
        Ok(Some(Tip { commit: id_of(commit)?, checked_out_in: checked_out_in.map(Path::to_owned) }))
    }

    /// git, for commands that read or change the list of worktrees. They fail on meeting a
    /// worktree that is half added, so they take turns.
    pub(crate) fn registry(&self) -> Result<Git> {
        self.git().holding(&self.common.join("wave-worktrees"))
    }

    /// Commits `tree` on `parent`, and keeps that from `git gc` as `refs/wave/<name>`.
    pub(crate) fn keep(
        &self,
        name: &str,
        tree: &str,
        parent: &CommitId,
        message: &str,
    ) -> Result<CommitId> {
        let commit = self.commit(tree, &[parent.as_str()], message)?;
        let full = format!("refs/wave/{name}");
        self.clear_stale_lock(&full)?;
        // The reflog holds on to whatever had this name before.
        self.git().run(&["update-ref", "--create-reflog", &full, commit.as_str()])?;
        Ok(commit)
    }

    /// All that is kept under `refs/wave/`, by the rest of its name.
    pub fn kept(&self) -> Result<Vec<(String, CommitId)>> {
        let format = "--format=%(refname:lstrip=2) %(objectname)";
        let listing = self.git().run(&["for-each-ref", format, "refs/wave"])?;
        let listing = String::from_utf8_lossy(&listing);
        let rows = listing.lines().filter_map(|row| row.split_once(' '));
        rows.map(|(name, commit)| Ok((name.into(), commit.parse()?))).collect()
    }

    /// Deletes `refs/wave/<name>`, unless it has moved from `commit`.
    pub fn release(&self, name: &str, commit: &CommitId) -> Result<()> {
        let full = format!("refs/wave/{name}");
        self.git().run(&["update-ref", "--no-deref", "-d", &full, commit.as_str()]).map(drop)
    }

    pub(crate) fn clear_stale_lock(&self, full_name: &str) -> Result<()> {
        let Some(name) = crate::files::inside(Path::new(full_name)) else { return Ok(()) };
        remove_if_stale(&self.common.join(name).with_added_extension("lock"), || true)
    }
}

/// Waits for a lock to go, or to grow stale. It is then removed, if it `is_orphaned`.
pub(crate) fn remove_if_stale(lock: &Path, is_orphaned: impl Fn() -> bool) -> Result<()> {
    let since = Instant::now();
    while let Ok(made) = lock.metadata().and_then(|found| found.modified()) {
        if made.elapsed().unwrap_or_else(|_| since.elapsed()) > STALE_AFTER {
            return if is_orphaned() { remove(lock) } else { Ok(()) };
        }
        thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}
