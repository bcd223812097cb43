//! Whose work broke a check that fails on everybody's together.

use wave_plan::{Agent, Check};

use super::checks::{Trial, verdict, went_well};
use super::is_owed_by_closer;
use crate::{Branch, CheckRun, Failure, Situation, Stage};

/// How far the search has got.
pub(crate) enum Blame<'a> {
    /// The check must first be run on this earlier commit.
    Probe(Trial<'a>),
    /// It passed just before this commit, and failed on it.
    Found(&'a Stage),
    /// No commit was found on which it passed.
    Unknown,
}

/// Searches the branch from its start or, for an agent's own check, from that agent's landing.
///
/// A check may well fail at the start and pass halfway. If it does fail there, the search steps
/// back from the head by doubling distances. Either way it takes a logarithmic number of runs.
pub(crate) fn blame<'a>(
    situation: Situation<'a>,
    check: &'a Check,
    owner: Option<&Agent>,
) -> Blame<'a> {
    let Some(stages) = situation.branch().and_then(|it| suspects(situation, it, owner)) else {
        return Blame::Unknown;
    };
    let trial = |index: usize| Trial::at(check, &stages[index].revision);
    let passes = |index: usize| verdict(situation.state, trial(index));
    let head = stages.len() - 1;
    if passes(head) != Some(false) {
        return Blame::Unknown;
    }
    let Some(good) = (0..head).rfind(|&index| passes(index) == Some(true)) else {
        let steps = std::iter::successors(Some(1), |step| Some(step * 2));
        let mut untried = [0].into_iter().chain(steps.map_while(|step| head.checked_sub(step)));
        let next = untried.find(|&index| passes(index).is_none());
        return next.map_or(Blame::Unknown, |index| Blame::Probe(trial(index)));
    };
    match (good..head).find(|&index| passes(index) == Some(false)).unwrap_or(head) {
        bad if bad == good + 1 => Blame::Found(&stages[bad]),
        bad => Blame::Probe(trial(good.midpoint(bad))),
    }
}

/// A shared checkout has no commits to search. But if no worker has run since the check passed,
/// it was broken by a closure agent that has. Empty if that is not so.
pub(super) fn closers_at_fault<'a>(situation: Situation<'a>, failure: &Failure) -> Vec<&'a Agent> {
    let state = situation.state;
    if situation.is_isolated() || is_owed_by_closer(situation, failure) {
        return Vec::new();
    }
    let is_this =
        |run: &&CheckRun| Some(&run.start.check) == failure.check.as_ref() && !run.start.on_base;
    let passed = state.checks.iter().filter(is_this).rfind(|run| went_well(run));
    // A new launch has forgotten the passes, and goes by the attempt that blamed them last.
    let blamed = || {
        let ended = state.attempts.iter().rfind(|attempt| !attempt.is_open())?;
        let is_theirs =
            |it: &Failure| it.check == failure.check && is_owed_by_closer(situation, it);
        ended.failures().iter().any(is_theirs).then_some(ended.started)
    };
    let Some(since) = passed.map(|run| run.started).or_else(blamed) else { return Vec::new() };
    let ran = situation.agents().filter(|agent| state.has_started_since(&agent.id, since));
    let (closers, workers): (Vec<_>, Vec<_>) = ran.partition(|agent| agent.role.is_closure());
    if workers.is_empty() { closers } else { Vec::new() }
}

/// The commits to search, unless the answer could only be the agent that is blamed anyway.
fn suspects<'a>(
    situation: Situation<'_>,
    branch: &'a Branch,
    owner: Option<&Agent>,
) -> Option<&'a [Stage]> {
    let is_by = |stage: &Stage, agent: &Agent| stage.agent_id.as_ref() == Some(&agent.id);
    let from = owner.and_then(|owner| branch.stages.iter().rposition(|it| is_by(it, owner)));
    let stages = &branch.stages[from.unwrap_or(0)..];
    let mut builders = situation.agents().filter(|agent| agent.builder);
    let blamed_anyway = owner.or_else(|| builders.next().filter(|_| builders.next().is_none()));
    let is_news = |stage: &Stage| blamed_anyway.is_none_or(|agent| !is_by(stage, agent));
    stages[1..].iter().any(is_news).then_some(stages)
}
