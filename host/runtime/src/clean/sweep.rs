//! Removes things, or in a dry run does not, and keeps the account.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::{Item, Kind, Report};

pub(super) struct Sweep<'a> {
    root: &'a Path,
    /// The files that have been counted, since a trace links to the logs.
    counted: HashSet<(u64, u64)>,
    pub(super) report: Report,
}

impl<'a> Sweep<'a> {
    pub(super) fn new(root: &'a Path, dry_run: bool) -> Self {
        Self { root, counted: HashSet::new(), report: Report { dry_run, ..Report::default() } }
    }

    pub(super) fn keep(&mut self, kind: Kind, name: &str, reason: impl Into<String>) {
        let reason = Some(reason.into());
        self.report.kept.push(Item { kind, name: name.into(), bytes: None, reason });
    }

    pub(super) fn fail(&mut self, kind: Kind, name: &str, error: &anyhow::Error) {
        let reason = Some(format!("{error:#}"));
        self.report.failed.push(Item { kind, name: name.into(), bytes: None, reason });
    }

    pub(super) fn free(
        &mut self,
        kind: Kind,
        name: &str,
        bytes: Option<u64>,
        remove: impl FnOnce() -> Result<()>,
    ) {
        if !self.report.dry_run
            && let Err(error) = remove()
        {
            return self.fail(kind, name, &error);
        }
        self.report.freed_bytes += bytes.unwrap_or_default();
        self.report.freed.push(Item { kind, name: name.into(), bytes, reason: None });
    }

    /// Frees those of `paths` that exist, as one item. Each is in the workspace.
    pub(super) fn free_files(&mut self, kind: Kind, name: &str, paths: Vec<PathBuf>) {
        self.free_within(self.root, kind, name, paths);
    }

    /// The same for paths in `base`.
    pub(super) fn free_within(
        &mut self,
        base: &Path,
        kind: Kind,
        name: &str,
        mut paths: Vec<PathBuf>,
    ) {
        paths.retain(|path| path.symlink_metadata().is_ok());
        paths.retain(|path| self.is_direct(kind, base, path));
        if !paths.is_empty() {
            let bytes = paths.iter().map(|path| self.size(path)).sum();
            self.free(kind, name, Some(bytes), || paths.iter().try_for_each(|path| remove(path)));
        }
    }

    /// Whether the way from `base` to `path` has no symbolic link. If it has, `path` is kept.
    pub(super) fn is_direct(&mut self, kind: Kind, base: &Path, path: &Path) -> bool {
        let link = path.ancestors().take_while(|it| *it != base).find(|it| it.is_symlink());
        if let Some(link) = link {
            let reason = format!("{} is a symbolic link", self.name(link));
            self.keep(kind, &self.name(path), reason);
        }
        link.is_none()
    }

    /// The bytes of the files at or under `path` that have not been counted yet.
    pub(super) fn size(&mut self, path: &Path) -> u64 {
        let entries = WalkDir::new(path).follow_root_links(false).into_iter().flatten();
        let files = entries.filter_map(|entry| entry.metadata().ok()).filter(|it| it.is_file());
        files.filter(|it| self.counted.insert((it.dev(), it.ino()))).map(|it| it.len()).sum()
    }

    /// From the workspace root, if it is in there.
    pub(super) fn name(&self, path: &Path) -> String {
        path.strip_prefix(self.root).unwrap_or(path).display().to_string()
    }
}

/// A link inside a folder is removed and not followed.
fn remove(path: &Path) -> Result<()> {
    let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    removed.with_context(|| format!("cannot remove {}", path.display()))
}

/// What is in a folder, in order; nothing if it cannot be listed.
pub(super) fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = listing.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
