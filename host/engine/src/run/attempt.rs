//! Launches, their attempts, and how they end.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::Display;
use wave_plan::Role;

use super::{LaunchOptions, Moment, Pass};
use crate::{Failure, GateResult, Time};

/// One `wave launch` of a wave, from its start to its outcome, however often it is resumed.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    /// Counted from one.
    pub number: u32,
    /// Those of the latest launcher.
    pub options: LaunchOptions,
    /// When it began.
    pub started_at: Time,
    /// How it ended, if it has.
    pub outcome: Option<Outcome>,
    /// When that was.
    pub ended_at: Option<Time>,
}

/// One pass through the design, implementation and closure stages.
#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    /// Counted from one over all of the wave's launches.
    pub number: u32,
    /// The launch that it belongs to.
    pub launch: u32,
    /// When it began.
    pub started: Moment,
    /// Who must run even if an earlier result exists.
    pub selected: Vec<Selected>,
    /// The closure stages that were not needed.
    pub skipped: BTreeMap<Role, Skip>,
    /// When each of them was last found to be so.
    pub skipped_at: BTreeMap<Role, Moment>,
    /// Gaps that closure agents admitted, and that the later stages were told of.
    pub forwarded_gaps: Vec<Failure>,
    /// How it ended, if it has.
    pub end: Option<AttemptEnd>,
}

impl Attempt {
    /// Whether the attempt is still going.
    pub fn is_open(&self) -> bool {
        self.end.is_none()
    }

    /// Why the attempt failed; empty if it passed or is still going.
    pub fn failures(&self) -> &[Failure] {
        self.end.as_ref().map_or(&[], |end| &end.failures)
    }

    /// Why this agent must run this pass, if it must.
    pub fn selection(&self, agent_id: &str, pass: Pass) -> Option<&Selected> {
        self.selected.iter().find(|selected| selected.pass == pass && selected.agent_id == agent_id)
    }
}

/// An agent that must run in an attempt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Selected {
    /// Who.
    pub agent_id: String,
    /// Which of its tasks.
    pub pass: Pass,
    /// What went wrong before. These go into its prompt.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<Failure>,
    /// The executor that it moves to, for the rest of the launch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<String>,
}

/// Why a closure stage was not needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Skip {
    /// Nothing was left for the integration steward to judge.
    Inferred,
    /// No shared document needed a change.
    NoChange,
    /// Only the matrix was affected, and it was already right.
    AutoClosed,
    /// No earlier stage ran, and the lane is still in bootstrap mode.
    Bootstrap,
}

/// How an attempt ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AttemptEnd {
    /// What stopped it; empty if it passed.
    pub failures: Vec<Failure>,
    /// Every gate, as it stood.
    pub gates: Vec<GateResult>,
}

/// How a launch of one wave ended. The exit code, the status and `run-state.json` all read this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The verdict.
    pub kind: OutcomeKind,
    /// How many attempts the launch made.
    pub attempts: u32,
    /// What stopped the wave; empty if it closed.
    pub failures: Vec<Failure>,
}

/// The verdict on a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum OutcomeKind {
    /// Every gate passed.
    Completed,
    /// The attempts were used up.
    Failed,
    /// Another launch can go on, once a person has acted or a limit has passed.
    Blocked,
}

impl Outcome {
    /// Whether the wave closed.
    pub fn is_completed(&self) -> bool {
        self.kind == OutcomeKind::Completed
    }

    /// The exit code of `wave launch`.
    pub fn exit_code(&self) -> u8 {
        let is_qa_verdict = |failure: &Failure| {
            let code = &failure.status_code;
            code.starts_with("cont-qa-") || code == "missing-cont-qa-verdict"
        };
        match self.kind {
            OutcomeKind::Completed => 0,
            OutcomeKind::Failed if self.failures.iter().all(is_qa_verdict) => 42,
            OutcomeKind::Failed => 1,
            OutcomeKind::Blocked => 43,
        }
    }
}
