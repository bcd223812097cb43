//! Where a submitted run stands. Finding that out changes nothing.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use wave_engine::{AgentRun, Ending, Time, WaveState};
use wave_supervisor::{Job, JobState};

use super::Queue;
use super::run::{End, FILE, How, LOG, Run};

const CANCELLED: &str = "cancelled";

/// Where a submitted run stands.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct RunReport {
    pub run_id: String,
    pub project: String,
    pub lane: String,
    pub adhoc_run_id: Option<String>,
    pub status: RunStatus,
    pub submitted_at: Time,
    pub started_at: Option<Time>,
    pub updated_at: Time,
    pub completed_at: Option<Time>,
    pub launcher_args: Vec<String>,
    pub launcher_pid: Option<u32>,
    pub daemon_pid: Option<u32>,
    pub supervisor_id: Option<String>,
    pub session_backend: Option<String>,
    pub exit_code: Option<u8>,
    pub active_wave: Option<u32>,
    pub terminal_disposition: Option<&'static str>,
    pub recovery_state: &'static str,
    pub resume_action: Option<&'static str>,
    pub resume_attempts: u32,
    pub agent_runtime_summary: Vec<RunAgent>,
    pub detail: Option<String>,
    pub state_path: PathBuf,
    #[serde(rename = "launcherLogPath")]
    pub log_path: PathBuf,
}

/// A run's standing, in a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs, reason = "the variants are the words that scripts read")]
pub enum RunStatus {
    Pending,
    Running,
    Completed,
    Failed,
}

/// An agent's latest start in the run's active wave.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct RunAgent {
    pub agent_id: String,
    pub attempt: u32,
    pub pid: Option<u32>,
    pub executor_pid: Option<u32>,
    pub runner_pid: Option<u32>,
    pub started_at: Time,
    pub exit_code: Option<i32>,
    pub terminal_disposition: &'static str,
    pub session_backend: Option<String>,
    pub attach_mode: &'static str,
}

impl RunReport {
    /// Whether the operator ended the run.
    pub fn is_cancelled(&self) -> bool {
        self.terminal_disposition == Some(CANCELLED)
    }
}

impl Queue {
    /// Where a run stands.
    pub fn report(&self, run_id: &str) -> Result<RunReport> {
        // Liveness comes first: a launcher seen dead has written all that it ever will.
        let launcher = self.load(run_id)?.launcher();
        let run = self.load(run_id)?;
        let launcher = launcher.or_else(|| run.launcher());
        let active = match &run.end {
            None => self.active_wave(&run)?,
            // A log that cannot be read may be the very reason for the end.
            Some(end) => end.wave.and_then(|wave| {
                Some((wave, self.repo.store_for_reading().ok()?.state(&self.scope(wave)).ok()?))
            }),
        };
        let (agents, session_backend) = match &active {
            Some((wave, state)) => (self.agents(&run, *wave, state)?, backend(state)),
            None => (Vec::new(), None),
        };
        let has_agents = agents.iter().any(|agent| agent.runner_pid.is_some());
        let (status, terminal_disposition, recovery_state, resume_action) =
            standing(&run, launcher.is_some(), has_agents);
        let daemon_pid = self.daemon().map(|daemon| daemon.pid());
        let Run { address, start, end, .. } = run;
        let (started_at, completed_at) =
            (start.as_ref().map(|it| it.at), end.as_ref().map(|it| it.at));
        Ok(RunReport {
            run_id: run.run_id,
            project: address.project.unwrap_or_default(),
            lane: address.lane.unwrap_or_default(),
            adhoc_run_id: address.run,
            status,
            submitted_at: run.submitted_at,
            started_at,
            updated_at: completed_at.or(started_at).unwrap_or(run.submitted_at),
            completed_at,
            launcher_args: run.launcher_args,
            launcher_pid: launcher.map(|it| it.pid).filter(|_| end.is_none()),
            daemon_pid,
            supervisor_id: daemon_pid.map(|pid| format!("supervisor-{pid}")),
            session_backend,
            exit_code: end.as_ref().and_then(|end| end.exit_code),
            active_wave: end.as_ref().map_or(active.map(|(wave, _)| wave), |end| end.wave),
            terminal_disposition,
            recovery_state,
            resume_action,
            resume_attempts: start.map_or(0, |start| start.resume_attempts),
            agent_runtime_summary: agents,
            detail: end.and_then(|end| end.detail),
            state_path: self.run_file(run_id, FILE),
            log_path: self.run_file(run_id, LOG),
        })
    }

