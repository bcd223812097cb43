//! Codex's `PreToolUse` and `PostToolUse` hooks.

use serde::Deserialize;
use serde_json::json;
use wave_sdk::executor::json::Text;
use wave_sdk::executor::{HookReply, LaunchRequest, ToolCall, Verdict, patched_paths};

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

/// The `-c` overrides that install the hooks.
pub(crate) fn config(request: &LaunchRequest) -> Result<Vec<String>, String> {
    let entry = |event: &str, line: String| {
        let hook = format!(r#"{{type="command",command={}}}"#, json!(line));
        format!(r#"hooks.{event}=[{{matcher="Bash|apply_patch",hooks=[{hook}]}}]"#)
    };
    let mut overrides = Vec::new();
    if let Some(before) = &request.hook {
        overrides.push(entry("PreToolUse", before.blocking_shell_line()?));
    }
    if let Some(after) = &request.after_hook {
        let line = shlex::try_join(after.argv()).map_err(|error| error.to_string())?;
        overrides.push(entry("PostToolUse", line));
    }
    Ok(overrides)
}

/// After exit code 0, Codex passes on nothing but JSON.
pub(crate) fn answer(verdict: Verdict) -> HookReply {
    let (event, text) = match verdict {
        Verdict::Warn(text) => ("PreToolUse", text),
        Verdict::Remark(text) => ("PostToolUse", text),
        Verdict::Allow | Verdict::Block(_) => return verdict.into(),
    };
    let output = json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}});
    HookReply { stdout: format!("{output}\n"), stderr: String::new(), exit_code: 0 }
}

pub(crate) fn read(payload: &str) -> Result<ToolCall, String> {
    let Payload { tool_name, tool_input: Input { command }, tool_use_id, cwd } =
        serde_json::from_str(payload)
            .map_err(|error| format!("not a payload of Codex's tool hooks: {error}"))?;
    // A patch can also come as a shell line: `apply_patch <<'EOF' ...`.
    let is_patch = |text: &&str| &*tool_name == "apply_patch" || text.contains("apply_patch");
    let paths = command.as_deref().filter(is_patch).map(patched_paths).unwrap_or_default();
    let (kind, command) = match &*tool_name {
        "Bash" => ("shell", command.map(Into::into)),
        "apply_patch" => ("write", None),
        _ => ("other", None),
    };
    let (id, name, cwd) = (tool_use_id.into(), tool_name.into(), cwd.map(Into::into));
    Ok(ToolCall { id, name, kind: kind.into(), command, paths, cwd })
}
