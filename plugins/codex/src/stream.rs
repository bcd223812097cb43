//! Decodes `codex exec --json`.

use std::collections::VecDeque;

use serde::Deserialize;
use wave_sdk::executor::json::{Text, parse_line};
use wave_sdk::executor::{
    Event, Exit, Outcome, OutcomeKind, Session, Tail, ToolCall, ToolResult, Usage,
};

/// Bounds the memory that calls which never finish can take.
const MAX_RUNNING_CALLS: usize = 256;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    thread_id: Text<'a>,
    /// Boxed, because WebAssembly moves a large value by calling the host.
    item: Option<Box<Item<'a>>>,
    message: Text<'a>,
    error: Problem<'a>,
    usage: Option<Tokens>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    id: Text<'a>,
    status: Text<'a>,
    text: Text<'a>,
    message: Text<'a>,
    command: Option<Text<'a>>,
    aggregated_output: Text<'a>,
    changes: Vec<Change<'a>>,
    tool: Text<'a>,
    result: Option<McpResult<'a>>,
    error: Option<Problem<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Change<'a> {
    #[serde(borrow)]
    path: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct McpResult<'a> {
    #[serde(borrow)]
    content: Vec<Item<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Problem<'a> {
    #[serde(borrow)]
    message: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input_tokens: u64,
    cached_input_tokens: u64,
    output_tokens: u64,
}

#[derive(Default)]
pub(crate) struct Stream {
    /// The calls that were announced when they started.
    running: VecDeque<String>,
    /// Codex's usage is a running total, which includes the runs that were resumed.
    usage_so_far: Usage,
    turn: Option<Result<(), String>>,
    stderr: Tail,
}

impl Session for Stream {
    fn new(handover: &str) -> Self {
        // Serde reads a struct from a list of its fields, too.
        let usage_so_far = serde_json::from_str::<Tokens>(handover).unwrap_or_default().into();
        Self { usage_so_far, ..Self::default() }
    }

    fn stdout(&mut self, line: &str, events: &mut Vec<Event>) {
        let Some(line) = parse_line::<Line<'_>>(line, events) else { return };
        match (&*line.kind, line.item) {
            ("thread.started", _) => events.push(Event::SessionId(line.thread_id.into())),
            ("turn.started", _) => self.turn = None,
            ("item.started", Some(item)) => self.started(&item, events),
            ("item.completed", Some(item)) => self.completed(*item, events),
            // Each retry prints one too, so it does not end the turn.
            ("error", _) => events.push(Event::Other(line.message.into())),
            ("turn.failed", _) => self.turn = Some(Err(line.error.message.into())),
            ("turn.completed", _) => {
                self.turn = Some(Ok(()));
                if let Some(total) = line.usage.map(Usage::from) {
                    events.push(Event::Usage(total.since(self.usage_so_far)));
                    self.usage_so_far = total;
                }
            }
            _ => {}
        }
    }

    fn stderr(&mut self, line: &str) {
        self.stderr.push(line);
    }

    fn finish(&mut self, exit: Exit, _events: &mut Vec<Event>) -> Outcome {
        let reported = self.turn.take().map(|turn| match turn {
            Ok(()) => Outcome::new(OutcomeKind::Done, ""),
            Err(message) => Outcome::of_error(&message, exit.at),
        });
        Outcome::of_stream(exit, reported, &self.stderr)
    }
}

impl Stream {
    fn started(&mut self, item: &Item<'_>, events: &mut Vec<Event>) {
        let Some(call) = item.call() else { return };
        if self.running.len() == MAX_RUNNING_CALLS {
            self.running.pop_front();
        }
        self.running.push_back(call.id.clone());
        events.push(Event::ToolCall(call));
    }

    fn completed(&mut self, item: Item<'_>, events: &mut Vec<Event>) {
        match &*item.kind {
            "agent_message" => return events.push(Event::Message(item.text.into())),
            // Only a warning.
            "error" => return events.push(Event::Other(item.message.into())),
            _ => {}
        }
        if let Some(position) = self.running.iter().position(|id| *id == *item.id) {
            self.running.remove(position);
        } else if let Some(call) = item.call() {
            events.push(Event::ToolCall(call));
        } else {
            return;
        }
        events.push(Event::ToolResult(item.into_result()));
    }
}

impl Item<'_> {
    fn call(&self) -> Option<ToolCall> {
        let (kind, name) = match &*self.kind {
            "command_execution" => ("shell", "exec_command"),
            "file_change" => ("write", "apply_patch"),
            "mcp_tool_call" => ("other", &*self.tool),
            _ => return None,
        };
        Some(ToolCall {
            id: self.id.to_string(),
            name: name.into(),
            kind: kind.into(),
            command: self.command.as_deref().map(Into::into),
            paths: self.changes.iter().map(|change| change.path.to_string()).collect(),
            cwd: None,
        })
    }

    fn into_result(self) -> ToolResult {
        let failed = matches!(&*self.status, "failed" | "declined");
        let text = match (self.error, self.result) {
            (Some(error), _) => error.message.into(),
            (None, Some(result)) => {
                result.content.iter().map(|block| &*block.text).collect::<Vec<_>>().join("\n")
            }
            (None, None) => self.aggregated_output.into(),
        };
        ToolResult { call_id: self.id.into(), text, failed }
    }
}

impl From<Tokens> for Usage {
    fn from(Tokens { input_tokens, cached_input_tokens, output_tokens }: Tokens) -> Self {
        Self { input_tokens, cached_tokens: cached_input_tokens, output_tokens, cost_usd: None }
    }
}
