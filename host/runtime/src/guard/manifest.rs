//! All that is known about one agent's scope, fixed when its job starts.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use wave_plan::covers;

use super::edits::real;
use super::rules::Rules;
use crate::reaper::Terms;

/// How many of an agent's paths a message lists.
const LISTED_PATHS: usize = 8;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Manifest {
    /// The job.
    pub(super) run_id: String,
    pub(super) wave: u32,
    pub(super) agent_id: String,
    pub(super) role: String,
    pub(super) builder: bool,
    /// Patterns of the files that the agent owns or owes.
    pub(super) allowed_paths: Vec<String>,
    /// The same for each other agent of the wave.
    pub(super) siblings: Vec<(String, Vec<String>)>,
    /// The main checkout. Like `workspace`, it has no symbolic link in it.
    pub(super) repo_root: PathBuf,
    /// Where the agent works: the main checkout, or a worktree.
    pub(super) workspace: PathBuf,
    /// The lane's state folder, from either of those.
    pub(super) state_dir: String,
    /// The agent's own file in the staging fence, from the main checkout.
    pub(super) fence_file: String,
    /// For the check that follows an edit.
    pub(super) check_terms: Terms,
    #[serde(flatten)]
    pub(super) rules: Rules,
}

/// The manifest of the job in `folder`.
pub(crate) fn manifest_file(folder: &Path) -> PathBuf {
    folder.join("scope-manifest.json")
}

impl Manifest {
    /// Where a write to the absolute `path` would land: from the workspace if it is inside, and
    /// otherwise absolute. A worktree's state folder is a link, and counts as inside.
    pub(super) fn locate(&self, path: &Path) -> Result<String> {
        let path = real(path)?;
        let state = real(&self.repo_root.join(&self.state_dir))?;
        let located = match (path.strip_prefix(&state), path.strip_prefix(&self.workspace)) {
            (Ok(rest), _) => Path::new(&self.state_dir).join(rest),
            (_, Ok(rest)) => rest.into(),
            _ => path,
        };
        Ok(located.to_string_lossy().into())
    }

    /// Whether the agent may change a located path.
    pub(super) fn allows(&self, path: &str) -> bool {
        let is_ack = Path::new(path)
            .strip_prefix(Path::new(&self.state_dir).join("signals"))
            .is_ok_and(|rest| rest.parent().is_some_and(|folder| folder.ends_with("acks")));
        is_ack || any_covers(&self.allowed_paths, path)
    }

    /// The other agent whose scope has this located path.
    pub(super) fn owner_of(&self, path: &str) -> Option<&str> {
        self.siblings.iter().find(|(_, scope)| any_covers(scope, path)).map(|(id, _)| id.as_str())
    }

    /// Why a located path is not the agent's, as a clause that follows the path.
    pub(super) fn objection(&self, path: &str) -> String {
        match self.owner_of(path) {
            Some(owner) => format!("belongs to {owner}"),
            None if path.starts_with('/') => "is outside the workspace".into(),
            None => "is outside your scope".into(),
        }
    }

    /// A sentence on what the agent may change.
    pub(super) fn scope_in_words(&self) -> String {
        match &self.allowed_paths[..] {
            [] if self.builder => {
                "You own no files (writer-defect): the wave file gives you none.".into()
            }
            [] => "You own no files (read-only-role).".into(),
            paths if paths.len() <= LISTED_PATHS => format!("You own {}.", paths.join(", ")),
            paths => format!("You own {} and more.", paths[..LISTED_PATHS].join(", ")),
        }
    }
}

/// A relative pattern, even `**`, never reaches outside the workspace.
fn any_covers(patterns: &[String], path: &str) -> bool {
    let is_alike = |pattern: &&String| pattern.starts_with('/') == path.starts_with('/');
    patterns.iter().filter(is_alike).any(|pattern| covers(pattern, path))
}

#[cfg(test)]
mod tests {
    use super::Manifest;

    #[test]
    fn an_empty_scope_allows_nothing_and_says_why() {
        for (builder, reason) in [(true, "(writer-defect)"), (false, "(read-only-role)")] {
            let manifest = Manifest { builder, ..Manifest::default() };
            assert!(!manifest.allows("a") && manifest.scope_in_words().contains(reason));
        }
    }
}
