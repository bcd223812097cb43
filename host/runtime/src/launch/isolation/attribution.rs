//! What a run left in its worktree, split into what may land and what may not.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;
use wave_engine::{AgentStart, Changes, RunPlan};
use wave_plan::{Agent, CONFIG_FILE, covers};
use wave_registry::LOCK_FILE;
use wave_workspace::{Change, Status, TreeId};

use super::Site;
use crate::files;
use crate::launch::observe::{owed_files, own_files};
use crate::repo::STATE_DIR;

/// A worktree after its run.
pub(in crate::launch) struct Harvest {
    pub(in crate::launch) changes: Changes,
    /// The owed files that would land, or that were collected.
    pub(in crate::launch) delivered: Vec<String>,
    /// The agent's own edits that no commit of this repository can hold, as in a submodule.
    pub(in crate::launch) stranded: Vec<String>,
    /// Its links to files in a worktree. Checks could follow them now, and nobody could later.
    pub(in crate::launch) doomed_links: Vec<String>,
}

impl Site {
    /// Keeps the user's ignored files that the wave's results replace. From the workspace root.
    pub(crate) fn attic(&self) -> PathBuf {
        Path::new(STATE_DIR).join("replaced").join(&self.key)
    }

    /// Commits the worktree's files, and copies the owed ones that git ignores from its workspace
    /// `from` to the main checkout `to`. Doing so twice does no harm.
    pub(in crate::launch) fn harvest(
        &self,
        plan: &RunPlan,
        agent: &Agent,
        start: &AgentStart,
        [from, to]: [&Path; 2],
    ) -> Result<Harvest> {
        let base = start.base.as_deref().context("the run had no worktree")?.parse()?;
        let name = format!("{}/{}", self.key, start.job);
        let message = format!("Work of {} in wave {}, run {}", agent.id, self.wave, start.job);
        let (folder, ours) = (self.folder_of(agent), own_files(plan));
        let all = self.git.capture(&folder, &base, &ours, &name, &message)?;
        let whole = self.revision(&all.commit)?;
        let before = self.git.tree_of(&base)?;
        let changed = self.git.changes(&before, &whole.tree.parse()?)?;
        let is_own = |path: &String| may_change(agent, path);
        let exposed = self.exposed(agent, &changed)?;
        let caches = self.new_caches(agent, &changed, &before, from)?;
        let changed: Vec<_> = changed.into_iter().map(|change| change.path).collect();
        let mut owned = changed.clone();
        let is_cached = |path: &String| folders_above(path).any(|folder| caches.contains(folder));
        owned.retain(|path| is_own(path) && !exposed.contains(path) && !is_cached(path));
        let mut candidate = whole;
        if owned.len() < changed.len() {
            let name = format!("{name}-owned");
            let selected = self.git.select(&base, &all.commit, &owned, &name, &message)?;
            candidate = self.revision(&selected)?;
            // A file is left out too if an unowned folder stands in its place, or the reverse.
            let kept = self.git.changes(&before, &candidate.tree.parse()?)?;
            owned = kept.into_iter().map(|change| change.path).collect();
        }
        let kept: BTreeSet<_> = owned.iter().collect();
        let mut unowned: Vec<_> = changed.into_iter().filter(|it| !kept.contains(it)).collect();
        let unresolved = match start.carry {
            Some(_) => self.git.has_conflict_markers(&candidate.commit.parse()?, &owned)?,
            None => Vec::new(),
        };
        let owed: Vec<_> = owed_files(agent).cloned().collect();
        let landing = self.git.existing(&candidate.tree.parse()?, &owed)?;
        let elsewhere =
            owed.into_iter().filter(|it| !landing.contains(it) && from.join(it).exists());
        let collected = Vec::from_iter(self.git.ignored(&elsewhere.collect::<Vec<_>>())?);
        let attic = self.attic().join(&start.job);
        for path in &collected {
            let kept = attic.join(path);
            collect(&from.join(path), &to.join(path), &to.join(&kept))
                .with_context(|| format!("cannot collect {path}"))?;
            if to.join(&kept).exists() {
                tracing::warn!(
                    "{} replaced {path}; what it held is in {}",
                    agent.id,
                    kept.display()
                );
            }
        }
        let (stranded, strays): (Vec<_>, Vec<_>) = all.stranded.into_iter().partition(|path| {
            is_own(path) || agent.owned_paths.iter().any(|it| Path::new(it).starts_with(path))
        });
        unowned.extend(strays);
        let worktrees = self.folder.canonicalize()?;
        let is_doomed = |path: &&String| {
            let target = from.join(path).read_link();
            target.is_ok_and(|it| it.starts_with(&worktrees) || it.starts_with(&self.folder))
        };
        Ok(Harvest {
            doomed_links: owned.iter().filter(is_doomed).cloned().collect(),
            delivered: landing.into_iter().chain(collected.iter().cloned()).collect(),
            stranded,
            changes: Changes {
                snapshot: all.commit.to_string(),
                candidate,
                protected: protected(plan, to, &owned),
                owned,
                unowned: unowned.into_iter().collect(),
                unresolved,
                collected,
            },
        })
    }

