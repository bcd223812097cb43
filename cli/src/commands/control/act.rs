//! `wave control task act`, which is also `wave coord act`.

use anyhow::Result;
use serde_json::json;
use wave_engine::Action;
use wave_runtime::api::{Act, Questions};

use crate::commands::values::word;
use crate::context::JsonWaveArgs;
use crate::terminal::print_json;
use crate::{Context, Exit};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// What to do. defer, mark-advisory and mark-stale leave it open and stop it blocking
    #[arg(value_parser = word::<Action>())]
    action: Action,
    /// The record
    #[arg(long)]
    id: String,
    /// Replaces its summary, for start, resolve, dismiss and cancel
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    summary: Option<String>,
    /// Replaces its detail
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    detail: Option<String>,
    /// The new assignee, for reassign
    #[arg(long, value_name = "AGENT")]
    to: Option<String>,
    /// The reply, for answer
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    response: Option<String>,
    /// The author of any new record [default: the agent that acts, or operator]
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// Who answers [default: human-operator]
    #[arg(long, value_name = "NAME")]
    operator: Option<String>,
    #[command(flatten)]
    wave: JsonWaveArgs,
}

pub(crate) fn run(context: &Context, args: Args) -> Result<Exit> {
    let Args { action, id, summary, detail, to, response, agent, operator, wave } = args;
    let (client, address) = (context.client()?, wave.address());
    let act = Act { action, id, summary, detail, to, response, agent, operator, overwrite: true };
    match (action, client.call(&address, act)?.as_slice()) {
        (Action::ResolvePolicy, [resolved, policy, ..]) => {
            print_json(&json!({ "resolvedRecord": resolved, "policyRecord": policy }))
        }
        (Action::Answer, [answered, ..]) => {
            let questions = client.call(&address, Questions)?;
            print_json(
                &questions.iter().find(|it| it.id == answered.id && it.wave == answered.wave),
            )
        }
        (_, written) => print_json(&written.first()),
    }
}
