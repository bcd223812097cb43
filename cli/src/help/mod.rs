//! The command tree as people read it: in `--help`, man pages, completions and the reference.
//!
//! It is built only when one of those is asked for, so that no other command pays for it.

mod examples;
mod index;
#[cfg(test)]
mod manual;
#[cfg(test)]
mod reference;
#[cfg(test)]
mod tests;

use std::ffi::OsString;

use clap::builder::{Resettable, StyledStr};
use clap::error::ErrorKind;
use clap::{Command, CommandFactory};

use crate::Cli;

/// Every command, with its examples.
pub(crate) fn tree() -> Command {
    let mut root = Cli::command();
    root.build();
    restore_summaries(&mut root, &Cli::command());
    root.get_subcommands_mut().for_each(examples::attach);
    root
}

/// Building a deferred command puts the doc comment of its flags in place of its own.
fn restore_summaries(built: &mut Command, unbuilt: &Command) {
    for (command, original) in built.get_subcommands_mut().zip(unbuilt.get_subcommands()) {
        let text = |it: Option<&StyledStr>| Resettable::from(it.cloned());
        *command = std::mem::take(command)
            .about(text(original.get_about()))
            .long_about(text(original.get_long_about()));
        restore_summaries(command, original);
    }
}

/// Turns a request for help into the full help. Any other error stays as it is.
pub(crate) fn enrich(usage: clap::Error, args: &[OsString]) -> clap::Error {
    match usage.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            index::attach(tree()).try_get_matches_from(args).err().unwrap_or(usage)
        }
        _ => usage,
    }
}

/// The subcommands that help lists, but for `help` itself.
pub(crate) fn children(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|it| !it.is_hide_set() && it.get_name() != "help")
}

/// A command and all that are under it, parents first.
pub(crate) fn family(command: &Command) -> Vec<&Command> {
    [command].into_iter().chain(children(command).flat_map(family)).collect()
}

/// The words that run a command of the [`tree`], such as `wave coord post`.
fn invocation(command: &Command) -> &str {
    command.get_bin_name().unwrap_or(command.get_name())
}
