//! The wave's own branch: opening it, landing on it, and handing it to the operator.
//!
//! The log says where the branch is. A new head is logged before the ref is moved to it, and a
//! landing is recognised by its trailer, so each step can be repeated after a crash.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use wave_engine::{
    Branch, Delivery, Event, Landing, Opening, PathSample, Situation, Task, WaveState,
};
use wave_plan::CONFIG_FILE;
use wave_store::Scope;
use wave_workspace::{CommitId, Error, Merge};

use super::Site;
use crate::desk::Desk;
use crate::files;

impl Site {
    /// Where the branch should be for this launch: with all that the operator has committed, and
    /// with the wave before it, even if that has not been merged.
    pub(in crate::launch) fn open(&self, desk: &Desk, state: &WaveState) -> Result<Event> {
        let checkout = self.git.head()?;
        // The operator may have chosen a folder inside the checkout.
        files::create_ignored(&self.folder)?;
        self.warn_of_uncommitted_work(desk)?;
        let has_closed =
            state.attempts.last().is_some_and(|it| !it.is_open() && it.failures().is_empty());
        let (name, head) = match &state.branch {
            Some(Branch { name, .. }) if checkout.branch.as_ref() == Some(name) => {
                bail!("the wave's own branch {name} is checked out; switch back to yours first")
            }
            // The work was handed over. Whether it was then kept, squashed or dropped, HEAD has
            // what the operator wants of it.
            Some(Branch { name, .. }) if has_closed && self.git.branch(name)?.is_none() => {
                (name.clone(), checkout.commit)
            }
            Some(branch) => {
                self.align(branch)?;
                (branch.name.clone(), self.catch_up(branch, &checkout.commit)?)
            }
            None => (self.unused_name()?, self.with_earlier_wave(desk, checkout.commit)?),
        };
        let head = self.revision(&head)?;
        Ok(Event::BranchOpened(Opening { name, target: checkout.branch, head }))
    }

    fn warn_of_uncommitted_work(&self, desk: &Desk) -> Result<()> {
        let lane = &desk.plan.lane;
        // The launcher reads these from the main checkout.
        let read_here = [CONFIG_FILE, ".wave/", &lane.paths.waves_dir, &lane.role_prompts.dir];
        let mut dirty = self.git.dirty_paths()?;
        dirty.retain(|path| {
            *path != lane.paths.terminals && !read_here.iter().any(|it| path.starts_with(it))
        });
        if !dirty.is_empty() {
            let paths = PathSample::from_iter(dirty).in_brief();
            tracing::warn!("agents start from HEAD, and will not see uncommitted work in {paths}");
        }
        Ok(())
    }

    /// To git a branch's name is a path, so no other branch may be above or below it.
    fn unused_name(&self) -> Result<String> {
        let taken = self.git.branches()?;
        let is_free = |name: &String| {
            let clashes =
                |other| Path::new(name).starts_with(other) || Path::new(other).starts_with(name);
            !taken.iter().any(clashes)
        };
        let usual = format!("wave/{}", self.key);
        let flat = usual.replace('/', "-");
        let others =
            (2..).flat_map(|number| [&usual, &flat].map(|name| format!("{name}-{number}")));
        [usual.clone()].into_iter().chain(others).find(is_free).context("no branch name is free")
    }

    fn catch_up(&self, branch: &Branch, checkout: &CommitId) -> Result<CommitId> {
        let (head, name) = (branch.head().commit.parse()?, &branch.name);
        Ok(match self.git.combine(&head, checkout, &format!("Bring {name} up to date"))? {
            Merge::Clean(both) => both,
            Merge::Conflict(paths) => {
                let paths = PathSample::from_iter(paths).in_brief();
                tracing::warn!("{name} goes on without your new commits, which clash in {paths}");
                head
            }
        })
    }

