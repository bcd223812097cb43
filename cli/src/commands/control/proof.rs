//! `wave control proof`, which is also `wave proof`.

use anyhow::Result;
use wave_plan::{Completion, DocImpact, Durability, ProofLevel};
use wave_runtime::api::{GetProof, RegisterProof, RevokeProof};

use crate::commands::values::word;
use crate::context::JsonWaveArgs;
use crate::{Context, Exit};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Register a bundle of evidence for an agent
    Register(Box<BundleArgs>),
    /// List the bundles
    #[command(alias = "show")]
    Get {
        /// Only this agent's
        #[arg(long, value_name = "ID")]
        agent: Option<String>,
        /// Only this one
        #[arg(long)]
        id: Option<String>,
        #[command(flatten)]
        wave: JsonWaveArgs,
    },
    /// Replace a bundle; what is left out is inherited
    Supersede {
        /// The bundle to replace
        #[arg(long)]
        id: String,
        #[command(flatten)]
        bundle: Box<BundleArgs>,
    },
    /// Withdraw a bundle
    Revoke {
        /// The bundle
        #[arg(long)]
        id: String,
        /// Who withdraws it [default: human-operator]
        #[arg(long, value_name = "NAME")]
        operator: Option<String>,
        /// Why
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        detail: Option<String>,
        #[command(flatten)]
        wave: JsonWaveArgs,
    },
}

#[derive(Debug, clap::Args)]
pub(crate) struct BundleArgs {
    /// Whose work it proves
    #[arg(long, value_name = "ID")]
    agent: String,
    /// A file of evidence; may be repeated. The bundle stops counting if it changes
    #[arg(long, value_name = "PATH")]
    artifact: Vec<String>,
    /// Let it stand in for the agent's own claims
    #[arg(long)]
    authoritative: bool,
    /// A component that it proves, as ID or ID:LEVEL; may be repeated
    #[arg(long, value_name = "ID")]
    component: Vec<String>,
    /// It proves all of the agent's components
    #[arg(long)]
    satisfy_owned_components: bool,
    /// [default: the exit contract's]
    #[arg(long, value_name = "LEVEL", value_parser = word::<Completion>())]
    completion: Option<Completion>,
    /// [default: the exit contract's]
    #[arg(long, value_name = "LEVEL", value_parser = word::<Durability>())]
    durability: Option<Durability>,
    /// [default: the exit contract's]
    #[arg(long, value_name = "LEVEL", value_parser = word::<ProofLevel>())]
    proof_level: Option<ProofLevel>,
    /// [default: the agent's own claim]
    #[arg(long, value_name = "LEVEL", value_parser = word::<DocImpact>())]
    doc_delta: Option<DocImpact>,
    /// Who vouches for it [default: human-operator]
    #[arg(long, value_name = "NAME")]
    operator: Option<String>,
    /// What it shows
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    detail: Option<String>,
    #[command(flatten)]
    wave: JsonWaveArgs,
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Register(bundle) => register(context, *bundle, None),
            Self::Supersede { id, bundle } => register(context, *bundle, Some(id)),
            Self::Get { agent, id, wave } => wave.print(context, GetProof { agent, id }),
            Self::Revoke { id, operator, detail, wave } => {
                wave.print(context, RevokeProof { id, operator, detail })
            }
        }
    }
}

fn register(context: &Context, args: BundleArgs, supersedes: Option<String>) -> Result<Exit> {
    let bundle = RegisterProof {
        supersedes,
        agent: args.agent,
        artifacts: args.artifact,
        components: args.component,
        authoritative: args.authoritative,
        satisfy_owned_components: args.satisfy_owned_components,
        completion: args.completion,
        durability: args.durability,
        proof_level: args.proof_level,
        doc_delta: args.doc_delta,
        operator: args.operator,
        detail: args.detail,
    };
    args.wave.print(context, bundle)
}
