//! The checks that the host has run. A result counts only for the workspace that it ran on.

use wave_plan::{Agent, Check};

use super::Gate;
use super::blame::{Blame, blame, closers_at_fault};
use super::result::{Failure, finding};
use crate::{CheckExit, CheckRun, Pass, Revision, Situation, WaveState};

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

/// A check, and the files to run it on.
#[derive(Clone, Copy)]
pub(crate) struct Trial<'a> {
    pub(crate) check: &'a Check,
    pub(crate) tree: Option<&'a str>,
    /// `None` in a shared checkout.
    pub(crate) commit: Option<&'a str>,
}

impl<'a> Trial<'a> {
    pub(crate) fn at(check: &'a Check, revision: &'a Revision) -> Self {
        Self { check, tree: Some(&revision.tree), commit: Some(&revision.commit) }
    }

    /// On everybody's work together.
    fn merged(situation: Situation<'a>, check: &'a Check) -> Self {
        match situation.branch() {
            Some(branch) => Self::at(check, branch.head()),
            None => Self { check, tree: situation.state.observation.tree.as_deref(), commit: None },
        }
    }

    pub(crate) fn standing<'s>(self, state: &'s WaveState) -> CheckStanding<'s> {
        let sides: &[bool] = if self.check.fails_before { &[false, true] } else { &[false] };
        for &on_base in sides {
            match deciding_run(state, self, on_base) {
                None => return CheckStanding::Due { on_base },
                Some(run) if !went_well(run) => return CheckStanding::Failed(run),
                Some(_) => {}
            }
        }
        CheckStanding::Passed
    }
}

/// What is known about a check on the workspace as it was last seen.
pub fn check_standing<'a>(state: &'a WaveState, check: &Check) -> CheckStanding<'a> {
    Trial { check, tree: state.observation.tree.as_deref(), commit: None }.standing(state)
}

/// Whether the command passes on the trial's tree, if that is known.
pub(super) fn verdict(state: &WaveState, trial: Trial<'_>) -> Option<bool> {
    deciding_run(state, trial, false).map(went_well)
}

/// A check that could not be run says nothing about the work, so it gets a second try.
fn deciding_run<'a>(state: &'a WaveState, trial: Trial<'_>, on_base: bool) -> Option<&'a CheckRun> {
    let is_this = |CheckRun { start, .. }: &&CheckRun| {
        start.on_base == on_base
            && start.tree.as_deref() == trial.tree
            && start.check == *trial.check
    };
    let mut runs = state.checks.iter().rev().filter(is_this);
    let latest = runs.next().filter(|run| still_counts(state, run))?;
    let is_broken = latest.result().is_some_and(|it| matches!(it.exit, CheckExit::Broken(_)));
    (!is_broken || runs.any(|earlier| still_counts(state, earlier))).then_some(latest)
}

/// A pass outlasts agents and launchers that left the tree as it was. A failure does not, since
/// something that git ignores may have been mended. No agent works in the host's own worktree, so
/// there a failure lasts until the next attempt.
fn still_counts(state: &WaveState, run: &CheckRun) -> bool {
    let has_verdict = run.result().is_some_and(|result| result.exit != CheckExit::Interrupted);
    let touched = match run.start.commit {
        Some(_) => state.attempts.last().map(|attempt| attempt.started).unwrap_or_default(),
        None => state.last_agent_start.max(state.disturbed),
    };
    has_verdict && (run.started > touched || went_well(run) && run.start.tree.is_some())
}

/// Whether a run has ended as it should: on the base tree, by failing.
pub fn went_well(run: &CheckRun) -> bool {
    run.result().is_some_and(|result| match result.exit {
        CheckExit::Code(code) => (code != 0) == run.start.on_base,
        CheckExit::TimedOut => run.start.on_base,
        CheckExit::Interrupted | CheckExit::Broken(_) => false,
    })
}

