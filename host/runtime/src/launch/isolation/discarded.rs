//! Keeps a new launch of a closed wave from bringing back work that the operator has thrown away.

use anyhow::{Result, bail};
use wave_engine::WaveState;
use wave_workspace::{CommitId, Merge, Repository};

/// A wave that runs again starts from its earlier work, and delivers that again.
pub(in crate::launch) fn refuse_discarded(
    git: &Repository,
    wave: u32,
    state: &WaveState,
) -> Result<()> {
    let Some(branch) = state.branch.as_ref().filter(|_| state.seal.delivery.is_some()) else {
        return Ok(());
    };
    let (name, work): (_, CommitId) = (&branch.name, branch.head().commit.parse()?);
    if git.branch(name)?.is_some() {
        return Ok(());
    }
    let head = git.head()?.commit;
    // After a squash, HEAD has the changes without the commits.
    if let Merge::Clean(both) = git.combine(&head, &work, &format!("Merge {name}"))?
        && git.tree_of(&both)? == git.tree_of(&head)?
    {
        return Ok(());
    }
    bail!(
        "wave {wave} is closed, and HEAD does not have its work, which launching it again would \
         bring back. Go on without it with --auto-next, or restore it first with \
         `git branch {name} {work}`"
    )
}
