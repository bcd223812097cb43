//! The order of work within one attempt.

use wave_plan::{Agent, Role};

use super::agents::Due;
use super::{Halt, Turn};
use crate::gates::{self, Gate};
use crate::{Attempt, Failure, Pass};

impl Turn<'_> {
    /// Walks the attempt from its start, and stops at the first part that is not behind it.
    pub(super) fn run_attempt(self, attempt: &Attempt) -> Result<(), Halt> {
        if !self.closure_has_begun(attempt) {
            self.design(attempt)?;
            self.implement(attempt)?;
        }
        for role in Role::CLOSURE {
            self.run_stage(attempt, role)?;
        }
        self.settle()?;
        self.run_checks(gates::due_trials(self.situation))?;
        self.trace_failed_checks()?;
        self.ask_gates()?;
        require(gates::failures(self.situation, &Gate::ALL))
    }

    fn design(self, attempt: &Attempt) -> Result<(), Halt> {
        let designers: Vec<_> = self.situation.with_role(Role::Design).collect();
        self.run_agents(attempt, Pass::Design, &designers)?;
        if !designers.is_empty() && !self.situation.state.is_busy() {
            self.settle()?;
        }
        let judged = self.not_held_up(attempt, Pass::Design, designers);
        require(judged.iter().filter_map(|agent| self.design_fault(agent)).collect())
    }

    /// A design that its check keeps off the branch is not there for anyone to build on.
    fn design_fault(self, agent: &Agent) -> Option<Failure> {
        let situation = self.situation;
        let is_unlanded = situation.unlanded_work(agent, Pass::Design).is_some();
        match is_unlanded && gates::is_unfit(situation, agent, Pass::Design) {
            true => gates::first_fault(situation, agent),
            false => gates::designer(situation, agent),
        }
    }

    fn implement(self, attempt: &Attempt) -> Result<(), Halt> {
        let situation = self.situation;
        let builders: Vec<_> = situation.workers().filter(|agent| agent.builder).collect();
        self.run_agents(attempt, Pass::Work, &builders)?;
        // In a shared checkout, a check that ran beside a working agent would judge half an edit.
        self.settle()?;
        let judged = self.not_held_up(attempt, Pass::Work, situation.workers().collect());
        for agent in &judged {
            self.run_checks_of(agent)?;
        }
        self.trace_failed_checks()?;
        let faults = judged.iter().filter_map(|it| gates::first_fault(situation, it));
        require(faults.filter(|it| !gates::is_owed_by_closer(situation, it)).collect())?;
        self.run_checks(gates::wave_trials(situation))?;
        self.ask_gates()?;
        require(gates::before_closure(situation))
    }

    /// An agent whose turn never came has no fault of its own: the one that it waited for has.
    fn not_held_up<'a>(
        self,
        attempt: &Attempt,
        pass: Pass,
        mut agents: Vec<&'a Agent>,
    ) -> Vec<&'a Agent> {
        agents.retain(|agent| {
            self.due(attempt, agent, pass) == Due::No || !self.awaits_another(attempt, agent, pass)
        });
        agents
    }

    fn closure_has_begun(self, attempt: &Attempt) -> bool {
        let mut closers = self.situation.agents().filter(|agent| agent.role.is_closure());
        closers.any(|agent| {
            let last = self.situation.state.runs_of(&agent.id).last();
            last.is_some_and(|run| {
                run.start.attempt == attempt.number && self.is_current(agent, run)
            })
        })
    }
}

/// Fails the attempt unless there are no failures.
pub(super) fn require(failures: Vec<Failure>) -> Result<(), Halt> {
    if failures.is_empty() { Ok(()) } else { Err(Halt::Failed(failures)) }
}
