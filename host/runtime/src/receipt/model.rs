//! What a receipt says: the predicate of its in-toto statement.

#![allow(missing_docs, reason = "docs/reference/formats.md describes the format")]

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use wave_engine::{CheckExit, Time};
use wave_plan::Check;

use crate::cost::Total;

/// The facts of one closed wave. Words are strings, so that an older `wave` reads a newer receipt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub project: String,
    pub lane: String,
    pub wave: u32,
    pub title: Option<String>,
    pub closed_at: Time,
    pub attempts: usize,
    pub isolation: String,
    /// `None` outside git.
    pub tree: Option<String>,
    pub base_tree: Option<String>,
    pub plan: PlanHashes,
    /// The command that prepares a fresh checkout for the checks.
    pub setup: Option<String>,
    /// The ignored files that such a checkout is given first.
    #[serde(default)]
    pub copy: Vec<String>,
    pub checks: Vec<CheckRecord>,
    pub gates: Vec<GateRecord>,
    pub plugins: Vec<PluginRecord>,
    pub overrides: Vec<Override>,
    /// `None` if the change is not known, as outside git.
    pub changed_files: Option<usize>,
    pub changed_tests: Option<Vec<ChangedFile>>,
    pub agents: Vec<AgentRecord>,
    pub cost: Total,
    pub log: LogHead,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanHashes {
    /// Of the resolved plan, as the log has it.
    pub sha256: String,
    pub file: String,
    pub file_sha256: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CheckRecord {
    #[serde(flatten)]
    pub check: Check,
    /// `None` for one of the wave's.
    pub agent_id: Option<String>,
    /// On the receipt's tree.
    pub exit: Option<CheckExit>,
    /// That of the `fails-before` run.
    pub exit_on_base: Option<CheckExit>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GateRecord {
    /// A built-in gate's name, or a plugin's.
    pub gate: String,
    pub is_plugin: bool,
    /// `pass`, `warn` or `block`.
    pub verdict: String,
    pub findings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PluginRecord {
    pub world: String,
    pub name: String,
    pub version: String,
    pub digest: String,
}

/// Something that the operator did, and that may have let the wave close.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Override {
    pub kind: String,
    pub subject: String,
    pub detail: String,
    pub at: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangedFile {
    pub path: String,
    pub status: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AgentRecord {
    pub agent_id: String,
    pub title: String,
    pub role: String,
    /// That of its last run. `None` if its stage was not needed.
    pub executor: Option<String>,
    /// Each that any of its runs had.
    pub confinement: BTreeSet<String>,
    /// The agent's own words about its proof.
    pub says: Option<String>,
    pub cost: Total,
}

/// The event that closed the wave.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogHead {
    /// Tells this log from any other.
    pub identity: String,
    pub seq: u64,
    pub hash: String,
}
