//! How an agent is started: its prompt, its overlay files, and its executor's launch plan.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use wave_engine::{AgentStart, LaunchOptions, Pass, RunPlan, Situation, Usage};
use wave_plan::{Agent, Executor, SkillSet};
use wave_sandbox::executor::{self, EnvValue, LaunchPlan, Stdin};
use wave_supervisor::Job;
use wave_workspace::Worktree;

use super::MCP_TOOLS;
use crate::context7::Docs;
use crate::layout::Layout;
use crate::plugins::Executors;
use crate::prompt::{Briefing, is_resident};
use crate::{Repo, exports, files, guard};

/// In a job's folder: the records that reached its prompt, if its inbox had no room for all.
pub(super) const DELIVERED_FILE: &str = "delivered.json";

/// One run of one agent, before it starts.
pub(super) struct Invocation<'a> {
    pub(super) repo: &'a Repo,
    pub(super) executors: &'a Executors,
    pub(super) situation: Situation<'a>,
    pub(super) agent: &'a Agent,
    pub(super) start: &'a AgentStart,
    pub(super) shared: &'a exports::Shared,
    pub(super) mailbox: &'a Path,
}

/// Where, and under which launch, the run takes place.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub(super) options: &'a LaunchOptions,
    /// `None` in a dry run.
    pub(super) job: Option<&'a Job>,
    /// `None` for a run in the main checkout.
    pub(super) worktree: Option<&'a Worktree>,
    pub(super) docs: &'a Docs,
}

