use std::path::Path;

use anyhow::Result;
use wave_plan::CONFIG_FILE;
use wave_runtime::upkeep::PACKAGE;

use crate::terminal::{print_json, print_line};
use crate::{Context, Exit, workspace};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Write no starter file; only record those that are there
    #[arg(long)]
    adopt_existing: bool,
    /// Print what was done as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(context: &Context, args: Args) -> Result<Exit> {
    let repo = context.as_operator("init")?;
    let is_configured = |folder: &&Path| folder.join(CONFIG_FILE).exists();
    if let Some(outer) = workspace::around(repo.root()).filter(is_configured)
        && outer != repo.root()
    {
        tracing::warn!("this makes a second workspace inside that of {}", outer.display());
    }
    let done = wave_runtime::init(&repo, args.adopt_existing)?;
    if args.json {
        return print_json(&done);
    }
    let written = done.seeded_files.iter().map(|path| format!("wrote {path}"));
    let kept = done.adopted_files.iter().map(|path| format!("kept  {path}"));
    let lines = [format!("mode={}", done.mode)].into_iter().chain(written).chain(kept);
    let next = match done.mode {
        _ if done.state["packageName"] != PACKAGE => "wave upgrade",
        "adopt-existing" => "wave doctor",
        _ => "wave launch --dry-run",
    };
    for line in lines.chain([format!("next: {next}")]) {
        print_line(format!("[wave:init] {line}"))?;
    }
    Ok(Exit::Success)
}
