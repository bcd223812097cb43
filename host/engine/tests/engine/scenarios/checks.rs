//! Checks, which outweigh any claim.

use wave_plan::Check;

use super::wave;
use crate::world::Conduct::*;
use crate::world::{World, plans};

#[test]
fn a_failed_check_outweighs_a_claim_and_reruns_only_its_agent() {
    let lying = || wave("A1 A2").checked("A1").script("A1", [Lies]);
    lying().retries(0).launch("A1&A2 [A1] => 1 A1:check-failed");
    let story = lying().launch("A1&A2 [A1] | A1 [A1] => 0");
    assert_eq!(story.world.state.attempts[1].selected[0].causes[0].evidence, "the check's output");
}

#[test]
fn a_failed_wave_check_reruns_every_builder_before_any_closure_agent() {
    wave("A1 A2 A8")
        .wave_checked()
        .script("A2", [Lies])
        .launch("A1&A2 [all] | A1&A2 [all] A8 => 0");
}

#[test]
fn a_wave_check_lets_its_only_builder_run_even_in_a_closure_stage() {
    wave("E0")
        .agent("E0", plans::make_builder)
        .wave_checked()
        .script("E0", [Lies])
        .launch("[all] E0 [all] | E0 [all] => 0");
}

#[test]
fn checks_run_again_at_the_end_only_if_the_tree_has_changed() {
    wave("A1 A8").checked("A1").wave_checked().launch("A1 [A1] [all] A8 => 0");
    wave("A1 A9").checked("A1").wave_checked().launch("A1 [A1] [all] A9 [A1] [all] => 0");
}

#[test]
fn a_closure_agent_cannot_break_the_build_unnoticed() {
    wave("A1 A0")
        .retries(0)
        .checked("A1")
        .script("A0", [Breaks("A1".into())])
        .launch("A1 [A1] A0 [A1] => 1 A0:check-failed");
}

#[test]
fn a_closure_agents_own_check_is_not_held_against_those_before_it() {
    wave("S1 A9")
        .retries(2)
        .checked("A9")
        .script("A9", [Lies, Lies])
        .launch("S1 A9 [A9] | A9 [A9] | A9 [A9] => 0");
}

#[test]
fn outside_git_anything_may_have_changed() {
    let outside = || wave("A1 A8").checked("A1").with(|it| it.workspace.is_outside_git = true);
    outside().launch("A1 [A1] A8 [A1] => 0");
    outside().launch("A1 [A1] A8 [A1]").launch("[A1] => 0");
}

#[test]
fn fails_before_must_fail_on_the_starting_tree() {
    let proving = |command| {
        let check = Check { fails_before: true, ..plans::check(command) };
        wave("A1").retries(0).agent("A1", |agent| agent.checks.push(check))
    };
    proving("A1").launch("A1 [A1] [A1 on base] => 0");
    proving("true").launch("A1 [true] [true on base] => 1 A1:check-failed");
}

#[test]
fn a_failed_process_is_not_checked() {
    wave("A1").retries(0).checked("A1").script("A1", [Exits(3)]).launch("A1 => 1 A1:3");
}

#[test]
fn a_check_that_loses_its_watcher_gets_one_more_try() {
    let lost = || wave("A1").retries(0).checked("A1").launch("A1 [A1]").with(World::lose_watchers);
    lost().goes_on("[A1] => 0");
    lost().goes_on("[A1]").with(World::lose_watchers).goes_on("=> 1 A1:check-failed");
}

#[test]
fn nobody_is_rerun_over_a_check_that_the_operator_has_mended_or_removed() {
    let failed = || {
        wave("A1")
            .retries(0)
            .wave_checked()
            .script("A1", [Lies])
            .launch("A1 [all] => 1 A1:check-failed")
    };
    failed().launch("[all] A1 [all] => 0");
    failed().with(|world| world.workspace.mend_everything()).launch("[all] => 0");
    failed().with(|world| world.plan.wave.checks.clear()).launch("=> 0");
}
