//! What is known about an agent's run once its job has ended.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::Result;
use wave_engine::{AgentResult, AgentStart, Ending, PathSample, Report};
use wave_plan::{Agent, Role};
use wave_supervisor::{ExitRecord, ExitStatus, Job};

use super::agent_job::CONFINEMENT_FILE;
use super::invocation::DELIVERED_FILE;
use super::isolation::{Setup, Site, despite_kills};
use super::observe::owed_files;
use crate::desk::Desk;
use crate::files;
use crate::transcript::report_of;
use crate::watch::Brief;

/// How much of a cont-QA report is searched for its verdict.
const REPORT_LIMIT: u64 = 8 << 20;

/// Reads the run's exit and the files that it left.
pub(super) fn of(
    desk: &Desk,
    site: Option<&Site>,
    job: &Job,
    start: &AgentStart,
    exit: &ExitRecord,
) -> AgentResult {
    let report = report_of(exit);
    // A program that was dismissed after its turn is done, whatever it then exited with.
    let is_done = report.ending == Ending::Done;
    let mut result = AgentResult {
        exit_code: if is_done { Some(0) } else { exit.status.map(ExitStatus::shell_code) },
        report,
        confinement: fs::read_to_string(job.dir().join(CONFINEMENT_FILE)).ok(),
        delivered_records: fs::read(job.dir().join(DELIVERED_FILE))
            .ok()
            .map(|ids| serde_json::from_slice(&ids).unwrap_or_default()),
        ..AgentResult::default()
    };
    let ending = &mut result.report.ending;
    if matches!(ending, Ending::RateLimited { .. }) && !retries_rate_limits(job) {
        let message = "it hit a rate limit, which its executor does not wait out".into();
        *ending = Ending::Failed { message };
    }
    if let Some(message) = Setup::of(job).failure().filter(|_| *ending != Ending::Interrupted) {
        (*ending, result.exit_code) = (Ending::Failed { message }, None);
    }
    // A new plan may no longer have the agent.
    let Some(agent) = desk.plan.wave.agent(&start.agent_id) else { return result };
    match site.filter(|_| start.base.is_some()) {
        Some(site) => {
            read_worktree(&mut result, desk, site, job, agent, start).unwrap_or_else(|error| {
                fail(&mut result, format!("its work could not be captured: {error:#}"));
            })
        }
        None => read_files(&mut result, job, desk.repo.root(), agent, owed_files(agent)),
    }
    result
}

fn read_worktree(
    result: &mut AgentResult,
    desk: &Desk,
    site: &Site,
    job: &Job,
    agent: &Agent,
    start: &AgentStart,
) -> Result<()> {
    let workspace = job.spec()?.cwd;
    let harvest =
        despite_kills(|| site.harvest(&desk.plan, agent, start, [&workspace, desk.repo.root()]))?;
    read_files(result, job, &workspace, agent, harvest.delivered.iter());
    result.changes = Some(harvest.changes);
    let faults = [
        ("edits inside a submodule or another repository", harvest.stranded),
        ("links into a worktree, which will be removed,", harvest.doomed_links),
    ];
    for (what, paths) in faults.into_iter().filter(|(_, paths)| !paths.is_empty()) {
        fail(result, format!("{what} cannot land: {}", PathSample::from_iter(paths).in_brief()));
    }
    Ok(())
}

/// The run's own failure, if it had one, says more.
fn fail(result: &mut AgentResult, message: String) {
    match result.report.ending {
        Ending::Done => result.report.ending = Ending::Failed { message },
        _ => result.report.warnings.push(message),
    }
}

fn read_files<'a>(
    result: &mut AgentResult,
    job: &Job,
    workspace: &Path,
    agent: &Agent,
    owed: impl Iterator<Item = &'a String>,
) {
    let report = agent.report_path.as_ref().filter(|_| agent.role == Role::ContQa);
    // One that this run left alone has an earlier run's verdict.
    let is_fresh = |file: &File| file.metadata().and_then(|it| it.modified()).ok() >= job.started();
    let report = report.and_then(|path| files::open_regular(&workspace.join(path)));
    if let Some(file) = report.filter(is_fresh) {
        let mut bytes = Vec::new();
        if file.take(REPORT_LIMIT).read_to_end(&mut bytes).is_ok() {
            result.report.claims.read_report(&String::from_utf8_lossy(&bytes));
        }
    }
    let existing = owed.filter(|path| workspace.join(path).exists());
    result.files = existing.map(|it| (it.clone(), files::sha256(&workspace.join(it)))).collect();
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
    AgentResult {
        report: Report { ending, ..Report::default() },
        delivered_records: Some(Vec::new()),
        ..AgentResult::default()
    }
}
