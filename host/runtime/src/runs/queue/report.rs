//! Where a submitted run stands. Finding that out changes nothing.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use wave_engine::{Time, WaveState};
use wave_supervisor::JobState;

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
    pub exit_code: Option<u8>,
    pub active_wave: Option<u32>,
    pub terminal_disposition: Option<&'static str>,
    pub recovery_state: &'static str,
    pub resume_action: Option<&'static str>,
    pub resume_attempts: u32,
    pub agent_runtime_summary: Vec<RunAgent>,
    pub detail: Option<String>,
    pub state_path: PathBuf,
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

/// An agent that is alive.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct RunAgent {
    pub agent_id: String,
    pub attempt: u32,
    pub pid: Option<u32>,
    pub started_at: Time,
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
        let active = if run.end.is_none() { self.active_wave(&run)? } else { None };
        let agents = match &active {
            Some((wave, state)) => self.live_agents(*wave, state)?,
            None => Vec::new(),
        };
        let (status, terminal_disposition, recovery_state, resume_action) =
            standing(&run, launcher.is_some(), !agents.is_empty());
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
            daemon_pid: self.daemon().map(|daemon| daemon.pid()),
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

    fn live_agents(&self, wave: u32, state: &WaveState) -> Result<Vec<RunAgent>> {
        let mut agents = Vec::new();
        for run in state.running_agents() {
            let job = self.repo.job(&self.scope(wave), &run.start.job)?;
            agents.extend(matches!(job.state()?, JobState::Running { .. }).then(|| RunAgent {
                agent_id: run.start.agent_id.clone(),
                attempt: run.start.attempt,
                pid: job.program().map(|program| program.pid),
                started_at: run.started.at,
            }));
        }
        Ok(agents)
    }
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