impl Invocation<'_> {
    /// Writes every file that the run needs, and its preview. Nothing is started. Also says how the
    /// guard's rules reach the agent.
    pub(super) fn prepare(&self, setting: Setting<'_>) -> Result<(LaunchPlan, String)> {
        self.prepare_input(setting).map(|(_, plan, guarding)| (plan, guarding))
    }

    /// [`Self::prepare`], with what the executor was told.
    pub(super) fn prepare_input(
        &self,
        setting: Setting<'_>,
    ) -> Result<(executor::Input, LaunchPlan, String)> {
        let Setting { options, job, worktree, docs } = setting;
        let workspace = worktree.map_or(self.repo.root(), Worktree::dir);
        let Self { repo, situation, agent, start, .. } = *self;
        let layout = Layout::of(situation.plan);
        let executor = agent.execution.chain.iter().find(|executor| executor.id == start.executor);
        let executor = executor.with_context(|| {
            format!("{} no longer has the executor {}", agent.id, start.executor)
        })?;
        let skills = SkillSet::new(situation.wave(), agent, executor);
        let overlay = layout.overlay(agent);
        write_skills(repo, &skills, &overlay)?;
        let mut input = bare_input(repo, situation.plan, agent, executor);
        input.request.mcp = self.mcp_server(&input)?;
        let tools = MCP_TOOLS.iter().filter(|_| input.request.mcp.is_some());
        input.request.attributes.extend(tools.map(|&tool| ("mcp-tool".into(), tool.into())));
        let (inbox, delivered) = exports::inbox(repo, situation, agent, self.shared)?;
        if let Some((job, delivered)) = job.zip(delivered) {
            files::replace_json(&job.dir().join(DELIVERED_FILE), &delivered)?;
        }
        let briefing = Briefing {
            repo,
            root: workspace,
            conflicts: worktree.map_or(&[], Worktree::conflicts),
            situation,
            agent,
            start,
            skill_ids: &executor.skills,
            skill_catalog: &skills.catalog(),
            has_tools: input.request.mcp.is_some(),
            docs,
            shared_summary: &self.shared.summary,
            inbox: &inbox,
        };
        let linked = worktree.map(|_| text(&repo.path(&situation.plan.lane.paths.state_dir)));
        input.request = executor::LaunchRequest {
            prompt: briefing.prompt(),
            system_prompt: briefing.system_prompt(),
            skills: describe_skills(&skills, &repo.path(&overlay)),
            workspace: text(workspace),
            writable_dirs: [text(self.mailbox)].into_iter().chain(linked).collect(),
            resume: self.resume(),
            ..input.request
        };
        input.request.agent.builder &= start.pass == Pass::Work;
        let run = guard::Run { repo, plan: situation.plan, options, agent, start, workspace, job };
        let (delivery, plan) = guard::arm(&run, self.executors, &mut input)?;
        let guarding = delivery.to_string();
        files::replace(&repo.path(layout.prompt(agent)), &input.request.prompt)?;
        let mut preview = self.preview(&plan, &guarding, skills.metadata(&overlay));
        preview["mcpTools"] = input.request.mcp.is_some().into();
        preview["context7"] = docs.report(&agent.context7);
        files::replace_json(&repo.path(layout.preview(agent)), &preview)?;
        plan.write_files(&repo.path(&overlay))
            .with_context(|| format!("cannot write to {overlay}"))?;
        Ok((input, plan, guarding))
    }

    fn resume(&self) -> Option<executor::Resume> {
        // A conversation stays on the machine that it began on.
        let session_id =
            self.start.resume_session.clone().filter(|_| self.start.place.is_none())?;
        let results =
            self.situation.state.runs_of(&self.agent.id).iter().filter_map(|run| run.result());
        let mut spent = Usage::default();
        results
            .filter(|it| it.report.session_id.as_ref() == Some(&session_id))
            .for_each(|it| spent += it.report.usage);
        let usage = executor::Usage {
            input_tokens: spent.input_tokens.unwrap_or(0),
            cached_tokens: spent.cached_input_tokens.unwrap_or(0),
            output_tokens: spent.output_tokens.unwrap_or(0),
            cost_usd: spent.cost_usd,
        };
        Some(executor::Resume { session_id, usage })
    }

    /// The file that the program reads, from the workspace root.
    pub(super) fn stdin_file(&self, plan: &LaunchPlan) -> Option<String> {
        let layout = Layout::of(self.situation.plan);
        match &plan.stdin {
            Stdin::Prompt => Some(layout.prompt(self.agent)),
            Stdin::File(path) => Some(format!("{}/{path}", layout.overlay(self.agent))),
            Stdin::Closed | Stdin::Open(_) => None,
        }
    }

    /// A variable that is passed on from the launcher is shown by name, never by value.
    fn preview(&self, plan: &LaunchPlan, guarding: &str, skills: Value) -> Value {
        let stdin = self.stdin_file(plan).map(|file| text(&self.repo.path(file)));
        let env = plan.env.iter().map(|variable| match &variable.value {
            EnvValue::Literal(value) => (variable.name.clone(), json!(value)),
            EnvValue::Variable(source) => (variable.name.clone(), json!(format!("${source}"))),
        });
        let turn_budget = self.situation.plan.lane.turn_budget(self.situation.wave(), self.agent);
        json!({
            "executorId": self.start.executor,
            "command": plan.program,
            "argv": argv(plan).collect::<Vec<_>>(),
            "stdin": stdin,
            "env": env.collect::<serde_json::Map<_, _>>(),
            "credentialProviders": [],
            "credentials": [],
            "useRateLimitRetries": plan.retry_rate_limits,
            "invocationLines": [command_line(plan, stdin.as_deref())],
            "confinement": plan.confinement,
            "guard": guarding,
            "limits": {
                "attemptTimeoutMinutes": self.agent.execution.budget.minutes,
                "knownTurnLimit": plan.limits.known_turn_limit,
                "turnLimitSource": plan.limits.turn_limit_source,
                "notes": plan.limits.notes,
                "turnBudget": turn_budget.filter(|_| !is_resident(self.agent)),
            },
            "skills": skills,
        })
    }
}

/// The name of the agent's tmux session, less the lane's prefix.
pub(super) fn session_name(wave: u32, agent: &Agent) -> String {
    let name = if is_resident(agent) { "resident_orchestrator" } else { &agent.slug };
    format!("wave{wave}_{name}")
}

