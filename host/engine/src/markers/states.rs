//! The closed sets of words that markers use.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray, VariantNames};

macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$meta:meta])* $variant:ident),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[derive(Serialize, Deserialize, Display, EnumString, VariantNames)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        #[allow(missing_docs, reason = "the variants are the words that agents write")]
        pub enum $name { $($(#[$meta])* $variant),+ }
    };
}

words! {
    /// Whether a proof or a component target was reached. `complete` reads as `met`.
    ProofState {
        #[strum(to_string = "met", serialize = "complete")]
        Met,
        Gap,
    }
}
words! {
    /// The area in which work is still open.
    GapKind { Architecture, Integration, Durability, Ops, Docs }
}
words! {
    /// Where a design pass ended.
    DesignState { ReadyForImplementation, NeedsClarification, Blocked }
}
words! {
    /// Where an evaluation ended.
    EvalState { Satisfied, NeedsMoreWork, Blocked }
}
words! {
    /// Where a security review ended.
    SecurityState { Clear, Concerns, Blocked }
}
words! {
    /// Whether the agents' work fits together.
    IntegrationState { ReadyForDocClosure, NeedsMoreWork }
}
words! {
    /// Whether the shared documents match the work.
    DocClosureState { Closed, NoChange, Delta }
}
words! {
    /// The final review's judgement of one dimension.
    GateState { Pass, Concerns, Blocked, Gap }
}
words! {
    /// The final review's overall judgement. `fail` reads as `blocked`.
    VerdictState {
        Pass,
        Concerns,
        #[strum(to_string = "blocked", serialize = "fail")]
        Blocked,
        Hold,
    }
}
words! {
    /// Where a service's rollout stands.
    DeployState { Deploying, Healthy, Failed, Rolledover }
}

/// A kind of marker. It displays and parses as its tag without `wave-`, such as `doc-delta`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[allow(missing_docs, reason = "the variants are the tags that agents write")]
pub enum Kind {
    Proof,
    DocDelta,
    Component,
    Gap,
    Design,
    Eval,
    Security,
    Integration,
    DocClosure,
    Gate,
    Verdict,
}

impl Kind {
    /// The keys that this kind takes besides `detail`, in canonical order.
    pub(super) fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Proof => &["completion", "durability", "proof", "state"],
            Self::DocDelta | Self::DocClosure => &["state", "paths"],
            Self::Component => &["component", "level", "state"],
            Self::Gap => &["kind"],
            Self::Design => &["state", "decisions", "assumptions", "open_questions"],
            Self::Eval => {
                &["state", "targets", "benchmarks", "regressions", "target_ids", "benchmark_ids"]
            }
            Self::Security => &["state", "findings", "approvals"],
            Self::Integration => &["state", "claims", "conflicts", "blockers"],
            Self::Gate => &["architecture", "integration", "durability", "live", "docs"],
            Self::Verdict => &[],
        }
    }
}
