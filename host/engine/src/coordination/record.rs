//! Coordination records: what agents, the operator and the launcher tell each other.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use super::Route;
use crate::Time;

/// The author and source of the records that `wave` writes itself.
pub const LAUNCHER: &str = "launcher";

/// The source of the records that a person wrote or changed, and their default author.
pub const OPERATOR: &str = "operator";

macro_rules! words {
    ($(#[$meta:meta])* $name:ident, $case:literal, { $($body:tt)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, Display, EnumString, VariantNames)]
        #[serde(rename_all = $case)]
        #[strum(serialize_all = $case, ascii_case_insensitive)]
        #[allow(missing_docs, reason = "the variants are the words that users write")]
        pub enum $name { $($body)* }
    };
}

words! {
    /// What a record is.
    Kind, "kebab-case", {
        Request, Ack, Claim, Evidence, Decision, Blocker, Handoff, ClarificationRequest,
        OrchestratorGuidance, ResolvedByPolicy, HumanEscalation, HumanFeedback, IntegrationSummary
    }
}
words! {
    /// Where a record is in its life. The first three are open.
    Status, "snake_case", { Open, Acknowledged, InProgress, Resolved, Closed, Superseded, Cancelled }
}
words! {
    /// How urgent the author thinks a record is, lowest first.
    Priority, "kebab-case", { Low, Normal, High, Urgent }
}
words! {
    /// How much an open record stands in the way.
    Severity, "kebab-case", { Advisory, Stale, Soft, Hard, ClosureCritical, ProofCritical }
}
words! {
    /// How sure the author is.
    Confidence, "kebab-case", { Low, Medium, High }
}

impl Kind {
    /// The lists into which JSON output groups records, each with its key.
    pub const LISTS: [(&'static str, Self); 12] = [
        ("requests", Self::Request),
        ("blockers", Self::Blocker),
        ("claims", Self::Claim),
        ("evidence", Self::Evidence),
        ("decisions", Self::Decision),
        ("handoffs", Self::Handoff),
        ("clarifications", Self::ClarificationRequest),
        ("orchestratorGuidance", Self::OrchestratorGuidance),
        ("resolvedByPolicy", Self::ResolvedByPolicy),
        ("humanEscalations", Self::HumanEscalation),
        ("humanFeedback", Self::HumanFeedback),
        ("integrationSummaries", Self::IntegrationSummary),
    ];

    /// Whether records of this kind ask for something, and so could block.
    pub fn is_edge(self) -> bool {
        matches!(self, Self::Request | Self::Blocker | Self::ClarificationRequest)
            || self.is_human()
    }

    /// Whether records of this kind wait for a person.
    pub fn is_human(self) -> bool {
        matches!(self, Self::HumanEscalation | Self::HumanFeedback)
    }
}

impl Status {
    /// Whether something may still be done about the record.
    pub fn is_open(self) -> bool {
        self <= Self::InProgress
    }
}

impl Severity {
    /// Whether no plugin may lower this severity once it has been declared.
    pub fn is_critical(self) -> bool {
        self >= Self::ClosureCritical
    }
}

/// One coordination record. The fields down to `required` are Wave JS's, in its order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Record {
    pub record_version: u32,
    pub id: String,
    pub kind: Kind,
    pub wave: u32,
    pub lane: String,
    /// The author.
    pub agent_id: String,
    pub targets: Vec<String>,
    pub status: Status,
    pub priority: Priority,
    pub blocking: bool,
    pub blocker_severity: Severity,
    pub artifact_refs: Vec<String>,
    pub depends_on: Vec<String>,
    pub closure_condition: String,
    pub created_at: Time,
    pub updated_at: Time,
    pub confidence: Confidence,
    pub summary: String,
    pub detail: String,
    pub attempt: Option<u32>,
    pub source: String,
    pub executor_id: String,
    pub project: String,
    pub requester_lane: String,
    pub owner_lane: String,
    pub requester_project: String,
    pub owner_project: String,
    pub requester_wave: Option<u32>,
    pub owner_wave: Option<u32>,
    pub required: bool,
    /// What the author said about severity. The policy has the last word, within limits.
    #[serde(default, skip_serializing_if = "Declared::is_empty")]
    pub declared: Declared,
    /// Why the record has its severity. Without one, the policy has yet to be asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ruling: Option<Ruling>,
    /// Where each target of a request was sent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub routes: Vec<Route>,
    /// The reply to a question, an escalation or a clarification.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<Answer>,
    /// The launcher of the agent that asked such a question.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub orchestrator_id: Option<String>,
}

/// The severity fields as the author gave them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Declared {
    /// `--blocking`.
    pub blocking: Option<bool>,
    /// `--severity`.
    pub severity: Option<Severity>,
}

impl Declared {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The grounds for a record's severity.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ruling {
    /// In the words of the policy, or of whoever overruled it.
    pub reason: String,
    /// When the policy wants to be asked again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review_at: Option<Time>,
    /// No policy is asked about the record again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_final: bool,
}

/// A reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    /// Who replied.
    pub operator: String,
    /// What they said.
    pub text: String,
    /// When.
    pub answered_at: Time,
}

