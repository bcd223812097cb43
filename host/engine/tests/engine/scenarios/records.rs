//! Blockers, requests and questions.

use wave_engine::{Kind, Severity};

use super::{Story, wave};
use crate::world::Conduct::*;

impl Story {
    fn posted(self, kind: Kind, severity: Severity, target: Option<&str>) -> Self {
        self.with(|world| world.post("A1", kind, severity, target))
    }

    fn resolved(self) -> Self {
        self.with(|world| world.resolve(|_| true))
    }
}

#[test]
fn a_hard_blocker_stops_the_launch_before_closure_and_costs_no_rerun() {
    wave("A1 A0")
        .launch("A1")
        .posted(Kind::Blocker, Severity::Hard, None)
        .goes_on("=> 43 A1:blocker-open")
        .launch("=> 43 A1:blocker-open")
        .resolved()
        .launch("A0 => 0");
}

#[test]
fn a_hard_blocker_counts_up_to_the_last_moment() {
    wave("A1 A0")
        .launch("A1 A0")
        .posted(Kind::Blocker, Severity::ProofCritical, None)
        .goes_on("=> 43 A1:blocker-open");
}

#[test]
fn a_soft_blocker_only_steers_the_retry_of_a_failure() {
    let soft = || wave("A1 A2 A3").posted(Kind::Blocker, Severity::Soft, None);
    soft().launch("A1&A2&A3 => 0");
    soft().script("A2", [Silent]).launch("A1&A2&A3 | A1&A2 => 0");
    soft().launch("A1&A2&A3").rerun("A3").goes_on("| A3 => 0");
}

#[test]
fn an_advisory_blocker_does_nothing() {
    wave("A1 A2")
        .posted(Kind::Blocker, Severity::Advisory, None)
        .script("A2", [Silent])
        .launch("A1&A2 | A2 => 0");
}

#[test]
fn a_question_for_a_person_rules_out_a_retry() {
    wave("A1")
        .posted(Kind::HumanFeedback, Severity::Hard, None)
        .script("A1", [Objects])
        .launch("A1 => 43 A1:wave-proof-gap A1:human-feedback-open");
}

#[test]
fn an_unanswered_request_reruns_its_assignee() {
    wave("A1 A2 A0")
        .posted(Kind::Request, Severity::Soft, Some("A2"))
        .script("A2", [IgnoresRequests])
        .launch("A1&A2 | A2 A0 => 0");
}

#[test]
fn a_request_that_nobody_can_take_blocks() {
    wave("A1 A0")
        .posted(Kind::Request, Severity::Soft, Some("nobody"))
        .launch("A1 => 43 A1:helper-assignment-unresolved");
}

#[test]
fn a_request_to_a_closure_agent_waits_for_its_stage() {
    wave("A1 A8 A0")
        .with(|world| world.plan.wave.closure.infer_integration = true)
        .posted(Kind::Request, Severity::Soft, Some("A8"))
        .launch("A1 A8 A0 => 0");
}
