//! Disagreements between agents, from their report to their end.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{Display, EnumString, VariantNames};

use crate::{Gate, Time};

macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $first:ident $(, $rest:ident)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(Serialize, Deserialize, Display, EnumString, VariantNames)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        #[allow(missing_docs, reason = "the variants are the words that users write")]
        pub enum $name { #[default] $first $(, $rest)* }
    };
}

words! {
    /// What the disagreement is about.
    ConflictKind { ClaimConflict, ProofConflict, IntegrationConflict, EvidenceConflict, ComponentConflict }
}
words! {
    /// How far it has been dealt with. It only moves forward, and the last two are final.
    ConflictStatus { Detected, Acknowledged, RepairInProgress, Resolved, Waived }
}
words! {
    /// Whether it keeps the wave from closing.
    ConflictSeverity { Blocking, Advisory }
}
words! {
    /// How it ended.
    ResolutionKind { RepairCompleted, PartyAccepted, AllRevised, Irrelevant, Waived }
}

/// Two or more statements that cannot all be true.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Contradiction {
    pub contradiction_id: String,
    pub wave_number: u32,
    pub lane: String,
    pub kind: ConflictKind,
    pub status: ConflictStatus,
    pub severity: ConflictSeverity,
    pub summary: String,
    pub reported_by: String,
    pub reported_at: Time,
    pub resolved_by: Option<String>,
    pub resolved_at: Option<Time>,
    pub parties: Vec<Party>,
    pub affected_tasks: Vec<String>,
    pub affected_facts: Vec<String>,
    pub repair_work: Option<Vec<Value>>,
    pub resolution: Option<Resolution>,
    pub supersedes: Option<String>,
    /// With none, the integration barrier.
    pub impacted_gates: Vec<String>,
    pub updated_at: Time,
}

/// One side of a contradiction.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Party {
    /// Who.
    pub agent_id: String,
    /// What it says.
    pub claim: String,
    /// What it points to.
    pub evidence: Value,
}

/// How a contradiction ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Resolution {
    /// In a word.
    pub kind: ResolutionKind,
    /// In prose.
    pub detail: String,
    /// What shows it.
    pub evidence: Value,
}

impl Contradiction {
    /// Whether it has yet to be resolved or waived.
    pub fn is_open(&self) -> bool {
        self.status < ConflictStatus::Resolved
    }

    /// Whether it keeps the wave from closing.
    pub fn blocks(&self) -> bool {
        let gates = &self.impacted_gates;
        let is_barred = gates.is_empty() || gates.contains(&Gate::Integration.to_string());
        self.is_open() && self.severity == ConflictSeverity::Blocking && is_barred
    }

    /// The summary and each party's claim, on one line.
    pub fn describe(&self) -> String {
        let sides =
            self.parties.iter().map(|party| format!("{} says: {}", party.agent_id, party.claim));
        let parts: Vec<_> =
            [self.summary.clone()].into_iter().chain(sides).filter(|it| !it.is_empty()).collect();
        crate::clip(&parts.join("; "), 400)
    }
}