impl Record {
    /// An empty launcher record. Until it is ruled on it blocks if its kind could, so that a
    /// failed policy fails closed.
    pub fn new(id: impl Into<String>, kind: Kind, lane: &str, wave: u32, now: Time) -> Self {
        Self {
            record_version: 1,
            id: id.into(),
            kind,
            wave,
            lane: lane.into(),
            agent_id: LAUNCHER.into(),
            targets: Vec::new(),
            status: if kind == Kind::ResolvedByPolicy { Status::Resolved } else { Status::Open },
            priority: Priority::Normal,
            blocking: kind.is_edge(),
            blocker_severity: if kind.is_edge() { Severity::Hard } else { Severity::Advisory },
            artifact_refs: Vec::new(),
            depends_on: Vec::new(),
            closure_condition: String::new(),
            created_at: now,
            updated_at: now,
            confidence: Confidence::Medium,
            summary: String::new(),
            detail: String::new(),
            attempt: None,
            source: LAUNCHER.into(),
            executor_id: String::new(),
            project: String::new(),
            requester_lane: String::new(),
            owner_lane: String::new(),
            requester_project: String::new(),
            owner_project: String::new(),
            requester_wave: None,
            owner_wave: None,
            required: false,
            declared: Declared::default(),
            ruling: None,
            routes: Vec::new(),
            answer: None,
            orchestrator_id: None,
        }
    }

    /// Takes a policy's answer, except where it would weaken a declared critical severity or
    /// what the operator declared.
    pub fn take_ruling(&mut self, severity: Severity, blocking: bool, ruling: Ruling) {
        (self.blocker_severity, self.blocking) = (severity, blocking);
        self.ruling = Some(ruling);
        if let Some(declared) = self.declared.severity.filter(|declared| declared.is_critical()) {
            self.blocker_severity = declared;
            self.blocking |= self.declared.blocking.unwrap_or(self.kind.is_edge());
        }
        if self.source == OPERATOR {
            self.blocker_severity = self.declared.severity.unwrap_or(self.blocker_severity);
            self.blocking = self.declared.blocking.unwrap_or(self.blocking);
        }
    }

    /// The ruling when the policy gave no valid answer: whatever could block does.
    pub fn fail_closed(&mut self, fault: &str) {
        let could_block = self.kind.is_edge() || self.declared.blocking == Some(true);
        let severity = if could_block { Severity::Hard } else { Severity::Advisory };
        self.take_ruling(
            severity,
            could_block,
            Ruling { reason: fault.into(), ..Ruling::default() },
        );
    }

    /// Makes the record non-blocking for good: no policy is asked about it again.
    pub fn downgrade(&mut self, severity: Severity, reason: impl Into<String>) {
        (self.blocker_severity, self.blocking) = (severity, false);
        self.declared = Declared { blocking: Some(false), severity: Some(severity) };
        self.ruling = Some(Ruling { reason: reason.into(), review_at: None, is_final: true });
    }

    /// A copy with a new status, stamped so that it never sorts before this one.
    pub fn moved_to(&self, status: Status, now: Time) -> Self {
        Self { status, updated_at: now.max(self.updated_at), ..self.clone() }
    }

    /// Whether the record is open.
    pub fn is_open(&self) -> bool {
        self.status.is_open()
    }

    /// Whether the record stands in the wave's way. Gates, status and retry all ask this.
    pub fn blocks(&self) -> bool {
        self.is_open()
            && self.blocking
            && self.blocker_severity >= Severity::Soft
            && !self.is_seed()
    }

    /// Whether the record blocks, and more than softly.
    pub fn blocks_hard(&self) -> bool {
        self.blocks() && self.blocker_severity >= Severity::Hard
    }

    /// Whether the launcher wrote the record only to describe the wave.
    pub fn is_seed(&self) -> bool {
        self.agent_id == LAUNCHER && self.id.starts_with("wave-")
    }

    /// Whether the record is something to do or to know, and so is listed as a task.
    pub fn is_task(&self) -> bool {
        let noted =
            matches!(self.kind, Kind::Handoff | Kind::Evidence | Kind::Claim | Kind::Decision);
        let briefs_an_agent = self.is_seed() && self.id.contains("-agent-");
        (self.kind.is_edge() || noted) && !briefs_an_agent
    }

    /// When the policy wants another look, if that can still matter.
    pub fn review_at(&self) -> Option<Time> {
        self.ruling.as_ref().filter(|_| self.is_open())?.review_at
    }

    /// The summary, or the detail if there is none.
    pub fn title(&self) -> &str {
        if self.summary.is_empty() { &self.detail } else { &self.summary }
    }

    /// The agents named by `agent:` targets.
    pub fn target_agents(&self) -> impl Iterator<Item = &str> {
        self.targets.iter().filter_map(|target| target.strip_prefix("agent:"))
    }

    /// The clarification that the closure condition names.
    pub fn awaited_clarification(&self) -> Option<&str> {
        self.closure_condition.strip_prefix("clarification:")
    }

    /// Whether this request follows up, or this escalation stems from, that clarification.
    pub fn is_linked_to(&self, clarification: &str) -> bool {
        match (self.kind, self.awaited_clarification()) {
            (Kind::Request | Kind::HumanEscalation, Some(awaited)) => awaited == clarification,
            (Kind::Request, None) => self.depends_on.iter().any(|id| id == clarification),
            _ => false,
        }
    }
}
