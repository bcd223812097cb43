//! What an agent reports during a turn, and at its end.

use serde::Deserialize;
use serde_json::value::RawValue;
use wave_sdk::executor::json::{Text, parse_raw};
use wave_sdk::executor::{Outcome, OutcomeKind, Usage};

/// The parameters of `session/update`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Notice<'a> {
    #[serde(borrow)]
    pub(crate) session_id: Text<'a>,
    pub(crate) update: &'a RawValue,
}

/// The fields of the updates that are not about tools.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Update<'a> {
    #[serde(borrow)]
    pub(crate) session_update: Text<'a>,
    pub(crate) message_id: Text<'a>,
    pub(crate) content: Option<&'a RawValue>,
    pub(crate) cost: Option<Cost<'a>>,
}

/// A piece of content. Only text has any `text`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Block<'a> {
    #[serde(borrow)]
    pub(crate) text: Text<'a>,
}

/// The running total of a session.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Cost<'a> {
    amount: f64,
    #[serde(borrow)]
    currency: Text<'a>,
}

impl Cost<'_> {
    pub(crate) fn dollars(&self) -> Option<f64> {
        (&*self.currency == "USD").then_some(self.amount)
    }
}

/// The result of `session/prompt`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Stop<'a> {
    stop_reason: String,
    #[serde(borrow)]
    usage: Option<&'a RawValue>,
}

impl Stop<'_> {
    /// The protocol has not settled its shape, so one that is not understood counts as none.
    pub(crate) fn usage(&self) -> Option<Usage> {
        parse_raw(self.usage).as_ref().map(Tokens::usage)
    }

    pub(crate) fn outcome(&self) -> Outcome {
        let (kind, detail) = match self.stop_reason.as_str() {
            "end_turn" => (OutcomeKind::Done, ""),
            "max_turn_requests" => (OutcomeKind::TurnLimit, "it ran out of turns"),
            "max_tokens" => (OutcomeKind::Failed, "it reached its model's token limit"),
            "refusal" => (OutcomeKind::Failed, "its model refused to go on"),
            "cancelled" => (OutcomeKind::Other, "it cancelled its turn"),
            other => (OutcomeKind::Failed, &*format!("it gave `{other}` as its reason to stop")),
        };
        Outcome::new(kind, detail)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Tokens {
    total_tokens: u64,
    input_tokens: u64,
    output_tokens: u64,
    cached_read_tokens: Option<u64>,
    cached_write_tokens: Option<u64>,
}

impl Tokens {
    /// Agents differ on whether input includes the cache and output the thinking. The total tells.
    fn usage(&self) -> Usage {
        let cached_tokens = self.cached_read_tokens.unwrap_or(0);
        let cache = cached_tokens.saturating_add(self.cached_write_tokens.unwrap_or(0));
        let with_cache = self.input_tokens.saturating_add(cache);
        let is_cache_apart = self.total_tokens >= with_cache.saturating_add(self.output_tokens);
        let input_tokens = if is_cache_apart { with_cache } else { self.input_tokens };
        let output_tokens = self.output_tokens.max(self.total_tokens.saturating_sub(input_tokens));
        Usage { input_tokens, cached_tokens, output_tokens, cost_usd: None }
    }
}
