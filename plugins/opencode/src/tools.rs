//! OpenCode's tool calls in neutral terms, for its stream and for its hook.

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use wave_sdk::executor::json::{Text, parse_raw};
use wave_sdk::executor::{Command, ToolCall, patched_paths};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Input<'a> {
    #[serde(borrow)]
    command: Option<Text<'a>>,
    workdir: Option<Text<'a>>,
    file_path: Option<Text<'a>>,
    patch_text: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct HookPayload<'a> {
    #[serde(borrow)]
    tool: Text<'a>,
    #[serde(default, rename = "callID")]
    call_id: Text<'a>,
    args: &'a RawValue,
}

/// OpenCode has no command hook, so this module runs ours. Any failure of it blocks the call.
pub(crate) fn hook_plugin(Command { program, args }: &Command) -> String {
    let (program, args) = (json!(program), json!(args));
    format!(
        r#"import {{ spawnSync }} from "node:child_process";
export const Wave = async () => ({{
  "tool.execute.before": async (call, {{ args }}) => {{
    const input = JSON.stringify({{ ...call, args }});
    const hook = spawnSync({program}, {args}, {{ input, encoding: "utf8" }});
    if (hook.status !== 0) throw new Error(hook.stderr || "wave's hook failed");
  }},
}});
"#
    )
}

pub(crate) fn call(id: &str, name: &str, input: Option<&RawValue>) -> ToolCall {
    let kind = match name {
        "bash" => "shell",
        "read" => "read",
        "write" | "edit" | "multiedit" | "apply_patch" => "write",
        _ => "other",
    };
    let input: Input<'_> = parse_raw(input.filter(|_| kind != "other")).unwrap_or_default();
    let mut paths = input.patch_text.as_deref().map(patched_paths).unwrap_or_default();
    paths.extend(input.file_path.map(Into::into));
    let (command, cwd) = (input.command.map(Into::into), input.workdir.map(Into::into));
    ToolCall { id: id.into(), name: name.into(), kind: kind.into(), command, paths, cwd }
}

pub(crate) fn from_hook(payload: &str) -> Result<ToolCall, String> {
    let HookPayload { tool, call_id, args } = serde_json::from_str(payload)
        .map_err(|error| format!("not a payload of wave's OpenCode hook: {error}"))?;
    Ok(call(&call_id, &tool, Some(args)))
}
