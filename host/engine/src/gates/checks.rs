//! The checks that the host has run. A result counts only for the workspace that it ran on.

use wave_plan::{Agent, Check};

use super::Gate;
use super::result::{Failure, finding};
use crate::{CheckExit, CheckRun, Pass, Situation, WaveState};

/// What is known about a check on the workspace as it is now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CheckStanding<'a> {
    /// It has to be run.
    Due {
        /// On the base tree, where it must fail.
        on_base: bool,
    },
    /// This run went against it.
    Failed(&'a CheckRun),
    /// It holds.
    Passed,
}

/// What is known about a check on the workspace as it is now.
pub fn check_standing<'a>(state: &'a WaveState, check: &Check) -> CheckStanding<'a> {
    let sides: &[bool] = if check.fails_before { &[false, true] } else { &[false] };
    for &on_base in sides {
        match deciding_run(state, check, on_base) {
            None => return CheckStanding::Due { on_base },
            Some(run) if !went_well(run) => return CheckStanding::Failed(run),
            Some(_) => {}
        }
    }
    CheckStanding::Passed
}

/// A check that could not be run says nothing about the work, so it gets a second try.
fn deciding_run<'a>(state: &'a WaveState, check: &Check, on_base: bool) -> Option<&'a CheckRun> {
    let is_this = |run: &&CheckRun| run.start.on_base == on_base && run.start.check == *check;
    let mut runs = state.checks.iter().rev().filter(is_this);
    let latest = runs.next().filter(|run| still_counts(state, run))?;
    let is_broken = latest.result().is_some_and(|it| matches!(it.exit, CheckExit::Broken(_)));
    (!is_broken || runs.any(|earlier| still_counts(state, earlier))).then_some(latest)
}

/// A pass outlasts agents and launchers that left the tree as it was. A failure does not, since
/// something that git ignores may have been mended.
fn still_counts(state: &WaveState, run: &CheckRun) -> bool {
    let has_verdict = run.result().is_some_and(|result| result.exit != CheckExit::Interrupted);
    let same_tree = run.start.tree == state.observation.tree;
    let untouched = run.started > state.last_agent_start.max(state.disturbed);
    has_verdict && same_tree && (untouched || went_well(run) && run.start.tree.is_some())
}

fn went_well(run: &CheckRun) -> bool {
    run.result().is_some_and(|result| match result.exit {
        CheckExit::Code(code) => (code != 0) == run.start.on_base,
        CheckExit::TimedOut => run.start.on_base,
        CheckExit::Interrupted | CheckExit::Broken(_) => false,
    })
}

/// Every check that closure needs: those of the agents that ran, then the wave's.
pub(crate) fn due_checks(situation: Situation<'_>) -> impl Iterator<Item = &Check> {
    let ran = situation.agents().filter(move |agent| situation.result(agent).is_some());
    ran.flat_map(|agent| &agent.checks).chain(&situation.wave().checks)
}

pub(super) fn all(situation: Situation<'_>) -> Vec<Failure> {
    let ran = situation.agents().filter(|agent| situation.result(agent).is_some());
    let failed = ran.filter_map(|agent| of_agent(situation, agent)).chain(of_wave(situation));
    let is_due = |check: &&Check| {
        matches!(check_standing(situation.state, check), CheckStanding::Due { .. })
    };
    let unrun = due_checks(situation).filter(is_due).map(|check| {
        let detail = format!("`{}` has not been run on the final tree", check.command);
        Failure::new(Gate::Checks, finding("check-not-run", detail))
    });
    failed.chain(unrun).collect()
}

pub(super) fn of_agent(situation: Situation<'_>, agent: &Agent) -> Option<Failure> {
    let failure = agent.checks.iter().find_map(|check| failure(situation, check))?;
    Some(Failure { pass: Pass::last(agent), ..failure.blaming([agent]) })
}

/// In a shared checkout nobody can tell whose change broke a wave check, so every builder is
/// asked to look.
pub(super) fn of_wave(situation: Situation<'_>) -> Vec<Failure> {
    let builders = || situation.agents().filter(|agent| agent.builder);
    let failed = situation.wave().checks.iter().filter_map(|check| failure(situation, check));
    let blame = |failure: Failure| {
        let failure = failure.blaming(builders());
        Failure { agent_id: failure.agent_id.filter(|_| failure.rerun.len() == 1), ..failure }
    };
    failed.map(blame).collect()
}

fn failure(situation: Situation<'_>, check: &Check) -> Option<Failure> {
    let CheckStanding::Failed(run) = check_standing(situation.state, check) else { return None };
    let result = run.result()?;
    let what = match &result.exit {
        CheckExit::Code(0) => "passes without the change, so it proves nothing".into(),
        CheckExit::Code(code) => format!("exited with {code}"),
        CheckExit::TimedOut => format!("was stopped after {}s", check.timeout_seconds),
        CheckExit::Interrupted => "was interrupted".into(),
        CheckExit::Broken(cause) => format!("could not be run: {cause}"),
    };
    Some(Failure {
        evidence: result.tail.clone(),
        check: Some(check.clone()),
        job: Some(run.start.job.clone()),
        ..Failure::new(Gate::Checks, finding("check-failed", format!("`{}` {what}", check.command)))
    })
}
