use anyhow::Result;
use wave_runtime::Repo;
use wave_runtime::plugins::Manager;

use super::ShelfArgs;
use super::console::{Console, report};
use crate::Exit;

#[derive(Debug, clap::Args)]
pub(crate) struct SyncArgs {
    /// Fail if wave.lock would have to change, as in CI
    #[arg(long)]
    locked: bool,
    /// Approve what is not locked yet without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    shelf: ShelfArgs,
}

#[derive(Debug, clap::Args)]
pub(crate) struct UpdateArgs {
    /// The plugins [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Approve what needs it, such as new grants, without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    shelf: ShelfArgs,
}

#[derive(Debug, clap::Args)]
pub(crate) struct RemoveArgs {
    /// The plugin
    name: String,
    #[command(flatten)]
    shelf: ShelfArgs,
}

pub(super) fn sync(repo: &Repo, args: SyncArgs) -> Result<Exit> {
    let console = Console::new(args.yes);
    report(&Manager::open(repo, args.shelf.shelf(), &console)?.sync(args.locked)?, args.shelf.json)
}

pub(super) fn update(repo: &Repo, args: UpdateArgs) -> Result<Exit> {
    let console = Console::new(args.yes);
    report(
        &Manager::open(repo, args.shelf.shelf(), &console)?.update(&args.names)?,
        args.shelf.json,
    )
}

pub(super) fn remove(repo: &Repo, args: RemoveArgs) -> Result<Exit> {
    let console = Console::default();
    report(
        &[Manager::open(repo, args.shelf.shelf(), &console)?.remove(&args.name)?],
        args.shelf.json,
    )
}
