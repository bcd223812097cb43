//! What every command is given, and what it gives back.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use wave_runtime::api::{Client, Operation};
use wave_runtime::{Address, Repo};

use crate::terminal::print_json;
use crate::workspace;

/// How a command ended. `docs/operating.md` lists the codes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Exit {
    Success,
    Failure,
    /// A code that is the command's own.
    Code(u8),
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        match exit {
            Exit::Success => Self::SUCCESS,
            Exit::Failure => Self::FAILURE,
            Exit::Code(code) => code.into(),
        }
    }
}

/// The workspace that the user chose. It is opened only by the commands that need it.
pub(crate) struct Context {
    root: Option<PathBuf>,
}

impl Context {
    pub(crate) fn new(root: Option<PathBuf>) -> Self {
        Self { root }
    }

    /// For a command that makes a workspace, and so must not look for one further up.
    pub(crate) fn here(&self) -> Self {
        Self::new(Some(self.root.clone().unwrap_or_else(|| ".".into())))
    }

    pub(crate) fn client(&self) -> Result<Client> {
        let mailbox = std::env::var_os("WAVE_MAILBOX");
        let open = |root: &Path| {
            anyhow::Ok(Client::new(Repo::at(root)?, mailbox.as_deref().map(Path::new)))
        };
        let client = match &self.root {
            Some(root) => open(root)?,
            None => {
                let folder = std::env::current_dir().context("cannot open the current folder")?;
                open(workspace::around(&folder).unwrap_or(&folder))?.at_home()?
            }
        };
        // An agent's process opens no state, and its run was checked when it began.
        if !client.is_agent() {
            client.repo().refuse_supplied_state()?;
        }
        Ok(client)
    }

    /// The workspace, for a command that no agent may run.
    pub(crate) fn as_operator(&self, command: &str) -> Result<Repo> {
        self.client()?.as_operator(command).cloned()
    }
}

/// The flags that name a lane.
#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct LaneArgs {
    /// The project [default: the config's]
    #[arg(long, value_name = "ID", env = "WAVE_PROJECT", hide_env_values = true)]
    project: Option<String>,
    /// The lane [default: the config's, or main]
    #[arg(long, value_name = "NAME", env = "WAVE_LANE", hide_env_values = true)]
    lane: Option<String>,
}

impl LaneArgs {
    pub(crate) fn address(&self) -> Address {
        Address { project: self.project.clone(), lane: self.lane.clone(), ..Address::default() }
    }
}

/// The flags that name a wave.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Which wave")]
pub(crate) struct WaveArgs {
    #[command(flatten)]
    lane: LaneArgs,
    /// The wave [default: the one that the lane has got to]
    #[arg(long, value_name = "N", env = "WAVE_NUMBER", hide_env_values = true)]
    wave: Option<u32>,
    /// An ad-hoc run, in place of the lane's own waves
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Use the lane's dry-run state, which is kept apart
    #[arg(long)]
    dry_run: bool,
}

impl WaveArgs {
    pub(crate) fn address(&self) -> Address {
        Address {
            wave: self.wave,
            run: self.run.clone(),
            dry_run: self.dry_run,
            ..self.lane.address()
        }
    }
}

/// Lets a script pass `--json` to every command alike.
#[derive(Clone, Debug, clap::Args)]
pub(crate) struct AlwaysJson {
    /// Print JSON, as this command always does
    #[arg(long)]
    json: bool,
}

/// The flags of a command that always prints JSON about a wave.
#[derive(Clone, Debug, clap::Args)]
pub(crate) struct JsonWaveArgs {
    #[command(flatten)]
    json: AlwaysJson,
    #[command(flatten)]
    wave: WaveArgs,
}

impl JsonWaveArgs {
    pub(crate) fn address(&self) -> Address {
        self.wave.address()
    }

    /// Performs an operation on the wave, and prints its reply.
    pub(crate) fn print(&self, context: &Context, operation: impl Operation) -> Result<Exit> {
        print_json(&context.client()?.call(&self.address(), operation)?)
    }
}
