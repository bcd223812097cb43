mod status;

use anyhow::Result;

use crate::{Context, Exit};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Show where a wave and its agents stand
    Status(status::Args),
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Status(args) => status::run(context, args),
        }
    }
}
