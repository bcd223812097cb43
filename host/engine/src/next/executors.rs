//! Which executor of its chain an agent runs on.

use std::collections::BTreeMap;

use wave_plan::{Agent, Executor};

use super::Turn;
use crate::{Ending, Failure, Selected, Situation};

/// The executor that the agent would start on now: its latest fallback in this launch, or else
/// the first of its chain that is installed.
pub fn current_executor<'a>(situation: Situation<'_>, agent: &'a Agent) -> Option<&'a Executor> {
    let selections = situation.state.launch_attempts().iter().flat_map(|it| &it.selected);
    let own = selections.filter(|selected| selected.agent_id == agent.id);
    let fallback = own.filter_map(|selected| selected.fallback.as_ref()).next_back();
    let moved_to = installed(situation, agent).find(|executor| Some(&executor.id) == fallback);
    moved_to.or_else(|| installed(situation, agent).next()).or(agent.execution.chain.first())
}

pub(crate) fn installed<'a>(
    situation: Situation<'_>,
    agent: &'a Agent,
) -> impl Iterator<Item = &'a Executor> {
    let launch = situation.state.launch.as_ref();
    let missing = launch.and_then(|launch| launch.options.uninstalled.get(&agent.id));
    let chain = agent.execution.chain.iter();
    chain.filter(move |executor| !missing.is_some_and(|missing| missing.contains(&executor.id)))
}

impl Turn<'_> {
    /// Moves each agent that failed to the first executor of its chain that is installed, untried
    /// and has room in the lane's mix. One with nowhere to go stays where it is.
    pub(super) fn choose_fallbacks(self, selected: &mut [Selected]) {
        let situation = self.situation;
        let on_executor =
            |agent: &Agent| current_executor(situation, agent).map(|it| it.id.clone());
        let mut placed: BTreeMap<_, _> =
            situation.agents().filter_map(|it| Some((&it.id, on_executor(it)?))).collect();
        for selected in selected.iter_mut().filter(|selected| is_at_fault(selected)) {
            let Some(agent) = situation.wave().agent(&selected.agent_id) else { continue };
            if !placed.get(&agent.id).is_some_and(|current| self.has_tried(agent, current))
                || self.can_go_on(agent)
            {
                continue;
            }
            let has_room = |id: &&String| {
                let limit = situation.plan.lane.runtime_mix.get(*id);
                limit.is_none_or(|&limit| placed.values().filter(|it| it == id).count() < limit)
            };
            let chain = installed(situation, agent).map(|executor| &executor.id);
            if let Some(next) = chain.filter(|id| !self.has_tried(agent, id)).find(has_room) {
                placed.insert(&agent.id, next.clone());
                selected.fallback = Some(next.clone());
            }
        }
    }

    /// A conversation that ran out of time or turns has been paid for, so it is resumed once
    /// before another executor starts from nothing.
    fn can_go_on(self, agent: &Agent) -> bool {
        self.situation.state.runs_of(&agent.id).last().is_some_and(|run| {
            let has_session = run.result().is_some_and(|result| result.report.session_id.is_some());
            let ran_out = matches!(
                run.ending(),
                Some(Ending::TurnLimit { .. } | Ending::TimedOut | Ending::Idle)
            );
            has_session && ran_out && run.start.resume_session.is_none()
        })
    }

    fn has_tried(self, agent: &Agent, executor: &str) -> bool {
        let mut runs = self.situation.state.runs_of(&agent.id).iter();
        runs.any(|run| run.launch == self.launch.number && run.start.executor == executor)
    }
}

/// An open record, or a failure that several agents share, is no reason to change executors.
fn is_at_fault(selected: &Selected) -> bool {
    let is_own = |cause: &Failure| {
        cause.agent_id.as_ref() == Some(&selected.agent_id) && !cause.gate.is_barrier()
    };
    selected.causes.iter().any(is_own)
}
