mod args;
mod asking;
mod narration;
mod preview;
mod progress;
mod resume;
pub(super) mod stream;
mod surface;

use std::io::Write;

use anyhow::Result;
pub(crate) use args::{Args, Flags};
use progress::Console;
use wave_engine::Outcome;
use wave_runtime::api::Explanation;
use wave_runtime::{LaunchEnd, LaunchRequest, Repo};

use crate::terminal::{complain, harmless, print_json, print_line};
use crate::{Context, Exit, explain};

#[derive(Debug, clap::Args)]
pub(crate) struct Command {
    /// Print a line of JSON for each event, and a last one with the exit code and why
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    args: Args,
}

pub(super) fn run(context: &Context, Command { json, args }: Command) -> Result<Exit> {
    let only_reconcile = args.reconcile_status;
    let mut request = args.into_request()?;
    let repo = context.as_operator("launch")?;
    if only_reconcile {
        return reconcile(&repo, &request, json);
    }
    let typed = std::env::args_os().map(|arg| arg.to_string_lossy().into_owned());
    request.options.command = resume::command(typed);
    if json { launch_as_json(&repo, &request) } else { launch(&repo, &request, Voice::WaveJs) }
}

fn reconcile(repo: &Repo, request: &LaunchRequest, json: bool) -> Result<Exit> {
    let done = wave_runtime::reconcile(repo, request)?;
    if json {
        return print_json(&done);
    }
    for wave in &done.drifted_waves {
        print_line(format!(
            "[reconcile] wave {wave} stays completed, though its file has changed"
        ))?;
    }
    print_line(format!("[reconcile] completed waves: {}", progress::list(&done.completed_waves)))?;
    Ok(Exit::Success)
}

/// How a launch is told.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Voice {
    Plain,
    /// With the lines that scripts written for Wave JS look for, though they say nothing new.
    WaveJs,
}

/// Runs a launch for a script to follow.
pub(crate) fn launch_as_json(repo: &Repo, request: &LaunchRequest) -> Result<Exit> {
    let end = wave_runtime::launch(repo, &surface::settle(repo, request), &mut stream::Stream)?;
    stream::conclude(&end);
    Ok(Exit::Code(end.exit_code()))
}

/// Runs a launch in this terminal, and says how it ended.
pub(crate) fn launch(repo: &Repo, request: &LaunchRequest, voice: Voice) -> Result<Exit> {
    let settled = surface::settle(repo, request);
    let end = wave_runtime::launch(repo, &settled, &mut Console::new(repo, voice))?;
    let exit = conclude(&end, voice);
    if end.closes_the_run() {
        super::memory::after_launch(repo, &request.address);
    }
    Ok(exit)
}

fn conclude(end: &LaunchEnd, voice: Voice) -> Exit {
    let mut errors = anstream::stderr();
    // The exit code is the launch's, even if nobody is left to read about it.
    let _ = match end {
        LaunchEnd::Finished => Ok(()),
        LaunchEnd::NothingToDo => {
            writeln!(std::io::stdout(), "[wave] every selected wave is complete")
        }
        LaunchEnd::Locked(why) | LaunchEnd::Unreviewed(_, why) => {
            writeln!(errors, "[wave] {}", harmless(why))
        }
        LaunchEnd::HeldBack(why) | LaunchEnd::Interrupted(_, why) => {
            explain::explanation(&mut errors, why)
        }
        LaunchEnd::Stopped(outcome, why) => {
            if voice == Voice::WaveJs {
                list_failures(outcome, why);
            }
            complain("");
            explain::explanation(&mut errors, why)
        }
    };
    Exit::Code(end.exit_code())
}

fn list_failures(outcome: &Outcome, why: &Explanation) {
    complain(&format!("[wave] Wave {} failed after {} attempt(s):", why.wave, outcome.attempts));
    for failure in &outcome.failures {
        let cause = why.causes.iter().find(|cause| cause.failure == *failure);
        let log = cause.and_then(|cause| cause.log_path.as_deref()).unwrap_or("none");
        let agent = failure.agent_id.as_deref().unwrap_or("wave");
        complain(&harmless(&format!(
            "  - {agent}: exit={}, log={log}, detail={}",
            failure.status_code, failure.detail
        )));
    }
}
