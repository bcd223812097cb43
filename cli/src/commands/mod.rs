//! A module for each command: its `Args`, and a `run` that returns how it ended.

mod control;
mod coord;
mod init;
mod launch;
mod signal;
mod values;
mod why;

use anyhow::Result;

use crate::{Context, Exit};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Write a starter config, role prompts and a first wave; nothing is overwritten
    Init(init::Args),
    /// Run the lane's waves until they close, or one cannot
    Launch(Box<launch::Args>),
    /// Say what keeps the current wave from closing, and what moves it on
    Why(why::Args),
    /// Inspect and steer a wave
    #[command(subcommand)]
    Control(control::Command),
    /// Post and read coordination records
    #[command(subcommand)]
    Coord(coord::Command),
    /// Print a marker, or find the markers in a log
    Signal(signal::Args),
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Init(args) => init::run(context, args),
            Self::Launch(args) => launch::run(context, *args),
            Self::Why(args) => why::run(context, args),
            Self::Control(command) => command.run(context),
            Self::Coord(command) => command.run(context),
            Self::Signal(args) => signal::run(context, args),
        }
    }
}
