//! `wave adhoc promote`

use anyhow::Result;
use serde_json::json;
use wave_author::adhoc::Run;
use wave_runtime::{Address, Repo};

use crate::Exit;
use crate::context::LaneArgs;
use crate::terminal::{print_json, print_line, show_diagnostics};

#[derive(Debug, clap::Args)]
#[command(mut_arg("project", |it| it.help("The wave's project [default: the run's]")))]
#[command(mut_arg("lane", |it| it.help("The wave's lane [default: the run's]")))]
pub(super) struct Args {
    /// The run [default: the newest]
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// The wave's number [default: the one after the lane's last]
    #[arg(long, value_name = "N")]
    wave: Option<u32>,
    /// Replace a wave of that number
    #[arg(long)]
    force: bool,
    /// Print the files that were written as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    lane: LaneArgs,
}

pub(super) fn run(repo: &Repo, args: Args) -> Result<Exit> {
    let mut run = Run::find(repo, &Address { run: args.run, ..Address::default() })?;
    let target = Address { wave: args.wave, ..args.lane.address() };
    let (candidate, written) = run.promote(&target, args.force)?;
    let (wave, lane) = (candidate.spec.wave, &candidate.spec.lane);
    show_diagnostics(&candidate.warnings);
    if args.json {
        let mut done = json!(written);
        (done["runId"], done["wave"], done["lane"]) = (json!(run.id()), json!(wave), json!(lane));
        // Only a valid wave is ever written.
        done["validationError"] = json!(null);
        return print_json(&done);
    }
    let matrix = written.matrix_json_path.iter().chain(&written.matrix_doc_path);
    for path in [&written.wave_path, &written.spec_path].into_iter().chain(matrix) {
        print_line(format!("wrote {path}"))?;
    }
    let project = target.project.or(run.address().project).filter(|id| id != "default");
    let project = project.map(|id| format!(" --project {id}")).unwrap_or_default();
    print_line(format!(
        "Next: wave launch{project} --lane {lane} --start-wave {wave} --end-wave {wave} --dry-run"
    ))?;
    Ok(Exit::Success)
}
