use anyhow::Result;

use crate::{Context, Exit};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    Submit,
}

impl Command {
    pub(super) fn run(self, _: &Context) -> Result<Exit> {
        anyhow::bail!("not built")
    }
}
