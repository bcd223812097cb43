use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use wave_engine::clip;
use wave_engine::status::Phase;
use wave_runtime::api::{Explanation, QuestionStatus, Questions, Why};
use wave_runtime::runs::{Move, Queue, RunReport, RunStatus, next_move};
use wave_runtime::{Address, LaunchRequest, Leg, Progress, Repo, Reporter};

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
    /// Print a line of JSON for each launch and its end, and a last one with the exit code and why
    #[arg(long, conflicts_with = "dashboard")]
    json: bool,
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
    let lane =
        Lane { context, repo, queue, request, shows_launchers: args.dashboard, json: args.json };
    for run_id in lane.queue.open_run_ids() {
        let news = format!("waiting for {run_id}, which was submitted earlier");
        lane.say(&news, "waiting", json!({ "runId": run_id }));
        lane.see_out(&run_id)?;
    }
    lane.rehearse()?;
    lane.list_questions()?;
    lane.drive(args.max_attempts_per_wave)
}

struct Lane<'a> {
    context: &'a Context,
    repo: Repo,
    queue: Queue,
    request: LaunchRequest,
    shows_launchers: bool,
    json: bool,
}

/// Each launch shows its own wave's warnings.
struct Silence;

impl Reporter for Silence {
    fn report(&mut self, _: Progress<'_>) {}
}

impl Lane<'_> {
    /// A dry run of the waves to come, so that a mistake in the last is found before the first runs.
    fn rehearse(&self) -> Result<()> {
        let Move::Launch { wave, .. } = next_move(&self.repo, &self.request)? else {
            return Ok(());
        };
        let address = Address { dry_run: true, ..self.request.address.clone() };
        let dry_run = LaunchRequest { address, start_wave: Some(wave), ..self.request.clone() };
        wave_runtime::launch(&self.repo, &dry_run, &mut Silence).map(drop)
    }

    fn list_questions(&self) -> Result<()> {
        let questions = self.context.client()?.call(&self.request.address, Questions)?;
        for question in questions.iter().filter(|it| it.status == QuestionStatus::Pending) {
            let news = format!(
                "wave {}: {} is pending: {}",
                question.wave,
                question.id,
                clip(&question.question, 160)
            );
            self.say(&news, "question-pending", json!(question));
        }
        Ok(())
    }

    fn drive(&self, max_attempts: u32) -> Result<Exit> {
        let (leg, mut attempt, mut failed) = (Leg::of_new_run(), 0, None);
        loop {
            let next = next_move(&self.repo, &self.request)?;
            attempt = match (failed.take(), &next) {
                (None, _) | (_, Move::Stop(_)) => 1,
                (Some((before, _)), Move::Launch { wave, .. }) if before == *wave => attempt + 1,
                // The wave has closed, and a review or the vault failed after it.
                (Some((wave, run)), _) => return self.stop(wave, None, Some(&run)),
            };
            let (wave, is_last) = match next {
                Move::Launch { wave, is_last } => (wave, is_last),
                Move::Done => {
                    let is_whole = self.request.end_wave.is_none()
                        && self.request.start_wave.unwrap_or(0) == 0;
                    let which = if is_whole { "every wave" } else { "every selected wave" };
                    self.say(&format!("{which} is complete"), "ended", json!({ "exitCode": 0 }));
                    return Ok(Exit::Success);
                }
                Move::Stop(why) => return self.stop(why.wave, Some(&why), None),
            };
            let only = LaunchRequest {
                start_wave: Some(wave),
                end_wave: Some(wave),
                leg: Some(Leg { is_last, ..leg.clone() }),
                ..self.request.clone()
            };
            let run_id = submit::submit(&self.queue, &only)?;
            let news = format!("wave {wave}: launch {attempt} of {max_attempts} is {run_id}");
            self.say(
                &news,
                "submitted",
                json!({ "wave": wave, "attempt": attempt, "runId": run_id }),
            );
            let run = self.see_out(&run_id)?;
            let ending = run.terminal_disposition.unwrap_or_default();
            self.say(&format!("wave {wave}: {ending}"), "run-ended", json!(run));
            if run.status == RunStatus::Failed {
                if attempt >= max_attempts || run.is_cancelled() {
                    return self.stop(wave, self.explain(&run)?.as_ref(), Some(&run));
                }
                failed = Some((wave, run));
            }
        }
    }

    fn see_out(&self, run_id: &str) -> Result<RunReport> {
        if self.shows_launchers {
            attach::watch_run(&self.repo, &self.queue, run_id)?;
        }
        self.queue.wait(run_id, Duration::MAX)
    }

    /// A launcher that never took the wave up, or failed after closing it, has left its reason only
    /// in its own log.
    fn explain(&self, run: &RunReport) -> Result<Option<Explanation>> {
        if run.active_wave.is_none() && !run.is_cancelled() {
            return Ok(None);
        }
        let address = Address { wave: run.active_wave, ..self.request.address.clone() };
        let why: Explanation = self.context.client()?.call(&address, Why)?;
        Ok(Some(why).filter(|why| why.phase != Phase::Completed || !why.causes.is_empty()))
    }

    fn stop(&self, wave: u32, why: Option<&Explanation>, run: Option<&RunReport>) -> Result<Exit> {
        self.say(
            &format!("stopped at wave {wave}\n"),
            "ended",
            json!({ "exitCode": 1, "why": why }),
        );
        match (why, run) {
            _ if self.json => {}
            (Some(why), _) => {
                run.iter().flat_map(|run| &run.detail).try_for_each(print_line)?;
                explain::explanation(&mut stdout(), why)?;
            }
            (None, _) => {
                run.iter().try_for_each(|run| print_end(&self.repo.path(&run.log_path)))?
            }
        }
        Ok(Exit::Failure)
    }

    /// A closed terminal must not stop the lane.
    fn say(&self, news: &str, kind: &str, data: Value) {
        if self.json {
            launch::stream::emit(kind, data);
        } else {
            let _ = format!("[autonomous] {news}").split('\n').try_for_each(print_line);
        }
    }
}
