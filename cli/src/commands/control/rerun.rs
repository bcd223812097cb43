//! `wave control rerun`, which is also `wave retry`.

use anyhow::Result;
use serde_json::json;
use wave_engine::{Cursor, RerunRequest, tidy_list};
use wave_runtime::api::{ClearRerun, GetRerun, RequestRerun, RerunStanding};

use crate::commands::values::{switch, word};
use crate::context::{JsonWaveArgs, WaveArgs};
use crate::terminal::{print_either, print_json};
use crate::{Context, Exit};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Have agents run again in the next attempt, in place of any earlier request
    #[command(alias = "apply")]
    Request(Box<RequestArgs>),
    /// Print the active request, and who will run again
    #[command(alias = "show")]
    Get(JsonWaveArgs),
    /// Withdraw the active request
    Clear {
        /// Print the wave's number as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        wave: WaveArgs,
    },
}

#[derive(Debug, clap::Args)]
pub(crate) struct RequestArgs {
    /// An agent to run again; may be repeated
    #[arg(long, value_name = "ID")]
    agent: Vec<String>,
    /// With no --agent, run the agents of this part of the wave again
    #[arg(long, alias = "resume-phase", value_name = "PHASE", value_parser = word::<Cursor>())]
    resume_cursor: Option<Cursor>,
    /// Run this component's owners again; may be repeated
    #[arg(long, value_name = "ID")]
    invalidate_component: Vec<String>,
    /// Drop this agent's result, which also runs it again; may be repeated
    #[arg(long, value_name = "ID")]
    clear_reuse: Vec<String>,
    /// Spare this agent from the cursor and the components; may be repeated
    #[arg(long, value_name = "ID")]
    preserve_reuse: Vec<String>,
    /// An attempt whose results are meant to stand, as all that pass do; recorded with the request
    #[arg(long, value_name = "ID")]
    reuse_attempt: Vec<String>,
    /// A proof bundle that is meant to stand, as all active ones do; recorded with the request
    #[arg(long, value_name = "ID")]
    reuse_proof: Vec<String>,
    /// Recorded with the request; summaries are always derived afresh
    #[arg(long, value_name = "BOOL", default_value = "true", value_parser = switch, action = clap::ArgAction::Set)]
    reuse_derived_summaries: bool,
    /// Who asks
    #[arg(long, value_name = "NAME", default_value = "human-operator")]
    requested_by: String,
    /// Why
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
    #[command(flatten)]
    wave: JsonWaveArgs,
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Exit> {
        self.run_with_key(context, "rerunRequest")
    }

    /// As `wave retry`, which has its own name for the request.
    pub(crate) fn run_as_retry(self, context: &Context) -> Result<Exit> {
        self.run_with_key(context, "override")
    }

    fn run_with_key(self, context: &Context, key: &str) -> Result<Exit> {
        let print = |standing: RerunStanding| {
            print_json(&json!({
                "lane": standing.lane,
                "wave": standing.wave,
                key: standing.rerun_request,
                "effectiveSelectedAgentIds": standing.effective_selected_agent_ids,
                "relaunchPlan": standing.relaunch_plan,
            }))
        };
        match self {
            Self::Request(args) => {
                let request = RerunRequest {
                    selected_agent_ids: tidy_list(args.agent),
                    resume_cursor: args.resume_cursor,
                    invalidate_component_ids: tidy_list(args.invalidate_component),
                    clear_reusable_agent_ids: tidy_list(args.clear_reuse),
                    preserve_reusable_agent_ids: tidy_list(args.preserve_reuse),
                    reuse_attempt_ids: tidy_list(args.reuse_attempt),
                    reuse_proof_bundle_ids: tidy_list(args.reuse_proof),
                    reuse_derived_summaries: args.reuse_derived_summaries,
                    requested_by: args.requested_by,
                    reason: args.reason,
                    ..RerunRequest::default()
                };
                print(context.client()?.call(&args.wave.address(), RequestRerun(request))?)
            }
            Self::Get(wave) => print(context.client()?.call(&wave.address(), GetRerun)?),
            Self::Clear { json, wave } => {
                let wave = context.client()?.call(&wave.address(), ClearRerun)?;
                let line = format!("[wave-control] cleared rerun request for wave {wave}");
                print_either(json, &json!({ "wave": wave }), &line)
            }
        }
    }
}
