//! What the launcher does so that an agent starts guarded.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use strum::Display;
use wave_engine::{AgentStart, LaunchOptions, RunPlan};
use wave_plan::Agent;
use wave_sandbox::executor::{Command, EnvValue, Input, LaunchPlan, Stdin};
use wave_supervisor::Job;

use super::edits::real;
use super::manifest::{Manifest, manifest_file};
use super::rules::{Gate, Rules, disabled_hooks};
use super::{HOOK_COMMAND, Moment, fence};
use crate::launch::owed_files;
use crate::plugins::Executors;
use crate::reaper::Terms;
use crate::{Repo, files};

/// One run of one agent, before it starts.
pub(crate) struct Run<'a> {
    pub(crate) repo: &'a Repo,
    pub(crate) plan: &'a RunPlan,
    pub(crate) options: &'a LaunchOptions,
    pub(crate) agent: &'a Agent,
    pub(crate) start: &'a AgentStart,
    /// The folder that the agent works in.
    pub(crate) workspace: &'a Path,
    /// A dry run has none.
    pub(crate) job: Option<&'a Job>,
}

/// How the rules reach an agent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Delivery {
    /// Its runtime asks before each tool call.
    Enforced,
    /// They are in its prompt, and each call that it asks permission for is judged.
    OnRequest,
    /// They are in its prompt.
    InstructionsOnly,
    /// Every guard and gate is switched off.
    Off,
}

/// Notes what the config and the launcher's own environment switch off.
pub(crate) fn configure(plan: &RunPlan, options: &mut LaunchOptions) {
    options.guard_off = plan.lane.guard.allow_destructive_ops;
    options.disabled_hooks = disabled_hooks(&plan.plugins.guards);
}

/// Writes the job's manifest, and asks the executor for a launch plan with the hooks in it. If it
/// cannot install a hook, the rules are added to the prompt in `input`.
pub(crate) fn arm(
    run: &Run<'_>,
    executors: &Executors,
    input: &mut Input,
) -> Result<(Delivery, LaunchPlan)> {
    let launch = |input: &Input| executors.launch(&run.start.executor, input);
    let rules = &run.rules();
    if let Some(job) = run.job {
        files::replace(&manifest_file(job.dir()), serde_json::to_vec(&run.manifest(rules)?)?)?;
    }
    if rules.are_empty() {
        return Ok((Delivery::Off, launch(input)?));
    }
    let is_needed_after = rules.has(Gate::BashWriteVerify) || rules.has(Gate::PostEditValidate);
    // Not the link on the agent's `PATH`: the agent could replace that, and a runtime runs its
    // hooks outside its sandbox.
    let program = &files::own_program()?;
    input.request.hook = Some(run.hook(program, Moment::Before));
    input.request.after_hook = is_needed_after.then(|| run.hook(program, Moment::After));

    let mut plan = launch(input)?;
    // A plan may hold the prompt, and a prompt that names the hook installs none.
    let delivery = if input.request.prompt.contains(HOOK_COMMAND) {
        let mut unprompted = input.clone();
        unprompted.request.prompt.clear();
        Delivery::of(&launch(&unprompted)?)
    } else {
        Delivery::of(&plan)
    };
    if delivery != Delivery::Enforced {
        (input.request.hook, input.request.after_hook) = (None, None);
        input.request.prompt += &instructions(run.plan, rules);
        plan = launch(input)?;
    }
    if run.job.is_some() && delivery != Delivery::InstructionsOnly {
        // Here, so that no watcher has to compile while a tool call waits.
        executors.compile_guards(&rules.guards)?;
    }
    Ok((delivery, plan))
}

impl Delivery {
    fn of(plan: &LaunchPlan) -> Self {
        match plan.stdin {
            _ if names(plan, HOOK_COMMAND) => Self::Enforced,
            Stdin::Open(_) => Self::OnRequest,
            _ => Self::InstructionsOnly,
        }
    }
}

impl Run<'_> {
    fn rules(&self) -> Rules {
        Rules::of(&self.plan.lane, &self.plan.plugins.guards, &self.options.disabled_hooks)
    }

    fn manifest(&self, rules: &Rules) -> Result<Manifest> {
        let Self { repo, plan, agent, .. } = *self;
        let siblings = plan.wave.agents.iter().filter(|other| other.id != agent.id);
        Ok(Manifest {
            run_id: self.start.job.clone(),
            wave: plan.wave.number,
            agent_id: agent.id.clone(),
            role: agent.role.to_string(),
            builder: agent.builder,
            allowed_paths: scope_of(agent),
            siblings: siblings.map(|other| (other.id.clone(), scope_of(other))).collect(),
            repo_root: repo.root().into(),
            workspace: real(self.workspace)?,
            state_dir: plan.lane.paths.state_dir.clone(),
            fence_file: fence::file_of(plan, agent),
            check_terms: Terms::of(repo, &plan.lane, &self.options.run_id),
            rules: rules.clone(),
        })
    }

    fn hook(&self, program: &Path, moment: Moment) -> Command {
        let mailbox = self.job.map_or_else(|| "MAILBOX".into(), Job::mailbox_dir);
        let args = [HOOK_COMMAND.into(), moment.to_string(), mailbox.to_string_lossy().into()];
        Command { program: program.to_string_lossy().into(), args: args.into() }
    }
}

/// What an agent owns, and whatever else it must write.
fn scope_of(agent: &Agent) -> Vec<String> {
    let unlisted = owed_files(agent).filter(|path| !agent.owns(path));
    agent.owned_paths.iter().chain(unlisted).cloned().collect()
}

/// Whether a plan has this word in an argument, a file or a variable.
pub(crate) fn names(plan: &LaunchPlan, word: &str) -> bool {
    let files = plan.files.iter().map(|file| &file.content);
    let variables = plan.env.iter().filter_map(|variable| match &variable.value {
        EnvValue::Literal(value) => Some(value),
        EnvValue::Variable(_) => None,
    });
    plan.args.iter().chain(files).chain(variables).any(|text| text.contains(word))
}

/// A section of the prompt, or nothing if no command is forbidden.
fn instructions(plan: &RunPlan, rules: &Rules) -> String {
    let mut bullets = String::new();
    if !rules.allow_destructive_ops {
        bullets += include_str!("instructions.md");
        bullets.extend(plan.lane.guard.rules.iter().map(instruction));
    }
    let blocked = rules.blocked_commands.iter().filter(|_| rules.has(Gate::CommandGuard));
    bullets.extend(blocked.map(|command| format!("- Do not run `{command}`.\n")));
    if bullets.is_empty() { bullets } else { format!("\n## Commands to avoid\n\n{bullets}") }
}

/// One of `guard.rules` as a bullet.
fn instruction(rule: &Value) -> String {
    let words = |value: &Value| match value.as_array() {
        Some(items) => items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "),
        None => value.as_str().unwrap_or_default().into(),
    };
    let (verb, object) = match rule["type"].as_str() {
        None => ("run", "pattern"),
        Some("path-delete") => ("delete", "targetDenylist"),
        Some(_) => ("write", "targetDenylist"),
    };
    let bullet =
        format!("- Do not {verb} `{}`. {}", words(&rule[object]), words(&rule["rationale"]));
    format!("{}\n", bullet.trim_end())
}
