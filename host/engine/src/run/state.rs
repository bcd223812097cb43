//! A wave's progress, and the questions that it answers.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::{
    AgentResult, AgentRun, Attempt, Branch, CheckRun, Contradiction, GateRuling, Launch, Moment,
    Observation, Outcome, Pass, ProofBundle, RerunRequest, Seal, Usage,
};
use crate::{Meter, Overdue};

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
    /// When that look was last outdated: by an agent's end, a landing, a new launcher or a proof
    /// bundle.
    pub disturbed: Moment,
    /// The git tree that the wave first started from.
    pub base_tree: Option<String>,
    /// The operator's uncommitted paths at that time, if the wave is to be committed.
    pub dirty_at_start: Vec<String>,
    /// The wave's own branch, if it has had one.
    pub branch: Option<Branch>,
    /// What the gate plugins said, and when: of a candidate commit, or under `None`, of the wave.
    pub(crate) gate_rulings: BTreeMap<Option<String>, (Moment, Vec<GateRuling>)>,
    /// What each job last said that it had used.
    pub reported_usage: BTreeMap<String, Usage>,
    /// The budgets that have been warned of.
    pub budget_warnings: Vec<Meter>,
    /// The jobs that a budget has stopped.
    pub stopped_jobs: BTreeSet<String>,
    /// What has been done since the wave closed.
    pub seal: Seal,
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
    /// The number of the latest launch; zero before the first.
    pub(crate) fn launch_number(&self) -> u32 {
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

    /// Whether it is complete, and no rerun has been requested since.
    pub fn is_done(&self) -> bool {
        self.is_completed() && self.rerun.is_none()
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

    /// What a run has used: what it ended with, or else what it last reported.
    pub fn usage_of(&self, run: &AgentRun) -> Usage {
        let ended = run.result().map(|it| it.report.usage).filter(|it| *it != Usage::default());
        ended.or_else(|| self.reported_usage.get(&run.start.job).copied()).unwrap_or_default()
    }

    /// What the gate plugins said of a candidate commit or, with `None`, of the wave as it is now.
    pub fn gate_rulings(&self, candidate: Option<&str>) -> Option<&[GateRuling]> {
        let (moment, rulings) = self.gate_rulings.get(&candidate.map(Into::into))?;
        (candidate.is_some() || *moment > self.disturbed).then_some(rulings)
    }

    /// Whether any job has not ended.
    pub fn is_busy(&self) -> bool {
        self.running_check().is_some() || self.running_agents().next().is_some()
    }
}
