//! A module for each command: its `Args`, and a `run` that returns how it ended.

mod adhoc;
mod benchmark;
mod changelog;
mod clean;
mod completions;
mod config;
mod control;
mod coord;
mod cost;
mod dashboard;
mod demo;
mod dep;
mod doctor;
mod draft;
mod evolve;
mod feedback;
pub(crate) mod guard;
mod init;
mod launch;
mod lint;
mod local;
mod log;
mod man;
mod mcp;
pub(crate) mod memory;
mod plugin;
mod project;
mod reap;
pub(crate) mod remote;
mod replay;
mod report;
mod runs;
mod serve;
mod signal;
mod upgrade;
mod values;
mod vault;
mod verify;
mod why;

use anyhow::Result;

use crate::{Context, Exit};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Watch a check catch a false claim, in a scripted project; needs no key or network
    Demo(demo::Args),
    /// Write a starter config, role prompts and a first wave; nothing is overwritten
    Init(init::Args),
    /// Plan and run a one-off wave from a sentence
    Adhoc(Box<adhoc::Args>),
    /// Write a wave by answering a few questions, or have a model plan it
    Draft(Box<draft::Args>),
    /// Check waves without launching them
    Lint(Box<lint::Args>),
    /// Check the config, waves, plugins, git, tmux and the installed runtimes
    Doctor(Box<doctor::Args>),
    /// Watch and steer a wave in the terminal
    Dashboard(Box<dashboard::Args>),
    /// Watch and steer runs in a browser
    Serve(Box<serve::Args>),
    /// Offer wave's operations as tools, over the Model Context Protocol
    Mcp(Box<mcp::Args>),
    /// Set or show the project's defaults for drafts and launches
    Project(Box<project::Args>),
    /// Record this version in the workspace, and report what it changes
    Upgrade(Box<upgrade::Args>),
    /// Not offered; says how to install a new version
    #[command(hide = true)]
    SelfUpdate,
    /// Print the release notes
    Changelog(Box<changelog::Args>),
    /// Run the lane's waves until they close, or one cannot
    Launch(Box<launch::Command>),
    /// Stand in for one agent: write placeholders and print passing markers
    Local(local::Args),
    /// Say what keeps the current wave from closing, and what moves it on
    Why(why::Args),
    /// Inspect and steer a wave
    #[command(subcommand)]
    Control(control::Command),
    /// Post and read coordination records
    #[command(subcommand)]
    Coord(coord::Command),
    /// Ask a person, and answer what agents ask
    #[command(subcommand)]
    Feedback(feedback::Command),
    /// Ask another lane for work, and wait for it
    #[command(subcommand)]
    Dep(dep::Command),
    /// Show the event log, or verify it
    Log(log::Args),
    /// Show the tokens and money spent, by agent, attempt, wave and lane
    Cost(cost::Args),
    /// Check that a receipt is intact, and that HEAD has the tree that it attests
    Verify(verify::Args),
    /// Print a pull-request description from a receipt
    Report(report::Args),
    /// Judge a command or a commit as an agent's hooks would
    Guard(guard::Args),
    /// Measure policies, routers and ways of orchestrating
    Benchmark(benchmark::Args),
    /// Show the settings in force, and where each comes from
    Config(config::Args),
    /// Propose, review and list what agents have learnt
    Memory(memory::Args),
    /// Turn the history of runs into learnings to review
    Evolve(evolve::Args),
    /// Mirror learnings and run notes into a Markdown vault
    Vault(vault::Args),
    /// Find check processes that outlived their run
    Reap(reap::Args),
    /// Free old worktrees, logs and traces; work that has not landed is kept
    Clean(clean::Args),
    /// The far end of a run on another machine
    #[command(name = "__remote", hide = true)]
    Remote(remote::Args),
    /// The older spelling of `wave control rerun`
    #[command(subcommand, hide = true)]
    Retry(control::rerun::Command),
    /// The older spelling of `wave control proof`
    #[command(subcommand, hide = true)]
    Proof(control::proof::Command),
    /// Print a marker, or find the markers in a log
    Signal(signal::Args),
    #[command(flatten)]
    Runs(runs::Command),
    /// Write, test, pin and publish plugins
    #[command(subcommand)]
    Plugin(plugin::Command),
    /// Recompute a run's decisions from the log, or ask what another plugin would decide
    Replay(replay::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Print a man page, or write them all
    Man(man::Args),
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Demo(args) => demo::run(&context.here(), args),
            Self::Init(args) => init::run(&context.here(), args),
            Self::Adhoc(args) => adhoc::run(context, *args),
            Self::Draft(args) => draft::run(context, *args),
            Self::Lint(args) => lint::run(context, *args),
            Self::Doctor(args) => doctor::run(context, *args),
            Self::Dashboard(args) => dashboard::run(context, *args),
            Self::Serve(args) => serve::run(context, *args),
            Self::Mcp(args) => mcp::run(context, *args),
            Self::Project(args) => project::run(context, *args),
            Self::Upgrade(args) => upgrade::run(context, *args),
            Self::SelfUpdate => upgrade::refuse_self_update(),
            Self::Changelog(args) => changelog::run(context, *args),
            Self::Launch(args) => launch::run(context, *args),
            Self::Local(args) => local::run(context, args),
            Self::Why(args) => why::run(context, args),
            Self::Control(command) => command.run(context),
            Self::Coord(command) => command.run(context),
            Self::Feedback(command) => command.run(context),
            Self::Dep(command) => command.run(context),
            Self::Log(args) => log::run(context, args),
            Self::Cost(args) => cost::run(context, args),
            Self::Verify(args) => verify::run(context, args),
            Self::Report(args) => report::run(context, args),
            Self::Guard(args) => guard::run(context, args),
            Self::Benchmark(args) => benchmark::run(context, args),
            Self::Config(args) => config::run(context, args),
            Self::Memory(args) => memory::run(context, args),
            Self::Evolve(args) => evolve::run(context, args),
            Self::Vault(args) => vault::run(context, args),
            Self::Reap(args) => reap::run(context, args),
            Self::Clean(args) => clean::run(context, args),
            Self::Remote(args) => remote::run(context, args),
            Self::Retry(command) => command.run_as_retry(context),
            Self::Proof(command) => command.run(context),
            Self::Signal(args) => signal::run(context, args),
            Self::Runs(command) => command.run(context),
            Self::Plugin(command) => command.run(context),
            Self::Completions(args) => completions::run(args),
            Self::Man(args) => man::run(args),
            Self::Replay(args) => replay::run(context, args),
        }
    }
}
