//! Gets each clarification answered: by an earlier decision, by whoever should know, or by a person.

use wave_plan::{Agent, Role};

use crate::summaries::{IntegrationSummary, docs_queue};
use crate::text::mentions;
use crate::{
    ACK_TIMEOUT, Answer, Kind, LAUNCHER, OPERATOR, Priority, Record, Situation, Status, Time,
};

/// How many times agents are asked before a person is.
const ROUTES: usize = 2;

/// The words that point to each steward, in the order in which they are tried.
const KEYWORDS: [(Role, &[&str]); 4] = [
    (
        Role::Integration,
        &[
            "contradict",
            "contradiction",
            "contradicts",
            "cross-component",
            "cross component",
            "interface",
            "integration",
        ],
    ),
    (
        Role::Documentation,
        &["shared-plan", "shared plan", "docs/plans/", "component-cutover-matrix"],
    ),
    (Role::ContEval, &["cont-eval", "benchmark", "eval target"]),
    (Role::ContQa, &["cont-qa", "evaluator", "gate"]),
];

/// The records that move the blocking clarifications on.
pub(super) fn triage(situation: Situation<'_>, now: Time) -> Vec<Record> {
    let questions = situation.coordination.blocking(Kind::ClarificationRequest);
    questions.flat_map(|question| Case::of(situation, question, now).advance()).collect()
}

/// When a follow-up will next have gone unacknowledged for too long.
pub(super) fn next_deadline(situation: Situation<'_>) -> Option<Time> {
    let requests = situation.coordination.blocking(Kind::Request);
    let is_awaited = |request: &&Record| {
        let question =
            request.awaited_clarification().and_then(|id| situation.coordination.get(id));
        question.is_some_and(Record::blocks)
    };
    requests.filter(is_awaited).filter_map(|request| deadline(situation, request)).min()
}

/// The clock runs only while the assignee does. One that is not running is run for it in its turn.
fn deadline(situation: Situation<'_>, request: &Record) -> Option<Time> {
    let assignee = request.assignments().find_map(|assignment| assignment.assignee())?;
    let run = situation.state.runs_of(assignee).last().filter(|run| run.end.is_none())?;
    let is_silent = request.status == Status::Open && request.awaited_clarification().is_some();
    is_silent.then(|| request.created_at.max(run.started.at) + ACK_TIMEOUT)
}

struct Case<'a> {
    situation: Situation<'a>,
    question: &'a Record,
    /// Its follow-ups and escalations, open or not.
    linked: Vec<&'a Record>,
    text: String,
    now: Time,
}

impl<'a> Case<'a> {
    fn of(situation: Situation<'a>, question: &'a Record, now: Time) -> Self {
        // Anyone can post a request that depends on the question, but that gives them no say in it.
        let has_a_say = |it: &&Record| {
            it.awaited_clarification().is_some()
                || it.agent_id == question.agent_id
                || it.agent_id == OPERATOR
        };
        let linked = situation.coordination.records().filter(|it| it.is_linked_to(&question.id));
        let linked = linked.filter(has_a_say).collect();
        let text = [&question.summary, &question.detail].into_iter().chain(&question.artifact_refs);
        Self {
            situation,
            question,
            linked,
            text: text.cloned().collect::<Vec<_>>().join("\n"),
            now,
        }
    }

    fn advance(&self) -> Vec<Record> {
        let is_answered = |record: &&&Record| {
            matches!(record.status, Status::Resolved | Status::Closed)
                || record.assignments().any(|it| it.succeeded())
        };
        if let Some(reply) = self.linked.iter().find(is_answered) {
            let by = reply.assignments().find_map(|it| it.assignee()).unwrap_or(&reply.agent_id);
            return self.settle(by, &reply.detail);
        }
        let of_kind = |kind| self.linked.iter().copied().filter(move |record| record.kind == kind);
        let waiting: Vec<_> = of_kind(Kind::Request).filter(|request| request.blocks()).collect();
        let is_late =
            |request: &&Record| deadline(self.situation, request).is_some_and(|it| it <= self.now);
        let (late, in_time): (Vec<_>, Vec<_>) = waiting.into_iter().partition(is_late);
        let mut records: Vec<_> =
            late.iter().map(|it| it.moved_to(Status::Superseded, self.now)).collect();
        // Once a person has been asked, the matter is theirs, even if they have dismissed it.
        if in_time.is_empty() && of_kind(Kind::HumanEscalation).next().is_none() {
            records.extend(self.ask(of_kind(Kind::Request).count()));
        }
        records
    }

