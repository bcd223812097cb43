//! Work that one lane asks of another.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wave_engine::{Kind, Priority, Record, Ruling, Severity, Status, tidy_list};

use super::Operation;
use crate::desk::{Caller, Desk, Mode};
use crate::planning::Planner;
use crate::{Address, exports, now};

/// Posts a ticket. The address is the requester's.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "the fields are the flags of `wave dep post`")]
pub struct PostTicket {
    pub owner_project: Option<String>,
    pub owner_lane: String,
    pub owner_wave: u32,
    pub id: Option<String>,
    pub agent: Option<String>,
    pub summary: String,
    pub detail: String,
    pub targets: Vec<String>,
    pub artifacts: Vec<String>,
    pub priority: Priority,
    pub status: Status,
    pub closure_condition: Option<String>,
    pub required: bool,
}

impl Operation for PostTicket {
    const NAME: &'static str = "dep post";
    const MODE: Mode = Mode::Write;
    const NEEDS_WAVE: bool = false;
    type Reply = Record;

    fn perform(self, desk: &mut Desk) -> Result<Record> {
        let owner = Address {
            project: Some(
                self.owner_project.clone().unwrap_or_else(|| desk.plan.lane.project.clone()),
            ),
            lane: Some(self.owner_lane.clone()),
            wave: Some(self.owner_wave),
            dry_run: desk.is_dry_run(),
            run: None,
        };
        let ticket = self.into_record(desk, &owner)?;
        let seen = desk.store.head()?;
        let is_taken = desk.store.record(&desk.ticket_scope(), &ticket.id)?.is_some();
        ensure!(
            !is_taken && desk.write_ticket(seen, &ticket)?,
            "there is a ticket {} already",
            ticket.id
        );
        if owner.lane.as_ref() == Some(&desk.plan.lane.name)
            && owner.project.as_ref() == Some(&desk.plan.lane.project)
        {
            let lane = &ticket.owner_lane;
            tracing::warn!("lane {lane} asks this of itself; --requester-lane names who waits");
        }
        match Desk::open(&desk.repo, &owner, desk.caller.clone(), Mode::Write) {
            Ok(mut owner) => {
                owner.route_tickets()?;
                if owner.store.state(&owner.scope)?.is_completed() {
                    tracing::warn!(
                        "{} is closed, so it takes this up only if it is launched again",
                        owner.scope
                    );
                }
            }
            Err(_) => tracing::warn!(
                "lane {} has no valid wave {} yet; the ticket waits for one",
                ticket.owner_lane,
                ticket.wave
            ),
        }
        desk.store.record(&desk.ticket_scope(), &ticket.id)?.context("nothing was written")
    }
}

impl PostTicket {
    fn into_record(self, desk: &mut Desk, owner: &Address) -> Result<Record> {
        ensure!(!self.summary.trim().is_empty(), "--summary must not be empty");
        let owner = Planner::new(&desk.repo, owner)?.lane;
        let id =
            super::chosen_id(self.id)?.unwrap_or_else(|| format!("dep-{:08x}", fastrand::u32(..)));
        let condition = self
            .closure_condition
            .unwrap_or(if self.required { "required=true" } else { "" }.into());
        let ticket = Record {
            agent_id: desk.author(Self::NAME, self.agent.as_deref())?,
            targets: tidy_list(self.targets),
            status: self.status,
            priority: self.priority,
            blocker_severity: Severity::ClosureCritical,
            artifact_refs: tidy_list(self.artifacts),
            closure_condition: condition,
            summary: self.summary.trim().into(),
            detail: self.detail.trim().into(),
            project: owner.project.clone(),
            requester_lane: desk.plan.lane.name.clone(),
            requester_project: desk.plan.lane.project.clone(),
            requester_wave: Some(desk.scope.wave),
            owner_lane: owner.name.clone(),
            owner_project: owner.project,
            owner_wave: Some(self.owner_wave),
            required: self.required,
            ruling: Some(Ruling {
                reason: "a ticket blocks if it is required".into(),
                review_at: None,
                is_final: true,
            }),
            ..Record::new(id, Kind::Request, &owner.name, self.owner_wave, now())
        };
        crate::desk::check_size(&ticket).map(|()| ticket)
    }
}

