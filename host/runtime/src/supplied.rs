//! Refuses what a repository may not bring: `wave`'s state, and links that would redirect a write.
//!
//! What git tracks came with the repository. Anything else, such as a `.tmp` that leads to another
//! disk, is the user's own choice.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use wave_plan::{ADHOC_DIR, Lane};
use wave_workspace::{Tracked, checkout_around, tracked_along};

use crate::Repo;
use crate::memory::MEMORY_DIR;
use crate::repo::STATE_DIR;

/// The folders that `wave` writes in, whatever the config says.
const OWN_FOLDERS: [&str; 8] = [
    STATE_DIR,
    ADHOC_DIR,
    MEMORY_DIR,
    ".wave/planner",
    ".wave/projects",
    ".wave/upgrade-history",
    ".wave/vault-backfill",
    ".tmp/wave-benchmarks",
];

impl Repo {
    /// Fails if the repository supplies a log, a queue or a job, or redirects one of `wave`'s folders.
    pub fn refuse_supplied_state(&self) -> Result<()> {
        self.refuse_supplied(&OWN_FOLDERS)
    }

    /// The same for the folders that the config chooses. Plain files may be committed there, as
    /// reports are.
    pub(crate) fn refuse_supplied_links(&self, lane: &Lane) -> Result<()> {
        self.refuse_supplied(&[&lane.paths.state_dir, &lane.paths.orchestrator_dir])
    }

    fn refuse_supplied(&self, folders: &[&str]) -> Result<()> {
        for Tracked { path, is_submodule } in tracked_along(self.root(), folders)? {
            let Ok(found) = path.symlink_metadata() else { continue };
            let name = path.strip_prefix(self.root()).unwrap_or(&path);
            let is_state = Path::new(&name.as_os_str().to_ascii_lowercase()).starts_with(STATE_DIR);
            let is_placeholder = [".gitignore", ".gitkeep"].iter().any(|it| name.ends_with(it));
            let what = if is_submodule {
                "a submodule where wave keeps its state"
            } else if found.is_symlink() {
                "a symbolic link where wave keeps its state"
            } else if is_state && !is_placeholder {
                "a part of wave's own state"
            } else {
                continue;
            };
            return Err(refusal(if is_state { Path::new(STATE_DIR) } else { name }, name, what));
        }
        Ok(())
    }

    /// Checks a path of the user's files that is about to be written: the repository's links may
    /// lead only to its other files, and neither they nor the config may lead into git's folder.
    pub fn writable(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let path = self.path(path);
        let top = checkout_around(self.root()).unwrap_or(self.root());
        let is_safe = |real: &Path| {
            let is_gits = |part: &std::ffi::OsStr| part.eq_ignore_ascii_case(".git");
            real.strip_prefix(top).is_ok_and(|within| !within.iter().any(is_gits))
        };
        let name = path.strip_prefix(self.root()).unwrap_or(&path);
        ensure!(is_safe(&path), "{} is not one of the workspace's files", name.display());
        let mut folder = self.root().to_owned();
        for (depth, part) in name.iter().enumerate() {
            let step = folder.join(part);
            let real = step.canonicalize();
            if step.is_symlink()
                && !real.as_deref().is_ok_and(is_safe)
                && tracked_along(&folder, &[part])?.iter().any(|it| it.path.is_symlink())
            {
                let link = PathBuf::from_iter(name.iter().take(depth + 1));
                return Err(refusal(&link, &link, "a symbolic link that leads out of its files"));
            }
            folder = real.unwrap_or(step);
        }
        Ok(path)
    }
}

fn refusal(remove: &Path, found: &Path, what: &str) -> anyhow::Error {
    let remove = remove.to_string_lossy();
    let remove = shlex::try_quote(&remove).unwrap_or_default();
    anyhow!(
        "the repository supplies {}, {what}, and that is not trusted. Remove it with \
         `git rm -r {remove}`; if it is your own, add `--cached` to keep it",
        found.display()
    )
}
