//! Gemini's command line, and the home folder that carries the settings of one run.
//!
//! Gemini has no flag for a settings file. It skips a system settings file unless root owns it and
//! every folder above it, and then runs with no hook. So the settings go into a home of their own,
//! which it always reads, and `home.mjs` adds the user's sign-in and settings to that. If the script
//! does not run, the agent lacks those and still has its guard.

use serde_json::{Value, json};
use wave_sdk::executor::json::{Object, object_at};
use wave_sdk::executor::{
    Confinement, EnvValue, EnvVar, LaunchPlan, LaunchRequest, Limits, LogFormat, Stdin,
};

use crate::{ApprovalMode, Gemini, OutputFormat, tools};

/// The variables that the plan sets and the script restores.
pub(crate) const BORROWED: [&str; 2] = ["GEMINI_CLI_HOME", "NODE_OPTIONS"];
const ESCAPED_PROMPT_FILE: &str = "stdin";
const HOME: &str = "gemini-home";
const ESCAPE_NOTE: &str =
    "The backslash before each at sign above is only an escape. Leave it out of what you write.";

pub(crate) fn plan(gemini: &Gemini, request: &LaunchRequest) -> Result<LaunchPlan, String> {
    let mode = match gemini.approval_mode {
        ApprovalMode::Default => "default",
        ApprovalMode::AutoEdit => "auto_edit",
        ApprovalMode::Yolo => "yolo",
    };
    let folders = gemini.include_directories.iter().chain(&request.writable_dirs);
    let mut plan = LaunchPlan::new(&gemini.command);
    plan.args(&["--output-format", "stream-json", "--skip-trust", "--approval-mode", mode])
        .option("--model", request.model.as_ref().or(gemini.model.as_ref()))
        .option("--include-directories", folders)
        .option("--resume", request.resume.as_ref().map(|resume| &resume.session_id))
        // This follows stdin. A system prompt file would replace Gemini's own.
        .args(&[&format!("--prompt={}", literal(&request.system_prompt))]);
    if request.prompt.contains('@') {
        let escaped = format!("{}\n\n{ESCAPE_NOTE}", literal(&request.prompt));
        plan.file(request, ESCAPED_PROMPT_FILE, escaped);
        plan.stdin = Stdin::File(ESCAPED_PROMPT_FILE.into());
    }
    add_home(&mut plan, gemini, request)?;

    plan.limits = Limits::from_setting("gemini.maxTurns", gemini.max_turns, request.budget);
    plan.handover = gemini.max_turns.map(|turns| turns.to_string()).unwrap_or_default();
    if gemini.approval_mode != ApprovalMode::Yolo {
        plan.confinement = Confinement::ToolPermissions;
    }
    if gemini.output_format == OutputFormat::Text {
        plan.log_format = LogFormat::Text;
    }
    Ok(plan)
}

/// Gemini takes `@word` for the name of a file. It rewrites the word, and pastes in any file whose
/// name is like it.
fn literal(text: &str) -> String {
    text.replace('@', "\\@")
}

fn add_home(plan: &mut LaunchPlan, gemini: &Gemini, request: &LaunchRequest) -> Result<(), String> {
    let settings = settings(gemini, request)
        .map_err(|problem| format!("in `gemini.settingsJson`, {problem}"))?;
    plan.file(request, &format!("{HOME}/.gemini/settings.json"), format!("{settings:#}\n"));
    plan.file(request, &format!("{HOME}/.gemini/policies/wave-allowed.toml"), policy(gemini));
    let script = plan.file(request, "gemini-home.mjs", include_str!("home.mjs").into());
    for name in BORROWED {
        let value = EnvValue::Variable(name.into());
        plan.env.push(EnvVar { name: format!("LAUNCHER_{name}"), value });
    }
    plan.env("GEMINI_CLI_HOME", &format!("{}/{HOME}", request.overlay_dir))
        .env("NODE_OPTIONS", &format!("--import={}", file_url(&script)));
    Ok(())
}

fn settings(gemini: &Gemini, request: &LaunchRequest) -> Result<Value, String> {
    let mut settings: Object = gemini.settings_json.clone().unwrap_or_default();
    if let Some(turns) = gemini.max_turns {
        object_at(&mut settings, "model")?.insert("maxSessionTurns".into(), turns.into());
    }
    if let Some(mcp) = &request.mcp {
        let server = json!({"command": mcp.program, "args": mcp.args, "trust": true});
        object_at(&mut settings, "mcpServers")?.insert("wave".into(), server);
    }
    if let Some(before) = &request.hook {
        tools::install_hooks(&mut settings, before, request.after_hook.as_ref())?;
    }
    Ok(settings.into())
}

/// The lowest priority leaves the last word to the user's own policies.
fn policy(gemini: &Gemini) -> String {
    let rule = |tool: &String| {
        format!(
            "[[rule]]\ntoolName = {}\ndecision = \"allow\"\npriority = 0\n\
             allowRedirection = true\nallowCommandSubstitution = true\n",
            json!(tool)
        )
    };
    gemini.allowed_tools.iter().map(rule).collect()
}

/// Also escapes the spaces and quotes that `NODE_OPTIONS` is split at.
fn file_url(path: &str) -> String {
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"/.-_".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    format!("file://{}", path.bytes().map(escape).collect::<String>())
}
