use std::path::PathBuf;

use anyhow::Result;
use wave_runtime::stand_in;

use crate::terminal::{print_json, print_line};
use crate::{Context, Exit};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// An agent's prompt, where a launch or a dry run wrote it
    #[arg(long, value_name = "PATH")]
    prompt_file: PathBuf,
    /// Print the agent and its markers as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(context: &Context, args: Args) -> Result<Exit> {
    let done = stand_in(&context.as_operator("local")?, &args.prompt_file)?;
    if args.json {
        return print_json(&done);
    }
    done.markers.iter().try_for_each(print_line)?;
    Ok(Exit::Success)
}
