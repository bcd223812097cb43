//! An agent's run as a job for the supervisor, and its result once that job has ended.

use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Context, Result};
use wave_engine::{AgentResult, AgentStart, Ending, LaunchOptions, Report};
use wave_plan::{Agent, Role};
use wave_sandbox::executor::{EnvValue, LaunchPlan, Stdin};
use wave_supervisor::{ExitRecord, ExitStatus, Job, JobSpec};

use super::invocation::{Invocation, locate};
use super::observe::owed_files;
use crate::desk::{Caller, Desk};
use crate::layout::Layout;
use crate::transcript::report_of;
use crate::watch::{AgentBrief, Brief};
use crate::{Repo, files};

/// How much of a cont-QA report is searched for its verdict.
const REPORT_LIMIT: u64 = 8 << 20;

/// The name of the agent's tmux session, less the lane's prefix.
pub(super) fn session_name(wave: u32, agent: &Agent) -> String {
    format!("wave{wave}_{}", agent.slug)
}

/// Writes what the run needs and describes its job. Doing so twice does no harm.
pub(super) fn spec(
    desk: &Desk,
    job: &Job,
    invocation: &Invocation<'_>,
    options: &LaunchOptions,
) -> Result<JobSpec> {
    let Invocation { repo, agent, start, .. } = *invocation;
    let layout = desk.layout();
    put_earlier_log_aside(invocation)?;
    let plan = invocation.prepare()?;
    let name = session_name(desk.scope.wave, agent);
    let mut spec = JobSpec::new(name, locate(repo, &plan.program)?, repo.root(), start.timeout);
    spec.idle_limit = options.idle_limit;
    spec.mailbox = true;
    set_environment(&mut spec, &plan, desk, job, start, options)?;
    let prompt = repo.path(layout.prompt(agent));
    match &plan.stdin {
        Stdin::Prompt => spec.stdin = Some(prompt.clone()),
        Stdin::Closed => {}
        Stdin::Open(opening) => {
            files::replace(&job.dir().join("opening"), opening)?;
            (spec.stdin, spec.keep_stdin_open) = (Some("opening".into()), true);
        }
    }
    spec.args = plan.args;
    spec.context = serde_json::to_value(Brief::Agent(Box::new(AgentBrief {
        root: repo.root().into(),
        scope: desk.scope.clone(),
        caller: Caller::Agent {
            id: agent.id.clone(),
            job: start.job.clone(),
            attempt: start.attempt,
        },
        executor: desk.plan.plugins.executors[&start.executor].clone(),
        handover: plan.handover,
        prompt,
        log: repo.path(layout.log(agent)),
        log_format: plan.log_format,
        retry_rate_limits: plan.retry_rate_limits,
    })))?;
    Ok(spec)
}

/// A log holds one attempt. The runs within an attempt share it.
fn put_earlier_log_aside(invocation: &Invocation<'_>) -> Result<()> {
    let Invocation { repo, situation, agent, start, .. } = *invocation;
    let layout = Layout::of(situation.plan);
    let before = situation.state.runs_of(&agent.id).iter().rfind(|run| run.start.job != start.job);
    let (log, attempt) = (repo.path(layout.log(agent)), before.map_or(0, |run| run.start.attempt));
    if attempt == start.attempt || !log.exists() {
        return Ok(());
    }
    let aside = repo.path(layout.earlier_log(agent, attempt));
    files::create_parent(&aside)
        .and_then(|_| fs::rename(&log, &aside))
        .with_context(|| format!("cannot move {}", log.display()))
}

fn set_environment(
    spec: &mut JobSpec,
    plan: &LaunchPlan,
    desk: &Desk,
    job: &Job,
    start: &AgentStart,
    options: &LaunchOptions,
) -> Result<()> {
    let (lane, wave) = (&desk.plan.lane, desk.scope.wave);
    let shown = |path: &Path| path.display().to_string();
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let own = [
        ("PATH", format!("{}:{}", shown(&own_program_dir(job)?), search_path.display())),
        ("PWD", shown(desk.repo.root())),
        ("WAVE_REPO_ROOT", shown(desk.repo.root())),
        ("WAVE_PROJECT", lane.project.clone()),
        ("WAVE_LANE", lane.name.clone()),
        ("WAVE_NUMBER", wave.to_string()),
        ("WAVE_AGENT_ID", start.agent_id.clone()),
        ("WAVE_ATTEMPT", start.attempt.to_string()),
        ("WAVE_MAILBOX", shown(&job.mailbox_dir())),
        ("WAVE_ORCHESTRATOR_ID", options.orchestrator_id.clone()),
        ("WAVE_EXECUTOR_MODE", start.executor.clone()),
        (
            "LPM_AUTH_STICKY_KEY",
            format!("wave:{}:{wave}:{}:{}", lane.name, start.attempt, start.agent_id),
        ),
    ];
    spec.env.extend(own.map(|(name, value)| (name.into(), value)));
    for variable in &plan.env {
        match &variable.value {
            EnvValue::Literal(value) => spec.env.insert(variable.name.clone(), value.clone()),
            EnvValue::Variable(source) => {
                spec.env_from.insert(variable.name.clone(), source.clone())
            }
        };
    }
    Ok(())
}

/// A folder with only this `wave` in it, so that putting it first on `PATH` hides nothing else.
fn own_program_dir(job: &Job) -> Result<std::path::PathBuf> {
    let link = job.dir().join("bin/wave");
    let made = files::create_parent(&link).and_then(|_| symlink(std::env::current_exe()?, &link));
    match made {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
            Err(error).with_context(|| format!("cannot create {}", link.display()))
        }
        _ => Ok(job.dir().join("bin")),
    }
}

/// The result of a job that has ended. `agent` is `None` if a new plan no longer has it.
pub(super) fn result(
    repo: &Repo,
    job: &Job,
    agent: Option<&Agent>,
    exit: &ExitRecord,
) -> AgentResult {
    let mut report = report_of(exit);
    if matches!(report.ending, Ending::RateLimited { .. }) && !retries_rate_limits(job) {
        report.ending = Ending::Failed {
            message: "it hit a rate limit, which its executor does not wait out".into(),
        };
    }
    let report_file =
        agent.filter(|agent| agent.role == Role::ContQa).and_then(|it| it.report_path.as_ref());
    if let Some(file) = report_file.and_then(|path| files::open_regular(&repo.path(path))) {
        let mut bytes = Vec::new();
        if file.take(REPORT_LIMIT).read_to_end(&mut bytes).is_ok() {
            report.claims.read_report(&String::from_utf8_lossy(&bytes));
        }
    }
    let existing = agent.into_iter().flat_map(owed_files).filter(|path| repo.path(path).exists());
    AgentResult {
        exit_code: exit.status.map(ExitStatus::shell_code),
        report,
        files: existing.map(|path| (path.clone(), files::sha256(&repo.path(path)))).collect(),
    }
}

fn retries_rate_limits(job: &Job) -> bool {
    let brief = job.spec().ok().and_then(|spec| serde_json::from_value(spec.context).ok());
    matches!(brief, Some(Brief::Agent(brief)) if brief.retry_rate_limits)
}

/// The result of a run that could not be started.
pub(super) fn failure_to_start(error: &anyhow::Error) -> AgentResult {
    let message = format!("{error:#}");
    let ending = if error.is::<wave_sandbox::Fault>() {
        Ending::PluginFault { message }
    } else {
        Ending::Failed { message }
    };
    AgentResult { report: Report { ending, ..Report::default() }, ..AgentResult::default() }
}
