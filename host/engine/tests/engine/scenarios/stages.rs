//! The order of work within an attempt, and the stages that can be skipped.

use std::time::Duration;

use wave_engine::Status;
use wave_plan::ClosureRules;

use super::{Story, wave};
use crate::world::Conduct::{self, *};
use crate::world::plans;

const DESIGN_BLOCKED: &str =
    "[wave-design] state=blocked decisions=0 assumptions=0 open_questions=1";
const DESIGN_READY: &str =
    "[wave-design] state=ready-for-implementation decisions=1 assumptions=0 open_questions=0";

#[test]
fn design_comes_first_then_building_then_one_closure_agent_at_a_time() {
    wave("A0 A9 A8 S1 S2 E0 A1 A2 H1 D1")
        .retries(0)
        .launch("H1/design&D1/design A1&A2&H1 E0 S1 S2 A8 A9 A0 => 0");
}

#[test]
fn agents_that_own_the_same_file_take_turns() {
    wave("A1 A2 A3")
        .agent("A2", |it| it.owned_paths = vec!["src/A1.rs".into(), "src/A2.rs".into()])
        .launch("A1&A3 A2 => 0");
}

#[test]
fn parallel_starts_are_staggered() {
    wave("A1 A2 A3 A0")
        .with(|world| world.options.stagger = Duration::from_secs(2))
        .launch("A1 ~2s A2 ~2s A3 A0 => 0");
}

#[test]
fn nothing_is_built_on_a_failed_design() {
    wave("D1 A1").retries(0).script("D1", [Objects]).launch("D1/design => 1 D1:design-blocked");
    wave("D1 A1").script("D1", [ForgetsFiles]).launch("D1/design | D1/design A1 => 0");
}

#[test]
fn a_hybrid_steward_must_satisfy_both_gates() {
    wave("H1").script("H1", [Good, Objects]).launch("H1/design H1 | H1 => 0");
    wave("H1")
        .script("H1", [Good, Says(DESIGN_BLOCKED)])
        .launch("H1/design H1 | H1/design H1 => 0");
    wave("H1")
        .script("H1", [Good, Says("[wave-design] state=blocked")])
        .launch("H1/design H1 | H1/design H1 => 0");
}

#[test]
fn a_new_design_pass_cannot_lean_on_an_older_claim() {
    wave("H1")
        .retries(0)
        .script("H1", [Good, Says(DESIGN_READY), Silent])
        .launch("H1/design H1 => 0")
        .rerun("H1")
        .launch("H1/design => 1 H1:missing-wave-design");
}

#[test]
fn a_failed_stage_stops_the_sweep() {
    let objecting = |id| wave("A1 E0 S1 A8 A9 A0").retries(0).script(id, [Objects]);
    objecting("E0").launch("A1 E0 => 1 E0:cont-eval-blocked");
    objecting("S1").launch("A1 E0 S1 => 1 S1:security-blocked");
    objecting("A8").launch("A1 E0 S1 A8 => 1 A8:integration-needs-more-work");
    objecting("A9").launch("A1 E0 S1 A8 A9 => 1 A9:doc-closure-open");
}

#[test]
fn every_reviewer_is_judged_before_the_next_stage_whoever_ran_last() {
    wave("S1 S2 A8")
        .retries(0)
        .script("S2", [Objects])
        .launch("S1 S2")
        .agent("S1", |agent| agent.fingerprint = "edited".into())
        .launch("S1 => 1 S2:security-blocked");
}

#[test]
fn a_silent_steward_is_not_closure() {
    wave("A1 A8 A9")
        .retries(0)
        .script("A9", [Silent])
        .launch("A1 A8 A9 => 1 A9:missing-doc-closure");
}

#[test]
fn a_stale_matrix_is_the_documentation_stewards_fault() {
    wave("A1 A9 A0")
        .with(|world| plans::promote(&mut world.plan, |agent| agent.builder))
        .script("A9", [ForgetsFiles])
        .launch("A1 A9 | A9 A0 => 0");
}

#[test]
fn a_required_stage_with_no_agent_blocks() {
    ruled("A1", |rules| rules.require_cont_qa = true).launch("A1 => 43 missing-closure-run");
}

#[test]
fn a_proof_gap_in_a_stage_is_forwarded_and_the_retry_resumes_there() {
    let warning = |story: &Story| {
        let record = story.world.coordination.get("wave-0-closure-gap-cont-eval-E0-attempt-1");
        record.map(|record| (record.status, record.targets.join(" ")))
    };
    let story = wave("A1 E0 A8 A0")
        .agent("E0", plans::make_builder)
        .script("E0", [Says(Conduct::PROOF_GAP)])
        .launch("A1 E0 A8");
    assert_eq!(warning(&story), Some((Status::Open, "agent:A8 agent:A0".into())));
    let story = story.goes_on("A0 | E0 A8 A0 => 0");
    assert_eq!(warning(&story).unwrap().0, Status::Superseded);
}

fn ruled(ids: &str, change: impl FnOnce(&mut ClosureRules)) -> Story {
    wave(ids).with(|world| change(&mut world.plan.wave.closure))
}

fn auto_closing() -> Story {
    ruled("A1 A8 A9 A0", |rules| {
        rules.require_cont_qa = true;
        rules.infer_integration = true;
        rules.auto_doc_no_change = true;
        rules.skip_cont_qa = true;
    })
}

#[test]
fn stages_with_nothing_to_judge_are_skipped_and_satisfy_their_gates() {
    auto_closing().launch("A1 -integration -documentation -cont-qa => 0");
}

#[test]
fn an_agent_with_a_check_of_its_own_is_not_skipped() {
    auto_closing().checked("A9").launch("A1 -integration A9 [A9] A0 [A9] => 0");
}

#[test]
fn a_stage_with_something_to_judge_runs_and_so_does_qa() {
    auto_closing().script("A1", [Says(Conduct::OPS_GAP)]).launch("A1 A8 -documentation A0 => 0");
    auto_closing().script("A1", [Says(Conduct::SHARED_DOCS)]).launch("A1 -integration A9 A0 => 0");
}

#[test]
fn a_matrix_that_is_already_right_needs_no_steward() {
    ruled("A1 A9", |rules| rules.auto_doc_projection = true)
        .with(|world| plans::promote(&mut world.plan, |agent| agent.builder))
        .launch("A1 A9 => 0")
        .launch("-documentation => 0");
}

#[test]
fn a_skip_lapses_when_earlier_work_is_done_again() {
    auto_closing()
        .script("A1", [Good, Says(Conduct::OPS_GAP)])
        .launch("A1 -integration")
        .agent("A1", |agent| agent.fingerprint = "edited".into())
        .launch("A1 A8 -documentation A0 => 0");
}

#[test]
fn a_stage_that_was_asked_for_is_not_skipped() {
    auto_closing().rerun("A8").launch("A1 A8 -documentation A0 => 0");
}
