//! With worktree isolation: what each run changed, and the branch on which that lands.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// A git commit and its tree.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Revision {
    /// The commit.
    pub commit: String,
    /// Its files. Checks are remembered by this.
    pub tree: String,
}

/// What a run left in its worktree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Changes {
    /// All of it, as one commit on the run's base.
    pub snapshot: String,
    /// The part that the agent owns, likewise. This is what would land.
    pub candidate: Revision,
    /// The paths in that part.
    pub owned: Vec<String>,
    /// The paths that are left out of it.
    pub unowned: PathSample,
    /// The owned paths that land only with the operator's approval.
    pub protected: Vec<String>,
    /// The owned files that still hold conflict markers.
    pub unresolved: Vec<String>,
    /// The owed files on ignored paths, which were copied to the main checkout.
    pub collected: Vec<String>,
}

/// The first few of what may be a great many paths.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PathSample {
    /// At most [`Self::LIMIT`] of them.
    pub first: Vec<String>,
    /// How many there are.
    pub count: usize,
}

impl PathSample {
    /// How many paths are kept.
    pub const LIMIT: usize = 100;

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The first few, for a sentence.
    pub fn in_brief(&self) -> String {
        let shown = &self.first[..self.first.len().min(5)];
        match self.count - shown.len() {
            0 => shown.join(", "),
            more => format!("{} and {more} more", shown.join(", ")),
        }
    }
}

impl<T: Into<String>> FromIterator<T> for PathSample {
    fn from_iter<I: IntoIterator<Item = T>>(paths: I) -> Self {
        let mut paths = paths.into_iter();
        let first: Vec<_> = paths.by_ref().take(Self::LIMIT).map(Into::into).collect();
        Self { count: first.len() + paths.count(), first }
    }
}

/// Where a launch finds the wave's branch, once the operator's own commits are merged into it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opening {
    /// The branch.
    pub name: String,
    /// The branch that the operator has checked out, which closure moves forward.
    pub target: Option<String>,
    /// The branch's head.
    pub head: Revision,
}

/// One run's work, put on the wave's branch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Landing {
    /// Whose it is.
    pub agent_id: String,
    /// The [`Changes::candidate`] commit.
    pub candidate: String,
    /// The branch's head afterwards. It stays where it was if there was nothing to land.
    pub head: Revision,
}

/// One commit of the wave's branch.
#[derive(Clone, Debug, PartialEq)]
pub struct Stage {
    /// The commit.
    pub revision: Revision,
    /// Whose landing made it. `None` for the start, and for merges of the operator's commits.
    pub agent_id: Option<String>,
}

/// The wave's own branch. The log says where it is; the git ref follows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Branch {
    /// Its name.
    pub name: String,
    /// The branch that closure moves forward.
    pub target: Option<String>,
    /// The launch that last opened it.
    pub launch: u32,
    /// Its commits, from the one that the wave started on. Never empty.
    pub stages: Vec<Stage>,
    /// The candidates that have landed.
    pub landed: BTreeSet<String>,
    /// The candidates that did not merge, each with the files that clashed.
    pub conflicts: BTreeMap<String, Vec<String>>,
    /// The candidates whose protected changes the operator has approved.
    pub approved: BTreeSet<String>,
}

impl Branch {
    /// The commit that the wave started on.
    pub fn start(&self) -> &Revision {
        &self.stages[0].revision
    }

    /// Its latest commit.
    pub fn head(&self) -> &Revision {
        &self.stages[self.stages.len() - 1].revision
    }

    /// Whether the operator's commits have been merged in since the start.
    pub fn has_operators_commits(&self) -> bool {
        self.stages.iter().skip(1).any(|stage| stage.agent_id.is_none())
    }

    /// Whether these changes are on the branch.
    pub fn has(&self, changes: &Changes) -> bool {
        self.landed.contains(&changes.candidate.commit)
    }

    /// Whether these changes need an approval that they do not have.
    pub(crate) fn lacks_approval(&self, changes: &Changes) -> bool {
        !changes.protected.is_empty() && !self.approved.contains(&changes.candidate.commit)
    }

    pub(super) fn open(&mut self, Opening { name, target, head }: Opening, launch: u32) {
        (self.name, self.target, self.launch) = (name, target, launch);
        self.advance(head, None);
    }

    pub(super) fn land(&mut self, Landing { agent_id, candidate, head }: Landing) {
        self.landed.insert(candidate);
        self.advance(head, Some(agent_id));
    }

    fn advance(&mut self, revision: Revision, agent_id: Option<String>) {
        if self.stages.last().is_none_or(|last| last.revision != revision) {
            self.stages.push(Stage { revision, agent_id });
        }
    }
}
