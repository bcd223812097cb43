use anyhow::Result;
use wave_engine::{ConflictKind, ConflictSeverity, ConflictStatus, Party, ResolutionKind};
use wave_runtime::api::{Contradictions, MoveContradiction, OpenContradiction};

use crate::commands::values::word;
use crate::context::JsonWaveArgs;
use crate::{Context, Exit};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Report statements that cannot all be true
    Open {
        /// What the disagreement is
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        summary: String,
        /// One side of it; may be repeated. Each party runs again to settle it
        #[arg(long, value_name = "AGENT=CLAIM", value_parser = party)]
        party: Vec<Party>,
        /// What it is about
        #[arg(long, default_value_t, value_parser = word::<ConflictKind>())]
        kind: ConflictKind,
        /// Whether it keeps the wave from closing
        #[arg(long, default_value_t, value_parser = word::<ConflictSeverity>())]
        severity: ConflictSeverity,
        /// Who reports it [default: the agent that does, or operator]
        #[arg(long, value_name = "ID")]
        agent: Option<String>,
        #[command(flatten)]
        wave: JsonWaveArgs,
    },
    /// Print the wave's contradictions
    List(JsonWaveArgs),
    /// Say that it has been seen
    Acknowledge(MoveArgs),
    /// Say that it is being repaired
    Repair(MoveArgs),
    /// Say that it is settled
    Resolve {
        /// How
        #[arg(long, default_value_t, value_parser = word::<ResolutionKind>())]
        resolution: ResolutionKind,
        #[command(flatten)]
        args: MoveArgs,
    },
    /// Let the wave close in spite of it; only the operator may
    Waive(MoveArgs),
}

#[derive(Debug, clap::Args)]
pub(crate) struct MoveArgs {
    /// The contradiction
    #[arg(long)]
    id: String,
    /// How it was settled, or why it is waived
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    detail: Option<String>,
    #[command(flatten)]
    wave: JsonWaveArgs,
}

fn party(text: &str) -> Result<Party, &'static str> {
    let (agent_id, claim) =
        text.split_once('=').ok_or("it must be an agent's id, `=`, and what that agent says")?;
    Ok(Party { agent_id: agent_id.trim().into(), claim: claim.trim().into(), ..Party::default() })
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Exit> {
        let (status, resolution, MoveArgs { id, detail, wave }) = match self {
            Self::Open { summary, party, kind, severity, agent, wave } => {
                return wave.print(
                    context,
                    OpenContradiction { summary, parties: party, kind, severity, agent },
                );
            }
            Self::List(wave) => return wave.print(context, Contradictions),
            Self::Acknowledge(args) => {
                (ConflictStatus::Acknowledged, ResolutionKind::default(), args)
            }
            Self::Repair(args) => {
                (ConflictStatus::RepairInProgress, ResolutionKind::default(), args)
            }
            Self::Resolve { resolution, args } => (ConflictStatus::Resolved, resolution, args),
            Self::Waive(args) => (ConflictStatus::Waived, ResolutionKind::Waived, args),
        };
        wave.print(
            context,
            MoveContradiction { id, status, resolution, detail: detail.unwrap_or_default() },
        )
    }
}