fn argv(plan: &LaunchPlan) -> impl Iterator<Item = &str> {
    [&plan.program].into_iter().chain(&plan.args).map(String::as_str)
}

/// The launch as a shell would run it, though none does. The sandbox has refused NUL already.
pub(super) fn command_line(plan: &LaunchPlan, stdin: Option<&str>) -> String {
    let line = shlex::try_join(argv(plan)).unwrap_or_default();
    match stdin {
        Some(file) => format!("{line} < {}", shlex::try_quote(file).unwrap_or_default()),
        None => line,
    }
}

/// What an executor is told about an agent before there is a prompt.
pub(crate) fn bare_input(
    repo: &Repo,
    plan: &RunPlan,
    agent: &Agent,
    executor: &Executor,
) -> executor::Input {
    let layout = Layout::of(plan);
    let budget = agent.execution.budget;
    let request = executor::LaunchRequest {
        agent: describe_agent(plan, agent),
        model: executor.model.clone(),
        prompt_file: text(&repo.path(layout.prompt(agent))),
        budget: executor::Budget { turns: budget.turns, minutes: budget.minutes },
        workspace: text(repo.root()),
        overlay_dir: text(&repo.path(layout.overlay(agent))),
        ..executor::LaunchRequest::default()
    };
    executor::Input { settings: executor.settings.clone(), request }
}

fn describe_agent(plan: &RunPlan, agent: &Agent) -> executor::Agent {
    let artifacts = agent.proof_artifacts.iter().filter(|artifact| agent.requires(artifact));
    let components = agent.component_targets.iter();
    let targets = plan.wave.eval_targets.iter();
    executor::Agent {
        id: agent.id.clone(),
        title: agent.title.clone(),
        role: agent.role.to_string(),
        builder: agent.builder,
        deliverables: agent
            .deliverables
            .iter()
            .chain(artifacts.map(|it| &it.path))
            .cloned()
            .collect(),
        report_path: agent.report_path.clone(),
        exit_contract: agent.exit_contract.map(|contract| executor::ExitContract {
            completion: contract.completion.map(|level| level.to_string()),
            durability: contract.durability.map(|level| level.to_string()),
            proof: contract.proof.map(|level| level.to_string()),
            doc_impact: contract.doc_impact.map(|level| level.to_string()),
        }),
        components: components
            .map(|(id, level)| executor::ComponentTarget { id: id.clone(), level: level.clone() })
            .collect(),
        eval_targets: targets
            .map(|it| executor::EvalTarget {
                id: it.id.clone(),
                benchmarks: it.allowed_benchmarks.clone(),
            })
            .collect(),
    }
}

fn write_skills(repo: &Repo, skills: &SkillSet<'_>, overlay: &str) -> Result<()> {
    for (path, text) in skills.embedded_files() {
        files::replace(&repo.path(path), text)?;
    }
    for (name, text) in skills.overlay_files(repo.root(), overlay) {
        files::replace(&repo.path(overlay).join(name), text)?;
    }
    Ok(())
}

fn describe_skills(skills: &SkillSet<'_>, overlay: &Path) -> executor::Skills {
    let bundles = skills.bundles();
    executor::Skills {
        catalog: (!bundles.is_empty()).then(|| text(&overlay.join("skills.resolved.md"))),
        dirs: bundles.iter().map(|bundle| bundle.dir.into()).collect(),
        files: bundles.iter().flat_map(|bundle| &bundle.files).map(|&file| file.into()).collect(),
    }
}

/// Finds a program as a shell in the workspace root would, but with no profile changing `PATH`.
pub(crate) fn locate(repo: &Repo, program: &str) -> Result<PathBuf> {
    which::which_in(program, std::env::var_os("PATH"), repo.root())
        .ok()
        .with_context(|| format!("`{program}` is not installed, or not on PATH"))
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into()
}
