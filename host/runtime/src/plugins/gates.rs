//! Shows a wave's work to its gate plugins.
//!
//! The log is kept for good and a diff may hold a secret, so a [`Decision`] names the two trees
//! and holds none of their lines.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wave_engine::{Decision, Pin};
use wave_sandbox::World;
use wave_sandbox::gate::{ChangedFile, Input, Line, Review, Status, Work};
use wave_workspace::{FileDiff, TreeId};

use super::Pinned;
use crate::Repo;

/// The most text of changed lines that a gate is shown.
const MAX_DIFF_BYTES: usize = 16 << 20;

/// What gates are asked, in the form that is logged.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    /// All but the files.
    pub work: Work,
    /// The tree that the wave started from.
    #[serde(with = "tree_id")]
    pub from: TreeId,
    /// The tree that would close it.
    #[serde(with = "tree_id")]
    pub to: TreeId,
    /// Who changed each path, as far as that is known. Any other path counts as its sole owner's.
    pub authors: BTreeMap<String, String>,
    /// Whether the other paths are left out instead, since they are known to be the operator's.
    #[serde(default, rename = "authoredOnly", skip_serializing_if = "std::ops::Not::not")]
    pub authored_only: bool,
}

/// What one gate said.
#[derive(Clone, Debug)]
pub struct Asked {
    /// For the log.
    pub decision: Decision,
    /// Its answer, or the fault, which blocks.
    pub review: Result<Review, String>,
}

/// Asks each gate, in order. Only a failure of git is an error.
pub fn ask(repo: &Repo, gates: &[Pin], question: &Question) -> Result<Vec<Asked>> {
    let mut input = Input { work: question.with_files(repo.root())?, ..Input::default() };
    let ask_one = |pin: &Pin| {
        input.settings = pin.settings_map();
        let answer = Pinned::open(repo, pin)
            .and_then(|Pinned { plugin, access }| Ok(plugin.examine(&input, &access)?))
            .map_err(|error| format!("{error:#}"));
        let reads = answer.as_ref().ok().map(|it| &it.reads).filter(|reads| !reads.is_empty());
        let mut logged = json!(question);
        logged["settings"] = json!(input.settings);
        let decision = Decision {
            world: World::Gate.to_string(),
            plugin: pin.name.clone(),
            digest: pin.digest.clone(),
            input: logged,
            grants: pin.grants.clone(),
            reads: reads.map_or(Value::Null, |reads| json!(reads)),
            output: answer.as_ref().map(|answer| json!(answer.value)).map_err(String::clone),
        };
        Asked { decision, review: answer.map(|answer| answer.value) }
    };
    Ok(gates.iter().map(ask_one).collect())
}

impl Question {
    /// The whole work, with what differs between the trees.
    pub(crate) fn with_files(&self, root: &Path) -> Result<Work> {
        let Self { from, to, .. } = self;
        let mut diff = wave_workspace::diff(root, from, to, MAX_DIFF_BYTES)
            .with_context(|| format!("cannot compare the trees {from} and {to}"))?;
        diff.retain(|file| {
            let mut paths = [&file.path].into_iter().chain(&file.old_path);
            !self.authored_only || paths.any(|path| self.authors.contains_key(path))
        });
        Ok(Work { files: diff.into_iter().map(|it| self.file(it)).collect(), ..self.work.clone() })
    }

    fn file(&self, diff: FileDiff) -> ChangedFile {
        let FileDiff { path, old_path, status, binary, added, removed, truncated } = diff;
        let status = match status {
            _ if old_path.is_some() => Status::Renamed,
            wave_workspace::Status::Added => Status::Added,
            wave_workspace::Status::Modified => Status::Modified,
            wave_workspace::Status::Deleted => Status::Deleted,
        };
        let lines =
            |all: Vec<_>| all.into_iter().map(|(number, text)| Line { number, text }).collect();
        let (agent, added, removed) = (self.author(&path), lines(added), lines(removed));
        ChangedFile { path, old_path, status, binary, agent, added, removed, truncated }
    }

    fn author(&self, path: &str) -> Option<String> {
        let covers = |pattern: &String| wave_plan::covers(pattern, path);
        let mut owners = self.work.agents.iter().filter(|it| it.owned_paths.iter().any(covers));
        let sole_owner = || owners.next().filter(|_| owners.next().is_none()).map(|it| &it.id);
        self.authors.get(path).or_else(sole_owner).cloned()
    }
}

mod tree_id {
    use serde::{Deserialize, Deserializer, Serializer, de};
    use wave_workspace::TreeId;

    pub(super) fn serialize<S: Serializer>(id: &TreeId, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(id)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<TreeId, D::Error> {
        String::deserialize(from)?.parse().map_err(de::Error::custom)
    }
}
