use anyhow::Result;
use wave_engine::Kind;
use wave_engine::status::Task;
use wave_runtime::api::{Ask, CreateTask, Tasks};

use super::act;
use crate::commands::coord::post::RecordArgs;
use crate::context::{JsonWaveArgs, WaveArgs};
use crate::terminal::{print_json, print_line};
use crate::{Context, Exit};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// List the wave's tasks, oldest first
    List {
        /// Only those that this agent wrote or is named in
        #[arg(long, value_name = "ID")]
        agent: Option<String>,
        /// Print them as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        wave: WaveArgs,
    },
    /// Print one task
    Get {
        /// The task
        #[arg(long)]
        id: String,
        #[command(flatten)]
        wave: JsonWaveArgs,
    },
    /// Create a task as the operator, and print it
    Create(Box<CreateArgs>),
    /// Start, close, downgrade, reassign, escalate or answer a task
    Act(Box<act::Args>),
}

#[derive(Debug, clap::Args)]
pub(crate) struct CreateArgs {
    /// request, blocker, clarification, human-input, or any other kind of record
    #[arg(long, value_parser = kind)]
    kind: Kind,
    #[command(flatten)]
    record: RecordArgs,
    /// The author, if there is no --agent
    #[arg(long, value_name = "NAME")]
    operator: Option<String>,
    #[command(flatten)]
    wave: JsonWaveArgs,
}

fn kind(text: &str) -> Result<Kind, String> {
    match text.trim().to_ascii_lowercase().as_str() {
        "clarification" => Ok(Kind::ClarificationRequest),
        "human-input" => Ok(Kind::HumanFeedback),
        other => other.parse().map_err(|_| {
            format!(
                "it must be clarification, human-input or one of {}",
                <Kind as strum::VariantNames>::VARIANTS.join(", ")
            )
        }),
    }
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::List { agent, json, wave } => {
                let tasks = context.client()?.call(&wave.address(), Tasks { agent, id: None })?;
                if json {
                    return print_json(&tasks);
                }
                for Task { task_id, task_type, state, title, .. } in tasks {
                    print_line(format!("{task_id} {task_type}/{state} {title}"))?;
                }
                Ok(Exit::Success)
            }
            Self::Get { id, wave } => print_json(
                &context
                    .client()?
                    .call(&wave.address(), Tasks { agent: None, id: Some(id) })?
                    .first(),
            ),
            Self::Create(args) => create(context, *args),
            Self::Act(args) => act::run(context, *args),
        }
    }
}

fn create(
    context: &Context,
    CreateArgs { kind, record, operator, wave }: CreateArgs,
) -> Result<Exit> {
    let mut post = record.into_post(kind);
    post.agent = post.agent.or(operator);
    if kind != Kind::HumanFeedback || post.id.is_some() || !post.targets.is_empty() {
        return wave.print(context, CreateTask(post));
    }
    let (question, declared) = (post.summary, post.declared);
    wave.print(
        context,
        Ask { agent: post.agent, question, context: post.detail, orchestrator_id: None, declared },
    )
}
