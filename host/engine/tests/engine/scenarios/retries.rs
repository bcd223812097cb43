//! Who runs again after a failure, on what, and the exit code when nobody does.

use wave_engine::{Ending, Status};

use super::{Story, wave};
use crate::world::Conduct::*;
use crate::world::plans;

#[test]
fn a_retry_runs_only_what_failed_and_keeps_the_stage_order() {
    wave("A1 A2 A8 A9 A0").script("A2", [Silent]).launch("A1&A2 | A2 A8 A9 A0 => 0");
    wave("A1 A8 A9 A0").script("A9", [Objects]).launch("A1 A8 A9 | A9 A0 => 0");
}

#[test]
fn every_builders_fault_is_reported_at_once() {
    wave("A1 A2 A3")
        .retries(0)
        .script("A1", [Silent])
        .script("A2", [Objects])
        .script("A3", [ForgetsFiles])
        .launch("A1&A2&A3 => 1 A1:missing-wave-proof A2:wave-proof-gap A3:missing-deliverable");
}

#[test]
fn without_a_contract_only_deliverables_are_owed() {
    let free =
        |run| wave("A1").retries(0).agent("A1", |it| it.exit_contract = None).script("A1", [run]);
    free(Silent).launch("A1 => 0");
    free(ForgetsFiles).launch("A1 => 1 A1:missing-deliverable");
}

#[test]
fn a_satisfied_owner_is_not_blamed_for_its_sibling() {
    wave("A1 A2 A9")
        .with(|world| plans::promote(&mut world.plan, |agent| agent.builder))
        .agent("A2", |agent| agent.exit_contract = None)
        .script("A2", [Silent])
        .launch("A1&A2 | A2 A9 => 0");
}

#[test]
fn only_a_qa_verdict_exits_with_42() {
    let qa = |run| wave("A1 A0").retries(0).script("A0", [run]);
    qa(Objects).launch("A1 A0 => 42 A0:cont-qa-blocked");
    qa(ForgetsFiles).launch("A1 A0 => 1 A0:missing-cont-qa-report");
}

#[test]
fn a_crash_is_retried_only_as_often_as_allowed() {
    let crash = Ends(Ending::Failed { message: "timed out".into() });
    wave("A1").retries(2).script("A1", vec![crash; 9]).launch("A1 | A1 | A1 => 1 A1:1");
}

#[test]
fn a_retried_agent_gets_a_repair_request_for_as_long_as_the_attempt_lasts() {
    let request = |story: &Story| {
        let record = story.world.coordination.get("repair-wave-0-attempt-1-A1").unwrap();
        (record.summary.clone(), record.status, record.blocks())
    };
    let story = wave("A1").script("A1", [Objects]).launch("A1 | A1");
    assert_eq!(request(&story), ("Repair A1: wave-proof-gap".into(), Status::Open, false));
    assert_eq!(request(&story.goes_on("=> 0")).1, Status::Resolved);
}

#[test]
fn a_hybrid_steward_that_fails_in_two_ways_gets_one_repair_request() {
    wave("H1")
        .retries(2)
        .script("H1", [Good, Objects, Objects])
        .launch("H1/design H1")
        .rerun("H1")
        .goes_on("| H1/design | H1/design H1 => 0");
}

fn with_fallbacks(ids: &str) -> Story {
    wave(ids).with(|world| {
        let agents = world.plan.wave.agents.iter_mut();
        agents.for_each(|agent| plans::run_on(agent, &["codex", "claude", "opencode"]));
    })
}

fn without(story: Story, executor: &str) -> Story {
    story.with(|world| world.options.uninstalled.insert("A1".into(), [executor.into()].into()))
}

#[test]
fn a_failed_agent_moves_along_its_chain_and_stays_at_the_end() {
    with_fallbacks("A1")
        .retries(3)
        .script("A1", [Silent, Silent, Silent])
        .launch("A1 | A1@claude | A1@opencode | A1@opencode => 0");
}

#[test]
fn an_executor_that_is_not_installed_is_passed_over() {
    without(with_fallbacks("A1"), "codex").launch("A1@claude => 0");
    without(with_fallbacks("A1"), "claude").script("A1", [Silent]).launch("A1 | A1@opencode => 0");
}

#[test]
fn fallbacks_keep_to_the_runtime_mix_and_take_a_place_once_it_is_free() {
    with_fallbacks("A1 A2")
        .retries(2)
        .with(|world| world.plan.lane.runtime_mix.insert("claude".into(), 1))
        .script("A1", [Silent, Silent])
        .script("A2", [Silent, Silent])
        .launch("A1&A2 | A1@claude&A2@opencode | A1@opencode&A2@claude => 0");
}

#[test]
fn a_fallback_that_never_got_its_turn_is_not_given_up() {
    with_fallbacks("D1 A1")
        .retries(2)
        .script("A1", [Silent])
        .script("D1", [Good, Objects])
        .launch("D1/design A1")
        .rerun("D1")
        .goes_on("| D1/design | D1/design@claude A1@claude => 0");
}

#[test]
fn a_shared_failure_moves_nobody() {
    with_fallbacks("A1 A2")
        .wave_checked()
        .script("A1", [Lies])
        .launch("A1&A2 [all] | A1&A2 [all] => 0");
}
