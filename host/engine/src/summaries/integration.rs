//! What the integration steward has to judge.

use indexmap::IndexSet;
use serde::Serialize;
use wave_plan::Role;

use super::docs_queue;
use crate::coordination::{is_about, is_addressed};
use crate::markers::{GapKind, Integration, IntegrationState, Security};
use crate::text::{clip, mentions};
use crate::{Direction, Kind, LAUNCHER, Pass, Record, Situation, gates};

/// What the integration steward has to judge, one line for each thing.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "each list is what its name says")]
pub struct IntegrationSummary {
    /// The steward and its own judgement, if it has given one of the work as it is now.
    #[serde(skip)]
    pub stated: Option<(String, Integration)>,
    pub open_claims: Vec<String>,
    pub conflicting_claims: Vec<String>,
    pub unresolved_blockers: Vec<String>,
    pub changed_interfaces: Vec<String>,
    pub cross_component_impacts: Vec<String>,
    pub proof_gaps: Vec<String>,
    pub doc_gaps: Vec<String>,
    pub deploy_risks: Vec<String>,
    pub security_findings: Vec<String>,
    pub security_approvals: Vec<String>,
    pub inbound_dependencies: Vec<String>,
    pub outbound_dependencies: Vec<String>,
    pub helper_assignments: Vec<String>,
}

const INTERFACE_WORDS: [&str; 6] =
    ["interface", "contract", "api", "schema", "migration", "signature"];

impl IntegrationSummary {
    /// Gathers the summary from the results so far and the records.
    pub fn of(situation: Situation<'_>) -> Self {
        let mut summary = Self::default();
        let written_by_others =
            situation.coordination.records().filter(|it| it.agent_id != LAUNCHER);
        written_by_others.for_each(|record| summary.note_record(situation, record));
        summary.note_results(situation);
        let contradictions = situation.state.contradictions.values().filter(|it| it.is_open());
        summary
            .conflicting_claims
            .extend(contradictions.map(|it| format!("{}: {}", it.contradiction_id, it.describe())));
        summary.doc_gaps.extend(docs_queue(situation).into_iter().map(|item| item.summary));
        for ticket in situation.coordination.open_dependencies() {
            let list = match ticket.direction {
                Direction::Inbound => &mut summary.inbound_dependencies,
                Direction::Outbound => &mut summary.outbound_dependencies,
            };
            list.push(format!("{}: {}", ticket.id, clip(&ticket.summary, 160)));
        }
        let assignments = situation.coordination.blocking_assignments();
        summary.helper_assignments = assignments.map(|it| line(it.request)).collect();
        summary
    }

    fn note_record(&mut self, situation: Situation<'_>, record: &Record) {
        let text = format!("{} {}", record.summary, record.detail).to_lowercase();
        let is_open_claim = record.kind == Kind::Claim && record.is_open();
        let says = |word: &&str| mentions(&text, word) || mentions(&text, &format!("{word}s"));
        let touched = situation.agents().filter(|agent| {
            is_about(agent, &record.artifact_refs) || is_addressed(agent, &record.targets)
        });
        let lists = [
            (is_open_claim, &mut self.open_claims),
            (
                is_open_claim && (text.contains("conflict") || text.contains("contradict")),
                &mut self.conflicting_claims,
            ),
            (record.kind == Kind::Blocker && record.blocks(), &mut self.unresolved_blockers),
            (INTERFACE_WORDS.iter().any(says), &mut self.changed_interfaces),
            (touched.count() > 1, &mut self.cross_component_impacts),
        ];
        for (_, list) in lists.into_iter().filter(|(belongs, _)| *belongs) {
            list.push(line(record));
        }
    }

