//! What is checked before any agent is paid for.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, bail};
use wave_engine::RunPlan;

use super::invocation::{bare_input, locate};
use crate::Repo;
use crate::plugins::Executors;

/// For each agent, the executors of its chain that cannot start it on this machine. It is an
/// error if that is all of them.
pub(super) fn unusable_executors(
    repo: &Repo,
    plan: &RunPlan,
) -> Result<BTreeMap<String, BTreeSet<String>>> {
    let executors = Executors::new(repo, &plan.plugins);
    // Only the plugin knows which program it starts, and most agents share their settings.
    let mut programs = HashMap::new();
    let (mut unusable, mut stranded) = (BTreeMap::new(), Vec::new());
    for agent in &plan.wave.agents {
        let mut missing = Vec::new();
        for executor in &agent.execution.chain {
            let key = (&executor.id, serde_json::to_string(&executor.settings)?);
            let verdict: &Result<_, String> = programs.entry(key).or_insert_with(|| {
                let launch =
                    executors.launch(&executor.id, &bare_input(repo, plan, agent, executor));
                launch
                    .and_then(|it| locate(repo, &it.program))
                    .map_err(|error| format!("{error:#}"))
            });
            missing.extend(verdict.clone().err().map(|why| (executor.id.clone(), why)));
        }
        let reasons = || missing.iter().map(|(_, why)| why.as_str()).collect::<Vec<_>>().join("; ");
        let lacks = |id: &String| missing.iter().any(|(missing, _)| missing == id);
        match agent.execution.chain.iter().position(|executor| !lacks(&executor.id)) {
            None => stranded.push(format!("  - {}: {}", agent.id, reasons())),
            Some(0) => {}
            Some(usable) => tracing::warn!(
                "{} will start on {}: {}",
                agent.id,
                agent.execution.chain[usable].id,
                missing[0].1
            ),
        }
        if !missing.is_empty() {
            unusable.insert(agent.id.clone(), missing.into_iter().map(|(id, _)| id).collect());
        }
    }
    if !stranded.is_empty() {
        bail!(
            "wave {} has agents that nothing on this machine can start:\n{}\n\
             Install a runtime, or try the wave without a model: --force-executor local",
            plan.wave.number,
            stranded.join("\n")
        );
    }
    Ok(unusable)
}
