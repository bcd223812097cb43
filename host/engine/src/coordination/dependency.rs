//! Work that one lane waits for from another.

use serde::{Deserialize, Serialize};
use strum::Display;

use super::{Priority, Record, Status};
use crate::{RunPlan, Time};

/// A ticket between two lanes, as one of them sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Dependency {
    pub id: String,
    pub direction: Direction,
    pub agent_id: String,
    pub lane: String,
    pub requester_lane: String,
    pub owner_lane: String,
    pub requester_wave: Option<u32>,
    pub owner_wave: Option<u32>,
    pub required: bool,
    pub status: Status,
    pub summary: String,
    pub detail: String,
    pub priority: Priority,
    pub targets: Vec<String>,
    pub artifact_refs: Vec<String>,
    pub assigned_agent_id: Option<String>,
    pub assignment_reason: Option<String>,
    pub assignment_detail: String,
    /// Required and open.
    pub blocking: bool,
    pub created_at: Time,
    pub updated_at: Time,
}

/// Which end of a ticket a lane is at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Direction {
    /// This lane owes the work.
    Inbound,
    /// This lane waits for it.
    Outbound,
}

impl Dependency {
    /// A ticket as a wave sees it: from either end, from both, or not at all.
    pub fn seen_from<'a>(plan: &'a RunPlan, ticket: &'a Record) -> impl Iterator<Item = Self> {
        let ends = [
            (Direction::Inbound, &ticket.owner_project, &ticket.owner_lane, ticket.owner_wave),
            (
                Direction::Outbound,
                &ticket.requester_project,
                &ticket.requester_lane,
                ticket.requester_wave,
            ),
        ];
        ends.into_iter().filter_map(move |(direction, project, lane, wave)| {
            let is_here = (project, lane) == (&plan.lane.project, &plan.lane.name)
                && plan.lane.adhoc_run_id.is_none()
                && wave.is_none_or(|wave| wave == plan.wave.number);
            is_here.then(|| Self::new(plan, ticket, direction))
        })
    }

    fn new(plan: &RunPlan, ticket: &Record, direction: Direction) -> Self {
        let is_inbound = direction == Direction::Inbound;
        // Without the wave's agents, as in a listing, the route is shown as it was decided.
        let counts = |id: &String| {
            is_inbound && (plan.wave.agents.is_empty() || plan.wave.agent(id).is_some())
        };
        let route = ticket.routes.iter().find(|route| route.assignee.as_ref().is_some_and(counts));
        let unrouted = if ticket.targets.is_empty() { "untargeted" } else { "unresolved-target" };
        let required = ticket.required || ticket.closure_condition.contains("required=true");
        Self {
            id: ticket.id.clone(),
            direction,
            agent_id: ticket.agent_id.clone(),
            lane: ticket.lane.clone(),
            requester_lane: ticket.requester_lane.clone(),
            owner_lane: ticket.owner_lane.clone(),
            requester_wave: ticket.requester_wave,
            owner_wave: ticket.owner_wave,
            required,
            status: ticket.status,
            summary: ticket.summary.clone(),
            detail: ticket.detail.clone(),
            priority: ticket.priority,
            targets: ticket.targets.clone(),
            artifact_refs: ticket.artifact_refs.clone(),
            assigned_agent_id: route.and_then(|route| route.assignee.clone()),
            assignment_reason: is_inbound
                .then(|| route.map_or(unrouted, |route| &route.reason).into()),
            assignment_detail: route.map(|route| route.detail.clone()).unwrap_or_default(),
            blocking: required && ticket.is_open(),
            created_at: ticket.created_at,
            updated_at: ticket.updated_at,
        }
    }
}
