pub(super) mod post;
mod show;

use anyhow::Result;
use serde_json::json;
use wave_runtime::api::{Explain, ReadInbox, Render};

use super::control::act;
use crate::context::{JsonWaveArgs, WaveArgs};
use crate::terminal::print_either;
use crate::{Context, Exit};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Post a record, and print it
    Post(Box<post::Args>),
    /// List the wave's records
    Show(show::Args),
    /// Write the message board, and print its path
    Render {
        /// Print the path as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        wave: WaveArgs,
    },
    /// Write an agent's inbox and the shared summary, and print their paths
    Inbox(AgentArgs),
    /// Print the open records that hold up the wave, or one agent
    Explain(AgentArgs),
    /// Act on a record, as `wave control task act` does
    Act(Box<act::Args>),
}

#[derive(Debug, clap::Args)]
pub(crate) struct AgentArgs {
    /// The agent
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    #[command(flatten)]
    wave: JsonWaveArgs,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Post(args) => post::run(context, *args),
            Self::Show(args) => show::run(context, args),
            Self::Render { json, wave } => {
                let path = context.client()?.call(&wave.address(), Render)?;
                print_either(json, &json!({ "boardPath": path }), &path)
            }
            Self::Inbox(AgentArgs { agent, wave }) => wave.print(context, ReadInbox { agent }),
            Self::Explain(AgentArgs { agent, wave }) => wave.print(context, Explain { agent }),
            Self::Act(args) => act::run(context, *args),
        }
    }
}
