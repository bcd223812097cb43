//! What happens next. One pure function decides it, so a crashed run resumes by asking again.

mod agents;
mod budgets;
mod checks;
mod executors;
mod landing;
mod pipeline;
mod rate_limits;
mod selection;
mod stages;
mod triage;
mod verdict;

pub use executors::current_executor;
pub(crate) use executors::installed;
use indexmap::IndexMap;
pub use rate_limits::resumes_at;

use crate::coordination::{forwarded_gaps, mirror, repair_requests, unwritten};
use crate::gates::{self, Trial};
use crate::{Event, Failure, Gate, Launch, Outcome, Pass, Record, Situation, Time};

/// What the runtime must do before it asks again.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Append these events. A job that they start is then run to its end.
    Record(Vec<Event>),
    /// Append these events, unless anything new has been logged meanwhile. They begin or end an
    /// attempt, which must not overlook a late record or rerun request.
    Conclude(Vec<Event>),
    /// Write these records. The plugins first rule on, and route, those that need it.
    Write(Vec<Record>),
    /// Make the wave's branch or bring it up to date, and record where it is.
    OpenBranch,
    /// Put this run's work on the wave's branch, and record the landing or the conflict.
    Land(Task),
    /// Record what the gate plugins say of this run's work before it lands, or else of the wave.
    AskGates(Option<Task>),
    /// Look at the workspace and record what is there.
    Observe,
    /// Nothing, until a job ends, an event is logged or this time comes.
    Wait(Option<Time>),
    /// Nothing, ever again in this launch.
    Stop(Outcome),
}

/// Names an agent's latest run of one pass.
#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    /// Whose run it is.
    pub agent_id: String,
    /// Which of its passes.
    pub pass: Pass,
}

/// Decides the next step of a wave.
pub fn next(situation: Situation<'_>, now: Time) -> Step {
    let Some(launch) = &situation.state.launch else { return Step::Wait(None) };
    let upkeep = upkeep(situation, now);
    if !upkeep.is_empty() {
        return Step::Write(upkeep);
    }
    if let Some(outcome) = &launch.outcome {
        return Step::Stop(outcome.clone());
    }
    let overspending = budgets::enforce(situation);
    if !overspending.is_empty() {
        return Step::Record(overspending);
    }
    if situation.is_isolated() && situation.branch().is_none_or(|it| it.launch < launch.number) {
        return Step::OpenBranch;
    }
    let triaged = triage::triage(situation, now);
    if !triaged.is_empty() {
        return Step::Write(triaged);
    }
    let overdue = situation.coordination.overdue(now);
    if overdue != situation.state.overdue {
        return Step::Record(vec![Event::RecordsOverdue(overdue)]);
    }
    match (Turn { situation, launch, now }).advance() {
        Step::Wait(until) => {
            let deadlines = [
                until,
                situation.coordination.next_deadline(now),
                triage::next_deadline(situation),
            ];
            Step::Wait(deadlines.into_iter().flatten().min())
        }
        step => step,
    }
}

/// The records that are due for another ruling, and the launcher's own that are out of date.
fn upkeep(situation: Situation<'_>, now: Time) -> Vec<Record> {
    let Situation { plan, state, coordination } = situation;
    let mut wanted: Vec<_> = coordination.assignments().map(|it| mirror(plan, it, now)).collect();
    for attempt in state.launch_attempts() {
        wanted.extend(repair_requests(plan, attempt, now));
        wanted.extend(forwarded_gaps(plan, attempt, now));
    }
    // Two versions under one id would replace each other for ever.
    let wanted: IndexMap<_, _> = wanted.into_iter().map(|it| (it.id.clone(), it)).collect();
    let due = coordination.records().filter(|it| it.review_at().is_some_and(|at| at <= now));
    let due = due.map(|record| Record { ruling: None, ..record.clone() });
    due.chain(unwritten(coordination, wanted.into_values().collect())).collect()
}

/// One call of [`next`] during a launch.
#[derive(Clone, Copy)]
struct Turn<'a> {
    situation: Situation<'a>,
    launch: &'a Launch,
    now: Time,
}

/// Why an attempt cannot go on to its next part.
enum Halt {
    /// Not before this step.
    Until(Step),
    /// Not at all.
    Failed(Vec<Failure>),
}

impl From<Step> for Halt {
    fn from(step: Step) -> Self {
        Self::Until(step)
    }
}

impl Turn<'_> {
    fn advance(self) -> Step {
        let Some(attempt) = self.situation.state.open_attempt() else {
            return self.prepare().map_or_else(|step| step, |()| self.begin_attempt());
        };
        match self.run_attempt(attempt) {
            Err(Halt::Until(step)) => step,
            Err(Halt::Failed(_)) if self.situation.state.is_busy() => Step::Wait(None),
            Err(Halt::Failed(failures)) => self.end_attempt(failures),
            Ok(()) => self.end_attempt(Vec::new()),
        }
    }

    /// Finds out what still holds, so that nobody is rerun over a check that now passes.
    fn prepare(self) -> Result<(), Step> {
        self.settle()?;
        let failures = self.situation.state.attempts.last().map_or(&[][..], |it| it.failures());
        let has_failed =
            |trial: &Trial<'_>| failures.iter().any(|it| it.check.as_ref() == Some(trial.check));
        self.run_checks(gates::due_trials(self.situation).filter(has_failed))?;
        self.trace_failed_checks()?;
        if failures.iter().any(|failure| failure.gate == Gate::Plugins) {
            self.ask_gates_again()?;
        }
        Ok(())
    }

    /// Waits for every job, and then looks at what they left.
    fn settle(self) -> Result<(), Step> {
        let state = self.situation.state;
        match (state.is_busy(), state.observed > state.disturbed) {
            (true, _) => Err(Step::Wait(None)),
            (false, false) => Err(Step::Observe),
            (false, true) => Ok(()),
        }
    }

    /// A name for the job that is started `offset` after the next one. The time keeps it apart
    /// from the folders of a deleted log.
    fn job_name(self, offset: usize) -> String {
        format!("{}-{}", self.now.millis(), self.situation.state.jobs as usize + offset + 1)
    }
}
