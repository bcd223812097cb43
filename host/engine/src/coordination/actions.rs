//! What can be done to a record, and to the records that hang on it.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use super::{Answer, Coordination, Kind, OPERATOR, Priority, Record, Route, Severity, Status};
use crate::Time;

/// One thing that can be done to a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[derive(Serialize, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Action {
    /// Work on it has begun.
    Start,
    /// It is done.
    Resolve,
    /// It will not be done.
    Dismiss,
    /// It is withdrawn.
    Cancel,
    /// It stays open and stops blocking, to be done later.
    Defer,
    /// It stays open, only to inform.
    MarkAdvisory,
    /// It stays open, though events have passed it by.
    MarkStale,
    /// A standing rule settles it.
    ResolvePolicy,
    /// Someone else must do it.
    #[strum(to_string = "reassign", serialize = "reroute")]
    Reassign,
    /// A person must look at it.
    Escalate,
    /// A person replies to it.
    #[strum(to_string = "answer", serialize = "answer-human")]
    Answer,
}

/// An action, with who takes it and in what words.
#[derive(Clone, Debug)]
pub struct Deed<'a> {
    /// What is done.
    pub action: Action,
    /// The author of any new record, and of an answer.
    pub by: &'a str,
    /// Whether that is a person.
    pub is_operator: bool,
    /// Replaces the summary, when the status changes.
    pub summary: Option<&'a str>,
    /// Replaces the detail.
    pub detail: Option<&'a str>,
    /// The new assignee, or the answer.
    pub argument: &'a str,
    /// The id for a new request, escalation or receipt. No record may have it yet.
    pub fresh_id: String,
    /// When.
    pub now: Time,
}

impl Record {
    /// Whether an agent may close or downgrade the record: it wrote it, or has been given it.
    /// Nobody but a person is given a question to a person.
    pub fn answers_to(&self, agent_id: &str) -> bool {
        let is_assignee = match self.routes.as_slice() {
            [] => self.targets.iter().any(|it| it.strip_prefix("agent:").unwrap_or(it) == agent_id),
            routes => routes.iter().any(|route| route.assignee.as_deref() == Some(agent_id)),
        };
        self.agent_id == agent_id || is_assignee && !self.kind.is_human()
    }
}

