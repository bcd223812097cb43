//! The closure stages: one agent at a time, unless the stage has nothing to judge.

use wave_plan::{Agent, Role};

use super::agents::Due;
use super::pipeline::require;
use super::{Halt, Step, Turn};
use crate::gates::{self, Gate};
use crate::summaries::{DocsKind, IntegrationSummary, docs_queue};
use crate::{Attempt, Event, Failure, Pass, Skip};

impl Turn<'_> {
    pub(super) fn run_stage(self, attempt: &Attempt, role: Role) -> Result<(), Halt> {
        if self.situation.skip(role).is_some() {
            return Ok(());
        }
        if self.situation.with_role(role).next().is_none() {
            return require(gates::absent_stage(self.situation, role).into_iter().collect());
        }
        for agent in self.situation.with_role(role) {
            if self.due(attempt, agent, Pass::Work) != Due::No {
                self.settle()?;
                if let Some(reason) = self.reason_to_skip(attempt, agent) {
                    return Err(Step::Record(vec![Event::StageSkipped { role, reason }]).into());
                }
                self.run_agents(attempt, Pass::Work, &[agent])?;
            }
            if !self.is_overtaken(agent) {
                self.judge_stage(attempt, agent)?;
            }
        }
        Ok(())
    }

    /// A stage is judged before the next one starts. After that, the final gates speak for it.
    fn is_overtaken(self, agent: &Agent) -> bool {
        let state = self.situation.state;
        let mut later = self.situation.agents().filter(|other| other.role > agent.role);
        let last = state.runs_of(&agent.id).last();
        last.is_some_and(|run| later.any(|other| state.has_started_since(&other.id, run.started)))
    }

    fn judge_stage(self, attempt: &Attempt, agent: &Agent) -> Result<(), Halt> {
        self.land(attempt, Pass::Work, &[agent])?;
        self.settle()?;
        self.run_checks_of(agent)?;
        match gates::after_stage(self.situation, agent) {
            None => Ok(()),
            Some(gap) if attempt.forwarded_gaps.contains(&gap) => Ok(()),
            Some(gap) if gap.status_code == "wave-proof-gap" => {
                Err(Step::Record(vec![Event::GapForwarded(Box::new(gap))]).into())
            }
            Some(failure) => {
                let gaps = attempt.forwarded_gaps.iter().filter(|gap| self.is_of_latest_run(gap));
                Err(Halt::Failed(gaps.cloned().chain([failure]).collect()))
            }
        }
    }

    /// An agent may run again within an attempt, and mend what it had reported.
    fn is_of_latest_run(self, gap: &Failure) -> bool {
        let last = gap.agent_id.as_ref().and_then(|id| self.situation.state.runs_of(id).last());
        last.map(|run| &run.start.job) == gap.job.as_ref()
    }

    fn reason_to_skip(self, attempt: &Attempt, agent: &Agent) -> Option<Skip> {
        let situation = self.situation;
        let rules = situation.wave().closure;
        let has_run = |agent: &Agent| {
            let runs = situation.state.runs_of(&agent.id);
            runs.last().is_some_and(|run| run.launch == self.launch.number)
        };
        let mut assignments = situation.coordination.blocking_assignments();
        let is_asked_for = attempt.selection(&agent.id, Pass::Work).is_some()
            || assignments.any(|assignment| assignment.assignee() == Some(&agent.id));
        if is_asked_for || has_run(agent) || !agent.checks.is_empty() {
            return None;
        }
        match agent.role {
            Role::Integration if rules.infer_integration => {
                let strict = gates::failures(situation, &Gate::BARRIERS);
                let calm = strict.is_empty() && IntegrationSummary::of(situation).is_uneventful();
                calm.then_some(Skip::Inferred)
            }
            Role::Documentation => self.reason_to_skip_documentation(),
            Role::ContQa if rules.skip_cont_qa => {
                let mut closers = situation.agents().filter(|agent| agent.role.is_closure());
                (!closers.any(has_run)).then_some(Skip::Bootstrap)
            }
            _ => None,
        }
    }

    fn reason_to_skip_documentation(self) -> Option<Skip> {
        if !self.situation.plan.lane.docs_orchestrator.active_tasks().is_empty() {
            return None;
        }
        let rules = self.situation.wave().closure;
        let queue = docs_queue(self.situation);
        let has = |kind| queue.iter().any(|item| item.kind == kind);
        match (has(DocsKind::SharedPlan), has(DocsKind::ComponentMatrix)) {
            (false, false) if rules.auto_doc_no_change => Some(Skip::NoChange),
            (false, true) if rules.auto_doc_projection => {
                let stale = gates::failures(self.situation, &[Gate::ComponentMatrix]);
                stale.is_empty().then_some(Skip::AutoClosed)
            }
            _ => None,
        }
    }
}
