//! What is known about an agent's run once its process tree is dead.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::Changes;
use crate::Time;
use crate::markers::Claims;

/// What the watcher learnt from an agent's output.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Report {
    /// How the run ended.
    pub ending: Ending,
    /// What the agent stated.
    pub claims: Claims,
    /// What the run cost.
    pub usage: Usage,
    /// The runtime's id for the conversation.
    pub session_id: Option<String>,
    /// Trouble that did not end the run, such as a skipped line or a surviving process.
    pub warnings: Vec<String>,
}

/// How a run ended. This says nothing about whether the work was done.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Ending {
    /// The runtime finished its conversation.
    #[default]
    Done,
    /// The provider refused more requests.
    RateLimited {
        /// When it will take them again, if it said.
        resets_at: Option<Time>,
    },
    /// The runtime reached its turn limit.
    TurnLimit {
        /// The limit, if the runtime named it.
        limit: Option<u32>,
    },
    /// The provider refused the credentials.
    Auth {
        /// The provider's words.
        message: String,
    },
    /// The runtime failed, stopped short, or could not be started.
    Failed {
        /// The cause, as far as it is known.
        message: String,
    },
    /// The executor plugin broke its contract.
    PluginFault {
        /// Names the plugin and the fault.
        message: String,
    },
    /// We stopped it at its deadline.
    TimedOut,
    /// We stopped it because it had been silent for too long.
    Idle,
    /// We stopped it because the operator asked.
    Interrupted,
    /// Its watcher died without saying how the run ended.
    Lost,
}

/// Tokens and money. `None` is unknown, which is not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Usage {
    /// Tokens sent to the model.
    pub input_tokens: Option<u64>,
    /// Those of them that the provider had cached.
    pub cached_input_tokens: Option<u64>,
    /// Tokens that the model wrote.
    pub output_tokens: Option<u64>,
    /// The price in US dollars.
    pub cost_usd: Option<f64>,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        fn sum<T>(a: Option<T>, b: Option<T>, add: fn(T, T) -> T) -> Option<T> {
            a.into_iter().chain(b).reduce(add)
        }
        *self = Self {
            input_tokens: sum(self.input_tokens, more.input_tokens, u64::saturating_add),
            cached_input_tokens: sum(
                self.cached_input_tokens,
                more.cached_input_tokens,
                u64::saturating_add,
            ),
            output_tokens: sum(self.output_tokens, more.output_tokens, u64::saturating_add),
            cost_usd: sum(self.cost_usd, more.cost_usd, |a, b| a + b),
        };
    }
}

/// The one lossless result of a run. Gates read this; summaries and envelopes are exports of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct AgentResult {
    /// The real exit code, or 128 plus the signal. `None` if no exit was seen.
    pub exit_code: Option<i32>,
    /// What the output said.
    pub report: Report,
    /// The SHA-256 of each deliverable, proof artifact and report that existed at the exit.
    /// A folder has none.
    pub files: BTreeMap<String, Option<String>>,
    /// What it left in its worktree. `None` in a shared checkout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
    /// How its runtime confined it, in its executor's words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confinement: Option<String>,
    /// The ids of the messages that reached its prompt. `None` if its inbox had room for all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delivered_records: Option<Vec<String>>,
}
