//! The commands that pin, fetch and publish plugins. No agent may run them.

mod add;
mod console;
mod list;
mod publish;
mod sync;

use anyhow::Result;
use wave_runtime::plugins::Shelf;

use crate::{Context, Exit};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Pin a plugin in this repository, from a file, an HTTPS address or an OCI registry
    Add(add::AddArgs),
    /// Put a plugin in your own store, for all your repositories
    Install(add::InstallArgs),
    /// Unpin a plugin, and drop its settings and every selection of it
    Remove(sync::RemoveArgs),
    /// Move plugins to the newest build that their pins allow
    Update(sync::UpdateArgs),
    /// Fetch the plugins that wave.lock names, and lock those that it lacks
    Sync(sync::SyncArgs),
    /// Check the stored plugins and the file sources against wave.lock, with no network
    Verify(ShelfArgs),
    /// Show the pinned, installed and built-in plugins
    List(list::ListArgs),
    /// Push a component to an OCI registry or a folder, and sign it
    Publish(publish::Args),
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Exit> {
        let repo = |command: &str| context.as_operator(&format!("plugin {command}"));
        match self {
            Self::Add(args) => add::add(&repo("add")?, args),
            Self::Install(args) => add::install(&repo("install")?, args),
            Self::Remove(args) => sync::remove(&repo("remove")?, args),
            Self::Update(args) => sync::update(&repo("update")?, args),
            Self::Sync(args) => sync::sync(&repo("sync")?, args),
            Self::Verify(args) => list::verify(&repo("verify")?, args),
            Self::List(args) => list::list(&repo("list")?, args),
            Self::Publish(args) => publish::run(&repo("publish")?, args),
        }
    }
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub(crate) struct ShelfArgs {
    /// Work on the plugins that you have installed, in place of the repository's
    #[arg(long)]
    installed: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl ShelfArgs {
    fn shelf(self) -> Shelf {
        if self.installed { Shelf::Installed } else { Shelf::Repository }
    }
}
