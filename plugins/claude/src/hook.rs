//! The host's hooks in Claude's settings, and the replies that Claude understands.

use serde_json::json;
use wave_sdk::executor::json::{Object, list_at, object_at};
use wave_sdk::executor::{Command, HookReply, Verdict};

/// The tools that run commands or change files.
const GUARDED_TOOLS: &str = "Bash|Monitor|Edit|MultiEdit|Write|NotebookEdit";

/// The guard cannot read PowerShell, and work in another worktree would be neither judged nor kept.
const DENIED_TOOLS: [&str; 2] = ["PowerShell", "EnterWorktree"];

/// Adds the hooks after the user's own, and takes away the tools that would get round them.
pub(crate) fn install(
    settings: &mut Object,
    before: &Command,
    after: Option<&Command>,
) -> Result<(), String> {
    list_at(object_at(settings, "permissions")?, "deny")?.extend(DENIED_TOOLS.map(Into::into));
    let mut add = |event: &str, line: String| {
        let entry =
            json!({"matcher": GUARDED_TOOLS, "hooks": [{"type": "command", "command": line}]});
        list_at(object_at(settings, "hooks")?, event).map(|entries| entries.push(entry))
    };
    add("PreToolUse", before.blocking_shell_line()?)?;
    if let Some(after) = after {
        let line = shlex::try_join(after.argv()).map_err(|error| error.to_string())?;
        // A command that fails may still have written something.
        add("PostToolUse", line.clone())?;
        add("PostToolUseFailure", line)?;
    }
    Ok(())
}

pub(crate) fn answer(verdict: Verdict) -> HookReply {
    let output = match verdict {
        Verdict::Allow => return verdict.into(),
        // Without a decision, the user's own permission rules still apply to the call.
        Verdict::Warn(warning) => json!({
            "systemMessage": warning,
            "hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": warning},
        }),
        Verdict::Block(reason) => json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }}),
        // JSON would have to name which of two events this is. After a call, 2 refuses nothing.
        Verdict::Remark(remark) => return Verdict::Block(remark).into(),
    };
    HookReply { stdout: format!("{output}\n"), stderr: String::new(), exit_code: 0 }
}
