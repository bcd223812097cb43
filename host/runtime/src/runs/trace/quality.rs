//! How well a wave has gone so far, in numbers that compare across runs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::{Value, json};
use wave_engine::markers::VerdictState;
use wave_engine::summaries::{DocsKind, IntegrationSummary, docs_queue};
use wave_engine::{Gate, Kind, LAUNCHER, Record, Situation, Status, Time, capability_of, gates};
use wave_plan::{Agent, Role};

/// The quality of a wave whose latest attempt ended at `at`.
pub(super) fn quality(situation: Situation<'_>, at: Time) -> Value {
    let Situation { state, coordination, .. } = situation;
    let of_kind =
        |kind| coordination.records().filter(move |it| it.kind == kind && it.agent_id != LAUNCHER);
    let unresolved = |kind| of_kind(kind).filter(|record| record.is_open()).count();
    let settled =
        |kind| of_kind(kind).filter(|it| matches!(it.status, Status::Resolved | Status::Closed));
    let lifetime = |record: &Record| (record.created_at, record.updated_at);
    let first_ack = |request: &Record| {
        let acks = of_kind(Kind::Ack).filter(|ack| ack.depends_on.contains(&request.id));
        Some((request.created_at, acks.map(|ack| ack.created_at).min()?))
    };
    let builders: Vec<_> = situation.agents().filter(|agent| agent.builder).collect();
    let proven = builders.iter().filter(|it| gates::first_fault(situation, it).is_none()).count();
    let are_docs_closed = gates::evaluate(situation, Gate::Documentation).ok;
    let docs = docs_queue(situation).into_iter().filter(|item| item.kind != DocsKind::OwnedDoc);
    let selections = state.attempts.iter().flat_map(|attempt| &attempt.selected);
    let verdicts = |agent: &Agent| -> Vec<VerdictState> {
        let results = state.runs_of(&agent.id).iter().filter_map(|run| run.result());
        results.filter_map(|it| Some(it.report.claims.verdict.as_ref()?.verdict)).collect()
    };
    let has_reversed = |agent| verdicts(agent).windows(2).any(|pair| pair[0] != pair[1]);
    let (timing, millis) = (coordination.timing(at), |age: Duration| age.as_millis() as u64);
    let fallbacks = selections.filter(|it| it.fallback.is_some()).count();
    let starts = state.runs.values().map(Vec::len).sum::<usize>();
    let escalations = || coordination.records().filter(|it| it.kind == Kind::HumanEscalation);
    let is_escalated = |question: &&Record| escalations().any(|it| it.is_linked_to(&question.id));
    let for_capability =
        coordination.blocking_assignments().filter(|it| capability_of(&it.route.target).is_some());
    let tickets = || coordination.dependencies.iter();
    let met = tickets().filter(|it| matches!(it.status, Status::Resolved | Status::Closed));
    let has_passed = state.attempts.last().is_some_and(|attempt| attempt.failures().is_empty());
    json!({
        "attempt": state.attempts.last().map(|attempt| attempt.number),
        "unresolvedRequestCount": unresolved(Kind::Request),
        "unresolvedClarificationCount": unresolved(Kind::ClarificationRequest),
        "humanEscalationCount": escalations().count(),
        "openHumanEscalationCount": escalations().filter(|it| it.is_open()).count(),
        "orchestratorResolvedClarificationCount": settled(Kind::ClarificationRequest).filter(|it| !is_escalated(it)).count(),
        "helperTaskAssignmentCount": coordination.assignments().filter(|it| it.assignee().is_some()).count(),
        "openCapabilityRequestCount": for_capability.count(),
        "openRequiredDependencyCount": tickets().filter(|it| it.blocking).count(),
        "contradictionCount": IntegrationSummary::of(situation).conflicting_claims.len(),
        "documentationDriftCount": if are_docs_closed { 0 } else { docs.count() },
        "runtimeFallbackCount": fallbacks,
        "runtimeFallbackRate": ratio(fallbacks, starts.max(1)),
        "overdueAckCount": timing.overdue_acks.len(),
        "overdueClarificationCount": timing.stale_clarifications.len(),
        "oldestOpenCoordinationAgeMs": timing.oldest_open.map(millis),
        "oldestUnackedRequestAgeMs": timing.oldest_unacknowledged.map(millis),
        "proofCompletenessRatio": ratio(proven, builders.len()),
        "relaunchCountByRole": relaunches(situation, |agent, _| agent.role.to_string()),
        "relaunchCountByExecutor": relaunches(situation, |_, executor| executor.into()),
        "meanTimeToFirstAckMs": mean_millis(of_kind(Kind::Request).filter_map(first_ack)),
        "meanTimeToResolutionMs": mean_millis(settled(Kind::Request).map(lifetime)),
        "meanTimeToDependencyResolutionMs": mean_millis(met.map(|it| (it.created_at, it.updated_at))),
        "meanTimeToBlockerResolutionMs": mean_millis(settled(Kind::Blocker).map(lifetime)),
        "contQaReversal": situation.with_role(Role::ContQa).any(has_reversed),
        "finalRecommendation": if has_passed { "pass" } else { "blocked" },
    })
}

/// To two decimals, which JSON keeps exactly. With nothing to prove, all is proven.
fn ratio(part: usize, whole: usize) -> f64 {
    (100 * part).checked_div(whole).map_or(1.0, |percent| percent as f64 / 100.0)
}

/// How often agents ran in another attempt after their first, counted under `key`.
fn relaunches(
    situation: Situation<'_>,
    key: impl Fn(&Agent, &str) -> String,
) -> BTreeMap<String, u32> {
    let mut counts = BTreeMap::new();
    for agent in situation.agents() {
        let mut attempts = BTreeSet::new();
        let runs = situation.state.runs_of(&agent.id).iter();
        for run in runs.filter(|run| attempts.insert(run.start.attempt)).skip(1) {
            *counts.entry(key(agent, &run.start.executor)).or_default() += 1;
        }
    }
    counts
}

fn mean_millis(spans: impl Iterator<Item = (Time, Time)>) -> Option<u64> {
    let millis: Vec<_> = spans.map(|(from, to)| to.since(from).as_millis() as u64).collect();
    millis.iter().sum::<u64>().checked_div(millis.len() as u64)
}