/// An agent's checks: on its own work until that has landed, and then on everybody's.
pub(crate) fn trials_of<'a>(
    situation: Situation<'a>,
    agent: &'a Agent,
) -> impl Iterator<Item = Trial<'a>> {
    let unlanded = situation.unlanded_work(agent, Pass::last(agent));
    agent.checks.iter().map(move |check| match unlanded {
        Some(changes) => Trial::at(check, &changes.candidate),
        None => Trial::merged(situation, check),
    })
}

pub(crate) fn wave_trials(situation: Situation<'_>) -> impl Iterator<Item = Trial<'_>> {
    situation.wave().checks.iter().map(move |check| Trial::merged(situation, check))
}

/// Every check that closure needs: those of the agents that ran, then the wave's.
pub(crate) fn due_trials(situation: Situation<'_>) -> impl Iterator<Item = Trial<'_>> {
    let ran = situation.agents().filter(move |agent| situation.result(agent).is_some());
    ran.flat_map(move |agent| trials_of(situation, agent)).chain(wave_trials(situation))
}

pub(super) fn all(situation: Situation<'_>) -> Vec<Failure> {
    let ran = situation.agents().filter(|agent| situation.result(agent).is_some());
    let failed = ran.filter_map(|agent| of_agent(situation, agent)).chain(of_wave(situation));
    let is_due = |it: &Trial<'_>| matches!(it.standing(situation.state), CheckStanding::Due { .. });
    let unrun = due_trials(situation).filter(is_due).map(|trial| {
        let detail = format!("`{}` has not been run on the final tree", trial.check.command);
        Failure::new(Gate::Checks, finding("check-not-run", detail))
    });
    failed.chain(unrun).collect()
}

pub(super) fn of_agent(situation: Situation<'_>, agent: &Agent) -> Option<Failure> {
    let failure = trials_of(situation, agent).find_map(|trial| failure(situation, trial))?;
    let failure = Failure { pass: Pass::last(agent), ..failure.blaming([agent]) };
    match situation.unlanded_work(agent, Pass::last(agent)) {
        Some(_) => Some(failure),
        None => Some(trace(situation, failure, Some(agent))),
    }
}

/// Unless it is known whose change broke a wave check, every builder is asked to look.
pub(crate) fn of_wave(situation: Situation<'_>) -> Vec<Failure> {
    let builders = || situation.agents().filter(|agent| agent.builder);
    let failed = wave_trials(situation).filter_map(|trial| failure(situation, trial));
    let share = |failure: Failure| {
        let failure = failure.blaming(builders());
        Failure { agent_id: failure.agent_id.filter(|_| failure.rerun.len() == 1), ..failure }
    };
    failed.map(|failure| trace(situation, share(failure), None)).collect()
}

/// Lays a failure on the merged tree at the door of the landing that caused it, if that is known.
fn trace(situation: Situation<'_>, failure: Failure, owner: Option<&Agent>) -> Failure {
    let closers = closers_at_fault(situation, &failure);
    if !closers.is_empty() {
        let detail = format!(
            "{}; it passed before the closure stages. If a builder must mend it, request its rerun",
            failure.detail
        );
        return Failure { detail, ..failure.blaming(closers) };
    }
    let found = failure.check.as_ref().map(|check| blame(situation, check, owner));
    let Some(Blame::Found(stage)) = found else { return failure };
    let Some(id) = stage.agent_id.clone() else {
        let detail = format!("{} since the operator's commits were merged in", failure.detail);
        return Failure { detail, ..failure };
    };
    let detail = format!("{}; it passed until the work of {id} landed", failure.detail);
    match situation.wave().agent(&id) {
        Some(agent) => Failure { detail, pass: Pass::last(agent), ..failure.blaming([agent]) },
        None => Failure { detail, ..failure },
    }
}

fn failure(situation: Situation<'_>, trial: Trial<'_>) -> Option<Failure> {
    let CheckStanding::Failed(run) = trial.standing(situation.state) else { return None };
    let check = trial.check;
    let result = run.result()?;
    let what = match &result.exit {
        _ if result.facts.overflow => "wrote more than 16 MiB of output".into(),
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
