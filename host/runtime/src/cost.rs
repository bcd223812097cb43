//! What agents have spent. A figure that a runtime did not report is unknown, which is not zero.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use wave_engine::{AgentRun, Ending, RunPlan, Usage, WaveState};
use wave_plan::Spend;
use wave_store::Scope;
use wave_supervisor::JobState;

use crate::api::Operation;
use crate::desk::{Desk, Mode, RESIDENT_ID};
use crate::review::panel::persona_of;
use crate::transcript::report_of;

/// Adds up a lane's spending.
#[derive(Debug, Serialize, Deserialize)]
pub struct Cost {
    /// Only this wave's.
    pub wave: Option<u32>,
}

/// What a lane's waves have spent.
#[derive(Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct LaneCost {
    pub project: String,
    pub lane: String,
    pub total: Total,
    pub waves: Vec<WaveCost>,
}

/// What one wave has spent, over all of its launches.
#[derive(Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct WaveCost {
    pub wave: u32,
    pub total: Total,
    pub budget: Spend,
    pub attempts: BTreeMap<u32, Total>,
    pub agents: Vec<AgentCost>,
}

/// What one agent has spent in one wave.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct AgentCost {
    pub agent_id: String,
    pub total: Total,
    pub budget: Spend,
    pub attempts: BTreeMap<u32, Total>,
}

/// The sum of what some runs reported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Total {
    /// How many runs there were.
    pub runs: u32,
    /// How many of them have not ended.
    pub running: u32,
    /// The figures. Each is `None` if no run reported it.
    #[serde(flatten)]
    pub usage: Usage,
    /// Input and output together, which is what a budget counts.
    pub tokens: Option<u64>,
    /// The runs that may have used more tokens than they reported.
    pub runs_with_unknown_tokens: u32,
    /// The runs that may have cost more than they reported.
    pub runs_with_unknown_cost: u32,
}

impl Total {
    /// `ending` is `None` while the run goes on.
    fn of_run(usage: Usage, ending: Option<&Ending>) -> Self {
        use Ending::{Idle, Interrupted, Lost, PluginFault, TimedOut};
        let may_be_more = matches!(
            ending,
            None | Some(TimedOut | Idle | Interrupted | Lost | PluginFault { .. })
        );
        let tokens = tokens(usage);
        Self {
            runs: 1,
            running: ending.is_none().into(),
            usage,
            tokens,
            runs_with_unknown_tokens: (may_be_more || tokens.is_none()).into(),
            runs_with_unknown_cost: (may_be_more || usage.cost_usd.is_none()).into(),
        }
    }

    fn add(&mut self, more: Self) {
        self.runs += more.runs;
        self.running += more.running;
        self.usage += more.usage;
        // A sum of binary fractions would otherwise print as 0.30000000000000004.
        self.usage.cost_usd = self.usage.cost_usd.map(|usd| (usd * 1e9).round() / 1e9);
        self.tokens = tokens(self.usage);
        self.runs_with_unknown_tokens += more.runs_with_unknown_tokens;
        self.runs_with_unknown_cost += more.runs_with_unknown_cost;
    }

    fn sum(totals: impl IntoIterator<Item = Self>) -> Self {
        let mut sum = Self::default();
        totals.into_iter().for_each(|total| sum.add(total));
        sum
    }
}

pub(crate) fn tokens(usage: Usage) -> Option<u64> {
    usage.input_tokens.into_iter().chain(usage.output_tokens).reduce(u64::saturating_add)
}

impl Operation for Cost {
    const NAME: &'static str = "cost";
    const MODE: Mode = Mode::Read;
    const NEEDS_WAVE: bool = false;
    type Reply = LaneCost;

    fn perform(self, desk: &mut Desk) -> Result<LaneCost> {
        let mut waves = Vec::new();
        let launched = desk.store.waves(&desk.scope.lane)?.into_iter();
        for wave in launched.filter(|wave| self.wave.is_none_or(|only| only == *wave)) {
            let scope = Scope { wave, ..desk.scope.clone() };
            let plan = desk.store.plan(&scope)?.unwrap_or_default();
            waves.push(WaveCost::of(desk, &scope, &plan, &desk.store.state(&scope)?)?);
        }
        let (project, lane) = (desk.plan.lane.project.clone(), desk.plan.lane.name.clone());
        Ok(LaneCost { project, lane, total: Total::sum(waves.iter().map(|it| it.total)), waves })
    }
}

