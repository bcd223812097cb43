use std::io::{self, IsTerminal};
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Context as _, Result};
use wave_runtime::runs::{AgentOutput, Queue};
use wave_runtime::{Address, Repo};

use super::follow::{INTERVAL, follow, print_end};
use super::{QueueArgs, status};
use crate::{Context, Exit};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Join this agent's tmux session, or else follow its log
    #[arg(long, value_name = "ID", required_unless_present = "dashboard")]
    agent: Option<String>,
    /// Follow what the run's launcher prints
    #[arg(long, conflicts_with = "agent")]
    dashboard: bool,
    /// The submitted run [default: the current one]
    #[arg(long, value_name = "ID")]
    run_id: Option<String>,
    #[command(flatten)]
    queue: QueueArgs,
}

pub(super) fn run(context: &Context, args: Args) -> Result<Exit> {
    let repo = context.as_operator("attach")?;
    let queue = Queue::of(&repo, &args.queue.address())?;
    if let Some(agent) = &args.agent {
        let wave_of =
            |id: String| queue.report(&id)?.active_wave.context("the run has not begun a wave");
        let address =
            Address { wave: args.run_id.map(wave_of).transpose()?, ..args.queue.address() };
        watch_agent(&AgentOutput::find(&repo, &address, agent)?)?;
    } else {
        let current = args.run_id.or_else(|| queue.open_run_ids().into_iter().next());
        watch_run(&repo, &queue, &current.map_or_else(|| status::newest(&queue), Ok)?)?;
    }
    Ok(Exit::Success)
}

/// Prints what a run's launcher does, until the run ends.
pub(super) fn watch_run(repo: &Repo, queue: &Queue, run_id: &str) -> Result<()> {
    let log = repo.path(queue.report(run_id)?.log_path);
    follow(&log, || Ok(queue.wait(run_id, INTERVAL)?.completed_at.is_none()))
}

fn watch_agent(output: &AgentOutput) -> Result<()> {
    if !output.is_running()? {
        return print_end(&output.log);
    }
    if let Some([program, args @ ..]) = output.attach_command.as_deref()
        && io::stdout().is_terminal()
        && Command::new(program).args(args).stderr(Stdio::null()).status()?.success()
    {
        return Ok(());
    }
    follow(&output.log, || {
        thread::sleep(INTERVAL);
        output.is_running()
    })
}
