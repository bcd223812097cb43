//! Records as things to do.

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::text::clip;
use crate::{Kind, Priority, Record, Severity, Status, Time};

/// A record as `wave control` shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Task {
    pub task_id: String,
    pub source_record_id: String,
    pub task_type: String,
    pub state: TaskState,
    pub title: String,
    pub detail: String,
    pub priority: Priority,
    pub owner_agent_id: String,
    pub assignee_agent_id: Option<String>,
    pub lease_owner_agent_id: Option<String>,
    pub blocking: bool,
    pub blocker_severity: Severity,
    pub needs_human: bool,
    pub depends_on: Vec<String>,
    pub evidence_refs: Vec<String>,
    pub blocker_reason: Option<String>,
    pub retry_reason: Option<String>,
    pub supersedes: Option<String>,
    pub clarification_id: Option<String>,
    pub created_at: Time,
    pub updated_at: Time,
    pub ack_deadline_at: Option<Time>,
    pub resolve_deadline_at: Option<Time>,
    pub last_heartbeat_at: Option<Time>,
    pub overdue_ack: bool,
    pub stale: bool,
    pub feedback_request_id: Option<String>,
    pub human_response: Option<String>,
    pub human_operator: Option<String>,
}

/// Where a task stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs, reason = "the variants are the words that scripts read")]
pub enum TaskState {
    Open,
    InputRequired,
    Working,
    Resolved,
    Cancelled,
    Superseded,
}

impl Task {
    /// The task that a record is at this time.
    pub fn of(record: &Record, now: Time) -> Self {
        let is_question = record.kind == Kind::HumanFeedback;
        let state = match record.status {
            Status::Open if is_question => TaskState::InputRequired,
            Status::Open => TaskState::Open,
            Status::Acknowledged | Status::InProgress => TaskState::Working,
            Status::Resolved | Status::Closed => TaskState::Resolved,
            Status::Cancelled => TaskState::Cancelled,
            Status::Superseded => TaskState::Superseded,
        };
        let is_working = state == TaskState::Working;
        let assignee = record.target_agents().next().map(String::from);
        let detail = if record.detail.is_empty() { &record.summary } else { &record.detail };
        Self {
            task_id: record.id.clone(),
            source_record_id: record.id.clone(),
            task_type: match record.kind {
                Kind::ClarificationRequest => "clarification".into(),
                Kind::HumanFeedback => "human-input".into(),
                Kind::HumanEscalation => "escalation".into(),
                kind => kind.to_string(),
            },
            state,
            title: record.title().into(),
            detail: detail.clone(),
            priority: record.priority,
            owner_agent_id: record.agent_id.clone(),
            lease_owner_agent_id: assignee.clone().filter(|_| is_working),
            assignee_agent_id: assignee,
            blocking: record.blocks(),
            blocker_severity: record.blocker_severity,
            needs_human: is_question,
            depends_on: record.depends_on.clone(),
            evidence_refs: record.artifact_refs.clone(),
            blocker_reason: (record.kind == Kind::Blocker).then(|| detail.clone()),
            retry_reason: (record.kind == Kind::Request).then(|| detail.clone()),
            supersedes: (state == TaskState::Superseded).then(|| record.id.clone()),
            clarification_id: record.clarification_id().map(String::from),
            created_at: record.created_at,
            updated_at: record.updated_at,
            ack_deadline_at: record.ack_deadline(),
            resolve_deadline_at: record.resolve_deadline(),
            last_heartbeat_at: is_working.then_some(record.updated_at),
            overdue_ack: record.is_ack_overdue(now),
            stale: record.blocker_severity == Severity::Stale || record.is_answer_overdue(now),
            feedback_request_id: record.kind.is_human().then(|| record.id.clone()),
            human_response: record.answer.as_ref().map(|answer| answer.text.clone()),
            human_operator: record.answer.as_ref().map(|answer| answer.operator.clone()),
        }
    }
}

impl Record {
    /// Whether the agent wrote the record or is the first that it names.
    pub fn involves(&self, agent_id: &str) -> bool {
        self.agent_id == agent_id || self.target_agents().next() == Some(agent_id)
    }
}

/// A question to a person, in brief.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct FeedbackRequest {
    pub id: String,
    pub agent_id: String,
    pub status: String,
    pub question: String,
    pub context: String,
    pub orchestrator_id: String,
    pub created_at: Time,
    pub updated_at: Time,
    pub response_operator: String,
    pub response_text: String,
}

impl FeedbackRequest {
    pub(super) fn of(record: &Record) -> Self {
        let answer = record.answer.as_ref();
        Self {
            id: record.id.clone(),
            agent_id: record.agent_id.clone(),
            status: if record.is_open() { "pending" } else { "answered" }.into(),
            question: clip(&record.summary, 240),
            context: clip(&record.detail, 240),
            orchestrator_id: record.orchestrator_id.clone().unwrap_or_default(),
            created_at: record.created_at,
            updated_at: record.updated_at,
            response_operator: answer.map(|it| it.operator.clone()).unwrap_or_default(),
            response_text: answer.map(|it| clip(&it.text, 240)).unwrap_or_default(),
        }
    }
}

/// The next deadline of a blocking task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Timer {
    pub kind: String,
    pub task_id: String,
    pub at: Time,
    pub title: String,
    pub assignee_agent_id: Option<String>,
}

impl Timer {
    pub(super) fn next(tasks: &[Task]) -> Option<Self> {
        let deadlines = tasks.iter().flat_map(|task| {
            let both = [("ack", task.ack_deadline_at), ("resolve", task.resolve_deadline_at)];
            both.into_iter().filter_map(move |(kind, at)| Some((at?, kind, task)))
        });
        deadlines.min_by_key(|(at, ..)| *at).map(|(at, kind, task)| Self {
            kind: kind.into(),
            task_id: task.task_id.clone(),
            at,
            title: task.title.clone(),
            assignee_agent_id: task.assignee_agent_id.clone(),
        })
    }
}