impl WaveCost {
    /// An agent that has left the plan still counts.
    pub(crate) fn of(
        desk: &Desk,
        scope: &Scope,
        plan: &RunPlan,
        state: &WaveState,
    ) -> Result<Self> {
        let declared = |id: &str| plan.wave.agents.iter().position(|agent| agent.id == id);
        let mut agents: Vec<_> =
            state.runs.iter().map(|(id, runs)| AgentCost::of(plan, state, id, runs)).collect();
        agents.sort_by_cached_key(|it| declared(&it.agent_id).unwrap_or(usize::MAX));
        agents.extend(AgentCost::of_resident(desk, scope, state)?);
        agents.extend(AgentCost::of_personas(desk, scope, state)?);
        let mut attempts = BTreeMap::<u32, Total>::new();
        for (attempt, total) in agents.iter().flat_map(|agent| &agent.attempts) {
            attempts.entry(*attempt).or_default().add(*total);
        }
        let total = Total::sum(agents.iter().map(|agent| agent.total));
        Ok(Self { wave: scope.wave, total, budget: plan.wave.budget, attempts, agents })
    }
}

impl AgentCost {
    fn of(plan: &RunPlan, state: &WaveState, id: &str, runs: &[AgentRun]) -> Self {
        let mut attempts = BTreeMap::<u32, Total>::new();
        for run in runs {
            let total = Total::of_run(state.usage_of(run), run.ending());
            attempts.entry(run.start.attempt).or_default().add(total);
        }
        let budget = plan.wave.agent(id).map(|agent| agent.execution.budget.spend());
        Self {
            agent_id: id.into(),
            total: Total::sum(attempts.values().copied()),
            budget: budget.unwrap_or_default(),
            attempts,
        }
    }

    /// Personas belong to no attempt either. The last report of each job is its total.
    fn of_personas(desk: &Desk, scope: &Scope, state: &WaveState) -> Result<Vec<Self>> {
        let mut totals = BTreeMap::<&str, Total>::new();
        for (name, usage) in &state.reported_usage {
            let Some(id) = persona_of(name) else { continue };
            let ending = match desk.repo.job(scope, name)?.state()? {
                JobState::Running { .. } => None,
                JobState::Exited(exit) => Some(report_of(&exit).ending),
                JobState::Lost => Some(Ending::Lost),
                // Its folder has been cleaned away.
                JobState::NotStarted => Some(Ending::Done),
            };
            totals.entry(id).or_default().add(Total::of_run(*usage, ending.as_ref()));
        }
        let cost = |(id, total): (&str, Total)| {
            let (budget, attempts) = Default::default();
            Self { agent_id: id.into(), total, budget, attempts }
        };
        Ok(totals.into_iter().map(cost).collect())
    }

    /// The resident belongs to no attempt, and only its job's folder says how it ended.
    fn of_resident(desk: &Desk, scope: &Scope, state: &WaveState) -> Result<Option<Self>> {
        let mut total = Total::default();
        for (name, job) in desk.resident_jobs(scope.wave) {
            let reported = state.reported_usage.get(&name).copied().unwrap_or_default();
            total.add(match job.state()? {
                JobState::NotStarted => continue,
                JobState::Running { .. } => Total::of_run(reported, None),
                JobState::Lost => Total::of_run(reported, Some(&Ending::Lost)),
                JobState::Exited(exit) => match report_of(&exit) {
                    report if report.ending == Ending::Lost => {
                        Total::of_run(reported, Some(&report.ending))
                    }
                    report => Total::of_run(report.usage, Some(&report.ending)),
                },
            });
        }
        let (budget, attempts) = Default::default();
        Ok((total.runs > 0).then(|| Self { agent_id: RESIDENT_ID.into(), total, budget, attempts }))
    }
}
