//! Everything that one agent claimed, and how a later statement replaces an earlier one.

use serde::{Deserialize, Serialize};

use super::diagnostics::Diagnostics;
use super::kinds::{
    Component, Design, DocClosure, DocDelta, Eval, Gap, Gate, Integration, Proof, Security, Verdict,
};
use super::limits::ENTRIES;
use super::line::Candidate;
use super::marker::{Marker, ParseError};
use super::states::Kind;
use super::status::{DeployStatus, InfraStatus, Status};

/// An agent's claims, in the shape of its summary file. Of each kind the last accepted one counts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Claims {
    /// `[wave-proof]`.
    pub proof: Option<Proof>,
    /// `[wave-doc-delta]`.
    pub doc_delta: Option<DocDelta>,
    /// The last `[wave-component]` for each id, in order of first appearance.
    pub components: Vec<Component>,
    /// Every `[wave-gap]`, repeats included.
    pub gaps: Vec<Gap>,
    /// `[wave-design]`.
    pub design: Option<Design>,
    /// `[wave-eval]`.
    pub eval: Option<Eval>,
    /// `[wave-security]`.
    pub security: Option<Security>,
    /// `[wave-integration]`.
    pub integration: Option<Integration>,
    /// `[wave-doc-closure]`.
    pub doc_closure: Option<DocClosure>,
    /// `[wave-gate]`.
    pub gate: Option<Gate>,
    /// `[wave-verdict]`, or else the report's verdict.
    pub verdict: Option<Verdict>,
    /// `[wave-phase]`.
    pub phase: Option<String>,
    /// The last `[deploy-status]` for each service, newest last.
    pub deploy_statuses: Vec<DeployStatus>,
    /// The last `[infra-status]` for each kind and target, newest last.
    pub infra_statuses: Vec<InfraStatus>,
    /// How many gap and component markers were dropped because 256 were already held.
    pub markers_omitted: u64,
    /// Counts, and the lines that were rejected.
    #[serde(rename = "structuredSignalDiagnostics")]
    pub diagnostics: Diagnostics,
}

impl Claims {
    /// The claim about one component.
    pub fn component(&self, id: &str) -> Option<&Component> {
        self.components.iter().find(|component| component.component_id == id)
    }

    /// The markers that count, in the order of their kinds.
    pub fn markers(&self) -> impl Iterator<Item = Marker> + '_ {
        let first =
            [self.proof.clone().map(Marker::Proof), self.doc_delta.clone().map(Marker::DocDelta)];
        let last = [
            self.design.clone().map(Marker::Design),
            self.eval.clone().map(Marker::Eval),
            self.security.clone().map(Marker::Security),
            self.integration.clone().map(Marker::Integration),
            self.doc_closure.clone().map(Marker::DocClosure),
            self.gate.clone().map(Marker::Gate),
            self.verdict.clone().map(Marker::Verdict),
        ];
        (first.into_iter().flatten())
            .chain(self.components.iter().cloned().map(Marker::Component))
            .chain(self.gaps.iter().cloned().map(Marker::Gap))
            .chain(last.into_iter().flatten())
    }

    /// Adds a marker as the agent's latest statement.
    pub fn add(&mut self, marker: Marker) {
        match marker {
            Marker::Proof(proof) => self.proof = Some(proof),
            Marker::DocDelta(delta) => self.doc_delta = Some(delta),
            Marker::Component(component) => self.add_component(component),
            Marker::Gap(gap) if self.gaps.len() < ENTRIES => self.gaps.push(gap),
            Marker::Gap(_) => self.markers_omitted += 1,
            Marker::Design(design) => self.design = Some(design),
            Marker::Eval(eval) => self.eval = Some(eval),
            Marker::Security(security) => self.security = Some(security),
            Marker::Integration(integration) => self.integration = Some(integration),
            Marker::DocClosure(closure) => self.doc_closure = Some(closure),
            Marker::Gate(gate) => self.gate = Some(gate),
            Marker::Verdict(verdict) => self.verdict = Some(verdict),
        }
    }

    /// Adds claims that were made after these.
    pub(crate) fn absorb(&mut self, later: Self) {
        later.diagnostics.rejections().for_each(|(kind, rejection)| self.retract(kind, rejection));
        later.markers().for_each(|marker| self.add(marker));
        let statuses = (later.phase.into_iter().map(Status::Phase))
            .chain(later.deploy_statuses.into_iter().map(Status::Deploy))
            .chain(later.infra_statuses.into_iter().map(Status::Infra));
        statuses.for_each(|status| self.add_status(status));
        self.markers_omitted += later.markers_omitted;
        self.diagnostics.absorb(later.diagnostics);
    }

    /// Takes the verdict from the text of the agent's report, unless the agent stated one. A garbled
    /// one counts as stated, since it may object to what the report says.
    pub fn read_report(&mut self, report: &str) {
        if !self.diagnostics.rejected(Kind::Verdict) {
            self.verdict = self.verdict.take().or_else(|| Verdict::from_report(report));
        }
    }

    pub(super) fn add_candidate(&mut self, candidate: &Candidate) {
        match Marker::read(candidate) {
            Ok((marker, unknown_keys)) => {
                self.diagnostics.accept(&marker, candidate.text, unknown_keys);
                self.add(marker);
            }
            Err(ParseError::Rejected(kind, rejection)) => {
                self.retract(kind, &rejection);
                self.diagnostics.reject(kind, *rejection);
            }
            Err(ParseError::NotAMarker | ParseError::Template) => {}
        }
    }

    pub(super) fn add_status(&mut self, status: Status) {
        match status {
            Status::Phase(phase) => self.phase = Some(phase),
            Status::Deploy(status) => {
                renew(&mut self.deploy_statuses, status, |a, b| a.service == b.service);
            }
            Status::Infra(status) => {
                renew(&mut self.infra_statuses, status, |a, b| {
                    a.kind == b.kind && a.target == b.target
                });
            }
        }
    }

    fn add_component(&mut self, component: Component) {
        match self.components.iter().position(|held| held.component_id == component.component_id) {
            Some(index) => self.components[index] = component,
            None if self.components.len() < ENTRIES => self.components.push(component),
            None => self.markers_omitted += 1,
        }
    }
}

/// Puts `status` last, in place of the one about the same thing or, when full, of the oldest.
fn renew<T>(statuses: &mut Vec<T>, status: T, same: impl Fn(&T, &T) -> bool) {
    statuses.retain(|held| !same(held, &status));
    if statuses.len() == ENTRIES {
        statuses.remove(0);
    }
    statuses.push(status);
}
