pub(super) mod act;
mod contradiction;
pub(super) mod proof;
pub(super) mod rerun;
mod status;
mod task;
mod telemetry;

use anyhow::Result;
use wave_runtime::api::{Approve, GetAdjudications};

use crate::context::JsonWaveArgs;
use crate::{Context, Exit};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Show where a wave and its agents stand
    Status(status::Args),
    /// List, create and act on tasks
    #[command(subcommand)]
    Task(task::Command),
    /// Have agents run again
    #[command(subcommand)]
    Rerun(rerun::Command),
    /// Let an agent's changes to the config, the lockfile or a wave file land
    Approve {
        /// Whose changes
        #[arg(long, value_name = "ID")]
        agent: String,
        #[command(flatten)]
        wave: JsonWaveArgs,
    },
    /// Register evidence on an agent's behalf
    #[command(subcommand)]
    Proof(proof::Command),
    /// Report and settle disagreements between agents
    #[command(subcommand)]
    Contradiction(contradiction::Command),
    /// Show what was decided about garbled markers
    #[command(subcommand)]
    Adjudication(Adjudication),
    /// Show or deliver the reports that wait to be sent
    #[command(subcommand)]
    Telemetry(telemetry::Command),
}

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Adjudication {
    /// Print the decisions, oldest first
    Get {
        /// Only this agent's
        #[arg(long, value_name = "ID")]
        agent: Option<String>,
        #[command(flatten)]
        wave: JsonWaveArgs,
    },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Status(args) => status::run(context, args),
            Self::Task(command) => command.run(context),
            Self::Rerun(command) => command.run(context),
            Self::Approve { agent, wave } => wave.print(context, Approve { agent }),
            Self::Proof(command) => command.run(context),
            Self::Contradiction(command) => command.run(context),
            Self::Telemetry(command) => command.run(context),
            Self::Adjudication(Adjudication::Get { agent, wave }) => {
                wave.print(context, GetAdjudications { agent })
            }
        }
    }
}
