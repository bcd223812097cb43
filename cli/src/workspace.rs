//! Finds the workspace that the current folder belongs to.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use wave_plan::CONFIG_FILE;

/// Where a search ends.
const TOPS: [&str; 3] = [CONFIG_FILE, ".wave/state", ".git"];
/// A workspace needs no config. But under one, this is a project's folder.
const WAVES: &str = "docs/plans/waves";

/// The nearest workspace at or above `folder`, or else the top of its git repository.
///
/// The search stays among folders that have one owner, since a config names programs to run and
/// anybody can leave one in a place like `/tmp`.
pub(crate) fn around(folder: &Path) -> Option<&Path> {
    let owner = |path: &Path| path.symlink_metadata().ok().map(|it| it.uid());
    let expected = owner(folder)?;
    let has = |folder: &Path, name: &str| folder.join(name).symlink_metadata().is_ok();
    let is_private = |path: &&Path| {
        const WORLD_WRITABLE: u32 = 0o002;
        path.metadata().is_ok_and(|it| it.uid() == expected && it.mode() & WORLD_WRITABLE == 0)
    };
    let candidates =
        || [folder].into_iter().chain(folder.ancestors().skip(1).take_while(is_private));
    let top = candidates().find(|it| TOPS.iter().any(|sign| has(it, sign)));
    top.filter(|top| has(top, CONFIG_FILE))
        .or_else(|| candidates().find(|it| Some(*it) == top || has(it, WAVES)))
}
