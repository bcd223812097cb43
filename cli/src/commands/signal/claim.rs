//! The flags of each kind of marker.

use wave_engine::markers::{
    Component, Design, DesignState, DocClosure, DocClosureState, DocDelta, Eval, EvalState, Gap,
    GapKind, Gate, GateState, Integration, IntegrationState, Marker, Proof, ProofState, Security,
    SecurityState, Verdict, VerdictState,
};
use wave_plan::{Completion, DocImpact, Durability, ProofLevel};

use super::Common;
use super::values::{self};
use crate::commands::values::word;

#[derive(Debug, clap::Subcommand)]
pub(super) enum Claim {
    /// State how far your work got, and what shows it
    Proof {
        /// How far the work was taken
        #[arg(long, value_parser = word::<Completion>())]
        completion: Completion,
        /// How long its state lasts
        #[arg(long, value_parser = word::<Durability>())]
        durability: Durability,
        /// The strongest test behind it
        #[arg(long, value_parser = word::<ProofLevel>())]
        proof: ProofLevel,
        /// Whether you met your exit contract
        #[arg(long, value_parser = word::<ProofState>())]
        state: ProofState,
        #[command(flatten)]
        common: Common,
    },
    /// State which documents your work changed
    DocDelta {
        /// How far the change reaches
        #[arg(long, value_parser = word::<DocImpact>())]
        state: DocImpact,
        /// A changed document (repeatable)
        #[arg(long = "path", value_name = "PATH", value_parser = values::item)]
        paths: Vec<String>,
        #[command(flatten)]
        common: Common,
    },
    /// State the level that a component reached
    Component {
        /// The component
        #[arg(long, value_parser = values::id)]
        id: String,
        /// The level, such as repo-landed
        #[arg(long, value_parser = values::level)]
        level: String,
        /// Whether it was reached
        #[arg(long, value_parser = word::<ProofState>())]
        state: ProofState,
        #[command(flatten)]
        common: Common,
    },
    /// Report work that is still open
    Gap {
        /// The area of the work
        #[arg(long, value_parser = word::<GapKind>())]
        kind: GapKind,
        #[command(flatten)]
        common: Common,
    },
    /// State the result of a design pass
    Design {
        /// Whether implementation can start
        #[arg(long, value_parser = word::<DesignState>())]
        state: DesignState,
        /// Decisions made
        #[arg(long, value_name = "N", default_value_t, value_parser = values::count)]
        decisions: u64,
        /// Assumptions made
        #[arg(long, value_name = "N", default_value_t, value_parser = values::count)]
        assumptions: u64,
        /// Questions left open
        #[arg(long, value_name = "N", default_value_t, value_parser = values::count)]
        open_questions: u64,
        #[command(flatten)]
        common: Common,
    },
    /// State the result of an evaluation
    Eval {
        /// Whether the targets are satisfied
        #[arg(long, value_parser = word::<EvalState>())]
        state: EvalState,
        /// An evaluated target (repeatable)
        #[arg(long = "target-id", value_name = "ID", value_parser = values::eval_id)]
        target_ids: Vec<String>,
        /// A benchmark that was run (repeatable)
        #[arg(long = "benchmark-id", value_name = "ID", value_parser = values::eval_id)]
        benchmark_ids: Vec<String>,
        /// Targets evaluated [default: the number of target ids]
        #[arg(long, value_name = "N", value_parser = values::count)]
        targets: Option<u64>,
        /// Benchmarks run [default: the number of benchmark ids]
        #[arg(long, value_name = "N", value_parser = values::count)]
        benchmarks: Option<u64>,
        /// Regressions found
        #[arg(long, value_name = "N", default_value_t, value_parser = values::count)]
        regressions: u64,
        #[command(flatten)]
        common: Common,
    },
    /// State the result of a security review
    Security {
        /// Your judgement
        #[arg(long, value_parser = word::<SecurityState>())]
        state: SecurityState,
        /// Findings still open
        #[arg(long, value_name = "N", default_value_t, value_parser = values::count)]
        findings: u64,
        /// Approvals still needed
        #[arg(long, value_name = "N", default_value_t, value_parser = values::count)]
        approvals: u64,
        #[command(flatten)]
        common: Common,
    },
    /// State whether the agents' work fits together
    Integration {
        /// Your judgement
        #[arg(long, value_parser = word::<IntegrationState>())]
        state: IntegrationState,
        /// Claims still open
        #[arg(long, value_name = "N", default_value_t, value_parser = values::count)]
        claims: u64,
        /// Conflicts still open
        #[arg(long, value_name = "N", default_value_t, value_parser = values::count)]
        conflicts: u64,
        /// Blockers still open
        #[arg(long, value_name = "N", default_value_t, value_parser = values::count)]
        blockers: u64,
        #[command(flatten)]
        common: Common,
    },
    /// State whether the shared documents match the work
    DocClosure {
        /// Your judgement
        #[arg(long, value_parser = word::<DocClosureState>())]
        state: DocClosureState,
        /// A document concerned (repeatable)
        #[arg(long = "path", value_name = "PATH", value_parser = values::item)]
        paths: Vec<String>,
        #[command(flatten)]
        common: Common,
    },
    /// State the final review, by dimension
    Gate {
        /// The design of the change
        #[arg(long, value_parser = word::<GateState>())]
        architecture: GateState,
        /// How the parts fit
        #[arg(long, value_parser = word::<GateState>())]
        integration: GateState,
        /// How its state lasts
        #[arg(long, value_parser = word::<GateState>())]
        durability: GateState,
        /// How it behaves when deployed
        #[arg(long, value_parser = word::<GateState>())]
        live: GateState,
        /// Its documents
        #[arg(long, value_parser = word::<GateState>())]
        docs: GateState,
        #[command(flatten)]
        common: Common,
    },
    /// State the final review's overall judgement
    Verdict {
        /// Your judgement
        #[arg(long, visible_alias = "verdict", value_parser = word::<VerdictState>())]
        state: VerdictState,
        #[command(flatten)]
        common: Common,
    },
}

