//! What a gate says.

use serde::{Deserialize, Serialize};
use strum::Display;
use wave_plan::{Agent, Check};

use super::Gate;
use crate::Pass;

/// One reason why a wave cannot close.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    /// The gate that found it.
    pub gate: Gate,
    /// A stable word for scripts.
    pub status_code: String,
    /// A sentence for people.
    pub detail: String,
    /// Whom it is about.
    pub agent_id: Option<String>,
    /// Which of that agent's tasks.
    pub pass: Pass,
    /// Who could mend it by running again. If nobody can, a person is needed.
    pub rerun: Vec<String>,
    /// What shows it: the end of a check's output, or the lines that were rejected.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub evidence: String,
    /// Why simply going on may help. A failure without one is a fault in the work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recovery_reason: Option<RecoveryReason>,
    /// The check that failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
    /// The run, of an agent or a check, whose output tells more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<String>,
    /// The coordination record that is in the way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record_id: Option<String>,
    /// The promoted component that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub component_id: Option<String>,
    /// That component's owners, if some wait for others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub siblings: Option<Box<Siblings>>,
}

/// How the owners of a shared component stand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Siblings {
    /// All of them.
    pub owner_agent_ids: Vec<String>,
    /// Those that meet their contract, and claim the component at its target.
    pub satisfied_agent_ids: Vec<String>,
    /// The others.
    pub waiting_on_agent_ids: Vec<String>,
    /// Those of the others that do not meet their contract.
    pub failed_own_contract_agent_ids: Vec<String>,
}

/// What cut a run short.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RecoveryReason {
    /// Its deadline, or the idle limit.
    TimeoutNoStatus,
    /// The death of its watcher.
    MissingStatus,
    /// The runtime's turn limit.
    MaxTurns,
    /// The provider.
    RateLimit,
}

impl Failure {
    pub(super) fn new(gate: Gate, Finding { status_code, detail }: Finding) -> Self {
        Self {
            gate,
            status_code,
            detail,
            agent_id: None,
            pass: if gate == Gate::Design { Pass::Design } else { Pass::Work },
            rerun: Vec::new(),
            evidence: String::new(),
            recovery_reason: None,
            check: None,
            job: None,
            record_id: None,
            component_id: None,
            siblings: None,
        }
    }

    /// Names the agents that could mend it. It is about the first of them.
    pub(super) fn blaming<'a>(self, agents: impl IntoIterator<Item = &'a Agent>) -> Self {
        let rerun: Vec<_> = agents.into_iter().map(|agent| agent.id.clone()).collect();
        Self { agent_id: rerun.first().cloned(), rerun, ..self }
    }
}

/// A status code and its explanation.
pub(super) struct Finding {
    pub(super) status_code: String,
    pub(super) detail: String,
}

pub(super) fn finding(status_code: impl Into<String>, detail: impl Into<String>) -> Finding {
    Finding { status_code: status_code.into(), detail: detail.into() }
}

/// `what`, followed by the agent's own note if it left one.
pub(super) fn noting(what: impl Into<String>, note: &str) -> String {
    let what = what.into();
    if note.is_empty() { what } else { format!("{what}: {note}") }
}

/// One gate's verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GateResult {
    /// The gate.
    pub gate: Gate,
    /// Whether it lets the wave close.
    pub ok: bool,
    /// `pass`, a qualified pass, or the first failure's code.
    pub status_code: String,
    /// A sentence for people; empty for a plain pass.
    pub detail: String,
    /// Whom a failure is about.
    pub agent_id: Option<String>,
    /// The promoted component that a failure is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub component_id: Option<String>,
    /// That component's owners, if some wait for others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub siblings: Option<Box<Siblings>>,
}
