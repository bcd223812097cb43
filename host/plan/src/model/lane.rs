use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

/// The settings of one lane of one project.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Lane {
    /// The project's id.
    pub project: String,
    /// The lane's name.
    pub name: String,
    /// Where the lane's files are.
    pub paths: LanePaths,
    /// The documents that only the documentation steward edits.
    pub shared_plan_docs: Vec<String>,
    /// For each capability, the agents that the router should try first.
    pub preferred_agents: BTreeMap<String, Vec<String>>,
    /// The most agents that one wave may run on each executor. An unlisted one has no limit.
    pub runtime_mix: BTreeMap<String, usize>,
    /// Where agents run.
    pub session_backend: SessionBackend,
}

/// A lane's folders and files, relative to the workspace root.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct LanePaths {
    /// The lane's documents.
    pub docs_dir: String,
    /// The wave files.
    pub waves_dir: String,
    /// Prompts, logs, results and every other export.
    pub state_dir: String,
    /// What the lanes of a project share.
    pub orchestrator_dir: String,
    /// The component matrix.
    pub component_matrix: String,
    /// The benchmarks that eval targets may name.
    pub benchmark_catalog: String,
}

/// Where agents run.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum SessionBackend {
    /// tmux if it works, plain processes otherwise.
    #[default]
    Auto,
    /// A tmux session for each agent.
    Tmux,
    /// Detached processes.
    Process,
}
