//! Codex's command line.

use serde_json::json;
use wave_sdk::executor::{
    Command, Confinement, LaunchPlan, LaunchRequest, Limits, LogFormat, Usage,
};

use crate::{Codex, Sandbox, hook};

pub(crate) fn plan(codex: &Codex, request: &LaunchRequest) -> Result<LaunchPlan, String> {
    let (sandbox, confinement) = match codex.sandbox {
        Sandbox::ReadOnly => ("read-only", Confinement::ReadOnly),
        Sandbox::WorkspaceWrite => ("workspace-write", Confinement::WorkspaceWrite),
        Sandbox::DangerFullAccess => ("danger-full-access", Confinement::Unconfined),
    };
    let hooks = hook::config(request)?;
    let mcp = request.mcp.as_ref().map(mcp_config);
    // `exec` has nobody to ask, and an approved command would run outside the sandbox.
    let no_approvals = (confinement != Confinement::Unconfined).then_some("approval_policy=never");
    // A login shell's profile may reset PATH, which is how the agent finds `wave`.
    let no_login = (!codex.overrides("allow_login_shell")).then_some("allow_login_shell=false");
    let effort = codex.effort.as_ref().map(|it| format!("model_reasoning_effort={}", json!(it)));
    // Skills are only read, which needs no flag. In a worktree they may be behind a symbolic link,
    // and Codex's sandbox runs nothing if a writable folder is.
    let dirs = codex.add_dirs.iter().chain(&request.writable_dirs);

    let mut plan = LaunchPlan::new(&codex.command);
    plan.flag("--search", codex.search)
        .args(&["exec"])
        // This flag silently overrides `--sandbox`.
        .flag("--dangerously-bypass-approvals-and-sandbox", confinement == Confinement::Unconfined)
        .args(&["--skip-git-repo-check", "--sandbox", sandbox])
        .option("--model", &request.model)
        .option("--profile", &codex.profile_name)
        .option("-c", no_approvals)
        .option("-c", no_login)
        .option("-c", effort)
        .option("-c", codex.config.iter().chain(&hooks).chain(&mcp))
        // Without this flag, Codex skips the hook and does not say so.
        .flag("--dangerously-bypass-hook-trust", !hooks.is_empty())
        .option("--image", &codex.images)
        .option("--add-dir", dirs)
        .args(&["--json"])
        .flag("--ephemeral", codex.ephemeral);
    if let Some(resume) = request.resume.as_ref().filter(|_| !codex.ephemeral) {
        plan.args(&["resume", &resume.session_id]);
        let Usage { input_tokens, cached_tokens, output_tokens, .. } = resume.usage;
        plan.handover = json!([input_tokens, cached_tokens, output_tokens]).to_string();
    }
    plan.args(&["-"]);

    plan.limits = limits(codex, request);
    plan.confinement = confinement;
    plan.log_format = if codex.json { LogFormat::Raw } else { LogFormat::Text };
    Ok(plan)
}

impl Codex {
    fn overrides(&self, key: &str) -> bool {
        self.config.iter().filter_map(|it| it.split_once('=')).any(|(name, _)| name.trim() == key)
    }
}

/// JSON strings and lists of them are also TOML. `exec` cannot ask, so the tools are approved.
fn mcp_config(Command { program, args }: &Command) -> String {
    let (command, args) = (json!(program), json!(args));
    format!(
        r#"mcp_servers.wave={{command={command},args={args},default_tools_approval_mode="approve"}}"#
    )
}

fn limits(codex: &Codex, request: &LaunchRequest) -> Limits {
    let profile = codex.profile_name.as_ref().map(|name| format!(" or its profile {name}"));
    let note = format!("Any turn limit comes from Codex{}.", profile.unwrap_or_default());
    let mut limits = Limits::unset("not-set-by-wave", &note);
    if codex.sandbox == Sandbox::ReadOnly && !request.writable_dirs.is_empty() {
        let note = "In the read-only sandbox, the agent's commands cannot write to its mailbox.";
        limits.notes.push(note.into());
    }
    if request.hook.is_some() {
        let note = "To run wave's hook, Codex is told to trust every hook that is enabled.";
        limits.notes.push(note.into());
    }
    limits
}
