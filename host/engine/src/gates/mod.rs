//! The gates. A wave closes only when every one of them passes.
//!
//! [`evaluate`] gives one gate's verdict and [`snapshot`] gives them all. The other functions ask
//! the same questions one agent at a time, so that a retry learns of every failure at once.

mod barriers;
mod blame;
mod builders;
mod changes;
mod checks;
mod components;
mod evals;
mod gate;
mod plugins;
mod process;
mod result;
mod reviews;

use wave_plan::{Agent, Role};

pub use barriers::unanswered;
pub use checks::{CheckStanding, check_standing, went_well};
pub(crate) use components::SIBLING_PENDING;
pub use gate::Gate;
pub use process::process;
pub use result::{Failure, GateResult, RecoveryReason, Siblings};

pub(crate) use blame::{Blame, blame};
pub(crate) use checks::{Trial, due_trials, of_wave as failed_wave_checks, trials_of, wave_trials};
use result::{Finding, finding};

use crate::{AgentResult, Meter, Pass, Situation};

impl Gate {
    fn failures(self, situation: Situation<'_>) -> Vec<Failure> {
        let taking_part = || situation.agents().filter(|it| situation.skip(it.role).is_none());
        let each = |judge: fn(Situation<'_>, &Agent) -> Option<Failure>| {
            taking_part().filter_map(|agent| judge(situation, agent)).collect()
        };
        match self {
            Self::Budget => {
                out_of_budget(situation, taking_part().filter(|it| situation.result(it).is_none()))
            }
            Self::Process => each(|situation, agent| {
                Pass::all(agent).iter().find_map(|&pass| process(situation, agent, pass))
            }),
            Self::Design => each(reviews::design),
            Self::Checks => checks::all(situation),
            Self::Implementation => each(builders::contract),
            Self::Deliverables => each(builders::deliverables),
            Self::Changes => each(|situation, agent| {
                let misplaced = |&pass| changes::misplaced(situation, agent, pass);
                let mut passes = Pass::all(agent).iter();
                passes.find_map(misplaced).or_else(|| changes::nothing(situation, agent))
            }),
            Self::Landing => each(|situation, agent| {
                Pass::all(agent).iter().find_map(|&pass| changes::unlanded(situation, agent, pass))
            }),
            Self::Plugins => plugins::all(situation),
            Self::Component => components::promotions(situation, |_| true),
            Self::HelperAssignmentBarrier => barriers::assignments(situation),
            Self::DependencyBarrier => barriers::dependencies(situation),
            Self::BlockerBarrier => barriers::blockers(situation),
            Self::ContEval => reviews::stage(situation, Role::ContEval),
            Self::Security => reviews::stage(situation, Role::Security),
            Self::Integration => {
                [reviews::stage(situation, Role::Integration), barriers::contradictions(situation)]
                    .concat()
            }
            Self::Documentation => reviews::stage(situation, Role::Documentation),
            Self::ComponentMatrix => components::matrix(situation),
            Self::ContQa => reviews::stage(situation, Role::ContQa),
            Self::Infra => each(builders::infra),
            Self::ClarificationBarrier => barriers::questions(situation),
        }
    }
}

/// One gate's verdict: its first failure, or its pass.
pub fn evaluate(situation: Situation<'_>, gate: Gate) -> GateResult {
    if let Some(Failure { status_code, detail, agent_id, component_id, siblings, .. }) =
        gate.failures(situation).into_iter().next()
    {
        return GateResult {
            gate,
            ok: false,
            status_code,
            detail,
            agent_id,
            component_id,
            siblings,
        };
    }
    let qualification = match gate {
        Gate::Changes => changes::qualification(situation),
        Gate::Plugins => plugins::qualification(situation),
        _ => reviews::qualification(situation, gate),
    };
    let Finding { status_code, detail } = qualification.unwrap_or_else(|| finding("pass", ""));
    let (agent_id, component_id, siblings) = (None, None, None);
    GateResult { gate, ok: true, status_code, detail, agent_id, component_id, siblings }
}

/// Every gate's verdict.
pub fn snapshot(situation: Situation<'_>) -> Vec<GateResult> {
    Gate::ALL.into_iter().map(|gate| evaluate(situation, gate)).collect()
}

/// The failures of the first of these gates that has any.
pub fn failures(situation: Situation<'_>, gates: &[Gate]) -> Vec<Failure> {
    let mut each = gates.iter().map(|gate| gate.failures(situation));
    each.find(|failures| !failures.is_empty()).unwrap_or_default()
}

/// The first thing wrong with an agent's design pass.
pub(crate) fn designer(situation: Situation<'_>, agent: &Agent) -> Option<Failure> {
    process(situation, agent, Pass::Design)
        .or_else(|| changes::misplaced(situation, agent, Pass::Design))
        .or_else(|| reviews::design(situation, agent))
        .or_else(|| at_the_door(situation, agent, Pass::Design))
}

/// The first thing wrong with an agent's own work. A failed check outweighs any claim.
pub fn first_fault(situation: Situation<'_>, agent: &Agent) -> Option<Failure> {
    let designs = agent.role == Role::Design;
    (designs.then(|| designer(situation, agent)).flatten())
        .or_else(|| process(situation, agent, Pass::last(agent)))
        .or_else(|| changes::misplaced(situation, agent, Pass::last(agent)))
        .or_else(|| checks::of_agent(situation, agent))
        .or_else(|| builders::contract(situation, agent))
        .or_else(|| reviews::closer(situation, agent))
        .or_else(|| builders::deliverables(situation, agent))
        .or_else(|| changes::nothing(situation, agent))
        .or_else(|| at_the_door(situation, agent, Pass::last(agent)))
}

