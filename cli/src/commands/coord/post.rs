use anyhow::Result;
use wave_engine::{Declared, Kind, Priority, Severity, Status};
use wave_runtime::api::Post;

use crate::commands::values::{switch, word};
use crate::context::WaveArgs;
use crate::terminal::print_json;
use crate::{Context, Exit};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// What the record is
    #[arg(long, value_parser = word::<Kind>())]
    kind: Kind,
    /// One line
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    summary: String,
    /// The rest
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    detail: Option<String>,
    /// The author. An agent can name only itself [default: the agent that posts, or operator]
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// agent:ID or capability:NAME; may be repeated
    #[arg(long)]
    target: Vec<String>,
    /// How urgent it is [default: normal]
    #[arg(long, value_parser = word::<Priority>())]
    priority: Option<Priority>,
    /// Where it is in its life [default: open]
    #[arg(long, value_parser = word::<Status>())]
    status: Option<Status>,
    /// A record that this one answers or follows; may be repeated
    #[arg(long, value_name = "ID")]
    depends_on: Vec<String>,
    /// A path or component that it is about; may be repeated
    #[arg(long, value_name = "REF")]
    artifact: Vec<String>,
    /// The record's id. An earlier record of the same author with this id is replaced
    #[arg(long)]
    id: Option<String>,
    /// Whether it should hold the wave up [default: as the severity policy decides]
    #[arg(long, value_name = "BOOL", value_parser = switch)]
    blocking: Option<bool>,
    /// How much it matters [default: as the severity policy decides]
    #[arg(long, value_parser = word::<Severity>())]
    severity: Option<Severity>,
    #[command(flatten)]
    wave: WaveArgs,
}

pub(super) fn run(context: &Context, args: Args) -> Result<Exit> {
    let post = Post {
        id: args.id,
        agent: args.agent,
        kind: args.kind,
        summary: args.summary,
        detail: args.detail.unwrap_or_default(),
        targets: args.target,
        priority: args.priority,
        status: args.status,
        depends_on: args.depends_on,
        artifacts: args.artifact,
        declared: Declared { blocking: args.blocking, severity: args.severity },
    };
    print_json(&context.client()?.call(&args.wave.address(), post)?)
}
