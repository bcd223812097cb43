//! The open records that keep a wave from closing.

use wave_plan::{Agent, Role};

use super::Gate;
use super::result::{Failure, finding};
use crate::text::clip;
use crate::{Assignment, Contradiction, Direction, Kind, Record, Situation};

pub(super) fn assignments(situation: Situation<'_>) -> Vec<Failure> {
    let mut blocking: Vec<_> = situation.coordination.blocking_assignments().collect();
    let assignee = |it: &Assignment<'_>| situation.wave().agent(it.assignee()?);
    blocking.sort_by_key(|assignment| assignee(assignment).is_some());
    let judge = |assignment: Assignment<'_>| {
        let gate = Gate::HelperAssignmentBarrier;
        let request = assignment.request;
        match assignee(&assignment) {
            Some(agent) => {
                let what = format!("{} has not answered request", agent.id);
                about(request, gate, "helper-assignment-open", &what).blaming([agent])
            }
            None => Failure {
                evidence: assignment.route.detail.clone(),
                ..about(request, gate, "helper-assignment-unresolved", "nobody can take request")
            },
        }
    };
    let requests = situation.coordination.blocking(Kind::Request);
    let unaddressed =
        requests.filter(|it| it.is_routed() && it.targets.is_empty()).map(|request| {
            about(
                request,
                Gate::HelperAssignmentBarrier,
                "helper-assignment-unresolved",
                "no target is named in request",
            )
        });
    unaddressed.chain(blocking.into_iter().map(judge)).collect()
}

pub(super) fn dependencies(situation: Situation<'_>) -> Vec<Failure> {
    let tickets = situation.coordination.dependencies.iter().filter(|ticket| ticket.blocking);
    let mut failures: Vec<_> = tickets
        .map(|ticket| {
            let assignee =
                ticket.assigned_agent_id.as_ref().and_then(|id| situation.wave().agent(id));
            let code = match (ticket.direction, assignee) {
                (Direction::Inbound, None) => "dependency-assignment-unresolved",
                _ => "dependency-open",
            };
            let owner_wave =
                ticket.owner_wave.map(|wave| format!(" wave {wave}")).unwrap_or_default();
            let detail = format!(
                "lane {}{owner_wave} owes ticket {} to lane {}: {}",
                ticket.owner_lane,
                ticket.id,
                ticket.requester_lane,
                clip(&ticket.summary, 160)
            );
            let failure = Failure::new(Gate::DependencyBarrier, finding(code, detail));
            Failure { record_id: Some(ticket.id.clone()), ..failure.blaming(assignee) }
        })
        .collect();
    failures.sort_by_key(|failure| failure.status_code == "dependency-open");
    failures
}

pub(super) fn blockers(situation: Situation<'_>) -> Vec<Failure> {
    let hard = situation.coordination.blocking(Kind::Blocker).filter(|it| it.blocks_hard());
    hard.map(|it| about(it, Gate::BlockerBarrier, "blocker-open", "nobody has resolved blocker"))
        .collect()
}

/// The parties are run again to settle it, and with no parties, the integration steward.
pub(super) fn contradictions(situation: Situation<'_>) -> Vec<Failure> {
    let judge = |contradiction: &Contradiction| {
        let id = &contradiction.contradiction_id;
        let detail = format!(
            "{id} is open: {}. Once it is settled: wave control contradiction resolve --id {id}",
            contradiction.describe()
        );
        let settles_it = |agent: &&Agent| match contradiction.parties.as_slice() {
            [] => agent.role == Role::Integration,
            parties => parties.iter().any(|party| party.agent_id == agent.id),
        };
        Failure::new(Gate::Integration, finding("integration-contradiction-open", detail))
            .blaming(situation.agents().filter(settles_it))
    };
    situation.state.contradictions.values().filter(|it| it.blocks()).map(judge).collect()
}

pub(super) fn questions(situation: Situation<'_>) -> Vec<Failure> {
    let coordination = situation.coordination;
    let follow_ups =
        || coordination.blocking(Kind::Request).filter(|it| coordination.is_follow_up(it));
    let open = |record: &Record, code, what| {
        let asked = follow_ups().filter(|it| it.id == record.id || it.is_linked_to(&record.id));
        let asked = asked.flat_map(Record::assignments).filter_map(|it| it.assignee());
        let asked = asked.filter_map(|id| situation.wave().agent(id));
        about(record, Gate::ClarificationBarrier, code, what).blaming(asked)
    };
    let clarifications = coordination.blocking(Kind::ClarificationRequest);
    let clarifications =
        clarifications.map(|it| open(it, "clarification-open", "nobody has answered"));
    let follow_ups =
        follow_ups().map(|it| open(it, "clarification-follow-up-open", "nobody has answered"));
    clarifications.chain(follow_ups).chain(human_questions(situation)).collect()
}

pub(super) fn human_questions(situation: Situation<'_>) -> impl Iterator<Item = Failure> {
    let waiting = situation.coordination.records().filter(|it| it.kind.is_human() && it.blocks());
    waiting.map(unanswered)
}

/// The failure that an open question to a person amounts to.
pub fn unanswered(question: &Record) -> Failure {
    about(question, Gate::ClarificationBarrier, "human-feedback-open", "a person must answer")
}

fn about(record: &Record, gate: Gate, code: &str, what: &str) -> Failure {
    let detail =
        format!("{what} {} from {}: {}", record.id, record.agent_id, clip(record.title(), 160));
    Failure {
        agent_id: Some(record.agent_id.clone()),
        record_id: Some(record.id.clone()),
        evidence: record.ruling.as_ref().map(|ruling| ruling.reason.clone()).unwrap_or_default(),
        ..Failure::new(gate, finding(code, detail))
    }
}
