//! The process that launches one submitted run, or goes on with it where another died.

use std::thread;

use anyhow::{Context, Result};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process};
use wave_engine::WaveState;
use wave_supervisor::ProcessId;

use super::run::{End, How, Run, Start};
use super::{PULSE, Queue};
use crate::desk::{Caller, Desk};
use crate::runs::{signals, trace};
use crate::{Interrupt, LaunchRequest, exports, now};

impl Queue {
    /// Sees a run through, unless it has ended. `parse` makes a request from the arguments that it
    /// was submitted with, `launch` performs one and returns its exit code, and `show` prints the
    /// error of either. With `keep_daemon`, a daemon that dies meanwhile is replaced.
    pub fn launch(
        &self,
        run_id: &str,
        keep_daemon: bool,
        parse: impl FnOnce(&[String]) -> Result<LaunchRequest>,
        launch: impl FnOnce(&LaunchRequest) -> Result<u8>,
        show: impl FnOnce(&anyhow::Error),
    ) -> Result<()> {
        let _lock = self.lock(run_id)?;
        let mut run = self.load(run_id)?;
        if run.end.is_some() {
            return Ok(());
        }
        if keep_daemon {
            let queue = self.clone();
            thread::spawn(move || queue.keep_daemon());
        }
        let ended = parse(&run.launcher_args).and_then(|it| self.go_on(&mut run, it, launch));
        let end = ended.unwrap_or_else(|error| {
            // Whoever waits for the run reads its log as soon as it has ended.
            show(&error);
            End::new(How::Exited, Some(1), Some(format!("{error:#}")))
        });
        self.finish(run, end)?;
        if keep_daemon && !self.open_runs().is_empty() {
            self.ensure_daemon()?;
        }
        Ok(())
    }

    fn keep_daemon(&self) {
        loop {
            thread::sleep(PULSE);
            if let Err(error) = self.ensure_daemon() {
                return tracing::warn!("{error:#}");
            }
        }
    }

    fn go_on(
        &self,
        run: &mut Run,
        request: LaunchRequest,
        launch: impl FnOnce(&LaunchRequest) -> Result<u8>,
    ) -> Result<End> {
        let Run { address, start_wave, end_wave, leg, .. } = run.clone();
        let mut request = LaunchRequest { address, start_wave, end_wave, leg, ..request };
        let active = self.active_wave(run)?;
        if let Some((wave, state)) = &active {
            match self.resume_from(run, *wave, state)? {
                Ok(wave) => (request.start_wave, request.replan) = (Some(wave), false),
                Err(code) => {
                    request.concludes = state.launch.as_ref().map(|it| it.options.run_id.clone());
                    if !state.is_completed() {
                        crate::launch::wrap_up(&self.repo, &request)?;
                        return Ok(End::new(How::Recovered, Some(code), None));
                    }
                }
            }
        }
        let launcher = ProcessId::current()?;
        let reached = active.map_or((None, 0), |(wave, state)| (Some(wave), last_end(&state)));
        run.start = Some(match run.start.clone() {
            None => {
                let since = self.repo.store()?.head()?;
                Start { at: now(), since, launcher, resume_attempts: 0, resumed_at: None }
            }
            Some(start) if start.resumed_at == Some(reached) => {
                let detail = "two launchers in a row died before any job had finished";
                return Ok(End::new(How::Lost, None, Some(detail.into())));
            }
            Some(start) => Start {
                launcher,
                resume_attempts: start.resume_attempts + 1,
                resumed_at: Some(reached),
                ..start
            },
        });
        self.save(run)?;
        Ok(match launch(&request)? {
            code if code == Interrupt::Terminate.exit_code() => End::cancelled(),
            code if request.concludes.is_some() => End::new(How::Recovered, Some(code), None),
            code => End::new(How::Exited, Some(code), None),
        })
    }

    /// The wave to go on from, or the run's exit code if the log already has its verdict. A wave
    /// that this run has closed is never launched again.
    fn resume_from(&self, run: &Run, wave: u32, state: &WaveState) -> Result<Result<u32, u8>> {
        let Some(outcome) = state.outcome() else { return Ok(Ok(wave)) };
        // The launcher may have died between the verdict and the files that follow from it.
        let desk = Desk::within_run(&self.repo, self.scope(wave), Caller::Launcher)?;
        exports::control_plane_log(&desk, state)?;
        trace::write_missing(&desk, state)?;
        signals::refresh(&desk)?;
        let numbers = wave_plan::wave_numbers(self.repo.root(), &desk.plan.lane);
        let next = numbers.into_iter().find(|next| *next > wave && run.range().contains(next));
        Ok(next.filter(|_| outcome.is_completed()).ok_or(outcome.exit_code()))
    }
}

/// The last event that finished one of a wave's jobs. Its verdict counts as one more.
fn last_end(state: &WaveState) -> u64 {
    let agents = state.runs.values().flatten().filter_map(|run| run.ended());
    let checks = state.checks.iter().filter_map(|run| run.ended());
    agents.chain(checks).map(|moment| moment.seq).max().unwrap_or(0)
        + u64::from(state.outcome().is_some())
}

/// Asks a launcher to stop its agents and exit.
pub(super) fn terminate(launcher: ProcessId) -> Result<()> {
    let pid = i32::try_from(launcher.pid).ok().and_then(Pid::from_raw).context("no such pid")?;
    match kill_process(pid, Signal::TERM) {
        Err(Errno::SRCH) => Ok(()),
        sent => sent.with_context(|| format!("cannot stop the launcher, pid {}", launcher.pid)),
    }
}
