//! What goes only when it is asked for: the user's replaced files, and plugins.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use wave_registry::{Lock, Store};

use super::sweep::{Sweep, entries};
use super::{Age, Kind};
use crate::Repo;
use crate::desk::Desk;
use crate::launch::Site;

/// The ignored files of the user's that a closed wave's results took the place of.
pub(super) fn clean_replaced(desk: &Desk, is_asked: bool, sweep: &mut Sweep<'_>) -> Result<()> {
    let folder = Site::of(desk)?.map(|site| desk.repo.path(site.attic()));
    let Some(folder) = folder.filter(|it| it.exists()) else { return Ok(()) };
    let name = sweep.name(&folder);
    if is_asked {
        sweep.free_files(Kind::Replaced, &name, vec![folder]);
    } else {
        sweep.keep(
            Kind::Replaced,
            &name,
            "it has the only copy of your files; --replaced frees it",
        );
    }
    Ok(())
}

/// The user's compiled and downloaded plugins that nothing has used for this long.
///
/// The first are made again when needed. `wave plugin sync` fetches the others again, and a run
/// has copies of its own. What is installed or pinned here stays, and so does every approval.
pub(super) fn clean_plugins(repo: &Repo, age: Age, sweep: &mut Sweep<'_>) -> Result<()> {
    if let Some(cache) = repo.sandbox.cache_dir() {
        sweep.free_within(cache, Kind::Cache, &sweep.name(cache), unused(cache, age));
    }
    let store = Store::for_user()?;
    let mut pinned = BTreeSet::<OsString>::new();
    for shelf in [repo.root(), &store.installed()] {
        pinned.extend(Lock::read(shelf)?.plugins.values().map(|it| it.digest.hex().into()));
    }
    let folder = &store.components();
    let mut spare = unused(folder, age);
    spare.retain(|path| path.file_stem().is_none_or(|digest| !pinned.contains(digest)));
    sweep.free_within(folder, Kind::Plugins, &sweep.name(folder), spare);
    Ok(())
}

/// Linux notes a read about once a day, unless the disk is mounted with `noatime`.
fn unused(folder: &Path, Age(age): Age) -> Vec<PathBuf> {
    let is_unused = |path: &PathBuf| {
        let file = path.symlink_metadata().ok().filter(|it| it.is_file());
        let used = file.and_then(|it| it.accessed().ok().max(it.modified().ok()));
        used.and_then(|it| it.elapsed().ok()).is_some_and(|idle| idle >= age)
    };
    entries(folder).into_iter().filter(is_unused).collect()
}