impl Claim {
    pub(super) fn into_marker(self) -> (Marker, super::Output) {
        match self {
            Self::Proof { completion, durability, proof, state, common } => common.with(|detail| {
                Marker::Proof(Proof { completion, durability, proof, state, detail })
            }),
            Self::DocDelta { state, paths, common } => {
                common.with(|detail| Marker::DocDelta(DocDelta { state, paths, detail }))
            }
            Self::Component { id: component_id, level, state, common } => common
                .with(|detail| Marker::Component(Component { component_id, level, state, detail })),
            Self::Gap { kind, common } => common.with(|detail| Marker::Gap(Gap { kind, detail })),
            Self::Design { state, decisions, assumptions, open_questions, common } => {
                common.with(|detail| {
                    Marker::Design(Design { state, decisions, assumptions, open_questions, detail })
                })
            }
            Self::Eval {
                state,
                target_ids,
                benchmark_ids,
                targets,
                benchmarks,
                regressions,
                common,
            } => {
                let targets = targets.unwrap_or(target_ids.len() as u64);
                let benchmarks = benchmarks.unwrap_or(benchmark_ids.len() as u64);
                common.with(|detail| {
                    Marker::Eval(Eval {
                        state,
                        targets,
                        benchmarks,
                        regressions,
                        target_ids,
                        benchmark_ids,
                        detail,
                    })
                })
            }
            Self::Security { state, findings, approvals, common } => common
                .with(|detail| Marker::Security(Security { state, findings, approvals, detail })),
            Self::Integration { state, claims, conflicts, blockers, common } => {
                common.with(|detail| {
                    Marker::Integration(Integration { state, claims, conflicts, blockers, detail })
                })
            }
            Self::DocClosure { state, paths, common } => {
                common.with(|detail| Marker::DocClosure(DocClosure { state, paths, detail }))
            }
            Self::Gate { architecture, integration, durability, live, docs, common } => common
                .with(|detail| {
                    Marker::Gate(Gate { architecture, integration, durability, live, docs, detail })
                }),
            Self::Verdict { state: verdict, common } => {
                common.with(|detail| Marker::Verdict(Verdict { verdict, detail }))
            }
        }
    }
}
