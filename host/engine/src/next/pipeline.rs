//! The order of work within one attempt.

use wave_plan::Role;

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
        self.run_checks(gates::due_checks(self.situation))?;
        require(gates::failures(self.situation, &Gate::ALL))
    }

    fn design(self, attempt: &Attempt) -> Result<(), Halt> {
        let designers = || self.situation.with_role(Role::Design);
        self.run_agents(attempt, Pass::Design, designers())?;
        if !self.situation.state.is_busy() {
            self.settle()?;
        }
        require(designers().filter_map(|agent| gates::designer(self.situation, agent)).collect())
    }

    fn implement(self, attempt: &Attempt) -> Result<(), Halt> {
        let situation = self.situation;
        self.run_agents(attempt, Pass::Work, situation.workers().filter(|agent| agent.builder))?;
        // In a shared checkout, a check that ran beside a working agent would judge half an edit.
        self.settle()?;
        for agent in situation.workers() {
            self.run_checks_of(agent)?;
        }
        require(situation.workers().filter_map(|it| gates::first_fault(situation, it)).collect())?;
        self.run_checks(&situation.wave().checks)?;
        require(gates::before_closure(situation))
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
