//! What is checked before any agent is paid for.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use wave_engine::RunPlan;
use wave_plan::{Agent, Executor};

use super::invocation::{bare_input, locate};
use super::{Order, observe, resident};
use crate::Repo;
use crate::plugins::Executors;

/// A wave that this machine can run.
pub(super) struct Cleared {
    pub(super) plan: RunPlan,
    /// For each agent, the executors of its chain that cannot start it here.
    pub(super) uninstalled: BTreeMap<String, BTreeSet<String>>,
    pub(super) resident: Option<Agent>,
}

pub(super) fn clear(order: &Order<'_>, plan: RunPlan) -> Result<Cleared> {
    require_base_tree(order.repo, &plan)?;
    crate::receipt::check_key(order.repo, &plan.lane)?;
    plan.lane.cluster.as_ref().map(crate::remote::passed_variables).transpose()?;
    let uninstalled = uninstalled(order.repo, &plan)?;
    let resident = resident::declare(order, &plan, &uninstalled)?;
    Ok(Cleared { plan, uninstalled, resident })
}

fn require_base_tree(repo: &Repo, plan: &RunPlan) -> Result<()> {
    let own = plan.wave.agents.iter().flat_map(|agent| &agent.checks);
    if let Some(check) = own.chain(&plan.wave.checks).find(|check| check.fails_before) {
        ensure!(
            observe::tree(repo, plan)?.is_some(),
            "`{}` is marked fails-before, which needs the workspace to be in a git repository",
            check.command
        );
    }
    Ok(())
}

/// Each agent that is to run on this machine, and why some of its executors cannot start it.
pub(crate) fn obstacles<'p>(
    repo: &Repo,
    plan: &'p RunPlan,
) -> Vec<(&'p Agent, IndexMap<String, String>)> {
    let executors = Executors::new(repo, &plan.plugins);
    let mut probe = Probe { repo, plan, executors, known: HashMap::new() };
    let elsewhere = crate::resources::bound_elsewhere(plan);
    let of_agent = |agent: &'p Agent| {
        let chain = agent.execution.chain.iter();
        (agent, chain.filter_map(|it| Some((it.id.clone(), probe.obstacle(agent, it)?))).collect())
    };
    plan.wave.agents.iter().filter(|it| !elsewhere.contains_key(&it.id)).map(of_agent).collect()
}

/// It is an error if an agent has no executor left, unless another machine is to run it.
fn uninstalled(repo: &Repo, plan: &RunPlan) -> Result<BTreeMap<String, BTreeSet<String>>> {
    let (mut uninstalled, mut stranded) = (BTreeMap::new(), Vec::new());
    for (agent, obstacles) in obstacles(repo, plan) {
        let chain = &agent.execution.chain;
        let (ids, reasons): (BTreeSet<_>, Vec<_>) = obstacles.into_iter().unzip();
        match chain.iter().position(|executor| !ids.contains(&executor.id)) {
            None => stranded.push(format!("  - {}: {}", agent.id, reasons.join("; "))),
            Some(0) => {}
            Some(at) => {
                tracing::warn!("{} will start on {}: {}", agent.id, chain[at].id, reasons[0])
            }
        }
        uninstalled.extend((!ids.is_empty()).then(|| (agent.id.clone(), ids)));
    }
    ensure!(
        stranded.is_empty(),
        "wave {} has agents that nothing on this machine can start:\n{}\n\
         To try the wave without a runtime or a model: --force-executor local",
        plan.wave.number,
        stranded.join("\n")
    );
    Ok(uninstalled)
}

/// Only a plugin knows which program it starts. Most agents share their settings, so few ask.
struct Probe<'a> {
    repo: &'a Repo,
    plan: &'a RunPlan,
    executors: Executors,
    known: HashMap<String, Option<String>>,
}

impl Probe<'_> {
    /// Why this executor cannot start this agent here.
    fn obstacle(&mut self, agent: &Agent, executor: &Executor) -> Option<String> {
        let question = serde_json::json!([executor.id, executor.model, executor.settings]);
        let ask = || {
            let input = bare_input(self.repo, self.plan, agent, executor);
            let launch = self.executors.launch(&executor.id, &input);
            launch.and_then(|it| locate(self.repo, &it.program)).err().map(|it| format!("{it:#}"))
        };
        self.known.entry(question.to_string()).or_insert_with(ask).clone()
    }
}
