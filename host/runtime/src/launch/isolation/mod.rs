//! Worktree isolation: the git side of what the engine decides.
//!
//! Each agent works in a worktree of its own ([`worktrees`]). What it leaves there is captured and
//! split by ownership ([`attribution`]), and lands on the wave's [`branch`]. Nothing here touches
//! the operator's files until a closed wave is delivered.

mod attribution;
mod branch;
mod setup;
mod worktrees;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub(super) use attribution::may_change;
use etcetera::BaseStrategy;
pub(crate) use setup::Setup;
use sha2::{Digest, Sha256};
use wave_engine::{Revision, RunPlan};
use wave_plan::Isolation;
use wave_workspace::{CommitId, Error, OLDEST_GIT, Repository, git_version, is_git_too_old};

use crate::Repo;
use crate::desk::Desk;
use crate::environment::expand_home;

/// How many times in a row git may be killed before that counts as a failure.
const KILLS_BORNE: usize = 3;

/// Repeats a step whose git was killed, as for want of memory, so that no agent pays for it. Every
/// step is safe to repeat, since a launcher may die in the middle of it too.
pub(super) fn despite_kills<T>(mut step: impl FnMut() -> Result<T>) -> Result<T> {
    for _ in 0..KILLS_BORNE {
        match step() {
            Err(error) if matches!(error.downcast_ref(), Some(Error::Killed { .. })) => {
                tracing::warn!("{error:#}; trying again");
            }
            result => return result,
        }
    }
    step()
}

/// One wave's worktrees and refs.
#[derive(Clone)]
pub(crate) struct Site {
    git: Repository,
    /// Holds the lane's worktrees.
    folder: PathBuf,
    /// Names the wave among refs: `<lane>/<number>`, after the project if it is not the default.
    key: String,
    wave: u32,
}

impl Site {
    /// `None` in a shared checkout.
    pub(crate) fn of(Desk { repo, plan, scope, .. }: &Desk) -> Result<Option<Self>> {
        let Some(git) = repository(repo, plan)? else { return Ok(None) };
        let lane = scope.lane.strip_prefix("default/").unwrap_or(&scope.lane);
        let folder = worktree_root(repo, plan)?.join(&scope.lane);
        Ok(Some(Self { git, folder, key: format!("{lane}/{}", scope.wave), wave: scope.wave }))
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn key(&self) -> &str {
        &self.key
    }

    pub(crate) fn git(&self) -> &Repository {
        &self.git
    }

    fn revision(&self, commit: &CommitId) -> Result<Revision> {
        Ok(Revision { commit: commit.to_string(), tree: self.git.tree_of(commit)?.to_string() })
    }
}

/// The repository that an isolated wave needs. `None` in a shared checkout.
pub(super) fn repository(repo: &Repo, plan: &RunPlan) -> Result<Option<Repository>> {
    let open = || {
        // An older git would fail only at the first landing, once the agents have been paid for.
        let version = git_version()?;
        anyhow::ensure!(
            !is_git_too_old(&version),
            "`\"isolation\": \"worktree\"` needs git {OLDEST_GIT} or later, and this is \
             {version}; upgrade git, or set it to \"shared\""
        );
        Repository::open(repo.root()).context(
            "`\"isolation\": \"worktree\"` needs a git repository with a commit; \
             make one, or set it to \"shared\"",
        )
    };
    (plan.lane.isolation == Isolation::Worktree).then(open).transpose()
}

/// By default outside the checkout, where no tool that searches upwards finds the operator's files,
/// and outside the temporary folders, which a reboot empties.
fn worktree_root(repo: &Repo, plan: &RunPlan) -> Result<PathBuf> {
    let home = || etcetera::choose_base_strategy().context("cannot find a folder for worktrees");
    let parent = match plan.lane.worktree.root.as_deref() {
        Some(chosen) => repo.path(expand_home(chosen)?),
        None => home()?.data_dir().join("wave/worktrees"),
    };
    let name = repo.root().file_name().unwrap_or_default().to_string_lossy();
    let hash = Sha256::digest(repo.root().as_os_str().as_encoded_bytes());
    Ok(parent.join(format!("{name}-{}", hex::encode(&hash[..4]))))
}
