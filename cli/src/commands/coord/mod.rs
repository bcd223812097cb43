mod post;
mod show;

use anyhow::Result;
use wave_runtime::api::{ReadInbox, Render};

use crate::context::WaveArgs;
use crate::terminal::{print_json, print_line};
use crate::{Context, Exit};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Post a record, and print it
    Post(Box<post::Args>),
    /// List the wave's records
    Show(show::Args),
    /// Write the message board, and print its path
    Render(WaveArgs),
    /// Write an agent's inbox and the shared summary, and print their paths
    Inbox {
        /// Whose inbox [default: the agent that asks]
        #[arg(long, value_name = "ID")]
        agent: Option<String>,
        #[command(flatten)]
        wave: WaveArgs,
    },
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Post(args) => post::run(context, *args),
            Self::Show(args) => show::run(context, args),
            Self::Render(wave) => {
                print_line(context.client()?.call(&wave.address(), Render)?).map(|()| Exit::Success)
            }
            Self::Inbox { agent, wave } => {
                print_json(&context.client()?.call(&wave.address(), ReadInbox { agent })?)
            }
        }
    }
}
