//! Decodes `--output-format stream-json`.

use serde::Deserialize;
use serde_json::value::RawValue;
use wave_sdk::executor::json::{Text, parse_line, parse_raw};
use wave_sdk::executor::{Event, Exit, Outcome, OutcomeKind, Session, Tail, ToolResult};

use crate::tools;
use crate::usage::{Meter, Tokens, Totals};

/// Claude's own refusal names a flag that the user never wrote.
const REFUSED_AS_ROOT: &str = "Claude refuses the permission mode `bypassPermissions` as root; \
    run wave as another user, or set `executors.claude` to \
    {\"permissionMode\": \"acceptEdits\", \"allowedTools\": [\"Bash\"]}";

/// The fields of every event that we read. One struct, because `type` may come last.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Line<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    subtype: Text<'a>,
    session_id: Option<Text<'a>>,
    message: Message<'a>,
    parent_tool_use_id: Option<Text<'a>>,
    is_api_error_message: bool,
    error: Option<&'a RawValue>,
    rate_limit_info: RateLimit<'a>,
    result: Option<Text<'a>>,
    is_error: bool,
    errors: Vec<Text<'a>>,
    api_error_status: Option<u16>,
    usage: Option<Tokens>,
    #[serde(rename = "modelUsage")]
    totals: Option<&'a RawValue>,
    total_cost_usd: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message<'a> {
    #[serde(borrow)]
    content: Vec<Block<'a>>,
    id: Text<'a>,
    usage: Option<Tokens>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    text: Text<'a>,
    id: Text<'a>,
    name: Text<'a>,
    input: Option<&'a RawValue>,
    tool_use_id: Text<'a>,
    /// A string, or more blocks.
    content: Option<&'a RawValue>,
    is_error: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RateLimit<'a> {
    #[serde(borrow)]
    status: Text<'a>,
    /// In seconds.
    resets_at: Option<u64>,
}

/// What the last `result` event said went wrong.
struct Failure {
    /// The class, where a structured field gave it.
    kind: Option<OutcomeKind>,
    status: Option<u16>,
    message: String,
}

#[derive(Default)]
pub(crate) struct Stream {
    session_id: String,
    has_spoken: bool,
    meter: Meter,
    /// The class of the API error that the turn has run into.
    api_error: Option<OutcomeKind>,
    resets_at: Option<u64>,
    result: Option<Result<(), Failure>>,
    stderr: Tail,
}

impl Session for Stream {
    fn new(handover: &str) -> Self {
        Self { meter: Meter::new(handover), ..Self::default() }
    }

    fn stdout(&mut self, line: &str, events: &mut Vec<Event>) {
        let Some(line) = parse_line::<Line<'_>>(line, events) else { return };
        if let Some(id) = line.session_id.as_deref().filter(|id| **id != self.session_id) {
            self.session_id = id.into();
            events.push(Event::SessionId(id.into()));
        }
        match &*line.kind {
            "assistant" | "user" => self.message(line, events),
            "result" => self.result(line, events),
            "system" if &*line.subtype == "api_retry" => {
                let error: Text<'_> = parse_raw(line.error).unwrap_or_default();
                events.push(Event::Other(format!("Retrying after an API error: {}", &*error)));
            }
            "rate_limit_event" => {
                let RateLimit { status, resets_at } = line.rate_limit_info;
                let seconds = resets_at.filter(|_| &*status == "rejected");
                self.resets_at = seconds.map(|seconds| seconds.saturating_mul(1000));
            }
            _ => {}
        }
    }

    fn stderr(&mut self, line: &str) {
        self.stderr.push(line);
    }

    fn finish(&mut self, exit: Exit, _events: &mut Vec<Event>) -> Outcome {
        let reported = self.result.take().map(|result| {
            let Err(failure) = result else { return Outcome::new(OutcomeKind::Done, "") };
            let mut outcome = Outcome::of_status(failure.status, &failure.message, exit.at);
            outcome.kind = failure.kind.unwrap_or(outcome.kind);
            if outcome.kind == OutcomeKind::RateLimit {
                outcome.resets_at = self.resets_at.or(outcome.resets_at);
            }
            outcome
        });
        let mut outcome = Outcome::of_stream(exit, reported, &self.stderr);
        if outcome.detail.contains("cannot be used with root/sudo privileges") {
            outcome.detail = REFUSED_AS_ROOT.into();
        }
        outcome
    }
}

impl Stream {
    fn message(&mut self, line: Line<'_>, events: &mut Vec<Event>) {
        // Neither a sub-agent nor the CLI's report of an API error speaks for the agent.
        let is_own = line.parent_tool_use_id.is_none() && !line.is_api_error_message;
        if line.parent_tool_use_id.is_none() {
            self.api_error = match parse_raw::<Text<'_>>(line.error).as_deref() {
                Some("rate_limit") => Some(OutcomeKind::RateLimit),
                Some("authentication_failed") => Some(OutcomeKind::Auth),
                _ => None,
            };
        }
        let Message { content, id, usage } = line.message;
        let tokens = usage.filter(|_| !line.is_api_error_message);
        let usage = tokens.and_then(|tokens| self.meter.message(&id, &tokens, is_own));
        for block in content {
            events.push(match (&*line.kind, &*block.kind, is_own) {
                ("assistant", "text", true) => {
                    self.has_spoken = true;
                    Event::Message(block.text.into())
                }
                ("assistant", "text", false) => Event::Other(block.text.into()),
                ("assistant", "tool_use", true) => {
                    Event::ToolCall(tools::call(&block.id, &block.name, block.input))
                }
                ("user", "tool_result", true) => Event::ToolResult(ToolResult {
                    call_id: block.tool_use_id.into(),
                    text: result_text(block.content),
                    failed: block.is_error == Some(true),
                }),
                _ => continue,
            });
        }
        events.extend(usage.map(Event::Usage));
    }

    fn result(&mut self, line: Line<'_>, events: &mut Vec<Event>) {
        let failed = line.is_error || line.subtype.starts_with("error");
        let text = line.result.map(String::from).unwrap_or_default();
        if failed {
            let errors: Vec<_> = line.errors.iter().map(|error| &**error).collect();
            let message = if text.is_empty() { errors.join("; ") } else { text };
            let out_of_turns =
                (&*line.subtype == "error_max_turns").then_some(OutcomeKind::TurnLimit);
            let kind = out_of_turns.or(self.api_error);
            self.result = Some(Err(Failure { kind, status: line.api_error_status, message }));
        } else {
            self.result = Some(Ok(()));
            // It repeats the last message, if there was one.
            if !self.has_spoken && !text.is_empty() {
                events.push(Event::Message(text));
            }
        }
        if let Some(tokens) = line.usage {
            let totals: Totals = parse_raw(line.totals).unwrap_or_default();
            events.push(Event::Usage(self.meter.result(&tokens, &totals, line.total_cost_usd)));
        }
    }
}

fn result_text(content: Option<&RawValue>) -> String {
    if content.is_some_and(|content| content.get().starts_with('[')) {
        let blocks: Vec<Block<'_>> = parse_raw(content).unwrap_or_default();
        let texts = blocks.iter().filter(|block| &*block.kind == "text").map(|block| &*block.text);
        texts.collect::<Vec<_>>().join("\n")
    } else {
        parse_raw::<Text<'_>>(content).unwrap_or_default().into()
    }
}