    fn with_earlier_wave(&self, desk: &Desk, checkout: CommitId) -> Result<CommitId> {
        let waves = desk.store.waves(&desk.scope.lane)?;
        let Some(wave) = waves.into_iter().filter(|wave| *wave < self.wave).max() else {
            return Ok(checkout);
        };
        let delivery = desk.store.state(&Scope { wave, ..desk.scope.clone() })?.seal.delivery;
        let Some(Delivery::LeftOnBranch { branch, .. }) = delivery else { return Ok(checkout) };
        // Deleting the branch is how an operator says that it is merged, or not wanted.
        let Some(earlier) = self.git.branch(&branch)? else { return Ok(checkout) };
        match self.git.combine(&checkout, &earlier, &format!("Merge {branch}"))? {
            Merge::Clean(both) => Ok(both),
            Merge::Conflict(paths) => bail!(
                "wave {wave} is on {branch}, which clashes with HEAD in {}; merge or delete it first",
                PathSample::from_iter(paths).in_brief()
            ),
        }
    }

    /// Moves the ref to the logged head, if it is missing, behind, or on a landing that a crash
    /// kept out of the log. Anything else on it has not been attributed or checked.
    pub(in crate::launch) fn align(&self, branch: &Branch) -> Result<()> {
        let (found, head) = (self.git.branch(&branch.name)?, branch.head().commit.parse()?);
        if found.as_ref() == Some(&head) {
            return Ok(());
        }
        let is_ours = match &found {
            Some(found) => {
                self.git.is_ancestor(found, &head)?
                    || self.git.landing_key(found)?.is_some_and(|key| !branch.landed.contains(&key))
            }
            None => true,
        };
        if is_ours {
            self.git.move_branch(&branch.name, found.as_ref(), &head)?;
        }
        Ok(())
    }

    pub(in crate::launch) fn land(&self, situation: Situation<'_>, task: Task) -> Result<Event> {
        let Task { agent_id, pass } = task;
        let agent = situation.wave().agent(&agent_id);
        let work = agent.and_then(|agent| Some((agent, situation.unlanded_work(agent, pass)?)));
        let ((agent, changes), branch) =
            work.zip(situation.branch()).context("there is nothing to land")?;
        self.align(branch)?;
        let (onto, candidate) = (branch.head().commit.parse()?, changes.candidate.commit.clone());
        let message = format!("{}\n\nWave {}, agent {agent_id}.", agent.title, self.wave);
        let merge = self.git.land(&branch.name, &onto, &candidate.parse()?, &message, &candidate);
        let advise = |error| match error {
            Error::Moved { .. } => anyhow!("{error}; {}", how_to_restore(branch)),
            error => error.into(),
        };
        Ok(match merge.map_err(advise)? {
            Merge::Clean(head) => {
                Event::WorkLanded(Landing { agent_id, candidate, head: self.revision(&head)? })
            }
            Merge::Conflict(paths) => Event::LandingConflicted { agent_id, candidate, paths },
        })
    }

    /// Moves the operator's branch to the head of the wave's, if that is safe.
    pub(in crate::launch) fn deliver(&self, branch: &Branch) -> Result<Delivery> {
        self.align(branch)?;
        let head: CommitId = branch.head().commit.parse()?;
        let left = |reason| {
            let name = &branch.name;
            // The operator is about to be told to merge it, so it must hold only what was checked.
            if self.git.branch(name)?.as_ref() != Some(&head) {
                bail!("something else moved the branch {name}; {}", how_to_restore(branch));
            }
            Ok(Delivery::LeftOnBranch { branch: name.clone(), reason })
        };
        let Some(target) = branch.target.clone() else {
            return left("no branch was checked out".into());
        };
        // A commit that the operator has dropped, or made on another branch, is not ours to add.
        if let Some(tip) = self.git.branch(&target)?
            && let Some(commit) = self.git.foreign_commit(&tip, &head)?
        {
            let commit = commit.as_str();
            return left(format!(
                "{target} was not moved: the wave builds on {commit:.8}, which is not on {target}"
            ));
        }
        if let Err(danger) = self.git.fast_forward(&target, &head)? {
            return left(format!("{target} was not moved: {danger}"));
        }
        if let Err(error) = self.git.delete_branch(&branch.name, &head) {
            tracing::warn!("{} is merged, and was not deleted: {error}", branch.name);
        }
        Ok(Delivery::FastForwarded { branch: target, commit: head.to_string() })
    }
}

fn how_to_restore(branch: &Branch) -> String {
    let (name, head) = (&branch.name, &branch.head().commit);
    format!("keep what you need of it, run `git branch --force {name} {head}` and launch again")
}
