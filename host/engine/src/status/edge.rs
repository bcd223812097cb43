//! The one thing that a wave is waiting for.

use serde::{Deserialize, Serialize};

use super::View;
use crate::{Failure, Kind, Record};

/// The first thing in a wave's way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Edge {
    /// What sort of thing it is.
    pub kind: String,
    /// The record, ticket, request or status code.
    pub id: String,
    /// Whose move it is.
    pub agent_id: Option<String>,
    /// A sentence for people.
    pub detail: String,
}

impl Edge {
    fn new(kind: &str, id: &str, agent_id: Option<&str>, detail: &str) -> Self {
        Self {
            kind: kind.into(),
            id: id.into(),
            agent_id: agent_id.map(String::from),
            detail: detail.into(),
        }
    }
}

impl View<'_> {
    /// A fault in the work that stopped the launch comes first, so that it is never hidden behind
    /// an unrelated request.
    pub(super) fn edge(&self) -> Option<Edge> {
        let state = self.situation.state;
        if state.is_completed() {
            return None;
        }
        let rerun =
            state.rerun.as_ref().filter(|_| state.open_attempt().is_none()).map(|request| {
                let reason = request.reason.as_deref().unwrap_or("a rerun has been requested");
                Edge::new("rerun-request", &request.request_id, None, reason)
            });
        self.failure_edge()
            .or_else(|| self.record_edge(Kind::HumanFeedback, "human-input"))
            .or_else(|| self.record_edge(Kind::HumanEscalation, "human-escalation"))
            .or_else(|| self.record_edge(Kind::ClarificationRequest, "clarification"))
            .or_else(|| self.assignment_edge())
            .or_else(|| self.dependency_edge())
            .or(rerun)
            .or_else(|| self.record_edge(Kind::Blocker, "blocker"))
            .or_else(|| self.contradiction_edge())
            .or_else(|| self.record_edge(Kind::Request, "request"))
    }

    fn contradiction_edge(&self) -> Option<Edge> {
        let mut blocking = self.situation.state.contradictions.values().filter(|it| it.blocks());
        let first = blocking.find(|it| {
            self.agent.is_none_or(|id| it.parties.iter().any(|party| party.agent_id == id))
        })?;
        Some(Edge::new(
            "contradiction",
            &first.contradiction_id,
            Some(&first.reported_by),
            &first.describe(),
        ))
    }

    fn failure_edge(&self) -> Option<Edge> {
        let is_shown = |failure: &&Failure| {
            let concerns = |agent| failure.rerun.iter().any(|id| id == agent);
            !failure.gate.is_barrier() && self.agent.is_none_or(concerns)
        };
        let failure = self.situation.state.outcome()?.failures.iter().find(is_shown)?;
        Some(Edge::new(
            "failure",
            &failure.status_code,
            failure.agent_id.as_deref(),
            &failure.detail,
        ))
    }

    fn record_edge(&self, kind: Kind, name: &str) -> Option<Edge> {
        let is_answered_by_policy =
            |it: &Record| !it.routes.is_empty() && !it.assignments().any(|it| it.blocks());
        let mut blocking = self.records.iter().filter(|it| it.kind == kind && it.blocks());
        let record = blocking.find(|record| !is_answered_by_policy(record))?;
        let assignee = record.target_agents().next().filter(|_| kind != Kind::Blocker);
        Some(Edge::new(name, &record.id, assignee.or(Some(&record.agent_id)), record.title()))
    }

    fn assignment_edge(&self) -> Option<Edge> {
        let assignment = self.assignments.iter().min_by_key(|it| it.assignee().is_some())?;
        let request = assignment.request;
        let (kind, agent) = match assignment.assignee() {
            Some(assignee) => ("helper-assignment", assignee),
            None => ("helper-assignment-unresolved", request.agent_id.as_str()),
        };
        Some(Edge::new(kind, &request.id, Some(agent), request.title()))
    }

    fn dependency_edge(&self) -> Option<Edge> {
        let ticket =
            self.dependencies.iter().filter(|it| it.blocking).min_by_key(|it| it.direction)?;
        Some(Edge::new(
            "dependency",
            &ticket.id,
            ticket.assigned_agent_id.as_deref(),
            &ticket.summary,
        ))
    }
}
