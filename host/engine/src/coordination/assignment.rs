//! Assignments: one for each target of a request, made once and then kept.

use serde::{Deserialize, Serialize, Serializer};
use serde_json::json;

use super::{Kind, LAUNCHER, Record, Status};
use crate::text::mentions;

/// Where the router sent one target of a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Route {
    /// The target as the request spells it.
    pub target: String,
    /// Who must answer, if anyone can.
    pub assignee: Option<String>,
    /// The router's reason, as one word.
    pub reason: String,
    /// The router's reason, in prose.
    pub detail: String,
    /// The `resolved-by-policy` record that closed this target while the request stayed open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closed_by: Option<String>,
}

/// The capability that a target asks for.
pub fn capability_of(target: &str) -> Option<String> {
    target.strip_prefix("capability:").map(|name| name.trim().to_lowercase())
}

impl Record {
    /// Whether the record's targets get assignments.
    pub fn is_routed(&self) -> bool {
        let plain = self.depends_on.is_empty()
            && self.closure_condition.is_empty()
            && self.owner_lane.is_empty();
        self.kind == Kind::Request && !self.is_seed() && !(self.source == LAUNCHER && plain)
    }

    /// The route that this target was given.
    pub fn route(&self, target: &str) -> Option<&Route> {
        self.routes.iter().find(|route| route.target == target)
    }

    /// The record's assignments, in the order of its targets.
    pub fn assignments(&self) -> impl Iterator<Item = Assignment<'_>> {
        self.routes.iter().map(|route| Assignment { request: self, route })
    }

    /// Closes each assignment that a `resolved-by-policy` record names.
    pub fn close_by_policy(&mut self, policy: &Record) {
        let named: Vec<bool> = self.assignments().map(|each| each.is_named_by(policy)).collect();
        for (route, _) in self.routes.iter_mut().zip(&named).filter(|(_, named)| **named) {
            route.closed_by = Some(policy.id.clone());
        }
    }
}

/// One routed target of a request. Serialises in Wave JS's shape.
#[derive(Clone, Copy, Debug)]
pub struct Assignment<'a> {
    /// What is asked.
    pub request: &'a Record,
    /// Who was asked.
    pub route: &'a Route,
}

impl<'a> Assignment<'a> {
    /// `assignment:<request>:<target>`.
    pub fn id(self) -> String {
        let target = self.route.target.to_lowercase();
        let kept = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | ':');
        let parts: Vec<_> = target.split(|c| !kept(c)).filter(|part| !part.is_empty()).collect();
        let slug = if parts.is_empty() { "target".into() } else { parts.join("-") };
        format!("assignment:{}:{slug}", self.request.id)
    }

    /// Who must answer, if anyone can.
    pub fn assignee(self) -> Option<&'a str> {
        self.route.assignee.as_deref()
    }

    /// Whether the assignment stands in the wave's way.
    pub fn blocks(self) -> bool {
        self.request.blocks() && self.route.closed_by.is_none()
    }

    /// The request's status while it is open, and `resolved` after that.
    pub fn state(self) -> Status {
        Some(self.request_status()).filter(|status| status.is_open()).unwrap_or(Status::Resolved)
    }

    /// Whether the assignee saw the work through. A withdrawn request is no success.
    pub fn succeeded(self) -> bool {
        matches!(self.request_status(), Status::Resolved | Status::Closed)
    }

    fn request_status(self) -> Status {
        if self.route.closed_by.is_some() { Status::Resolved } else { self.request.status }
    }

    /// Prose counts only from, or to, the assignee. The request's own id counts only when it has
    /// no other target.
    fn is_named_by(self, policy: &Record) -> bool {
        let involves_assignee = self.assignee().is_some_and(|assignee| {
            let targets = policy.targets.iter().map(|target| target.trim_start_matches("agent:"));
            targets.chain([policy.agent_id.as_str()]).any(|id| id.eq_ignore_ascii_case(assignee))
        });
        let names = |key: &str| {
            let in_prose = || mentions(&policy.summary, key) || mentions(&policy.detail, key);
            policy.depends_on.iter().any(|id| id.eq_ignore_ascii_case(key))
                || mentions(&policy.closure_condition, key)
                || involves_assignee && in_prose()
        };
        names(&self.id()) || self.request.targets.len() == 1 && names(&self.request.id)
    }
}

impl Serialize for Assignment<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { request, route } = self;
        let capability = capability_of(&route.target);
        let names_agent =
            route.target.starts_with("agent:") || self.assignee() == Some(&route.target);
        let target_type = match (&capability, names_agent) {
            (Some(_), _) => "capability",
            (None, true) => "agent",
            (None, false) => "unknown",
        };
        json!({
            "id": self.id(),
            "requestId": request.id,
            "recordId": request.id,
            "sourceKind": request.kind,
            "sourceAgentId": request.agent_id,
            "summary": request.summary,
            "detail": request.detail,
            "priority": request.priority,
            "requestStatus": self.request_status(),
            "state": self.state(),
            "target": route.target,
            "targetType": target_type,
            "capability": capability,
            "assignedAgentId": route.assignee,
            "assignmentReason": route.reason,
            "assignmentDetail": route.detail,
            "blocking": self.blocks(),
            "blockerSeverity": request.blocker_severity,
            "artifactRefs": request.artifact_refs,
            "dependsOn": request.depends_on,
            "closureCondition": request.closure_condition,
            "createdAt": request.created_at,
            "updatedAt": request.updated_at,
            "resolvedByRecordId": route.closed_by,
        })
        .serialize(serializer)
    }
}
