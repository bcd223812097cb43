//! Which agents start now, and for how long.

use std::time::Duration;

use wave_plan::Agent;

use super::{Step, Turn, current_executor, resumes_at};
use crate::{AgentRun, AgentStart, Attempt, Ending, Event, Pass, Time};

/// Where an agent stands in an attempt.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Due {
    /// It must be started, from this time on.
    From(Time),
    Running,
    /// Its latest run stands for it.
    No,
}

impl Turn<'_> {
    /// Runs these agents side by side. Succeeds once none of them is running or due.
    pub(super) fn run_agents<'a>(
        self,
        attempt: &Attempt,
        pass: Pass,
        agents: impl Iterator<Item = &'a Agent>,
    ) -> Result<(), Step> {
        let state = self.situation.state;
        let (mut at_work, mut waiting, mut is_done) = (Vec::new(), Vec::new(), true);
        for agent in agents {
            let due = self.due(attempt, agent, pass);
            is_done &= due == Due::No;
            match due {
                Due::From(time) => waiting.push((agent, time)),
                Due::Running if self.runs_as_declared(agent) => at_work.push(agent),
                Due::Running | Due::No => {}
            }
        }
        // After a replan, jobs of another stage or an older declaration may still be running.
        let has_strangers =
            state.running_check().is_some() || state.running_agents().count() > at_work.len();
        match (is_done, has_strangers) {
            (true, _) => Ok(()),
            (false, true) => Err(Step::Wait(None)),
            (false, false) => Err(self.start_agents(attempt, pass, &waiting, at_work)),
        }
    }

    fn runs_as_declared(self, agent: &Agent) -> bool {
        let last = self.situation.state.runs_of(&agent.id).last();
        last.is_some_and(|run| run.start.fingerprint == agent.fingerprint)
    }

    /// Starts those whose time has come. Agents that share a file take turns, so no edit is lost.
    fn start_agents<'a>(
        self,
        attempt: &Attempt,
        pass: Pass,
        waiting: &[(&'a Agent, Time)],
        mut at_work: Vec<&'a Agent>,
    ) -> Step {
        let mut last_start = self.situation.state.last_agent_start.at.min(self.now);
        let (mut starts, mut wake) = (Vec::new(), None);
        for &(agent, mut from) in waiting {
            if !at_work.is_empty() {
                from = from.max(last_start + self.launch.options.stagger);
            }
            if from > self.now {
                wake = wake.into_iter().chain([from]).min();
            } else if !at_work.iter().any(|other| other.overlaps(agent)) {
                starts.push(Event::AgentStarted(self.start(attempt, agent, pass, starts.len())));
                at_work.push(agent);
                last_start = self.now;
            }
        }
        if starts.is_empty() { Step::Wait(wake) } else { Step::Record(starts) }
    }

    pub(super) fn due(self, attempt: &Attempt, agent: &Agent, pass: Pass) -> Due {
        let at_once = Due::From(Time::default());
        if self.situation.state.last_run(&agent.id, pass).is_some_and(|run| run.end.is_none()) {
            return Due::Running;
        }
        match self.situation.finished_run(agent, pass) {
            Some(run) if !self.is_current(agent, run) => at_once,
            Some(run) if run.start.attempt == attempt.number => {
                let resumes = resumes_at(self.situation, agent).filter(|_| run.was_refused());
                resumes.map_or(Due::No, Due::From)
            }
            Some(_) if attempt.selection(&agent.id, pass).is_none() => Due::No,
            _ => at_once,
        }
    }

    /// A closure agent judges the work before it, so its run counts only in its own launch, and
    /// only until an earlier agent runs again.
    pub(super) fn is_current(self, agent: &Agent, run: &AgentRun) -> bool {
        let situation = self.situation;
        !agent.role.is_closure()
            || run.launch == self.launch.number
                && !situation.has_new_work(agent.role, run.started)
                && situation.workers().all(|worker| situation.result(worker).is_some())
    }

    fn start(self, attempt: &Attempt, agent: &Agent, pass: Pass, offset: usize) -> AgentStart {
        let executor = current_executor(self.situation, agent).map_or("", |executor| &executor.id);
        let budget = agent.execution.budget.minutes.map(|it| Duration::from_mins(it.into()));
        let earlier = self.situation.state.last_run(&agent.id, pass).filter(|run| {
            run.start.executor == executor && run.start.fingerprint == agent.fingerprint
        });
        AgentStart {
            job: self.job_name(offset),
            agent_id: agent.id.clone(),
            pass,
            attempt: attempt.number,
            executor: executor.into(),
            fingerprint: agent.fingerprint.clone(),
            timeout: budget.unwrap_or(Duration::MAX).min(self.launch.options.timeout),
            resume_session: earlier.and_then(unfinished_conversation),
        }
    }
}

/// A run that was stopped before it named its session leaves the one that it was given.
fn unfinished_conversation(run: &AgentRun) -> Option<String> {
    use Ending::{Idle, Interrupted, RateLimited, TimedOut, TurnLimit};
    let report = &run.result()?.report;
    let was_cut_short = matches!(
        report.ending,
        RateLimited { .. } | TurnLimit { .. } | TimedOut | Idle | Interrupted
    );
    let session = report.session_id.as_ref().or(run.start.resume_session.as_ref());
    session.filter(|_| was_cut_short).cloned()
}
