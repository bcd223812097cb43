use anyhow::Result;
use wave_runtime::api::Why;

use crate::context::WaveArgs;
use crate::terminal::{print_json, stdout};
use crate::{Context, Exit, explain};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print the explanation as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    wave: WaveArgs,
}

pub(super) fn run(context: &Context, args: Args) -> Result<Exit> {
    let explanation = context.client()?.call(&args.wave.address(), Why)?;
    if args.json {
        return print_json(&explanation);
    }
    explain::explanation(&mut stdout(), &explanation)?;
    Ok(Exit::Success)
}
