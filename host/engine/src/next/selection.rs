//! The start of an attempt: who must run, whatever results they have.

use indexmap::IndexMap;
use wave_plan::Agent;

use super::verdict::RECOVERY;
use super::{Step, Turn};
use crate::{Attempt, Event, Failure, Kind, Pass, RerunRequest, Selected, Situation, gates};

impl Turn<'_> {
    pub(super) fn begin_attempt(self) -> Step {
        let situation = self.situation;
        let before = situation.state.attempts.last();
        let is_retry = !situation.state.launch_attempts().is_empty();
        let mut selection = Selection { situation, selected: IndexMap::new() };
        selection.add_unfinished();
        if let Some(before) = before {
            selection.add_passed_over(before);
            selection.add_reported(before, is_retry);
        }
        gates::standing(situation).iter().for_each(|cause| selection.add_blamed(cause, |_| true));
        match &situation.state.rerun {
            Some(request) => selection.add_requested(request),
            None if is_retry => selection.add_blocked(),
            None => {}
        }
        let mut selected: Vec<_> = selection.selected.into_values().collect();
        self.choose_fallbacks(&mut selected);
        let number = before.map_or(0, |attempt| attempt.number) + 1;
        Step::Conclude(vec![Event::AttemptStarted { number, selected }])
    }
}

struct Selection<'a> {
    situation: Situation<'a>,
    selected: IndexMap<(&'a str, Pass), Selected>,
}

impl<'a> Selection<'a> {
    fn add(&mut self, agent: &'a Agent, pass: Pass) -> &mut Selected {
        let blank = || Selected { agent_id: agent.id.clone(), pass, ..Selected::default() };
        self.selected.entry((&agent.id, pass)).or_insert_with(blank)
    }

    /// The workers with no result.
    fn add_unfinished(&mut self) {
        let situation = self.situation;
        for agent in situation.workers() {
            let passes = Pass::all(agent).iter();
            for &pass in passes.filter(|&&pass| situation.finished_run(agent, pass).is_none()) {
                self.add(agent, pass);
            }
        }
    }

    /// Those whose turn never came in the attempt before.
    fn add_passed_over(&mut self, before: &Attempt) {
        for Selected { agent_id, pass, causes, .. } in &before.selected {
            let last = self.situation.state.last_run(agent_id, *pass);
            if let Some(agent) = self.situation.wave().agent(agent_id)
                && Pass::all(agent).contains(pass)
                && last.is_none_or(|run| run.start.attempt < before.number)
            {
                self.add(agent, *pass).causes.clone_from(causes);
            }
        }
    }

    /// Those who failed it. A new launch judges the workers afresh, since the operator may have
    /// mended things.
    fn add_reported(&mut self, before: &Attempt, is_retry: bool) {
        for cause in before.failures() {
            let holds = is_retry || gates::still_holds(self.situation, cause);
            self.add_blamed(cause, |agent| holds || agent.role.is_closure());
        }
    }

    fn add_blamed(&mut self, cause: &Failure, is_meant: impl Fn(&Agent) -> bool) {
        let situation = self.situation;
        let blamed = cause.rerun.iter().filter_map(|id| situation.wave().agent(id));
        for agent in blamed.filter(|agent| is_meant(agent)) {
            for &pass in passes(agent, cause.pass == Pass::Design) {
                let has_run = situation.finished_run(agent, pass).is_some();
                let causes = &mut self.add(agent, pass).causes;
                if has_run && !causes.contains(cause) {
                    causes.push(cause.clone());
                }
            }
        }
    }

    /// Recovery repeats a design pass only if that failed, and then it is selected already.
    fn add_requested(&mut self, request: &RerunRequest) {
        for agent in self.situation.agents().filter(|agent| request.selects(agent)) {
            for &pass in passes(agent, request.requested_by != RECOVERY) {
                self.add(agent, pass);
            }
        }
    }

    /// The authors and targets of soft blockers. A hard one allows no retry.
    fn add_blocked(&mut self) {
        let situation = self.situation;
        for blocker in situation.coordination.blocking(Kind::Blocker) {
            let concerned = blocker.target_agents().chain([blocker.agent_id.as_str()]);
            for agent in concerned.filter_map(|id| situation.wave().agent(id)) {
                self.add(agent, Pass::last(agent));
            }
        }
    }
}

fn passes(agent: &Agent, from_the_start: bool) -> &'static [Pass] {
    let all = Pass::all(agent);
    if from_the_start { all } else { &all[all.len() - 1..] }
}