    fn note_results(&mut self, situation: Situation<'_>) {
        self.proof_gaps.extend(unproven(situation));
        for (agent, claims) in situation.agents().filter_map(|it| Some((it, situation.claims(it)?)))
        {
            let by_agent = |text: &str| format!("{}: {}", agent.id, clip(text, 160));
            for gap in &claims.gaps {
                let list = match gap.kind {
                    GapKind::Docs => &mut self.doc_gaps,
                    GapKind::Ops => &mut self.deploy_risks,
                    _ => &mut self.proof_gaps,
                };
                list.push(by_agent(&format!("{} gap. {}", gap.kind, gap.detail)));
            }
            let deploys = claims.deploy_statuses.iter().filter(|status| status.is_risk());
            self.deploy_risks
                .extend(deploys.map(|it| by_agent(&format!("{} is {}", it.service, it.state))));
            let infra = claims.infra_statuses.iter().filter(|status| status.is_risk());
            self.deploy_risks
                .extend(infra.map(|it| by_agent(&format!("{} is {}", it.target, it.state))));
            match agent.role {
                Role::Security => {
                    let with = |count: fn(&Security) -> u64| {
                        claims
                            .security
                            .as_ref()
                            .filter(|it| count(it) > 0)
                            .map(|it| by_agent(&it.detail))
                    };
                    self.security_findings.extend(with(|review| review.findings));
                    self.security_approvals.extend(with(|review| review.approvals));
                }
                Role::Integration => {
                    let run = situation.finished_run(agent, Pass::Work);
                    let holds =
                        run.is_some_and(|it| !situation.has_new_work(agent.role, it.started));
                    let claim = claims.integration.clone().filter(|_| holds);
                    self.stated = claim.map(|claim| (agent.id.clone(), claim));
                }
                _ => {}
            }
        }
    }

    /// The steward's judgement, or else the one that the lists suggest.
    pub fn recommendation(&self) -> IntegrationState {
        let troubles = [
            &self.unresolved_blockers,
            &self.conflicting_claims,
            &self.proof_gaps,
            &self.deploy_risks,
        ];
        let stated = self.stated.as_ref().map(|(_, claim)| claim.state);
        stated.unwrap_or(match troubles.iter().all(|list| list.is_empty()) {
            true => IntegrationState::ReadyForDocClosure,
            false => IntegrationState::NeedsMoreWork,
        })
    }

    /// Each list under its heading.
    pub fn lists(&self) -> [(&'static str, &[String]); 13] {
        [
            ("Open claims", &self.open_claims),
            ("Conflicting claims", &self.conflicting_claims),
            ("Unresolved blockers", &self.unresolved_blockers),
            ("Changed interfaces", &self.changed_interfaces),
            ("Cross-component impacts", &self.cross_component_impacts),
            ("Proof gaps", &self.proof_gaps),
            ("Deploy risks", &self.deploy_risks),
            ("Inbound dependencies", &self.inbound_dependencies),
            ("Outbound dependencies", &self.outbound_dependencies),
            ("Helper assignments", &self.helper_assignments),
            ("Security findings", &self.security_findings),
            ("Security approvals", &self.security_approvals),
            ("Documentation gaps", &self.doc_gaps),
        ]
    }

    /// Whether a steward would have nothing to judge. Security findings and documentation gaps
    /// belong to other stages.
    pub(crate) fn is_uneventful(&self) -> bool {
        let own_concerns = Self {
            security_findings: Vec::new(),
            security_approvals: Vec::new(),
            doc_gaps: Vec::new(),
            stated: None,
            ..self.clone()
        };
        own_concerns == Self::default()
    }
}

/// What is wrong with the builders' work. A fault that a retry is mending lasts until that ends.
fn unproven(situation: Situation<'_>) -> IndexSet<String> {
    let builders = situation.agents().filter(|agent| agent.builder);
    let faults = builders.filter_map(|agent| gates::first_fault(situation, agent));
    let selected = situation.state.open_attempt().into_iter().flat_map(|it| &it.selected);
    let mending = selected.filter(|selected| !selected.causes.is_empty()).filter(|selected| {
        let worker = situation.workers().find(|agent| agent.id == selected.agent_id);
        worker.is_some_and(|agent| situation.result(agent).is_none())
    });
    let causes = mending.flat_map(|selected| selected.causes.iter().cloned());
    faults.chain(causes).chain(gates::failed_wave_checks(situation)).map(|it| it.detail).collect()
}

fn line(record: &Record) -> String {
    format!("{}: {}", record.id, clip(record.title(), 160))
}
