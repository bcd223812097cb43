//! Counts each token once, as soon as the stream tells of it.
//!
//! Messages tell first, so that a run which never gets to its result is not counted as free. A
//! result then has the turn's own tokens, and running totals that include sub-agents and the runs
//! that were resumed.

use std::collections::{BTreeMap, VecDeque};
use std::mem;

use serde::Deserialize;
use serde_json::json;
use wave_sdk::executor::Usage;

/// Each block of a message repeats its tokens, and the blocks of sub-agents interleave.
const REMEMBERED_MESSAGES: usize = 64;

/// The API's counts, which the running totals spell in camel case.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Tokens {
    #[serde(alias = "inputTokens")]
    input_tokens: u64,
    #[serde(alias = "cacheCreationInputTokens")]
    cache_creation_input_tokens: Option<u64>,
    #[serde(alias = "cacheReadInputTokens")]
    cache_read_input_tokens: Option<u64>,
    #[serde(alias = "outputTokens")]
    output_tokens: u64,
}

/// The running totals, by model.
pub(crate) type Totals = BTreeMap<String, Tokens>;

#[derive(Default)]
pub(crate) struct Meter {
    /// All that has been reported of this conversation.
    reported: Usage,
    /// The part of it that came from the agent's own messages in this turn.
    in_turn: Usage,
    messages: VecDeque<String>,
}

impl Meter {
    pub(crate) fn handover(earlier: Usage) -> String {
        let Usage { input_tokens, cached_tokens, output_tokens, cost_usd } = earlier;
        json!([input_tokens, cached_tokens, output_tokens, cost_usd]).to_string()
    }

    pub(crate) fn new(handover: &str) -> Self {
        let (input_tokens, cached_tokens, output_tokens, cost_usd) =
            serde_json::from_str(handover).unwrap_or_default();
        let reported = Usage { input_tokens, cached_tokens, output_tokens, cost_usd };
        Self { reported, ..Self::default() }
    }

    /// A message's tokens, unless they have been counted.
    pub(crate) fn message(&mut self, id: &str, tokens: &Tokens, is_own: bool) -> Option<Usage> {
        if self.messages.iter().any(|counted| counted == id) {
            return None;
        }
        self.messages.truncate(REMEMBERED_MESSAGES - 1);
        self.messages.push_front(id.into());
        let usage = tokens.usage();
        self.reported = plus(self.reported, usage);
        if is_own {
            self.in_turn = plus(self.in_turn, usage);
        }
        Some(usage)
    }

    /// What a result tells of that its messages did not.
    pub(crate) fn result(&mut self, own: &Tokens, totals: &Totals, cost: Option<f64>) -> Usage {
        let own = own.usage().since(mem::take(&mut self.in_turn));
        let total = totals.values().map(Tokens::usage).fold(Usage::default(), plus);
        let rest = Usage { cost_usd: cost, ..total }.since(plus(self.reported, own));
        let news = plus(rest, own);
        self.reported =
            Usage { cost_usd: cost.or(self.reported.cost_usd), ..plus(self.reported, news) };
        news
    }
}

impl Tokens {
    fn usage(&self) -> Usage {
        let cached_tokens = self.cache_read_input_tokens.unwrap_or(0);
        let newly_cached = self.cache_creation_input_tokens.unwrap_or(0);
        let input_tokens =
            self.input_tokens.saturating_add(cached_tokens).saturating_add(newly_cached);
        Usage { input_tokens, cached_tokens, output_tokens: self.output_tokens, cost_usd: None }
    }
}

/// `usage`, with the tokens of `more`.
fn plus(usage: Usage, more: Usage) -> Usage {
    Usage {
        input_tokens: usage.input_tokens.saturating_add(more.input_tokens),
        cached_tokens: usage.cached_tokens.saturating_add(more.cached_tokens),
        output_tokens: usage.output_tokens.saturating_add(more.output_tokens),
        ..usage
    }
}
