//! `wave adhoc list` and `wave adhoc show`

use std::io::Write;

use anyhow::Result;
use serde_json::json;
use wave_author::adhoc::{Choice, Run, Status, Summary};
use wave_engine::status::Phase;
use wave_runtime::{Address, Repo};

use super::{brief, ending};
use crate::context::LaneArgs;
use crate::terminal::{BAD, FAINT, GOOD, STRONG, harmless, print_json, stdout};
use crate::{Exit, explain};

#[derive(Debug, clap::Args)]
#[command(mut_arg("project", |it| it.help("Only this project's runs")))]
#[command(mut_arg("lane", |it| it.help("Only this lane's runs")))]
pub(super) struct ListArgs {
    /// Print the runs as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    lane: LaneArgs,
}

#[derive(Debug, clap::Args)]
pub(super) struct ShowArgs {
    /// The run [default: the newest]
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Print the plan and the outcome as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn list(repo: &Repo, args: ListArgs) -> Result<Exit> {
    let runs: Vec<_> = Run::list(repo, &args.lane.address())?.iter().map(Run::summary).collect();
    if args.json {
        return print_json(&runs);
    }
    let out = &mut stdout();
    if runs.is_empty() {
        writeln!(out, "There are no ad-hoc runs. To start one: wave adhoc run --task '...'")?;
    }
    let width = runs.iter().map(|run| run.lane.chars().count()).max().unwrap_or(0);
    for Summary { run_id, status, lane, title, promoted_wave, .. } in &runs {
        let style = match status {
            Status::Planned => FAINT,
            Status::Running => STRONG,
            Status::Completed => GOOD,
            Status::Failed => BAD,
        };
        let [id, lane, title] = [run_id, lane, title].map(|text| harmless(text));
        let kept = promoted_wave.map(|wave| format!(" (now wave {wave})")).unwrap_or_default();
        writeln!(out, "{id}  {style}{status:9}{style:#}  {lane:width$}  {title}{kept}")?;
    }
    Ok(Exit::Success)
}

pub(super) fn show(repo: &Repo, args: ShowArgs) -> Result<Exit> {
    let run = Run::find(repo, &Address { run: args.run, ..Address::default() })?;
    let (mut plan, outcome) = (run.brief(Choice::default())?, run.outcome()?);
    plan.correct(&outcome.standing);
    if args.json {
        let mut shown = brief::as_json(&run, &plan);
        shown["launcherStateDir"] = json!(plan.state_dir);
        shown["tracesDir"] = format!("{}/traces", plan.state_dir).into();
        shown["outcome"] = json!(outcome);
        return print_json(&shown);
    }
    let out = &mut stdout();
    brief::show(out, &run, &plan)?;
    writeln!(out, "{FAINT}Status{FAINT:#}  {}", run.status())?;
    writeln!(out, "{FAINT}Wave{FAINT:#}    {}", harmless(&plan.paths.wave_path))?;
    writeln!(out, "{FAINT}Logs{FAINT:#}    {}/logs\n", harmless(&plan.state_dir))?;
    match outcome.standing.why.phase {
        Phase::Planned => ending::unlaunched(out, &run)?,
        Phase::Completed => ending::closed(out, &run, &outcome)?,
        _ => {
            explain::explanation(out, &outcome.standing.why)?;
            ending::unfinished(out, &outcome)?;
        }
    }
    Ok(Exit::Success)
}
