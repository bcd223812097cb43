use anyhow::Result;

use crate::{Context, Exit};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(_: &Context, _: Args) -> Result<Exit> {
    anyhow::bail!("not built")
}
