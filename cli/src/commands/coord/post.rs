use anyhow::Result;
use wave_engine::{Declared, Kind, Priority, Severity, Status};
use wave_runtime::api::Post;

use crate::commands::values::{switch, word};
use crate::context::JsonWaveArgs;
use crate::{Context, Exit};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// What the record is
    #[arg(long, value_parser = word::<Kind>())]
    kind: Kind,
    #[command(flatten)]
    record: RecordArgs,
    #[command(flatten)]
    wave: JsonWaveArgs,
}

/// The flags that make up a record, apart from its kind.
#[derive(Debug, clap::Args)]
pub(crate) struct RecordArgs {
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
}

pub(super) fn run(context: &Context, args: Args) -> Result<Exit> {
    args.wave.print(context, args.record.into_post(args.kind))
}

impl RecordArgs {
    pub(crate) fn into_post(self, kind: Kind) -> Post {
        Post {
            id: self.id,
            agent: self.agent,
            kind,
            summary: self.summary,
            detail: self.detail.unwrap_or_default(),
            targets: self.target,
            priority: self.priority,
            status: self.status,
            depends_on: self.depends_on,
            artifacts: self.artifact,
            declared: Declared { blocking: self.blocking, severity: self.severity },
        }
    }
}