impl Deed<'_> {
    /// Every record that the deed writes, the one to show first. `open` has the open records.
    pub fn apply(&self, subject: &Record, open: &Coordination) -> Vec<Record> {
        let downgraded = |severity| {
            let mut record = self.restated(subject, subject.status);
            record.downgrade(severity, format!("{} by {}", self.action, self.by));
            vec![record]
        };
        match self.action {
            Action::Start => vec![self.retitled(subject, Status::InProgress)],
            Action::Resolve => self
                .own_share(subject)
                .unwrap_or_else(|| self.close(subject, Status::Resolved, open)),
            Action::Dismiss | Action::Cancel => self.close(subject, Status::Cancelled, open),
            Action::Defer => downgraded(Severity::Soft),
            Action::MarkAdvisory => downgraded(Severity::Advisory),
            Action::MarkStale => downgraded(Severity::Stale),
            Action::ResolvePolicy => self.resolve_by_policy(subject, open),
            Action::Reassign => self.reassign(subject, open),
            Action::Escalate => {
                let escalation =
                    self.following(subject, self.fresh_id.clone(), Kind::HumanEscalation);
                vec![Record {
                    priority: Priority::High,
                    depends_on: vec![subject.id.clone()],
                    ..escalation
                }]
            }
            Action::Answer => self.answer(subject, open),
        }
    }

    fn close(&self, subject: &Record, status: Status, open: &Coordination) -> Vec<Record> {
        let linked = open.linked_to(subject).map(|record| self.stamped(record, status));
        [self.retitled(subject, status)].into_iter().chain(linked).collect()
    }

    /// One of several assignees closes only what was asked of it.
    fn own_share(&self, request: &Record) -> Option<Vec<Record>> {
        let is_own = |route: &Route| route.assignee.as_deref() == Some(self.by);
        let others_owe =
            request.routes.iter().any(|route| !is_own(route) && route.closed_by.is_none());
        if self.is_operator || request.agent_id == self.by || !others_owe {
            return None;
        }
        let mut request = self.stamped(request, request.status);
        let policy = self.following(&request, self.fresh_id.clone(), Kind::ResolvedByPolicy);
        request
            .routes
            .iter_mut()
            .filter(|route| is_own(route))
            .for_each(|it| it.closed_by = Some(policy.id.clone()));
        let own = request.assignments().filter(|it| is_own(it.route)).map(|it| it.id()).collect();
        Some(vec![request, Record { depends_on: own, targets: Vec::new(), ..policy }])
    }

    fn resolve_by_policy(&self, subject: &Record, open: &Coordination) -> Vec<Record> {
        let linked = open.linked_to(subject).map(|record| self.stamped(record, Status::Resolved));
        let mut records: Vec<_> =
            [self.restated(subject, Status::Resolved)].into_iter().chain(linked).collect();
        records.iter_mut().for_each(|it| it.downgrade(Severity::Advisory, "resolved by policy"));
        let policy =
            self.following(subject, format!("policy-{}", subject.id), Kind::ResolvedByPolicy);
        records.insert(1, policy);
        records
    }

    fn reassign(&self, subject: &Record, open: &Coordination) -> Vec<Record> {
        let target = format!("agent:{}", self.argument);
        let mut request = self.following(subject, self.fresh_id.clone(), Kind::Request);
        if self.is_operator {
            // No router may undo what the operator chose.
            request.routes = vec![Route {
                target: target.clone(),
                assignee: Some(self.argument.into()),
                reason: "explicit-agent".into(),
                detail: format!("{} reassigned it.", self.by),
                closed_by: None,
            }];
        }
        request.targets = vec![target];
        if subject.kind.is_edge() && subject.is_open() && !subject.blocks() && !subject.is_seed() {
            request
                .downgrade(subject.blocker_severity, format!("carried over from {}", subject.id));
        }
        let is_question = subject.kind == Kind::ClarificationRequest;
        let status = if is_question { Status::InProgress } else { Status::Superseded };
        let earlier = open.linked_to(subject).filter(|record| record.kind == Kind::Request);
        let earlier = earlier.map(|record| self.stamped(record, Status::Superseded));
        [request, self.stamped(subject, status)].into_iter().chain(earlier).collect()
    }

    /// An answer settles the question, what was waiting on it, and the clarifications behind those.
    fn answer(&self, question: &Record, open: &Coordination) -> Vec<Record> {
        let waits = |record: &&Record| {
            record.artifact_refs.contains(&question.id) || record.depends_on.contains(&question.id)
        };
        let mut settled: Vec<&Record> =
            [question].into_iter().chain(open.open().filter(waits)).collect();
        let clarifications: Vec<_> =
            settled.iter().filter_map(|it| open.get(it.clarification_id()?)).collect();
        for clarification in clarifications.into_iter().filter(|it| it.is_open()) {
            settled.extend([clarification].into_iter().chain(open.linked_to(clarification)));
        }
        let answer =
            Answer { operator: self.by.into(), text: self.argument.into(), answered_at: self.now };
        let mut records: Vec<Record> = Vec::new();
        for record in settled {
            if records.iter().all(|earlier| earlier.id != record.id) {
                records.push(self.stamped(record, Status::Resolved));
            }
        }
        records[0].answer = Some(answer);
        records
    }

    fn stamped(&self, record: &Record, status: Status) -> Record {
        let source = if self.is_operator { OPERATOR.into() } else { record.source.clone() };
        Record { source, ..record.moved_to(status, self.now) }
    }

    fn restated(&self, record: &Record, status: Status) -> Record {
        Record {
            detail: self.detail.unwrap_or(&record.detail).into(),
            ..self.stamped(record, status)
        }
    }

    fn retitled(&self, record: &Record, status: Status) -> Record {
        Record {
            summary: self.summary.unwrap_or(&record.summary).into(),
            ..self.restated(record, status)
        }
    }

    /// A new record that carries the subject on.
    fn following(&self, subject: &Record, id: String, kind: Kind) -> Record {
        let is_question = subject.kind == Kind::ClarificationRequest;
        let inherited = subject.depends_on.iter().filter(|_| !is_question || kind != Kind::Request);
        Record {
            agent_id: self.by.into(),
            source: if self.is_operator { OPERATOR } else { "agent" }.into(),
            depends_on: [&subject.id].into_iter().chain(inherited).cloned().collect(),
            detail: self.detail.unwrap_or(&subject.detail).into(),
            ..subject.sequel(id, kind, self.now)
        }
    }
}

impl Record {
    /// A launcher record about the same thing as this one, which depends on it.
    pub(crate) fn sequel(&self, id: String, kind: Kind, now: Time) -> Self {
        Self {
            targets: self.targets.clone(),
            priority: self.priority,
            artifact_refs: self.artifact_refs.clone(),
            depends_on: vec![self.id.clone()],
            closure_condition: match self.kind {
                Kind::ClarificationRequest => format!("clarification:{}", self.id),
                _ => self.closure_condition.clone(),
            },
            summary: self.summary.clone(),
            detail: self.detail.clone(),
            ..Self::new(id, kind, &self.lane, self.wave, now)
        }
    }
}

impl Coordination {
    /// The open follow-ups and escalations of a clarification. Other records have none.
    pub(crate) fn linked_to<'a>(&'a self, subject: &'a Record) -> impl Iterator<Item = &'a Record> {
        let is_question = subject.kind == Kind::ClarificationRequest;
        self.open().filter(move |record| is_question && record.is_linked_to(&subject.id))
    }
}
