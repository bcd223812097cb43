//! A frozen list of a benchmark's tasks.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use wave_plan::input::{Node, Object};

use super::files::Files;
use super::{Arm, Outcome};

/// Where a workspace keeps its manifests.
pub const PILOTS_DIR: &str = "docs/evals/pilots";

/// What a shell would act on. Templates quote their values, but may hand them to a second shell.
const METACHARACTERS: &str = "`$;&|<>()\\\"'*?[]{}";

/// A pilot's manifest.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Manifest {
    pub version: u32,
    pub id: String,
    pub benchmark_id: String,
    pub title: String,
    pub split: Option<String>,
    pub sample_strategy: Option<String>,
    pub sample_source: Option<String>,
    pub derived_from_manifest_path: Option<String>,
    pub review_only: bool,
    pub review_scope: Option<String>,
    pub protocol: Option<String>,
    pub team_sizes: Vec<u32>,
    pub tasks: Vec<Task>,
    pub path: String,
    pub absolute_path: PathBuf,
}

/// One task of a manifest.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Task {
    pub task_id: String,
    pub repo: Option<String>,
    pub repo_language: Option<String>,
    pub level: Option<String>,
    pub title: Option<String>,
    pub protocol: Option<String>,
    pub team_size: Option<u32>,
    pub complexity_level: Option<String>,
    pub metadata: Value,
    pub smoke: BTreeMap<Arm, Outcome>,
}

impl Manifest {
    /// The manifest at a path from the workspace root.
    pub fn read(files: &mut Files, path: &str) -> Result<Self> {
        let root = files.root().to_owned();
        files.read(path, |file, path| {
            let identifier = |key| file.require(key).and_then(|node| node.identifier());
            let (id, protocol) = (identifier("id").unwrap_or_default(), word(file, "protocol"));
            let mut team_sizes = file.list("teamSizes", |node| node.int(1));
            let mut seen = HashSet::new();
            team_sizes.retain(|size: &u32| seen.insert(*size));
            Self {
                version: 1,
                benchmark_id: identifier("benchmarkId").unwrap_or_default(),
                title: file.text("title").unwrap_or_else(|| id.clone()),
                id,
                split: word(file, "split"),
                sample_strategy: file.text("sampleStrategy"),
                sample_source: file.text("sampleSource"),
                derived_from_manifest_path: file.text("derivedFromManifestPath"),
                review_only: file.get("reviewOnly").and_then(|node| node.bool()).unwrap_or(false),
                review_scope: file.text("reviewScope"),
                tasks: tasks(file, protocol.as_ref(), &team_sizes),
                protocol,
                team_sizes,
                absolute_path: root.join(&path),
                path,
            }
        })
    }

    /// Those in [`PILOTS_DIR`] and the embedded ones, by file name.
    pub fn read_all(files: &mut Files) -> Result<Vec<Self>> {
        files.list("pilots")?.iter().map(|path| Self::read(files, path)).collect()
    }

    /// The tasks, where one without a team size stands for one of each of the manifest's.
    pub fn expanded(&self) -> Vec<Task> {
        let of = |task: &'_ Task| {
            let sizes = task.sizes(&self.team_sizes).into_iter();
            sizes.map(|team_size| Task { team_size, ..task.clone() }).collect::<Vec<_>>()
        };
        self.tasks.iter().flat_map(of).collect()
    }
}

impl Task {
    fn sizes(&self, of_manifest: &[u32]) -> Vec<Option<u32>> {
        match (self.team_size, of_manifest) {
            (None, [_, ..]) => of_manifest.iter().copied().map(Some).collect(),
            (own, _) => vec![own],
        }
    }
}

fn tasks(file: &Object<'_>, protocol: Option<&String>, team_sizes: &[u32]) -> Vec<Task> {
    let Some(list) = file.require("tasks") else { return Vec::new() };
    let (entries, mut seen) = (list.items(), HashSet::new());
    if entries.is_empty() {
        list.field.reject::<()>("is empty", "list at least one task");
    }
    let read = |entry: &Node<'_>| {
        let task = task(&entry.object()?, protocol)?;
        let key = |size| (task.task_id.clone(), task.protocol.clone(), size);
        if task.sizes(team_sizes).into_iter().all(|size| seen.insert(key(size))) {
            return Some(task);
        }
        let complaint = format!("repeats the task `{}`", task.task_id);
        entry.field.reject(&complaint, "list it once, or it would count twice")
    };
    entries.iter().filter_map(read).collect()
}

fn task(entry: &Object<'_>, protocol: Option<&String>) -> Option<Task> {
    let [id, alias] = ["taskId", "instanceId"].map(|key| word(entry, key));
    let level = word(entry, "level");
    let task = Task {
        task_id: id.or(alias).or_else(|| entry.require("taskId")?.text())?,
        repo: word(entry, "repo"),
        repo_language: word(entry, "repoLanguage"),
        title: entry.text("title"),
        protocol: word(entry, "protocol").or_else(|| protocol.cloned()),
        team_size: entry.get("teamSize").and_then(|node| node.int(1)),
        complexity_level: word(entry, "complexityLevel").or_else(|| level.clone()),
        level,
        metadata: entry.get("metadata").map(|node| node.value()).unwrap_or_default(),
        smoke: entry.object("smoke").map(|smoke| canned(&smoke)).unwrap_or_default(),
    };
    entry.finish();
    Some(task)
}

fn canned(smoke: &Object<'_>) -> BTreeMap<Arm, Outcome> {
    let of_arm = |arm: Arm| {
        let node = smoke.get(&arm.to_string())?;
        match Outcome::from_value(&node.object()?.node.value()) {
            Ok(outcome) => Some((arm, outcome)),
            Err(fault) => node.field.reject(&format!("is no outcome: {fault}"), "correct that key"),
        }
    };
    let outcomes = Arm::BOTH.into_iter().filter_map(of_arm).collect();
    // Under a misspelt arm, the real command would run.
    smoke.finish_strictly();
    outcomes
}

/// A value that commands get.
fn word(object: &Object<'_>, key: &str) -> Option<String> {
    let node = object.get(key)?;
    let text = node.text()?;
    if let Some(odd) = text.chars().find(|&c| c.is_control() || METACHARACTERS.contains(c)) {
        let complaint = format!("has the shell metacharacter {odd:?}");
        return node.field.reject(&complaint, "commands get this value, so leave that out");
    } else if text.starts_with('-') {
        return node.field.reject("starts with `-`", "a command would take it for a flag");
    }
    Some(text)
}