    fn ask(&self, asked_before: usize) -> Vec<Record> {
        let Self { question, now, .. } = *self;
        if let Some(decision) = self.deciding() {
            let policy = Record {
                targets: vec![format!("agent:{}", question.agent_id)],
                detail: format!("Decision {} answers this.", decision.id),
                closure_condition: String::new(),
                ..question.sequel(
                    format!("triage-{}-policy", question.id),
                    Kind::ResolvedByPolicy,
                    now,
                )
            };
            let words =
                if decision.detail.is_empty() { &decision.summary } else { &decision.detail };
            return self.settle(&decision.agent_id, words).into_iter().chain([policy]).collect();
        }
        let next = match self.owner().filter(|_| asked_before < ROUTES) {
            Some(owner) => Record {
                targets: vec![format!("agent:{}", owner.id)],
                ..question.sequel(
                    format!("route-{}-{}", question.id, asked_before + 1),
                    Kind::Request,
                    now,
                )
            },
            None => Record {
                targets: vec![format!("agent:{}", question.agent_id)],
                priority: Priority::High,
                ..question.sequel(format!("escalation-{}", question.id), Kind::HumanEscalation, now)
            },
        };
        vec![question.moved_to(Status::InProgress, now), next]
    }

    /// Closes the question with its answer, which its asker's inbox then shows.
    fn settle(&self, by: &str, words: &str) -> Vec<Record> {
        let answer = Answer { operator: by.into(), text: words.into(), answered_at: self.now };
        let answer = Some(answer).filter(|_| words != self.question.detail);
        let settled = Record { answer, ..self.question.moved_to(Status::Resolved, self.now) };
        let rest = self.linked.iter().filter(|record| record.is_open());
        [settled]
            .into_iter()
            .chain(rest.map(|it| it.moved_to(Status::Superseded, self.now)))
            .collect()
    }

    fn deciding(&self) -> Option<&'a Record> {
        self.situation.coordination.records().rfind(|record| {
            let stands = !matches!(record.status, Status::Superseded | Status::Cancelled);
            let phrases =
                [&record.summary, &record.detail].into_iter().chain(&record.artifact_refs);
            record.kind == Kind::Decision
                && record.agent_id != LAUNCHER
                && stands
                && self.names_any(phrases)
        })
    }

    /// The agent that should know, if there is one besides the asker.
    fn owner(&self) -> Option<&'a Agent> {
        let situation = self.situation;
        let others = || situation.agents().filter(|agent| agent.id != self.question.agent_id);
        let steward = |role| others().find(|agent| agent.role == role);
        let in_docs_queue = || {
            docs_queue(situation).iter().any(|it| self.names_any([&it.id, &it.path, &it.summary]))
        };
        let reported_by = |agent: &&Agent| {
            situation.claims(agent).is_some_and(|claims| {
                let docs = claims.doc_delta.iter().flat_map(|delta| &delta.paths);
                self.names_any(docs.chain(claims.components.iter().map(|it| &it.component_id)))
            })
        };
        let in_summary = || {
            IntegrationSummary::of(situation)
                .lists()
                .iter()
                .any(|(_, items)| self.names_any(*items))
        };
        (steward(Role::Documentation).filter(|_| in_docs_queue()))
            .or_else(|| others().find(|agent| self.names_any(&agent.owned_paths)))
            .or_else(|| others().find(|agent| self.names_any(&agent.components)))
            .or_else(|| others().find(reported_by))
            .or_else(|| steward(Role::Integration).filter(|_| in_summary()))
            .or_else(|| {
                KEYWORDS
                    .iter()
                    .find_map(|(role, words)| steward(*role).filter(|_| self.names_any(*words)))
            })
    }

    fn names_any(&self, phrases: impl IntoIterator<Item: AsRef<str>>) -> bool {
        phrases.into_iter().any(|phrase| mentions(&self.text, phrase.as_ref()))
    }
}
