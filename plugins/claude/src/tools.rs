//! Claude's tool calls in neutral terms, for its stream and for its hook.

use serde::Deserialize;
use serde_json::value::RawValue;
use wave_sdk::executor::ToolCall;
use wave_sdk::executor::json::{Text, parse_raw};

#[derive(Default, Deserialize)]
struct Input<'a> {
    #[serde(borrow)]
    command: Option<Text<'a>>,
    #[serde(alias = "notebook_path")]
    file_path: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct HookPayload<'a> {
    #[serde(borrow)]
    tool_name: Text<'a>,
    tool_input: &'a RawValue,
    #[serde(default)]
    tool_use_id: Text<'a>,
    cwd: Option<Text<'a>>,
}

pub(crate) fn call(id: &str, name: &str, input: Option<&RawValue>) -> ToolCall {
    let mut call = ToolCall { id: id.into(), name: name.into(), ..ToolCall::default() };
    let input = || parse_raw::<Input<'_>>(input).unwrap_or_default();
    call.kind = match name {
        "Bash" => "shell",
        // It runs a command in the background, or else only listens to a socket.
        "Monitor" if input().command.is_some() => "shell",
        "Read" => "read",
        "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => "write",
        _ => "other",
    }
    .into();
    match call.kind.as_str() {
        "shell" => call.command = input().command.map(Into::into),
        "read" | "write" => call.paths.extend(input().file_path.map(Into::into)),
        _ => {}
    }
    call
}

pub(crate) fn from_hook(payload: &str) -> Result<ToolCall, String> {
    let payload: HookPayload<'_> = serde_json::from_str(payload)
        .map_err(|error| format!("not a payload of Claude's tool hooks: {error}"))?;
    let call = call(&payload.tool_use_id, &payload.tool_name, Some(payload.tool_input));
    Ok(ToolCall { cwd: payload.cwd.map(Into::into), ..call })
}
