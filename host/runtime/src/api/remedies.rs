//! The command lines that an operator is told to run next.

use wave_engine::{Failure, LaunchOptions, RunPlan, Situation};

pub(super) fn remedy(situation: Situation<'_>, failure: &Failure) -> Option<String> {
    let wave = format!("{} --wave {}", lane_flags(situation.plan), situation.wave().number);
    if failure.status_code == "approval-needed" {
        let agent = failure.agent_id.as_ref()?;
        let commit = &situation.state.runs_of(agent).last()?.changes()?.candidate.commit;
        let agent = shlex::try_quote(agent).ok()?;
        return Some(format!(
            "read `git show {commit:.12}`, then: wave control approve {wave} --agent {agent}"
        ));
    }
    let record = failure.record_id.as_ref()?;
    let id = shlex::try_quote(record).unwrap_or_default();
    Some(match failure.status_code.as_str() {
        "human-feedback-open" => answer_command(situation.plan, situation.wave().number, record),
        code if code.starts_with("dependency-") => format!("wave dep resolve --id {id}"),
        "helper-assignment-unresolved" => {
            format!("wave control task act reassign {wave} --id {id} --to AGENT")
        }
        _ => format!("wave control task act resolve {wave} --id {id}"),
    })
}

pub(super) fn answer_command(plan: &RunPlan, wave: u32, id: &str) -> String {
    let (lane, id) = (lane_flags(plan), shlex::try_quote(id).unwrap_or_default());
    format!("wave control task act answer {lane} --wave {wave} --id {id} --response '...'")
}

/// The launch that goes on from here, unless one is running or there is nothing left to do.
pub(super) fn next_launch(situation: Situation<'_>, launcher_is_alive: bool) -> Option<String> {
    let state = situation.state;
    let is_running = state.is_under_way() && launcher_is_alive;
    let options = state.launch.as_ref().map(|launch| &launch.options);
    (!is_running && !state.is_done()).then(|| launch_command(situation.plan, options))
}

pub(crate) fn launch_command(plan: &RunPlan, options: Option<&LaunchOptions>) -> String {
    launch_from(plan, options, &format!("--start-wave {}", plan.wave.number))
}

/// It keeps the flags that the user typed, since they may limit or redirect spending.
pub(super) fn launch_from(plan: &RunPlan, options: Option<&LaunchOptions>, start: &str) -> String {
    let typed = options.and_then(|options| options.command.clone());
    if let Some(run) = &plan.lane.adhoc_run_id {
        return typed.unwrap_or_else(|| format!("wave adhoc run --run {run}"));
    }
    let command = typed.unwrap_or_else(|| format!("wave launch {}", lane_flags(plan)));
    format!("{command} {start}")
}

fn lane_flags(plan: &RunPlan) -> String {
    let run: String = plan.lane.adhoc_run_id.iter().map(|id| format!(" --run {id}")).collect();
    match plan.lane.project.as_str() {
        "default" => format!("--lane {}{run}", plan.lane.name),
        project => format!("--project {project} --lane {}{run}", plan.lane.name),
    }
}