/// Closes a ticket, or moves it on.
#[derive(Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the flags of `wave dep resolve`")]
pub struct ResolveTicket {
    pub id: String,
    pub agent: Option<String>,
    pub detail: Option<String>,
    pub status: Status,
}

impl Operation for ResolveTicket {
    const NAME: &'static str = "dep resolve";
    const MODE: Mode = Mode::Write;
    const NEEDS_WAVE: bool = false;
    type Reply = Record;

    fn perform(self, desk: &mut Desk) -> Result<Record> {
        let agent_id = desk.author(Self::NAME, self.agent.as_deref())?;
        loop {
            let seen = desk.store.head()?;
            let ticket = desk.store.record(&desk.ticket_scope(), self.id.trim())?;
            let ticket = ticket.with_context(|| {
                format!("there is no ticket {:?}; `wave dep show` lists them", self.id)
            })?;
            if desk.caller != Caller::Operator && !is_party(desk, &ticket, &agent_id)? {
                let reason = format!("{agent_id} is neither its author nor its assignee");
                return Err(desk.refuse(&format!("resolving {}", ticket.id), reason));
            }
            let moved = ticket.moved_to(self.status, now());
            let ticket = Record {
                // An open ticket keeps its author, who may still withdraw it.
                agent_id: if moved.is_open() { ticket.agent_id } else { agent_id.clone() },
                detail: self.detail.clone().unwrap_or(ticket.detail),
                ..moved
            };
            if desk.write_ticket(seen, &ticket)? {
                return Ok(ticket);
            }
        }
    }
}

/// Ids repeat between lanes, so an agent is a party only at its own end of the ticket.
fn is_party(desk: &Desk, ticket: &Record, agent_id: &str) -> Result<bool> {
    Ok(desk.dependencies()?.iter().filter(|it| it.id == ticket.id).any(|it| match it.direction {
        wave_engine::Direction::Inbound => it.assigned_agent_id.as_deref() == Some(agent_id),
        wave_engine::Direction::Outbound => it.agent_id == agent_id,
    }))
}

/// Lists the tickets that the lane owns.
#[derive(Debug, Serialize, Deserialize)]
pub struct OwnedTickets;

impl Operation for OwnedTickets {
    const NAME: &'static str = "dep show";
    const MODE: Mode = Mode::Read;
    const NEEDS_WAVE: bool = false;
    type Reply = Vec<Record>;

    fn perform(self, desk: &mut Desk) -> Result<Vec<Record>> {
        let lane = &desk.plan.lane;
        let is_owned = |it: &Record| it.owner_lane == lane.name && it.owner_project == lane.project;
        Ok(desk.tickets()?.into_iter().filter(is_owned).collect())
    }
}

/// The tickets that one wave owes or waits for, grouped.
#[derive(Debug, Serialize, Deserialize)]
pub struct WaveTickets;

impl Operation for WaveTickets {
    const NAME: &'static str = "dep show --wave";
    const MODE: Mode = Mode::Read;
    const NEEDS_WAVE: bool = false;
    type Reply = Value;

    fn perform(self, desk: &mut Desk) -> Result<Value> {
        Ok(exports::dependency_snapshot(&desk.plan, &desk.dependencies()?))
    }
}

/// Writes one wave's tickets into the folder that the lanes share.
#[derive(Debug, Serialize, Deserialize)]
pub struct RenderTickets;

/// Where [`RenderTickets`] wrote.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TicketPaths {
    /// For people.
    pub markdown_path: PathBuf,
    /// For scripts.
    pub json_path: PathBuf,
}

impl Operation for RenderTickets {
    const NAME: &'static str = "dep render";
    const MODE: Mode = Mode::Write;
    const NEEDS_WAVE: bool = false;
    type Reply = TicketPaths;

    fn perform(self, desk: &mut Desk) -> Result<TicketPaths> {
        let stem = exports::shared_dir(&desk.repo, &desk.plan.lane)?
            .join("dependencies")
            .join(&desk.plan.lane.name);
        exports::dependency_pages(&stem, &desk.plan, &desk.dependencies()?)?;
        Ok(TicketPaths {
            markdown_path: stem.with_extension("md"),
            json_path: stem.with_extension("json"),
        })
    }
}
