//! Between attempts: whether to go on, and who runs again.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use wave_plan::Agent;

use super::agents::{current_executor, installed};
use super::{Step, Turn};
use crate::gates;
use crate::{AttemptEnd, Event, Failure, Kind, Outcome, OutcomeKind, Pass, RerunRequest, Selected};

/// Who asks for the rerun that follows a recoverable last attempt.
const RECOVERY: &str = "launcher-recovery";

impl Turn<'_> {
    /// Closes the open attempt, and the launch too unless another attempt should follow.
    pub(super) fn end_attempt(self, mut failures: Vec<Failure>) -> Step {
        let state = self.situation.state;
        let barriers = gates::needing_a_person(self.situation);
        let is_stuck = !barriers.is_empty() || failures.iter().any(|it| it.rerun.is_empty());
        for barrier in barriers {
            if !failures.contains(&barrier) {
                failures.push(barrier);
            }
        }
        let attempts = state.launch_attempts().len() as u32;
        let end = AttemptEnd { failures: failures.clone(), gates: gates::snapshot(self.situation) };
        let mut events = vec![Event::AttemptEnded(end)];
        let kind = match failures.as_slice() {
            _ if state.rerun.is_some() => return Step::Record(events),
            [] => OutcomeKind::Completed,
            _ if is_stuck => OutcomeKind::Blocked,
            _ if attempts <= self.launch.options.max_retries => return Step::Record(events),
            all if all.iter().all(|failure| failure.recovery_reason.is_some()) => {
                events.push(Event::RerunRequested(Box::new(self.recovery(all))));
                OutcomeKind::Blocked
            }
            _ => OutcomeKind::Failed,
        };
        events.push(Event::LaunchEnded(Outcome { kind, attempts, failures }));
        Step::Conclude(events)
    }

    fn recovery(self, failures: &[Failure]) -> RerunRequest {
        let failed: Vec<String> = failures.iter().flat_map(|it| it.rerun.clone()).collect();
        let proven =
            self.situation.workers().filter(|it| gates::first_fault(self.situation, it).is_none());
        let reasons = failures.iter().map(|failure| failure.detail.as_str());
        RerunRequest {
            selected_agent_ids: failed.clone(),
            clear_reusable_agent_ids: failed,
            preserve_reusable_agent_ids: proven.map(|agent| agent.id.clone()).collect(),
            reason: Some(reasons.collect::<Vec<_>>().join("; ")),
            ..RerunRequest::new(self.situation.wave().number, RECOVERY, self.now)
        }
    }

    pub(super) fn begin_attempt(self) -> Step {
        let number = self.situation.state.attempts.last().map_or(0, |attempt| attempt.number) + 1;
        let mut selection = Selection::default();
        self.select_unfinished(&mut selection);
        self.select_failed(&mut selection);
        self.select_asked_for(&mut selection);
        let mut selected: Vec<_> = selection.0.into_values().collect();
        if !self.situation.state.launch_attempts().is_empty() {
            self.choose_fallbacks(&mut selected);
        }
        Step::Record(vec![Event::AttemptStarted { number, selected }])
    }

    /// Those with no result, and those whose turn never came in the attempt before.
    fn select_unfinished(self, selection: &mut Selection) {
        let situation = self.situation;
        for agent in situation.workers() {
            let passes = Pass::all(agent).iter();
            for &pass in passes.filter(|&&pass| situation.finished_run(agent, pass).is_none()) {
                selection.add(agent, pass);
            }
        }
        let Some(before) = situation.state.attempts.last() else { return };
        for earlier in &before.selected {
            let last = situation.state.last_run(&earlier.agent_id, earlier.pass);
            if let Some(agent) = situation.wave().agent(&earlier.agent_id)
                && Pass::all(agent).contains(&earlier.pass)
                && last.is_none_or(|run| run.start.attempt < before.number)
            {
                selection.add(agent, earlier.pass).causes.clone_from(&earlier.causes);
            }
        }
    }

    /// A new launch judges the workers afresh, since the operator may have mended things.
    fn select_failed(self, selection: &mut Selection) {
        let situation = self.situation;
        let is_retry = !situation.state.launch_attempts().is_empty();
        let reported = situation.state.attempts.last().map_or(&[][..], |it| it.failures());
        let standing = gates::standing(situation);
        let causes =
            reported.iter().map(|it| (it, is_retry)).chain(standing.iter().map(|it| (it, true)));
        for (cause, still_holds) in causes {
            for agent in cause.rerun.iter().filter_map(|id| situation.wave().agent(id)) {
                if !still_holds && !agent.role.is_closure() {
                    continue;
                }
                let passes = if cause.pass == Pass::Design {
                    Pass::all(agent)
                } else {
                    &[Pass::last(agent)]
                };
                for &pass in passes {
                    let has_run = situation.state.last_run(&agent.id, pass).is_some();
                    let causes = &mut selection.add(agent, pass).causes;
                    if has_run && !causes.contains(cause) {
                        causes.push(cause.clone());
                    }
                }
            }
        }
    }

    /// Those named by a rerun request and, on a retry, those whom a soft blocker concerns.
    fn select_asked_for(self, selection: &mut Selection) {
        let situation = self.situation;
        let is_retry = !situation.state.launch_attempts().is_empty();
        for agent in situation.agents() {
            if let Some(request) = situation.state.rerun.as_ref().filter(|it| it.selects(agent)) {
                // Recovery repeats only the pass that failed, and that is selected already.
                let passes = if request.requested_by == RECOVERY {
                    &[Pass::last(agent)]
                } else {
                    Pass::all(agent)
                };
                for &pass in passes {
                    selection.add(agent, pass);
                }
            }
        }
        for blocker in situation.coordination.blocking(Kind::Blocker).filter(|_| is_retry) {
            let concerned = blocker.target_agents().chain([blocker.agent_id.as_str()]);
            for agent in concerned.filter_map(|id| situation.wave().agent(id)) {
                selection.add(agent, Pass::last(agent));
            }
        }
    }

    /// Moves each agent that failed to the next executor of its chain that is installed and has
    /// room in the lane's mix. One with nowhere to go stays where it is.
    fn choose_fallbacks(self, selected: &mut [Selected]) {
        let situation = self.situation;
        let mut mix: BTreeMap<&str, usize> = BTreeMap::new();
        for executor in situation.agents().filter_map(|agent| current_executor(situation, agent)) {
            *mix.entry(&executor.id).or_default() += 1;
        }
        for selected in selected {
            let is_own = |cause: &Failure| {
                cause.agent_id.as_ref() == Some(&selected.agent_id)
                    && cause.pass == selected.pass
                    && !cause.gate.is_barrier()
            };
            let Some(agent) = situation.wave().agent(&selected.agent_id) else { continue };
            let Some(current) = current_executor(situation, agent) else { continue };
            let has_room = |id: &String| {
                let limit = situation.plan.lane.runtime_mix.get(id);
                limit.is_none_or(|&limit| mix.get(id.as_str()).copied().unwrap_or(0) < limit)
            };
            let chain = installed(Some(&self.launch.options), agent).map(|executor| &executor.id);
            let mut untried = chain.skip_while(|id| **id != current.id).skip(1);
            if selected.causes.iter().any(is_own)
                && let Some(next) = untried.find(|id| has_room(id))
            {
                mix.entry(&current.id).and_modify(|count| *count = count.saturating_sub(1));
                *mix.entry(next).or_default() += 1;
                selected.fallback = Some(next.clone());
            }
        }
    }
}

#[derive(Default)]
struct Selection(IndexMap<(String, Pass), Selected>);

impl Selection {
    fn add(&mut self, agent: &Agent, pass: Pass) -> &mut Selected {
        let blank = || Selected { agent_id: agent.id.clone(), pass, ..Selected::default() };
        self.0.entry((agent.id.clone(), pass)).or_insert_with(blank)
    }
}
