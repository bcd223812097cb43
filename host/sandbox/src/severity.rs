//! The `severity-policy` world: what blocks a wave. Times are Unix milliseconds.

use serde::{Deserialize, Serialize};

use crate::fault::require;
use crate::instance::size_of_input;
use crate::settings::without_nulls;
use crate::wire::{enums, records};
use crate::{Access, Answer, Cause, Fault, Plugin, Settings, World};

/// The kinds of record that block unless their author says otherwise.
const BLOCKING_KINDS: [&str; 5] =
    ["request", "blocker", "clarification-request", "human-escalation", "human-feedback"];

/// All that a policy is given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Input {
    /// The plugin's settings.
    pub settings: Settings,
    /// The time of asking.
    pub now: u64,
    /// The records to judge.
    pub records: Vec<Record>,
}

enums! {
    /// How much a record matters.
    #[allow(missing_docs, reason = "the variants are the words that users write")]
    pub enum Severity {
        #[default]
        Hard as "hard",
        Soft as "soft",
        Stale as "stale",
        Advisory as "advisory",
        ProofCritical as "proof-critical",
        ClosureCritical as "closure-critical",
    }

    /// Where a record is in its life.
    #[allow(missing_docs, reason = "the variants are the words that users write")]
    pub enum Status {
        #[default]
        Open as "open",
        Acknowledged as "acknowledged",
        /// Also read as `in_progress`, which is how records spell it.
        #[serde(alias = "in_progress")]
        #[strum(to_string = "in-progress", serialize = "in_progress")]
        InProgress as "in-progress",
        Resolved as "resolved",
        Closed as "closed",
        Superseded as "superseded",
        Cancelled as "cancelled",
    }

    /// The urgency that a record's author gave it.
    #[allow(missing_docs, reason = "the variants are the words that users write")]
    pub enum Priority {
        Low as "low",
        #[default]
        Normal as "normal",
        High as "high",
        Urgent as "urgent",
    }
}

records! {
    /// Something an agent, the operator or the launcher posted.
    pub struct Record {
        /// Unique in its wave.
        pub id: String,
        /// Such as `request` or `blocker`.
        pub kind: String,
        /// Where it is in its life.
        pub status: Status,
        /// Its urgency.
        pub priority: Priority,
        /// Who posted it.
        pub author: String,
        /// Usually `agent`, `operator` or `launcher`.
        pub source: String,
        /// Such as `agent:A1` or `capability:db`.
        pub targets: Vec<String>,
        /// The paths, components or tickets that it is about.
        pub artifact_refs as "artifact-refs": Vec<String>,
        /// Its one-line text.
        pub summary: String,
        /// Milliseconds since it was first posted.
        pub age_ms as "age-ms": u64,
        /// `blocking`, if its author said.
        pub declared_blocking as "declared-blocking": Option<bool>,
        /// The severity, if its author said.
        pub declared_severity as "declared-severity": Option<Severity>,
        /// What the policy before this one decided, when several are chained.
        pub earlier: Option<Decision>,
        /// Further facts, by name.
        pub attributes: Vec<(String, String)>,
    }

    /// The answer for one record.
    pub struct Decision {
        /// The record's id.
        pub id: String,
        /// How much it matters.
        pub severity: Severity,
        /// Whether it holds the wave up while it is open.
        pub blocking: bool,
        /// Why, for people.
        pub reason: String,
        /// When the answer may change by itself; later than the time of asking.
        pub ask_again_at as "ask-again-at": Option<u64>,
    }
}

impl Severity {
    fn is_critical(self) -> bool {
        matches!(self, Self::ProofCritical | Self::ClosureCritical)
    }
}

impl Plugin {
    /// Asks a severity policy for one decision per record, in the same order.
    pub fn decide(&self, input: &Input, access: &Access) -> Result<Answer<Vec<Decision>>, Fault> {
        let ask = || {
            let permissions = self.permissions(access, &input.settings);
            let mut instance = self.instantiate(World::SeverityPolicy, permissions)?;
            let params = (without_nulls(&input.settings).to_string(), input.now, &input.records);
            let answer: Answer<Vec<_>> = instance.call("decide", params, size_of_input(input))?;
            check(input, &answer.value)?;
            Ok(answer)
        };
        ask().map_err(|cause| self.fault(cause))
    }
}

fn check(input: &Input, decisions: &[Decision]) -> Result<(), Cause> {
    let (asked, answered) = (input.records.len(), decisions.len());
    require!(asked == answered, "{answered} decisions for {asked} records");
    for (record, decision) in input.records.iter().zip(decisions) {
        let id = &record.id;
        require!(decision.id == *id, "a decision for `{}` in the place of `{id}`", decision.id);
        let is_ahead = decision.ask_again_at.is_none_or(|time| time > input.now);
        require!(is_ahead, "the time to ask about `{id}` again is not in the future");
        if let Some(declared) = record.declared_severity.filter(|level| level.is_critical()) {
            let must_block =
                record.declared_blocking.unwrap_or(BLOCKING_KINDS.contains(&record.kind.as_str()));
            let is_kept = decision.severity.is_critical() && (decision.blocking || !must_block);
            require!(is_kept, "it lowered `{id}`, which was declared {declared}");
        }
    }
    Ok(())
}
