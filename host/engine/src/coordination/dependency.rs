//! Work that one lane waits for from another.

use serde::{Deserialize, Serialize};
use strum::Display;

use super::{Priority, Status};
use crate::Time;

/// A ticket between two lanes, as one of them sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/coordination.md describes the format")]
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
