//! Which paths differ between two trees, and commits with only some of those differences.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::files::name_of;
use crate::git::{Git, ScratchIndex, path_of, records};
use crate::{CommitId, Repository, Result, TreeId};

/// What happened to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It is new.
    Added,
    /// Its content, mode or kind changed.
    Modified,
    /// It is gone.
    Deleted,
}

/// A file, link or submodule that differs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// Its path in the workspace. A byte that is not UTF-8 reads `\xNN`.
    pub path: String,
    /// What happened to it.
    pub status: Status,
}

/// [`Repository::changes`] between two snapshots of `root`, whose repository needs no commits.
pub fn changes(root: &Path, from: &TreeId, to: &TreeId) -> Result<Vec<Change>> {
    Repository::locate(root)?.changes(from, to)
}

impl Repository {
    /// The paths that differ, in order. A rename is a deletion and an addition.
    pub fn changes(&self, from: &TreeId, to: &TreeId) -> Result<Vec<Change>> {
        let entries = self.compare("--no-renames", from.as_str(), to.as_str())?;
        Ok(entries
            .iter()
            .map(|entry| Change { path: name_of(&entry.path), status: entry.status() })
            .collect())
    }

    /// A commit on `base` with the changes of `from` to `paths` only, kept as `refs/wave/<keep_as>`.
    ///
    /// The paths are those of [`Self::changes`]. Where a file replaces a folder or the reverse,
    /// the new is left out unless the deletion of all the old is chosen too.
    pub fn select(
        &self,
        base: &CommitId,
        from: &CommitId,
        paths: &[String],
        keep_as: &str,
        message: &str,
    ) -> Result<CommitId> {
        let paths: HashSet<_> = paths.iter().collect();
        let (mut chosen, left): (Vec<_>, Vec<_>) = self
            .compare("--no-renames", base.as_str(), from.as_str())?
            .into_iter()
            .partition(|entry| paths.contains(&self.name(&entry.path)));
        if left.is_empty() {
            return self.keep(keep_as, &from.tree(), base, message);
        }
        let staying = left.iter().filter(|entry| entry.status() == Status::Deleted);
        let files: HashSet<_> = staying.map(|entry| entry.path.as_path()).collect();
        let folders: HashSet<_> = files.iter().flat_map(|path| path.ancestors()).collect();
        chosen.retain(|entry| {
            !folders.contains(entry.path.as_path())
                && !entry.path.ancestors().any(|parent| files.contains(parent))
        });
        chosen.sort_by_key(|entry| entry.status() != Status::Deleted);

        let index = ScratchIndex::new()?;
        let git = self.git().with("GIT_INDEX_FILE", index.path());
        git.run(&["read-tree", base.as_str()])?;
        let input: Vec<_> = chosen.iter().flat_map(Entry::index_info).collect();
        git.run_with_input(&["update-index", "-z", "--index-info"], &input)?;
        let tree: TreeId = git.id(&["write-tree"])?;
        self.keep(keep_as, tree.as_str(), base, message)
    }

    pub(crate) fn compare(&self, renames: &str, from: &str, to: &str) -> Result<Vec<Entry>> {
        let query = ["diff-tree", "-r", "-z", "--ignore-submodules=none", renames, from, to, "--"];
        Ok(entries(&self.objects().run(&query)?))
    }

    /// git with no files and no index, so that no `.gitattributes` can pass text off as binary.
    pub(crate) fn objects(&self) -> Git {
        Git::at(&self.common)
            .set(&["core.attributesFile=/dev/null"])
            .with("GIT_DIR", ".")
            .with("GIT_WORK_TREE", ".")
            .with("GIT_INDEX_FILE", "wave-no-index")
    }
}

/// The mode of a submodule.
pub(crate) const GITLINK: &str = "160000";

/// A record of git's raw diff format.
pub(crate) struct Entry {
    pub(crate) path: PathBuf,
    pub(crate) old_path: Option<PathBuf>,
    pub(crate) mode: String,
    object: String,
    pub(crate) letter: char,
}

impl Entry {
    pub(crate) fn status(&self) -> Status {
        match self.letter {
            'A' => Status::Added,
            'D' => Status::Deleted,
            _ => Status::Modified,
        }
    }

    /// A deletion has mode 0, which is also how `--index-info` spells it.
    pub(crate) fn index_info(&self) -> Vec<u8> {
        let fields = format!("{} {}\t", self.mode, self.object);
        [fields.as_bytes(), self.path.as_os_str().as_bytes(), b"\0"].concat()
    }
}

/// Each is `:<mode> <mode> <hash> <hash> <letter>`, the old path of a rename, and the path.
pub(crate) fn entries(output: &[u8]) -> Vec<Entry> {
    let mut records = records(output);
    let next = || {
        let header = String::from_utf8_lossy(records.next()?);
        let [_, mode, _, object, status] = header.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let letter = status.chars().next()?;
        let old_path = if letter == 'R' { Some(path_of(records.next()?).into()) } else { None };
        let path = path_of(records.next()?).into();
        Some(Entry { path, old_path, mode: mode.into(), object: object.into(), letter })
    };
    std::iter::from_fn(next).collect()
}
