//! Having a model plan waves.
//!
//! [`plan`] asks the model, holds its reply to every rule of a launch and to a few of planning,
//! and hands the errors back until the plan passes or the rounds run out. A run keeps all of that
//! in a folder of its own, which [`show`] reads. Only [`apply`] writes to the lane.

mod apply;
mod folder;
mod judge;
mod normalised;
mod prompt;
mod record;
mod rules;
mod run;
mod sources;

use std::time::Duration;

use anyhow::{Context, Result, ensure};
pub use apply::apply;
pub use judge::Plan;
pub use record::{Applied, Attempt, Outcome, Paths, Shown, State, show};
use wave_runtime::consult::Consultant;

use self::run::{Run, Voice};
use crate::Workshop;

const USUAL_PROFILE: &str = "planning-readonly";
const MAX_TASK_BYTES: usize = 64 << 10;

/// What to plan. What is left out comes from the config.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// What the waves are to achieve.
    pub task: String,
    /// The number of the first, if not the lane's next.
    pub from_wave: Option<u32>,
    /// The most waves to plan.
    pub max_waves: Option<u32>,
    /// The profile or executor that the planner runs on.
    pub executor: Option<String>,
    /// How long each of its answers may take.
    pub deadline: Option<Duration>,
    /// A reply to judge in place of asking a model.
    pub reply: Option<GivenReply>,
}

/// A reply that was written elsewhere.
#[derive(Clone, Debug)]
pub struct GivenReply {
    /// What the run records as its `plannerSource`.
    pub source: &'static str,
    /// Text with the plan in it.
    pub text: String,
}

/// What a run is doing.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each variant says what its fields are")]
pub enum Progress<'a> {
    /// The model on `executor` is at work on this round of so many, and writes to `log`.
    Asking { executor: &'a str, round: u32, rounds: u32, log: &'a str },
    /// Its plan goes back to it with these errors.
    Refused(&'a [String]),
}

/// Plans waves. A model that fails, or never gets its plan right, gives [`State::Failed`].
pub fn plan(
    workshop: &Workshop,
    request: &Request,
    report: &mut dyn FnMut(Progress<'_>),
) -> Result<Outcome> {
    let (task, settings) = (request.task.trim(), workshop.authoring.planner());
    ensure!(!task.is_empty(), "the task is empty; say what the waves are to achieve");
    ensure!(task.len() <= MAX_TASK_BYTES, "the task is over 64 KiB; name a file that holds it");
    let from_wave = request.from_wave.unwrap_or_else(|| workshop.next_wave());
    let max_waves = request.max_waves.unwrap_or(settings.default_max_waves);
    from_wave.checked_add(max_waves).context("the waves' numbers would be too large")?;
    workshop.require_ready(from_wave)?;
    let has_usual = workshop.demands(from_wave).profiles.iter().any(|name| name == USUAL_PROFILE);
    let executor = request.executor.as_deref().or(settings.executor_profile.as_deref());
    let executor = executor.or(has_usual.then_some(USUAL_PROFILE));
    let asked = record::Asked::new(workshop, task, from_wave, max_waves, executor);
    let voice = match &request.reply {
        Some(reply) => Ok(Voice::Given(reply)),
        None => {
            let (repo, authoring) = (&workshop.repo, &workshop.authoring);
            let model = Consultant::new(repo, authoring, "planner", executor, request.deadline);
            model.map(|model| Voice::Model(Box::new(model)))
        }
    };
    Run::start(workshop, asked)?.finish(voice, report)
}