    /// The folders of build output that an agent made and git does not ignore. Owning every file is
    /// no request for them, though naming their folder would be.
    fn new_caches(
        &self,
        agent: &Agent,
        changed: &[Change],
        before: &TreeId,
        workspace: &Path,
    ) -> Result<BTreeSet<String>> {
        if !agent.owned_paths.iter().any(|owned| owned == "**") {
            return Ok(BTreeSet::new());
        }
        let added = changed.iter().filter(|change| change.status == Status::Added);
        let folders: BTreeSet<_> = added.flat_map(|change| folders_above(&change.path)).collect();
        let is_cache = |folder: &&str| {
            let folder = workspace.join(folder);
            ["node_modules", "__pycache__"].iter().any(|name| folder.ends_with(name))
                || folder.join("CACHEDIR.TAG").is_file()
        };
        let caches: Vec<_> = folders.into_iter().filter(is_cache).map(String::from).collect();
        let committed = self.git.existing(before, &caches)?;
        Ok(caches.into_iter().filter(|folder| !committed.contains(folder)).collect())
    }

    /// The new files that git sees only because the agent changed a `.gitignore` that is not its own.
    fn exposed(&self, agent: &Agent, changed: &[Change]) -> Result<BTreeSet<String>> {
        let mut rules = changed.iter().filter(|it| Path::new(&it.path).ends_with(".gitignore"));
        if rules.all(|it| may_change(agent, &it.path)) {
            return Ok(BTreeSet::new());
        }
        let added = changed.iter().filter(|change| change.status == Status::Added);
        Ok(self.git.ignored(&added.map(|change| change.path.clone()).collect::<Vec<_>>())?)
    }
}

fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash])
}

/// What an agent owes is its own, whether or not its ownership list repeats it.
pub(in crate::launch) fn may_change(agent: &Agent, path: &str) -> bool {
    agent.owns(path) || owed_files(agent).any(|owed| covers(owed, path))
}

/// Those of `paths` that say what later waves do and how they are judged. If the checkout at `root`
/// reaches such a file through a link, both the link and its target count.
fn protected(plan: &RunPlan, root: &Path, paths: &[String]) -> Vec<String> {
    let names = [CONFIG_FILE, LOCK_FILE, ".wave", &plan.lane.paths.waves_dir, &plan.wave.file];
    let real = |name| {
        let target = root.join(name).canonicalize().ok()?;
        Some(target.strip_prefix(root.canonicalize().ok()?).ok()?.to_owned())
    };
    let mut files = Vec::from(names.map(PathBuf::from));
    files.extend(names.into_iter().filter_map(real));
    files.retain(|file| file.file_name().is_some());
    let is_protected = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        covers("wave-*.md", &name) && path.parent().is_some_and(|folder| folder.ends_with("waves"))
            || files.iter().any(|file| path.starts_with(file) || file.starts_with(path))
    };
    paths.iter().filter(|path| is_protected(Path::new(path))).cloned().collect()
}

/// Copies a file, or the files of a folder. Links and devices are not evidence, and stay behind.
/// Git has no copy of an ignored file, so one that would be overwritten is first saved at `attic`.
fn collect(from: &Path, to: &Path, attic: &Path) -> Result<()> {
    // The lane's state folder is linked into each worktree.
    if from.canonicalize().ok() == to.canonicalize().ok() {
        return Ok(());
    }
    for entry in WalkDir::new(from).follow_root_links(false) {
        let entry = entry?;
        let rest = entry.path().strip_prefix(from)?;
        let [target, kept] = [to, attic].map(|root| PathBuf::from_iter(root.iter().chain(rest)));
        if entry.file_type().is_dir() {
            fs::create_dir_all(&target)?;
        } else if entry.file_type().is_file() {
            let is_other = |held| Some(held) != files::sha256(entry.path());
            // After a crash the target may be half written, and what was saved is the original.
            if !kept.exists() && files::sha256(&target).is_some_and(is_other) {
                let draft = tempfile::NamedTempFile::new_in(files::create_parent(&kept)?)?;
                fs::copy(&target, &draft)?;
                draft.as_file().sync_all()?;
                draft.persist(&kept)?;
            }
            files::create_parent(&target)?;
            fs::copy(entry.path(), &target)?;
        }
    }
    Ok(())
}
