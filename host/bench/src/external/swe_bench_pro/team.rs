//! The config under which both arms run. They differ only in their agents.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use wave_runtime::plugins::{Catalog, Pinned};
use wave_runtime::{Address, Repo};
use wave_sandbox::Settings;
use wave_sandbox::executor::Input;

use super::wave_file::{Member, TARGET};
use super::{PLAN_DIR, program};
use crate::external::{Arm, files};

/// Asks for the executor's own default.
const DEFAULT: &str = "default";

/// Who works on a task, on what, and within which limits.
#[derive(Clone, Debug)]
pub struct Team {
    /// Which agents there are.
    pub arm: Arm,
    /// The model of all of them.
    pub model: String,
    /// Their executor.
    pub executor: String,
    /// Its program, in a shell's words. Arguments need an executor that has `args`.
    pub command: Option<String>,
    /// The executor's permission mode, a JSON object of its settings, or `default`.
    pub tool_permissions: String,
    /// For an executor that has such a setting, unless it is `default`.
    pub reasoning_effort: String,
    /// For the whole launch.
    pub time_limit: Duration,
    /// For one attempt of all the agents together.
    pub max_turns: u32,
    /// Attempts after the first.
    pub retry_limit: u32,
}

impl Team {
    /// Writes the config and the role prompts into `repo`. Relative programs start at `root`.
    pub(super) fn configure(&self, root: &Path, repo: &Path) -> Result<()> {
        let plan = repo.join(PLAN_DIR);
        let mut roles = json!({ "rolePromptDir": PLAN_DIR });
        let mut skills = json!({});
        for (path, text) in wave_skills::starter_files() {
            if let Some(name) = path.strip_prefix("docs/agents/") {
                files::write(&plan.join(name), text)?;
            } else if path == wave_plan::CONFIG_FILE && self.arm == Arm::FullWave {
                skills = serde_json::from_str::<Value>(text)?["skills"].take();
            }
        }
        for (key, name) in Member::of(self.arm).iter().filter_map(|member| member.role) {
            roles[format!("{key}RolePromptPath")] =
                format!("{PLAN_DIR}/wave-{name}-role.md").into();
        }
        skills["dir"] = format!("{PLAN_DIR}/skills").into();
        let catalog = json!({ "families": { TARGET: { "benchmarks": { TARGET: {} } } } });
        files::write(&plan.join("catalog.json"), catalog.to_string())?;

        let offered = Catalog::for_lane(&Repo::at(root)?, &Address::default())?;
        let (_, executor) = offered.named(&self.executor)?;
        let profiles = self.profiles(&executor)?;
        let mut executors = json!({ "default": self.executor, "profiles": profiles });
        executors[&self.executor] = self.executor_settings(root, &executor)?.into();
        let config = json!({
            // Under tmux, the agents would not be in the process tree that the deadline ends.
            "sessionBackend": "process",
            "sharedPlanDocs": [],
            "paths": {
                "docsDir": PLAN_DIR,
                "stateRoot": format!("{PLAN_DIR}/state"),
                "orchestratorStateDir": format!("{PLAN_DIR}/state/orchestrator"),
                "benchmarkCatalogPath": format!("{PLAN_DIR}/catalog.json"),
                "context7BundleIndexPath": format!("{PLAN_DIR}/bundles.json"),
            },
            "validation": {
                "requireContQa": false,
                "requiredPromptReferences": [],
                "requireComponentPromotionsFromWave": null,
                "requireAgentComponentsFromWave": null,
                "requireDocumentationStewardFromWave": null,
            },
            "roles": roles,
            "skills": skills,
            "executors": executors,
        });
        // The repository may have a link of this name, which must not be written through.
        crate::report::save_json(repo, wave_plan::CONFIG_FILE, &config)
    }

    /// A profile for each agent. Their turns add up to the limit: the first has what the others,
    /// with a tenth each, leave.
    fn profiles(&self, executor: &Pinned) -> Result<Value> {
        let members = Member::of(self.arm);
        let (share, others) = ((self.max_turns / 10).max(1), members.len() as u32 - 1);
        ensure!(
            self.max_turns > others,
            "--max-turns must give each of {} agents a turn",
            others + 1
        );
        let profile = |(place, member): (usize, &Member)| {
            let turns = if place == 0 { self.max_turns - share * others } else { share };
            let mut profile =
                json!({ "id": self.executor, "model": self.model, "budget": { "turns": turns } });
            if let Some(key) = setting_for(executor, "turns") {
                profile[&self.executor] = json!({ key: turns });
            }
            (member.id.to_lowercase(), profile)
        };
        Ok(members.iter().enumerate().map(profile).collect())
    }

    fn executor_settings(&self, root: &Path, executor: &Pinned) -> Result<Settings> {
        let mut settings = self.command_settings(root, executor)?;
        let mut set = |meaning, value: &str| {
            let key = setting_for(executor, meaning).filter(|_| value != DEFAULT);
            settings.extend(key.map(|key| (key.into(), value.into())));
        };
        set("effort", &self.reasoning_effort);
        if self.tool_permissions.starts_with('{') {
            let given = serde_json::from_str::<Settings>(&self.tool_permissions);
            settings.extend(given.context("--tool-permissions is not a JSON object")?);
        } else {
            set("permissions", &self.tool_permissions);
        }
        Ok(settings)
    }

    fn command_settings(&self, root: &Path, executor: &Pinned) -> Result<Settings> {
        let Some(command) = &self.command else { return Ok(Settings::new()) };
        let words = shlex::split(command).context("--executor-command has an open quote")?;
        let (first, args) = words.split_first().context("--executor-command is empty")?;
        let mut settings = Settings::from_iter([("command".into(), program(root, first).into())]);
        if executor.plugin.manifest().settings["properties"]["args"].is_object() {
            settings.insert("args".into(), json!(args));
        } else if !args.is_empty() {
            // Words that the executor adds itself, such as a subcommand, do no harm.
            let plan = executor.plugin.launch(&Input::default(), &executor.access)?.value;
            let id = &self.executor;
            ensure!(
                plan.args.starts_with(args),
                "--executor-command must be only the program for {id}"
            );
        }
        Ok(settings)
    }
}

/// The setting that the executor's schema marks as having this meaning.
fn setting_for<'a>(executor: &'a Pinned, meaning: &str) -> Option<&'a str> {
    let settings = executor.plugin.manifest().settings["properties"].as_object()?;
    settings.iter().find(|(_, schema)| schema["x-wave-means"] == meaning).map(|(key, _)| &**key)
}
