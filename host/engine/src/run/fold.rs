//! How each event changes a wave's progress.

use std::collections::BTreeMap;

use super::{Attempt, Branch, Job, Launch, Moment, Seal, WaveState};
use crate::Event;

impl WaveState {
    /// Takes one event into account.
    pub fn apply(&mut self, moment: Moment, event: Event) {
        let launch = self.launch_number();
        match event {
            Event::LaunchStarted(options) => {
                let started_at = moment.at;
                self.launch = Some(Launch {
                    number: launch + 1,
                    options,
                    started_at,
                    outcome: None,
                    ended_at: None,
                });
                self.checks.clear();
                self.gate_rulings.clear();
                self.seal = Seal::default();
                self.disturbed = moment;
            }
            Event::LaunchResumed(options) => {
                self.change_launch(|launch| launch.options = options);
                self.gate_rulings.clear();
                self.disturbed = moment;
            }
            Event::LaunchEnded(outcome) => {
                self.has_ever_closed |= outcome.is_completed();
                self.change_launch(|it| {
                    (it.outcome, it.ended_at) = (Some(outcome), Some(moment.at))
                });
            }
            Event::WorkDelivered(delivery) => self.seal.delivery = Some(delivery),
            Event::ReceiptWritten { path, .. } => self.seal.receipt = Some(path),
            Event::BranchOpened(opening) => {
                let branch = self.branch.get_or_insert_default();
                branch.open(opening, launch);
                self.base_tree = Some(branch.start().tree.clone());
                self.disturbed = moment;
            }
            Event::WorkLanded(landing) => {
                self.change_branch(|branch| branch.land(landing));
                self.disturbed = moment;
            }
            Event::LandingConflicted { candidate, paths, .. } => {
                self.change_branch(|branch| branch.conflicts.extend([(candidate, paths)]));
            }
            Event::ChangesApproved { candidate, .. } => {
                self.change_branch(|branch| branch.approved.extend([candidate]));
            }
            Event::GatesRuled { candidate, rulings } => {
                self.gate_rulings.insert(candidate, (moment, rulings));
            }
            Event::UsageReported { job, usage, .. } => self.reported_usage.extend([(job, usage)]),
            Event::BudgetNeared(meter) => self.budget_warnings.push(meter),
            Event::StopRequested { job, .. } => self.stopped_jobs.extend([job]),
            Event::WorkspaceObserved(observation) => {
                if self.base_tree.is_none() {
                    self.base_tree.clone_from(&observation.tree);
                    self.dirty_at_start.clone_from(&observation.dirty);
                }
                self.observation = observation;
                self.observed = moment;
                self.apply_bundles();
            }
            Event::AttemptStarted { number, selected } => {
                self.rerun = None;
                self.attempts.push(Attempt {
                    number,
                    launch,
                    started: moment,
                    selected,
                    skipped: BTreeMap::new(),
                    skipped_at: BTreeMap::new(),
                    forwarded_gaps: Vec::new(),
                    end: None,
                });
            }
            Event::StageSkipped { role, reason } => self.change_attempt(|attempt| {
                attempt.skipped.insert(role, reason);
                attempt.skipped_at.insert(role, moment);
            }),
            Event::GapForwarded(gap) => self.change_attempt(|it| it.forwarded_gaps.push(*gap)),
            Event::AttemptEnded(end) => self.change_attempt(|attempt| attempt.end = Some(end)),
            Event::AgentStarted(start) => {
                self.jobs += 1;
                self.last_agent_start = moment;
                let runs = self.runs.entry(start.agent_id.clone()).or_default();
                runs.push(Job { start, launch, started: moment, end: None });
            }
            Event::AgentFinished { job, agent_id, result } => {
                self.disturbed = moment;
                let mut runs = self.runs.get_mut(&agent_id).into_iter().flatten();
                if let Some(run) = runs.rfind(|run| run.start.job == job) {
                    run.end = Some((moment, *result));
                }
                self.apply_bundles();
            }
            Event::CheckStarted(start) => {
                self.jobs += 1;
                self.checks.push(Job { start, launch, started: moment, end: None });
            }
            Event::CheckFinished { job, result } => {
                if let Some(run) = self.checks.iter_mut().rfind(|run| run.start.job == job) {
                    run.end = Some((moment, result));
                }
            }
            Event::RerunRequested(request) => self.rerun = Some(*request),
            Event::RerunCleared { request_id } => {
                self.rerun.take_if(|request| request.request_id == request_id);
            }
            Event::ProofChanged(bundle) => {
                self.bundles.insert(bundle.id.clone(), *bundle);
                self.disturbed = moment;
                self.apply_bundles();
            }
            Event::ContradictionChanged(changed) => {
                self.contradictions.insert(changed.contradiction_id.clone(), *changed);
            }
            Event::RecordsOverdue(overdue) => self.overdue = overdue,
            Event::PlanRecorded(_)
            | Event::DependenciesSeen(_)
            | Event::RecordWritten(_)
            | Event::PluginAnswered(_)
            | Event::ClaimRecorded { .. }
            | Event::GuardRuled(_)
            | Event::Noted(_)
            | Event::RequestRefused { .. } => {}
        }
    }

    /// Only an agent's newest authoritative bundle counts, and only while its artifacts are as they were.
    fn apply_bundles(&mut self) {
        let active = self.bundles.values().filter(|bundle| bundle.speaks_for_its_agent());
        let newest: BTreeMap<_, _> = active.map(|bundle| (&bundle.agent_id, bundle)).collect();
        let intact =
            newest.into_values().filter(|it| !self.observation.spoiled_bundles.contains(&it.id));
        let vouched = intact.filter_map(|bundle| {
            let run = self.runs_of(&bundle.agent_id).last()?;
            let result = run.result().filter(|it| !bundle.is_outdated_by(run.started.at, it))?;
            Some((bundle.agent_id.clone(), bundle.overlay(result, &self.observation)))
        });
        self.vouched = vouched.collect();
    }

    fn change_launch(&mut self, change: impl FnOnce(&mut Launch)) {
        if let Some(launch) = &mut self.launch {
            change(launch);
        }
    }

    fn change_branch(&mut self, change: impl FnOnce(&mut Branch)) {
        if let Some(branch) = &mut self.branch {
            change(branch);
        }
    }

    fn change_attempt(&mut self, change: impl FnOnce(&mut Attempt)) {
        if let Some(attempt) = self.attempts.last_mut() {
            change(attempt);
        }
    }
}
