//! OpenCode's command line, and the configuration that defines the agent.

use serde_json::{Value, json};
use wave_sdk::executor::json::{Object, list_at, merge, object_at};
use wave_sdk::executor::{Confinement, LaunchPlan, LaunchRequest, Limits, LogFormat};

use crate::{Format, OpenCode, tools};

const PROMPT_FILE: &str = "opencode-agent-prompt.txt";

pub(crate) fn plan(opencode: &OpenCode, request: &LaunchRequest) -> Result<LaunchPlan, String> {
    let title = format!("wave-{}", request.agent.id);
    let name = opencode.agent.as_deref().map(slug).filter(|name| !name.is_empty());
    let name = name.unwrap_or_else(|| slug(&title));
    let model = request.model.as_ref().or(opencode.model.as_ref());

    let mut plan = LaunchPlan::new(&opencode.command);
    plan.args(&["run", "--agent", &name])
        .option("--model", model)
        .args(&["--format", "json"])
        .option("--attach", &opencode.attach)
        .option("--file", opencode.files.iter().chain(&request.skills.files))
        .option("--session", request.resume.as_ref().map(|resume| &resume.session_id))
        .args(&["--title", &title]);

    plan.file(request, PROMPT_FILE, agent_prompt(opencode, request));
    // A server that is already running has loaded its plugins.
    let hook = request.hook.as_ref().filter(|_| opencode.attach.is_none());
    let hook = hook.map(|before| tools::hook_plugin(before, request.after_hook.as_ref()));
    let hook = hook.map(|source| plan.file(request, "opencode-hook.mjs", source));
    let config = config(opencode, request, &name, agent(opencode, request, model), hook)
        .map_err(|problem| format!("in `opencode.configJson`, {problem}"))?;
    let config = plan.file(request, "opencode.json", format!("{config:#}\n"));
    plan.env("OPENCODE_CONFIG", &config);

    plan.limits = limits(opencode, request);
    if opencode.permission.as_ref().is_some_and(|permission| permission != "allow") {
        plan.confinement = Confinement::ToolPermissions;
    }
    if opencode.format == Format::Default {
        plan.log_format = LogFormat::Text;
    }
    Ok(plan)
}

/// Lower-cases a name, and turns each run of other characters than `a-z0-9_-` into one dash.
fn slug(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").trim_matches('-').into()
}

/// OpenCode reads `instructions` as paths and silently drops text, so sentences go here.
fn agent_prompt(opencode: &OpenCode, request: &LaunchRequest) -> String {
    let sentences = opencode.instructions.iter().filter(|entry| entry.contains(' '));
    sentences.fold(request.system_prompt.clone(), |prompt, sentence| prompt + "\n" + sentence)
}

fn agent(opencode: &OpenCode, request: &LaunchRequest, model: Option<&String>) -> Object {
    // OpenCode would expand a `{file:..}` or `{env:..}` in the title.
    let description =
        format!("{}: {}", request.agent.id, request.agent.title).replace(['{', '}'], "");
    let fields = [
        ("description", json!(description)),
        ("mode", json!("primary")),
        ("prompt", json!(format!("{{file:./{PROMPT_FILE}}}"))),
        ("model", json!(model)),
        ("steps", json!(opencode.steps)),
        ("permission", json!(opencode.permission)),
    ];
    let set = fields.into_iter().filter(|(_, value)| !value.is_null());
    set.map(|(key, value)| (key.into(), value)).collect()
}

fn config(
    opencode: &OpenCode,
    request: &LaunchRequest,
    name: &str,
    agent: Object,
    hook_path: Option<String>,
) -> Result<Value, String> {
    let mut config = opencode.config_json.clone().unwrap_or_default();
    config.entry("$schema").or_insert("https://opencode.ai/config.json".into());
    for entry in opencode.instructions.iter().chain(&request.skills.catalog) {
        let instructions = list_at(&mut config, "instructions")?;
        if !instructions.iter().any(|listed| listed == entry) {
            instructions.push(entry.as_str().into());
        }
    }
    merge(object_at(object_at(&mut config, "agent")?, name)?, agent);
    for dir in request.writable_dirs.iter().filter(|dir| !is_within(dir, &request.workspace)) {
        let rules = rules_at(rules_at(&mut config, "permission")?, "external_directory")?;
        rules.insert(format!("{dir}/*"), "allow".into());
    }
    // A server that is already running has read its configuration.
    if let Some(mcp) = request.mcp.as_ref().filter(|_| opencode.attach.is_none()) {
        let server = json!({"type": "local", "command": mcp.argv()});
        object_at(&mut config, "mcp")?.insert("wave".into(), server);
        let agent = object_at(object_at(&mut config, "agent")?, name)?;
        approve_tools(rules_at(agent, "permission")?, request);
    }
    if let Some(path) = hook_path {
        let path = path.replace('%', "%25").replace('#', "%23").replace('?', "%3F");
        list_at(&mut config, "plugin")?.push(format!("file://{path}").into());
    }
    Ok(config.into())
}

/// `run` cannot ask, so the tools are approved unless the agent has a rule for them. Each is named,
/// since `wave_*` would also match those of a server called `wave_other`.
fn approve_tools(rules: &mut Object, request: &LaunchRequest) {
    if rules.contains_key("wave_*") {
        return;
    }
    for (_, tool) in request.attributes.iter().filter(|(name, _)| name == "mcp-tool") {
        rules.entry(format!("wave_{tool}")).or_insert("allow".into());
    }
}

fn is_within(dir: &str, parent: &str) -> bool {
    dir.strip_prefix(parent).is_some_and(|rest| rest.starts_with('/'))
}

/// The permission rules under `key`. A lone action there is short for a rule that matches all.
fn rules_at<'a>(parent: &'a mut Object, key: &str) -> Result<&'a mut Object, String> {
    if let Some(action) = parent.get_mut(key).filter(|rules| rules.is_string()) {
        *action = json!({"*": action.take()});
    }
    object_at(parent, key)
}

fn limits(opencode: &OpenCode, request: &LaunchRequest) -> Limits {
    let mut limits = Limits::from_setting("opencode.steps", opencode.steps, request.budget);
    let has_plugins =
        opencode.config_json.as_ref().is_some_and(|base| base.contains_key("plugins"));
    let notes = [
        (opencode.steps.is_some(), "After opencode.steps, OpenCode only asks the model to stop."),
        (has_plugins, "OpenCode ignores `plugins` in opencode.configJson; the key is `plugin`."),
        (
            opencode.attach.as_ref().is_some_and(|url| !url.contains("://")),
            "opencode.attach must be a server's URL; attach a file with opencode.files.",
        ),
    ];
    limits.notes.extend(notes.iter().filter(|(applies, _)| *applies).map(|&(_, note)| note.into()));
    limits
}