    fn agents(&self, run: &Run, wave: u32, state: &WaveState) -> Result<Vec<RunAgent>> {
        let since = run.start.as_ref().map_or(0, |start| start.since);
        let is_its_own = |it: &&AgentRun| {
            it.ended().is_none_or(|ended| ended.seq > since)
                && run.end.as_ref().is_none_or(|end| it.started.at <= end.at)
        };
        let latest = state.runs.values().filter_map(|runs| runs.iter().rfind(is_its_own));
        latest
            .map(|it| {
                RunAgent::of(it, &self.repo.job(&self.scope(wave), &it.start.job)?, backend(state))
            })
            .collect()
    }
}

impl RunAgent {
    /// A pid is given only while it is that process's.
    fn of(run: &AgentRun, job: &Job, session_backend: Option<String>) -> Result<Self> {
        let process = run.end.is_none().then(|| job.state()).transpose()?;
        let watcher = match &process {
            Some(JobState::Running { watcher, .. }) => Some(watcher.pid),
            _ => None,
        };
        let pid = watcher.and_then(|_| job.program()).map(|program| program.pid);
        Ok(Self {
            agent_id: run.start.agent_id.clone(),
            attempt: run.start.attempt,
            pid,
            executor_pid: pid,
            runner_pid: watcher,
            started_at: run.started.at,
            exit_code: run.result().and_then(|result| result.exit_code),
            terminal_disposition: match (run.ending(), process) {
                (Some(Ending::Done), _) => "completed",
                (Some(Ending::TimedOut | Ending::Idle | Ending::Interrupted), _) => "terminated",
                (Some(_), _) | (None, Some(JobState::Lost)) => "failed",
                (None, Some(JobState::NotStarted)) => "launching",
                (None, Some(JobState::Exited(_))) => "exited",
                (None, _) => "running",
            },
            attach_mode: if session_backend.as_deref() == Some("tmux") {
                "session"
            } else {
                "log-tail"
            },
            session_backend,
        })
    }
}

fn backend(state: &WaveState) -> Option<String> {
    state.launch.as_ref()?.options.session_backend.clone()
}

/// A run's status, disposition, recovery state and resume action.
fn standing(
    run: &Run,
    has_launcher: bool,
    has_agents: bool,
) -> (RunStatus, Option<&'static str>, &'static str, Option<&'static str>) {
    use RunStatus::{Completed, Failed, Pending, Running};
    let Some(End { exit_code, how, .. }) = run.end else {
        return match &run.start {
            None => (Pending, None, "pending", None),
            Some(_) if has_launcher => (Running, Some("running"), "healthy", None),
            Some(_) if has_agents => (
                Running,
                Some("launcher-lost-agents-running"),
                "degraded",
                Some("resume-current-wave"),
            ),
            Some(_) => (Running, Some("running"), "resuming", Some("resume-current-wave")),
        };
    };
    let (status, word) =
        if exit_code == Some(0) { (Completed, "completed") } else { (Failed, "failed") };
    match how {
        How::Exited => (status, Some(word), "healthy", None),
        How::Recovered => (status, Some(word), "recovered-from-progress", None),
        How::Lost => (Failed, Some("launcher-lost-before-status"), "failed", None),
        How::Cancelled => (Failed, Some(CANCELLED), "healthy", None),
    }
}
