//! Which agents start now, on what, and for how long.

use std::time::Duration;

use wave_plan::{Agent, Executor};

use super::{Step, Turn};
use crate::{AgentRun, AgentStart, Attempt, Ending, Event, LaunchOptions, Pass, Situation, Time};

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
        let pending: Vec<_> = agents
            .map(|agent| (agent, self.due(attempt, agent, pass)))
            .filter(|(_, due)| *due != Due::No)
            .collect();
        if pending.is_empty() {
            return Ok(());
        }
        let is_running =
            |agent: &&Agent| state.runs_of(&agent.id).last().is_some_and(|it| it.end.is_none());
        let mut at_work: Vec<_> = self.situation.agents().filter(is_running).collect();
        let mut last_start = state.last_agent_start.at.min(self.now);
        let (mut starts, mut wake) = (Vec::new(), None);
        for (agent, due) in pending.into_iter().filter(|_| state.running_check().is_none()) {
            let Due::From(mut from) = due else { continue };
            // Agents that share a file take turns, so that no edit is lost.
            if at_work.iter().any(|other| other.id == agent.id || other.overlaps(agent)) {
                continue;
            }
            if !at_work.is_empty() {
                from = from.max(last_start + self.launch.options.stagger);
            }
            if from > self.now {
                wake = wake.into_iter().chain([from]).min();
                continue;
            }
            starts.push(Event::AgentStarted(self.start(attempt, agent, pass, starts.len())));
            at_work.push(agent);
            last_start = self.now;
        }
        Err(if starts.is_empty() { Step::Wait(wake) } else { Step::Record(starts) })
    }

    pub(super) fn due(self, attempt: &Attempt, agent: &Agent, pass: Pass) -> Due {
        let at_once = Due::From(Time::default());
        if self.situation.state.last_run(&agent.id, pass).is_some_and(|run| run.end.is_none()) {
            return Due::Running;
        }
        match self.situation.finished_run(agent, pass) {
            Some(run) if !self.is_current(agent, run) => at_once,
            Some(run) if run.start.attempt == attempt.number => {
                resumes_at(self.situation, agent).map_or(Due::No, Due::From)
            }
            Some(_) if attempt.selection(&agent.id, pass).is_none() => Due::No,
            _ => at_once,
        }
    }

    /// A closure agent judges the work before it, so its run counts only in its own launch, and
    /// only until an earlier agent runs again.
    pub(super) fn is_current(self, agent: &Agent, run: &AgentRun) -> bool {
        let state = self.situation.state;
        let has_changed = |earlier: &Agent| match state.runs_of(&earlier.id).last() {
            Some(last) if last.started > run.started => true,
            _ => !earlier.role.is_closure() && self.situation.result(earlier).is_none(),
        };
        let mut earlier = self.situation.agents().filter(|other| other.role < agent.role);
        !agent.role.is_closure() || run.launch == self.launch.number && !earlier.any(has_changed)
    }

    fn start(self, attempt: &Attempt, agent: &Agent, pass: Pass, offset: usize) -> AgentStart {
        let executor = current_executor(self.situation, agent).map_or("", |executor| &executor.id);
        let budget = agent.execution.budget.minutes.map(|it| Duration::from_mins(it.into()));
        let cut_short = self.situation.state.last_run(&agent.id, pass).filter(|run| {
            (run.start.executor.as_str(), &run.start.fingerprint) == (executor, &agent.fingerprint)
                && run.ending().is_some_and(leaves_a_conversation)
        });
        AgentStart {
            job: self.job_name(offset),
            agent_id: agent.id.clone(),
            pass,
            attempt: attempt.number,
            executor: executor.into(),
            fingerprint: agent.fingerprint.clone(),
            timeout: budget.unwrap_or(Duration::MAX).min(self.launch.options.timeout),
            resume_session: cut_short.and_then(|run| run.result()?.report.session_id.clone()),
        }
    }
}

fn leaves_a_conversation(ending: &Ending) -> bool {
    use Ending::{Idle, Interrupted, RateLimited, TimedOut, TurnLimit};
    matches!(ending, RateLimited { .. } | TurnLimit { .. } | TimedOut | Idle | Interrupted)
}

/// The executor that the agent would start on now: its latest fallback in this launch, or else
/// the first of its chain that is installed.
pub fn current_executor<'a>(situation: Situation<'_>, agent: &'a Agent) -> Option<&'a Executor> {
    let selections = situation.state.launch_attempts().iter().flat_map(|it| &it.selected);
    let own = selections.filter(|selected| selected.agent_id == agent.id);
    let fallback = own.filter_map(|selected| selected.fallback.as_ref()).next_back();
    let usable = || installed(situation.state.launch.as_ref().map(|it| &it.options), agent);
    let moved_to = usable().find(|executor| Some(&executor.id) == fallback);
    moved_to.or_else(|| usable().next()).or(agent.execution.chain.first())
}

pub(super) fn installed<'a>(
    options: Option<&LaunchOptions>,
    agent: &'a Agent,
) -> impl Iterator<Item = &'a Executor> {
    let missing = options.and_then(|options| options.uninstalled.get(&agent.id));
    let chain = agent.execution.chain.iter();
    chain.filter(move |executor| !missing.is_some_and(|missing| missing.contains(&executor.id)))
}

/// When an agent whose provider refused it in the open attempt will be started again.
pub fn resumes_at(situation: Situation<'_>, agent: &Agent) -> Option<Time> {
    let policy = situation.state.launch.as_ref()?.options.rate_limit;
    let attempt = situation.state.open_attempt()?.number;
    let runs = situation.state.runs_of(&agent.id);
    let last = runs.last().filter(|run| run.start.attempt == attempt)?;
    let was_refused = |run: &AgentRun| matches!(run.ending(), Some(Ending::RateLimited { .. }));
    let parked_until = |run: &AgentRun| match run.end.as_ref()? {
        (ended, result) if policy.park => match result.report.ending {
            Ending::RateLimited { resets_at } => resets_at.filter(|reset| *reset > ended.at),
            _ => None,
        },
        _ => None,
    };
    let ended = last.ended().filter(|_| was_refused(last))?;
    parked_until(last).or_else(|| {
        let in_attempt = runs.iter().filter(|run| run.start.attempt == attempt);
        let refusals = in_attempt.filter(|run| was_refused(run) && parked_until(run).is_none());
        let refusals = u32::try_from(refusals.count()).ok().filter(|n| *n <= policy.retries)?;
        let delay = policy.base_delay.saturating_mul(2_u32.saturating_pow(refusals - 1));
        let delay = delay.min(policy.max_delay);
        // Agents that were refused together should not all come back together.
        let spread = (delay / 5).min(Duration::from_secs(4));
        Some(ended.at + delay + spread * (ended.seq % 8) as u32 / 8)
    })
}
