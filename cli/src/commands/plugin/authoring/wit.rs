use std::path::PathBuf;

use anyhow::Result;
use wave_sandbox::World;

use crate::Exit;
use crate::commands::values::word;
use crate::terminal::print_line;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Where to write them
    #[arg(default_value = "wit")]
    dir: PathBuf,
    /// The plugin's world
    #[arg(long, value_name = "WORLD", value_parser = word::<World>())]
    kind: World,
}

pub(super) fn run(Args { dir, kind }: Args) -> Result<Exit> {
    wave_toolkit::write_wit(&dir, kind)?;
    print_line(format!("Wrote the {kind} world {} to {}", kind.contract(), dir.display()))?;
    Ok(Exit::Success)
}