/// Whether a finished run is not even worth checking.
pub(crate) fn is_void(situation: Situation<'_>, agent: &Agent, pass: Pass) -> bool {
    process(situation, agent, pass).or_else(|| changes::misplaced(situation, agent, pass)).is_some()
}

/// Whether a run that has been checked must stay off the wave's branch. A reviewer's report lands
/// whatever its verdict, so that those who must answer it can read it.
pub(crate) fn is_unfit(situation: Situation<'_>, agent: &Agent, pass: Pass) -> bool {
    let builds = agent.builder && pass == Pass::Work && !agent.role.is_closure();
    let shortfall = || {
        builders::contract(situation, agent)
            .or_else(|| builders::deliverables(situation, agent))
            .or_else(|| changes::nothing(situation, agent))
    };
    pass == Pass::last(agent) && checks::of_agent(situation, agent).is_some()
        || builds && shortfall().is_some()
}

/// What keeps work that is fit off the wave's branch.
pub(crate) fn at_the_door(situation: Situation<'_>, agent: &Agent, pass: Pass) -> Option<Failure> {
    plugins::of_work(situation, agent, pass).or_else(|| changes::held(situation, agent, pass))
}

/// The budgets that keep any of these agents from working. Only a person can raise one.
pub(crate) fn out_of_budget<'a>(
    situation: Situation<'_>,
    agents: impl IntoIterator<Item = &'a Agent>,
) -> Vec<Failure> {
    let mut budgets: Vec<_> =
        agents.into_iter().filter_map(|agent| situation.exhausted_budget(agent)).collect();
    budgets.dedup();
    let failure = |budget: Meter| {
        let detail = format!("{budget}; raise it, and the work goes on where it stopped");
        let failure = Failure::new(Gate::Budget, finding("budget-exhausted", detail));
        Failure { agent_id: budget.agent_id, ..failure }
    };
    budgets.into_iter().map(failure).collect()
}

/// The first thing wrong once a closure agent has run.
pub(crate) fn after_stage(situation: Situation<'_>, agent: &Agent) -> Option<Failure> {
    let keeps_matrix = agent.role == Role::Documentation;
    let stale_matrix = || components::matrix(situation).into_iter().find(|_| keeps_matrix);
    first_fault(situation, agent).or_else(stale_matrix)
}

/// What keeps the closure stages from starting, when no worker has a fault of its own. What a
/// closure agent owes does not count yet, since it runs only in its stage.
pub(crate) fn before_closure(situation: Situation<'_>) -> Vec<Failure> {
    let mut failures = checks::of_wave(situation);
    failures.extend(plugins::of_wave(situation));
    failures.extend(components::promotions(situation, |owner| !owner.role.is_closure()));
    failures.extend(barriers::assignments(situation));
    failures.extend(barriers::dependencies(situation));
    failures.extend(barriers::blockers(situation));
    failures.retain(|failure| !is_owed_by_closer(situation, failure));
    failures
}

/// Whether only closure agents can mend it.
pub(crate) fn is_owed_by_closer(situation: Situation<'_>, failure: &Failure) -> bool {
    let owing = failure.rerun.iter().filter_map(|id| situation.wave().agent(id));
    !failure.rerun.is_empty() && owing.map(|agent| agent.role).all(Role::is_closure)
}

/// What the workers would have to mend if an attempt began now.
pub(crate) fn standing(situation: Situation<'_>) -> Vec<Failure> {
    let mut failures: Vec<_> =
        situation.workers().filter_map(|it| first_fault(situation, it)).collect();
    let has_own_faults = !failures.is_empty();
    let shared = before_closure(situation).into_iter();
    failures.extend(shared.filter(|failure| failure.gate.is_barrier() || !has_own_faults));
    failures.extend(barriers::contradictions(situation));
    failures
}

/// Whether a gate would report this very failure again.
pub(crate) fn still_holds(situation: Situation<'_>, failure: &Failure) -> bool {
    failure.gate.failures(situation).contains(failure)
}

/// The open records that no retry can get past.
pub(crate) fn needing_a_person(situation: Situation<'_>) -> Vec<Failure> {
    barriers::blockers(situation).into_iter().chain(barriers::human_questions(situation)).collect()
}

/// The failure of a required stage for which the wave has no agent.
pub(crate) fn absent_stage(situation: Situation<'_>, role: Role) -> Option<Failure> {
    let is_lenient = situation.wave().closure.bootstrap_gates && role != Role::ContQa;
    let absent = reviews::stage(situation, role).into_iter().find(|_| !is_lenient)?;
    Some(Failure { status_code: "missing-closure-run".into(), ..absent })
}

/// Judges an agent's result with `judge`. A finding becomes that agent's failure.
fn judging(
    situation: Situation<'_>,
    gate: Gate,
    agent: &Agent,
    judge: impl FnOnce(Option<&AgentResult>) -> Result<(), Finding>,
) -> Option<Failure> {
    let run = situation.finished_run(agent, Pass::last(agent));
    let result = situation.result(agent);
    let failure = Failure::new(gate, judge(result).err()?).blaming([agent]);
    let rejections = result.into_iter().flat_map(|it| it.report.claims.diagnostics.rejections());
    let rejected: Vec<_> =
        rejections.map(|(_, it)| format!("{}\n  rejected: {}", it.line, it.reason)).collect();
    Some(Failure {
        evidence: rejected.join("\n"),
        job: run.map(|run| run.start.job.clone()),
        ..failure
    })
}
