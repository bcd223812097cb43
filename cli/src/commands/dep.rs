//! Tickets between lanes.

use anyhow::Result;
use wave_engine::{Priority, Record, Status};
use wave_runtime::Address;
use wave_runtime::api::{OwnedTickets, PostTicket, RenderTickets, ResolveTicket, WaveTickets};

use super::values::word;
use crate::context::{AlwaysJson, LaneArgs};
use crate::terminal::{print_json, print_line};
use crate::{Context, Exit};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Ask another lane for something, and print the ticket
    Post(Box<PostArgs>),
    /// Close a ticket, and print it
    Resolve {
        /// The ticket
        #[arg(long)]
        id: String,
        /// Who closes it [default: the agent that does, or operator]
        #[arg(long, value_name = "ID")]
        agent: Option<String>,
        /// Replaces its detail
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        detail: Option<String>,
        /// Its new status
        #[arg(long, default_value = "resolved", value_parser = word::<Status>())]
        status: Status,
        #[command(flatten)]
        json: AlwaysJson,
        #[command(flatten)]
        lane: LaneArgs,
    },
    /// List the tickets that a lane owns
    Show {
        /// Print, as JSON, what this wave owes and waits for
        #[arg(long, value_name = "N")]
        wave: Option<u32>,
        /// Print them as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        lane: LaneArgs,
    },
    /// Write what a wave owes and waits for into the folder that lanes share
    Render {
        /// The wave
        #[arg(long, value_name = "N", default_value_t = 0)]
        wave: u32,
        #[command(flatten)]
        json: AlwaysJson,
        #[command(flatten)]
        lane: LaneArgs,
    },
}

#[derive(Debug, clap::Args)]
pub(crate) struct PostArgs {
    /// The lane that must do the work
    #[arg(long, value_name = "NAME")]
    owner_lane: String,
    /// The wave in which it must
    #[arg(long, value_name = "N")]
    owner_wave: u32,
    /// That lane's project [default: the requester's]
    #[arg(long, value_name = "ID")]
    owner_project: Option<String>,
    /// The lane that waits [default: --lane, or the owner]
    #[arg(long, value_name = "NAME")]
    requester_lane: Option<String>,
    /// The wave that waits
    #[arg(long, value_name = "N", env = "WAVE_NUMBER", hide_env_values = true)]
    requester_wave: u32,
    /// That lane's project [default: --project]
    #[arg(long, value_name = "ID")]
    requester_project: Option<String>,
    /// Neither wave closes until the ticket does
    #[arg(long)]
    required: bool,
    /// One line
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    summary: String,
    /// The rest
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    detail: Option<String>,
    /// The author [default: the agent that posts, or operator]
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// agent:ID or capability:NAME in the owner's wave; may be repeated
    #[arg(long)]
    target: Vec<String>,
    /// A path or component that it is about; may be repeated
    #[arg(long, value_name = "REF")]
    artifact: Vec<String>,
    /// How urgent it is
    #[arg(long, default_value = "high", value_parser = word::<Priority>())]
    priority: Priority,
    /// Where it is in its life
    #[arg(long, default_value = "open", value_parser = word::<Status>())]
    status: Status,
    /// What closes it
    #[arg(long, value_name = "TEXT")]
    closure_condition: Option<String>,
    /// Its id, which no other ticket may have
    #[arg(long)]
    id: Option<String>,
    #[command(flatten)]
    json: AlwaysJson,
    #[command(flatten)]
    lane: LaneArgs,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Exit> {
        let client = context.client()?;
        let of_wave = |lane: LaneArgs, wave| Address { wave: Some(wave), ..lane.address() };
        match self {
            Self::Post(args) => {
                let (requester, ticket) = args.into_ticket();
                print_json(&client.call(&requester, ticket)?)
            }
            Self::Resolve { id, agent, detail, status, lane, .. } => print_json(
                &client.call(&lane.address(), ResolveTicket { id, agent, detail, status })?,
            ),
            Self::Show { wave: Some(wave), lane, .. } => {
                print_json(&client.call(&of_wave(lane, wave), WaveTickets)?)
            }
            Self::Show { json: true, lane, .. } => {
                print_json(&client.call(&lane.address(), OwnedTickets)?)
            }
            Self::Show { lane, .. } => {
                for Record { updated_at, id, status, summary, .. } in
                    client.call(&lane.address(), OwnedTickets)?
                {
                    print_line(format!("{updated_at} {id} {status} {summary}"))?;
                }
                Ok(Exit::Success)
            }
            Self::Render { wave, lane, .. } => {
                print_json(&client.call(&of_wave(lane, wave), RenderTickets)?)
            }
        }
    }
}

impl PostArgs {
    fn into_ticket(self) -> (Address, PostTicket) {
        let given = self.lane.address();
        let requester = Address {
            project: self.requester_project.or(given.project),
            lane: self.requester_lane.or(given.lane).or(Some(self.owner_lane.clone())),
            wave: Some(self.requester_wave),
            ..Address::default()
        };
        let ticket = PostTicket {
            owner_project: self.owner_project,
            owner_lane: self.owner_lane,
            owner_wave: self.owner_wave,
            id: self.id,
            agent: self.agent,
            summary: self.summary,
            detail: self.detail.unwrap_or_default(),
            targets: self.target,
            artifacts: self.artifact,
            priority: self.priority,
            status: self.status,
            closure_condition: self.closure_condition,
            required: self.required,
        };
        (requester, ticket)
    }
}
