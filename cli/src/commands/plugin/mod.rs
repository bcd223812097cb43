mod authoring;
mod pinning;

use anyhow::Result;

use crate::{Context, Exit};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    #[command(flatten)]
    Authoring(authoring::Command),
    #[command(flatten)]
    Pinning(pinning::Command),
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Authoring(command) => command.run(context),
            Self::Pinning(command) => command.run(context),
        }
    }
}
