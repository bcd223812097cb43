use std::time::Duration;

use anyhow::{Result, ensure};
use wave_runtime::api::Why;
use wave_runtime::runs::{Move, Queue, RunReport, RunStatus, next_move};
use wave_runtime::{Address, LaunchRequest, Repo};

use super::follow::print_end;
use super::{attach, submit};
use crate::commands::launch;
use crate::terminal::{print_line, stdout};
use crate::{Context, Exit, explain};

#[derive(Debug, clap::Args)]
#[group(id = "autonomous")]
pub(crate) struct Args {
    /// How often a wave is launched before the lane stops
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    max_attempts_per_wave: u32,
    /// Show what each launcher prints
    #[arg(long)]
    dashboard: bool,
    #[command(flatten)]
    pub(super) launch: launch::Args,
}

pub(super) fn run(context: &Context, args: Args) -> Result<Exit> {
    let request = submit::request(args.launch)?;
    ensure!(!request.address.dry_run, "a dry run closes no wave; use `wave launch --dry-run`");
    ensure!(
        [&request.default_executor, &request.forced_executor]
            .iter()
            .all(|it| it.as_deref() != Some("local")),
        "the local executor does no work, so autonomous refuses it; use `wave launch`"
    );
    let repo = context.as_operator("autonomous")?;
    let queue = Queue::of(&repo, &request.address)?;
    let lane = Lane { context, repo, queue, request, shows_launchers: args.dashboard };
    for run_id in lane.queue.open_run_ids() {
        say(&format!("waiting for {run_id}, which was submitted earlier"));
        lane.see_out(&run_id)?;
    }
    lane.drive(args.max_attempts_per_wave)
}

struct Lane<'a> {
    context: &'a Context,
    repo: Repo,
    queue: Queue,
    request: LaunchRequest,
    shows_launchers: bool,
}

impl Lane<'_> {
    fn drive(&self, max_attempts: u32) -> Result<Exit> {
        let (mut current, mut attempt) = (None, 0);
        loop {
            let wave = match next_move(&self.repo, &self.request)? {
                Move::Launch(wave) => wave,
                Move::Done => {
                    say("every wave is complete");
                    return Ok(Exit::Success);
                }
                Move::Stop(explanation) => {
                    say(&format!("stopped at wave {}\n", explanation.wave));
                    explain::explanation(&mut stdout(), &explanation)?;
                    return Ok(Exit::Failure);
                }
            };
            attempt = if current.replace(wave) == Some(wave) { attempt + 1 } else { 1 };
            let only = LaunchRequest {
                start_wave: Some(wave),
                end_wave: Some(wave),
                ..self.request.clone()
            };
            let run_id = submit::submit(&self.queue, &only)?;
            say(&format!("wave {wave}: launch {attempt} of {max_attempts} is {run_id}"));
            let run = self.see_out(&run_id)?;
            let ending = run.terminal_disposition.unwrap_or_default();
            say(&format!("wave {wave}: {ending}"));
            if run.status == RunStatus::Failed && (attempt >= max_attempts || run.is_cancelled()) {
                say(&format!("stopped at wave {wave}\n"));
                return self.explain(&run).map(|()| Exit::Failure);
            }
        }
    }

    fn see_out(&self, run_id: &str) -> Result<RunReport> {
        if self.shows_launchers {
            attach::watch_run(&self.repo, &self.queue, run_id)?;
        }
        self.queue.wait(run_id, Duration::MAX)
    }

    /// A launcher that never took the wave up has left its reason only in its own log.
    fn explain(&self, run: &RunReport) -> Result<()> {
        if run.active_wave.is_none() && !run.is_cancelled() {
            return print_end(&self.repo.path(&run.log_path));
        }
        run.detail.iter().try_for_each(print_line)?;
        let address = Address { wave: run.active_wave, ..self.request.address.clone() };
        Ok(explain::explanation(&mut stdout(), &self.context.client()?.call(&address, Why)?)?)
    }
}

/// A closed terminal must not stop the lane.
fn say(news: &str) {
    let _ = format!("[autonomous] {news}").split('\n').try_for_each(print_line);
}
