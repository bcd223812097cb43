//! Claude's command line, and the files that it names.

use serde_json::{Value, json};
use wave_sdk::executor::json::{Object, merge};
use wave_sdk::executor::{Confinement, LaunchPlan, LaunchRequest, Limits, LogFormat};
use wave_sdk::workspace::{self, ReadError};

use crate::hook;
use crate::settings::{BYPASS_PERMISSIONS, Claude, OutputFormat, SystemPromptMode};
use crate::usage::Meter;

pub(crate) fn plan(claude: &Claude, request: &LaunchRequest) -> Result<LaunchPlan, String> {
    let mut plan = LaunchPlan::new(&claude.command);
    let mut notes = Vec::new();
    let settings = match overlay(claude, request, &mut notes)? {
        Some(overlay) => Some(plan.file(request, "claude-settings.json", format!("{overlay:#}\n"))),
        None => claude.settings.clone(),
    };
    let mcp = request.mcp.as_ref().map(|mcp| {
        let config = json!({"mcpServers": {"wave": {"command": mcp.program, "args": mcp.args}}});
        plan.file(request, "claude-mcp.json", format!("{config:#}\n"))
    });
    let system_prompt =
        plan.file(request, "claude-system-prompt.txt", request.system_prompt.clone());
    let system_prompt_flag = match claude.append_system_prompt_mode {
        SystemPromptMode::Append => "--append-system-prompt-file",
        SystemPromptMode::Replace => "--system-prompt-file",
    };

    plan.args(&["-p", "--output-format", "stream-json", "--verbose"])
        .option("--model", request.model.as_ref().or(claude.model.as_ref()))
        .option("--agent", &claude.agent)
        .args(&["--permission-mode", &claude.permission_mode])
        .option("--permission-prompt-tool", &claude.permission_prompt_tool)
        .option("--effort", &claude.effort)
        .option("--max-turns", claude.max_turns)
        .option("--mcp-config", claude.mcp_config.iter().chain(&mcp))
        .option("--settings", &settings)
        .option("--allowedTools", &claude.allowed_tools)
        .option("--allowedTools", mcp.map(|_| "mcp__wave"))
        .option("--disallowedTools", &claude.disallowed_tools)
        .flag("--strict-mcp-config", claude.strict_mcp_config)
        .option("--add-dir", &request.writable_dirs)
        .option("--resume", request.resume.as_ref().map(|resume| &resume.session_id))
        .args(&[system_prompt_flag, &system_prompt]);

    plan.limits = Limits::from_setting("claude.maxTurns", claude.max_turns, request.budget);
    plan.limits.notes.extend(notes);
    if claude.hooks_json.as_ref().is_some_and(has_flat_hook) {
        let note = "Claude ignores a hook entry that has no `hooks` list of its own.";
        plan.limits.notes.push(note.into());
    }
    if claude.permission_mode != BYPASS_PERMISSIONS {
        plan.confinement = Confinement::ToolPermissions;
    }
    if claude.output_format == OutputFormat::Text {
        plan.log_format = LogFormat::Text;
    }
    if let Some(resume) = &request.resume {
        plan.handover = Meter::handover(resume.usage);
    }
    Ok(plan)
}

/// The user's settings file with everything else merged in, unless there is nothing to merge.
fn overlay(
    claude: &Claude,
    request: &LaunchRequest,
    notes: &mut Vec<String>,
) -> Result<Option<Value>, String> {
    let urls = Some(&claude.allowed_http_hook_urls).filter(|urls| !urls.is_empty());
    let only = |key: &str, value: Value| Object::from_iter([(key.into(), value)]);
    let layers = [
        claude.settings_json.clone(),
        claude.hooks_json.clone().map(|hooks| only("hooks", hooks.into())),
        urls.map(|urls| only("allowedHttpHookUrls", urls.clone().into())),
    ];
    if layers.iter().all(Option::is_none) {
        if request.hook.is_none() {
            return Ok(None);
        }
        if claude.settings.as_deref().is_some_and(is_out_of_reach) {
            notes.push(unguarded("`claude.settings` names no file inside the workspace"));
            return Ok(None);
        }
    }
    let mut merged = claude.settings.as_deref().map(read_settings).transpose()?.unwrap_or_default();
    layers.into_iter().flatten().for_each(|layer| merge(&mut merged, layer));
    match &request.hook {
        Some(_) if merged.get("disableAllHooks") == Some(&json!(true)) => {
            notes.push(unguarded("Claude's settings have `disableAllHooks`"));
        }
        Some(before) => hook::install(&mut merged, before, request.after_hook.as_ref())?,
        None => {}
    }
    Ok(Some(merged.into()))
}

/// Claude also takes a file anywhere, or JSON in its place. A plugin can read neither.
fn is_out_of_reach(settings: &str) -> bool {
    settings.starts_with(['/', '{']) || settings.split('/').any(|segment| segment == "..")
}

fn unguarded(cause: &str) -> String {
    format!("wave's hooks are not installed, because {cause}.")
}

fn read_settings(path: &str) -> Result<Object, String> {
    let problem = match workspace::read(path) {
        Ok(text) => match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
            Ok(settings) => return Ok(settings),
            Err(error) => format!("is not a JSON object: {error}"),
        },
        Err(ReadError::NotFound) => "does not exist".into(),
        Err(ReadError::Unreadable(why)) => format!("cannot be read: {why}"),
    };
    Err(format!("`claude.settings` names {path}, which {problem}"))
}

fn has_flat_hook(hooks: &Object) -> bool {
    hooks.values().filter_map(Value::as_array).flatten().any(|entry| !entry["hooks"].is_array())
}
