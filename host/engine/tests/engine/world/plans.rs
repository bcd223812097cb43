//! Small plans, in which an agent's id says what it is.

use wave_engine::RunPlan;
use wave_plan::{Agent, Check, EvalTarget, Executor, ExitContract, Promotion, Role};

/// The level to which [`promote`] takes a component.
pub(super) const TARGET_LEVEL: &str = "repo-landed";

/// A wave of the agents with these ids, which demands nothing else.
pub(crate) fn plan<'a>(ids: impl IntoIterator<Item = &'a str>) -> RunPlan {
    let mut plan = RunPlan::default();
    plan.wave.agents = ids.into_iter().map(agent).collect();
    plan.wave.eval_targets = vec![EvalTarget {
        id: "speed".into(),
        benchmarks: vec!["p95".into()],
        allowed_benchmarks: vec!["p95".into()],
        ..EvalTarget::default()
    }];
    plan
}

/// `A0`, `A8`, `A9` and `E0` have their usual roles. `S…` reviews security, `D…` designs, and
/// `H…` designs and builds. Anyone else builds.
pub(crate) fn agent(id: &str) -> Agent {
    let role = match (id, &id[..1]) {
        ("A0", _) => Role::ContQa,
        ("A8", _) => Role::Integration,
        ("A9", _) => Role::Documentation,
        ("E0", _) => Role::ContEval,
        (_, "S") => Role::Security,
        (_, "D" | "H") => Role::Design,
        _ => Role::Implementation,
    };
    let reports = !matches!(role, Role::Implementation | Role::Integration | Role::Documentation);
    let report_path = reports.then(|| format!("docs/{id}.md"));
    let mut agent = Agent {
        id: id.into(),
        role,
        owned_paths: report_path.iter().cloned().collect(),
        report_path,
        fingerprint: "declared".into(),
        ..Agent::default()
    };
    run_on(&mut agent, &["codex"]);
    if role == Role::Implementation || id.starts_with('H') {
        make_builder(&mut agent);
    }
    agent
}

/// Gives an agent a source file to deliver and an exit contract.
pub(crate) fn make_builder(agent: &mut Agent) {
    let source = format!("src/{}.rs", agent.id);
    agent.builder = true;
    agent.exit_contract = Some(ExitContract::default());
    agent.owned_paths.push(source.clone());
    agent.deliverables.push(source);
}

/// Sets an agent's executor, and then its fallbacks.
pub(crate) fn run_on(agent: &mut Agent, chain: &[&str]) {
    let executor = |id: &&str| Executor { id: (*id).into(), ..Executor::default() };
    agent.execution.chain = chain.iter().map(executor).collect();
}

/// Has the wave promote the component `queue`, on which the agents that `own` it work.
pub(crate) fn promote(plan: &mut RunPlan, mut own: impl FnMut(&Agent) -> bool) {
    let promotion = Promotion { component_id: "queue".into(), target_level: TARGET_LEVEL.into() };
    plan.wave.component_promotions.push(promotion);
    for agent in plan.wave.agents.iter_mut().filter(|agent| own(agent)) {
        agent.components.push("queue".into());
        agent.component_targets.insert("queue".into(), Some(TARGET_LEVEL.into()));
    }
}

/// A check. [`Workspace::run`](super::Workspace::run) knows the commands.
pub(crate) fn check(command: &str) -> Check {
    Check { command: command.into(), timeout_seconds: 60, ..Check::default() }
}
