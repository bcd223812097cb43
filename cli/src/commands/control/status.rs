use anyhow::Result;
use wave_engine::clip;
use wave_engine::status::{LogicalAgent, WaveStatus};
use wave_runtime::api::{Status, StatusReport};

use crate::context::WaveArgs;
use crate::terminal::{print_json, print_line};
use crate::{Context, Exit};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Only this agent's items
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// List every task, not only the blocking ones and the newest 200 others
    #[arg(long)]
    all: bool,
    /// Print the status as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    wave: WaveArgs,
}

pub(super) fn run(context: &Context, args: Args) -> Result<Exit> {
    let status = context
        .client()?
        .call(&args.wave.address(), Status { agent: args.agent, all: args.all })?;
    if args.json {
        return print_json(&status);
    }
    lines(&status).into_iter().try_for_each(print_line)?;
    Ok(Exit::Success)
}

fn lines(StatusReport { status, signals }: &StatusReport) -> Vec<String> {
    let WaveStatus { lane, wave, phase, execution_state, closure_state, controller_state, .. } =
        status;
    let mut lines = vec![
        format!("lane={lane} wave={wave} phase={phase}"),
        format!(
            "execution={execution_state} closure={closure_state} controller={controller_state}"
        ),
        signals.of(status.agent_id.as_deref()).line(),
        match &status.blocking_edge {
            Some(edge) => {
                format!("blocking={} {}: {}", edge.kind, edge.id, clip(&edge.detail, 240))
            }
            None => "blocking=none".into(),
        },
    ];
    lines.extend(
        status.supervisor.iter().map(|run| {
            format!("supervisor={} run={}", run["status"], run["runId"]).replace('"', "")
        }),
    );
    let gaps = status.forwarded_closure_gaps.iter();
    lines.extend(gaps.map(|gap| format!("closure-gap={}", gap.detail)));
    let timer = status.next_timer.iter();
    lines.extend(
        timer.map(|timer| format!("next-timer={} {} at {}", timer.kind, timer.task_id, timer.at)),
    );
    lines.push("logical-agents:".into());
    lines.extend(status.logical_agents.iter().map(agent_line));
    lines.extend(status.next_command.iter().map(|command| format!("next={command}")));
    lines
}

fn agent_line(agent: &LogicalAgent) -> String {
    let LogicalAgent { agent_id, state, execution_state, closure_state, .. } = agent;
    let silence = agent.silent_seconds.map(|seconds| format!(" silent={seconds}s"));
    let log = agent
        .log_path
        .as_ref()
        .filter(|_| agent.selected_for_rerun)
        .map(|path| format!(" log={path}"));
    let reason = agent.reason.as_ref().map(|reason| format!(": {}", clip(reason, 240)));
    let rest: String = [silence, log, reason].into_iter().flatten().collect();
    format!("- {agent_id} {state} execution={execution_state} closure={closure_state}{rest}")
}
