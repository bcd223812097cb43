//! Evidence that the operator registers on an agent's behalf.

use serde::{Deserialize, Serialize};

use super::{AgentResult, Observation};
use crate::Time;
use crate::markers::{Claims, Component, DocDelta, Marker, Proof, ProofState};

/// Evidence for one agent's work. It can stand in for the agent's claims, but never for a check.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct ProofBundle {
    #[serde(alias = "proofBundleId")]
    pub id: String,
    pub agent_id: String,
    pub state: BundleState,
    /// Only an authoritative bundle has any effect on the gates.
    pub authoritative: bool,
    pub recorded_at: Time,
    pub recorded_by: String,
    pub detail: Option<String>,
    pub summary: Option<String>,
    pub satisfy_owned_components: bool,
    pub proof: Option<Proof>,
    pub doc_delta: Option<DocDelta>,
    pub components: Vec<Component>,
    pub artifacts: Vec<BundleArtifact>,
    pub scope: String,
    pub attestation: Option<serde_json::Value>,
    pub satisfies: Vec<String>,
    pub supersedes: Option<String>,
    pub superseded_by: Option<String>,
}

/// Whether a bundle still stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BundleState {
    /// It does.
    #[default]
    Active,
    /// A later bundle has taken its place.
    Superseded,
    /// It was withdrawn.
    Revoked,
}

/// A file of a bundle, as it was when the bundle was registered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct BundleArtifact {
    pub path: String,
    pub kind: Option<String>,
    pub required_for: Vec<String>,
    pub exists: bool,
    pub sha256: Option<String>,
}

impl ProofBundle {
    pub(super) fn speaks_for_its_agent(&self) -> bool {
        self.authoritative && self.state == BundleState::Active
    }

    /// Whether a run that `started` later admits a gap, in work that the operator has not seen.
    pub(super) fn is_outdated_by(&self, started: Time, result: &AgentResult) -> bool {
        let Claims { proof, components, .. } = &result.report.claims;
        let mut states =
            proof.iter().map(|it| it.state).chain(components.iter().map(|it| it.state));
        started > self.recorded_at && states.any(|state| state == ProofState::Gap)
    }

    /// The agent's result with the bundle's claims in place of its own, and its files as they are now.
    pub(super) fn overlay(&self, result: &AgentResult, observation: &Observation) -> AgentResult {
        let mut result = result.clone();
        let markers = (self.proof.clone().map(Marker::Proof).into_iter())
            .chain(self.doc_delta.clone().map(Marker::DocDelta))
            .chain(self.components.iter().cloned().map(Marker::Component));
        markers.for_each(|marker| result.report.claims.add(marker));
        for path in &observation.present {
            result.files.entry(path.clone()).or_default();
        }
        result
    }
}
