//! A wave's progress: the fold of its events.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::{
    AgentResult, AgentRun, Attempt, CheckRun, Contradiction, Job, Launch, Moment, Observation,
    Outcome, Pass, ProofBundle, RerunRequest,
};
use crate::{Event, Overdue};

/// All that has been run for one wave, and what came of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WaveState {
    /// The latest launch.
    pub launch: Option<Launch>,
    /// The attempts of every launch, oldest first.
    pub attempts: Vec<Attempt>,
    /// Each agent's runs, oldest first.
    pub runs: BTreeMap<String, Vec<AgentRun>>,
    /// The checks of the latest launch, oldest first.
    pub checks: Vec<CheckRun>,
    /// The latest look at the workspace.
    pub observation: Observation,
    /// When that was.
    pub observed: Moment,
    /// When that look was last outdated: by an agent's end, a new launcher or a proof bundle.
    pub disturbed: Moment,
    /// The git tree that the wave first started from.
    pub base_tree: Option<String>,
    /// The rerun request that the next attempt will honour.
    pub rerun: Option<RerunRequest>,
    /// The proof bundles by id, oldest first.
    pub bundles: IndexMap<String, ProofBundle>,
    /// For each agent that a bundle speaks for, its latest result with the bundle applied.
    pub(crate) vouched: BTreeMap<String, AgentResult>,
    /// The contradictions by id, oldest first.
    pub contradictions: IndexMap<String, Contradiction>,
    /// The records that were last found to have waited too long.
    pub overdue: Overdue,
    /// Whether any launch has closed the wave, even if a later one has not.
    pub has_ever_closed: bool,
    /// How many jobs have been started.
    pub jobs: u32,
    /// When the latest agent was started.
    pub last_agent_start: Moment,
}

impl WaveState {
    /// Takes one event into account.
    pub fn apply(&mut self, moment: Moment, event: Event) {
        let launch = self.launch_number();
        match event {
            Event::LaunchStarted(options) => {
                let started_at = moment.at;
                self.launch =
                    Some(Launch { number: launch + 1, options, started_at, outcome: None });
                self.checks.clear();
                self.disturbed = moment;
            }
            Event::LaunchResumed(options) => {
                self.change_launch(|launch| launch.options = options);
                self.disturbed = moment;
            }
            Event::LaunchEnded(outcome) => {
                self.has_ever_closed |= outcome.is_completed();
                self.change_launch(|it| it.outcome = Some(outcome));
            }
            Event::WorkspaceObserved(observation) => {
                self.base_tree = self.base_tree.take().or_else(|| observation.tree.clone());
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
            let result = self.runs_of(&bundle.agent_id).last()?.result()?;
            Some((bundle.agent_id.clone(), bundle.overlay(result, &self.observation)))
        });
        self.vouched = vouched.collect();
    }

    fn change_launch(&mut self, change: impl FnOnce(&mut Launch)) {
        if let Some(launch) = &mut self.launch {
            change(launch);
        }
    }

    fn change_attempt(&mut self, change: impl FnOnce(&mut Attempt)) {
        if let Some(attempt) = self.attempts.last_mut() {
            change(attempt);
        }
    }

    /// The number of the latest launch; zero before the first.
    pub fn launch_number(&self) -> u32 {
        self.launch.as_ref().map_or(0, |launch| launch.number)
    }

    /// How the latest launch ended, if it has.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.launch.as_ref()?.outcome.as_ref()
    }

    /// Whether the wave is closed.
    pub fn is_completed(&self) -> bool {
        self.outcome().is_some_and(Outcome::is_completed)
    }

    /// Whether a launch has begun and not reached its verdict. Its launcher may be dead.
    pub fn is_under_way(&self) -> bool {
        self.launch.is_some() && self.outcome().is_none()
    }

    /// The attempt that is going on.
    pub fn open_attempt(&self) -> Option<&Attempt> {
        self.attempts.last().filter(|attempt| attempt.is_open())
    }

    /// The attempts of the latest launch.
    pub fn launch_attempts(&self) -> &[Attempt] {
        let launch = self.launch_number();
        &self.attempts[self.attempts.partition_point(|attempt| attempt.launch < launch)..]
    }

    /// An agent's runs, oldest first.
    pub fn runs_of(&self, agent_id: &str) -> &[AgentRun] {
        self.runs.get(agent_id).map_or(&[], Vec::as_slice)
    }

    /// An agent's latest run of one pass.
    pub fn last_run(&self, agent_id: &str, pass: Pass) -> Option<&AgentRun> {
        self.runs_of(agent_id).iter().rfind(|run| run.start.pass == pass)
    }

    /// Whether an agent has been started after this moment.
    pub(crate) fn has_started_since(&self, agent_id: &str, moment: Moment) -> bool {
        self.runs_of(agent_id).last().is_some_and(|run| run.started > moment)
    }

    /// The agents' runs that have not ended.
    pub fn running_agents(&self) -> impl Iterator<Item = &AgentRun> {
        self.runs.values().filter_map(|runs| runs.last()).filter(|run| run.end.is_none())
    }

    /// The check that has not ended. They run one at a time.
    pub fn running_check(&self) -> Option<&CheckRun> {
        self.checks.last().filter(|run| run.end.is_none())
    }

    /// Whether any job has not ended.
    pub fn is_busy(&self) -> bool {
        self.running_check().is_some() || self.running_agents().next().is_some()
    }
}
