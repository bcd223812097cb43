//! Codex's `PreToolUse` hook.

use serde::Deserialize;
use serde_json::json;
use wave_sdk::executor::json::Text;
use wave_sdk::executor::{Command, ToolCall, patched_paths};

#[derive(Deserialize)]
struct Payload<'a> {
    #[serde(borrow)]
    tool_name: Text<'a>,
    tool_input: Input<'a>,
    #[serde(default)]
    tool_use_id: Text<'a>,
    cwd: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Input<'a> {
    /// A shell line, or the text of a patch.
    #[serde(borrow)]
    command: Option<Text<'a>>,
}

/// The `-c` override that installs the hook.
pub(crate) fn config(hook: &Command) -> Result<String, String> {
    let hook = format!(r#"{{type="command",command={}}}"#, json!(hook.blocking_shell_line()?));
    Ok(format!(r#"hooks.PreToolUse=[{{matcher="Bash|apply_patch",hooks=[{hook}]}}]"#))
}

pub(crate) fn read(payload: &str) -> Result<ToolCall, String> {
    let Payload { tool_name, tool_input: Input { command }, tool_use_id, cwd } =
        serde_json::from_str(payload)
            .map_err(|error| format!("not a payload of Codex's PreToolUse hook: {error}"))?;
    // A patch can also come as a shell line: `apply_patch <<'EOF' ...`.
    let paths = command.as_deref().map(patched_paths).unwrap_or_default();
    let (kind, command) = match &*tool_name {
        "Bash" => ("shell", command.map(Into::into)),
        "apply_patch" => ("write", None),
        _ => ("other", None),
    };
    let (id, name, cwd) = (tool_use_id.into(), tool_name.into(), cwd.map(Into::into));
    Ok(ToolCall { id, name, kind: kind.into(), command, paths, cwd })
}
