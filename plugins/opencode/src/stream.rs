//! Decodes `opencode run --format json`.

use serde::Deserialize;
use serde_json::value::RawValue;
use wave_sdk::executor::json::{Text, parse_line};
use wave_sdk::executor::{Event, Exit, Outcome, OutcomeKind, Session, Tail, ToolResult, Usage};

use crate::tools;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    timestamp: u64,
    #[serde(rename = "sessionID")]
    session_id: Option<Text<'a>>,
    part: Part<'a>,
    error: Problem<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part<'a> {
    #[serde(borrow)]
    text: Text<'a>,
    tool: Text<'a>,
    #[serde(rename = "callID")]
    call_id: Text<'a>,
    state: ToolState<'a>,
    reason: Text<'a>,
    tokens: Option<Tokens>,
    cost: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolState<'a> {
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    output: Text<'a>,
    error: Option<Text<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input: u64,
    output: u64,
    reasoning: u64,
    cache: CacheTokens,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CacheTokens {
    read: u64,
    write: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Problem<'a> {
    #[serde(borrow)]
    name: Text<'a>,
    data: ProblemData<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ProblemData<'a> {
    #[serde(borrow)]
    message: Option<Text<'a>>,
    status_code: Option<u16>,
    response_headers: Headers<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Headers<'a> {
    #[serde(borrow)]
    retry_after: Text<'a>,
    retry_after_ms: Text<'a>,
}

#[derive(Default)]
pub(crate) struct Stream {
    session_id: String,
    /// There is no terminal event, so this is what the run would be if it ended now.
    so_far: Option<Outcome>,
    stderr: Tail,
}

impl Session for Stream {
    fn new(_handover: &str) -> Self {
        Self::default()
    }

    fn stdout(&mut self, line: &str, events: &mut Vec<Event>) {
        let Some(Line { kind, timestamp, session_id, part, error }) = parse_line(line, events)
        else {
            return;
        };
        if let Some(id) = session_id.as_deref().filter(|id| **id != self.session_id) {
            self.session_id = id.into();
            events.push(Event::SessionId(id.into()));
        }
        match &*kind {
            "step_start" => self.so_far = None,
            "text" => events.push(Event::Message(part.text.into())),
            "tool_use" => events.extend(part.into_tool_events()),
            "step_finish" => {
                if &*part.reason == "stop" {
                    self.so_far = Some(Outcome::new(OutcomeKind::Done, ""));
                }
                events.extend(part.usage().map(Event::Usage));
            }
            "error" => {
                let outcome = error.outcome(timestamp);
                events.push(Event::Other(outcome.detail.clone()));
                self.so_far = Some(outcome);
            }
            _ => {}
        }
    }

    fn stderr(&mut self, line: &str) {
        self.stderr.push(line);
    }

    fn finish(&mut self, exit: Exit, _events: &mut Vec<Event>) -> Outcome {
        Outcome::of_stream(exit, self.so_far.take(), &self.stderr)
    }
}

impl Part<'_> {
    /// A tool call is printed only once it has finished.
    fn into_tool_events(self) -> [Event; 2] {
        let ToolState { input, output, error } = self.state;
        let call = tools::call(&self.call_id, &self.tool, input);
        let (failed, text) = (error.is_some(), error.unwrap_or(output).into());
        let result = ToolResult { call_id: self.call_id.into(), text, failed };
        [Event::ToolCall(call), Event::ToolResult(result)]
    }

    fn usage(&self) -> Option<Usage> {
        let Tokens { input, output, reasoning, cache } = self.tokens.as_ref()?;
        Some(Usage {
            input_tokens: input.saturating_add(cache.read).saturating_add(cache.write),
            cached_tokens: cache.read,
            output_tokens: output.saturating_add(*reasoning),
            // OpenCode reports 0 for a model whose price it does not know.
            cost_usd: self.cost.filter(|&cost| cost > 0.0),
        })
    }
}

impl Problem<'_> {
    fn outcome(&self, now: u64) -> Outcome {
        let ProblemData { message, status_code, response_headers: headers } = &self.data;
        let mut outcome =
            Outcome::of_status(*status_code, message.as_ref().unwrap_or(&self.name), now);
        if &*self.name == "ProviderAuthError" {
            outcome.kind = OutcomeKind::Auth;
        }
        let seconds = headers.retry_after.parse::<u32>().map(|seconds| u64::from(seconds) * 1000);
        if let (OutcomeKind::RateLimit, Ok(wait)) =
            (outcome.kind, headers.retry_after_ms.parse().or(seconds))
        {
            outcome.resets_at = Some(now.saturating_add(wait));
        }
        outcome
    }
}
