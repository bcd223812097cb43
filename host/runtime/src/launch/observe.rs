//! Looks at the workspace on the engine's behalf.

use std::path::PathBuf;

use anyhow::Result;
use wave_engine::{Observation, RunPlan, Situation};
use wave_plan::Agent;

use crate::Repo;
use crate::api::spoiled_bundles;
use crate::repo::STATE_DIR;

/// Every file that an agent may have to leave behind.
pub(super) fn owed_files(agent: &Agent) -> impl Iterator<Item = &String> {
    let artifacts = agent.proof_artifacts.iter().map(|artifact| &artifact.path);
    agent.deliverables.iter().chain(artifacts).chain(&agent.report_path)
}

/// The git tree of the working files, less our own. `None` outside a repository.
pub(super) fn tree(repo: &Repo, plan: &RunPlan) -> Result<Option<String>> {
    let paths = &plan.lane.paths;
    let own_files = [STATE_DIR, &paths.state_dir, &paths.orchestrator_dir].map(PathBuf::from);
    Ok(wave_workspace::snapshot(repo.root(), &own_files)?.map(|tree| tree.to_string()))
}

pub(super) fn observe(
    repo: &Repo,
    Situation { plan, state, .. }: Situation<'_>,
) -> Result<Observation> {
    let (wave, paths) = (&plan.wave, &plan.lane.paths);
    let spoiled_bundles = spoiled_bundles(repo, state);
    let mut observation = Observation { spoiled_bundles, ..Observation::default() };
    let has_checks = !wave.checks.is_empty() || wave.agents.iter().any(|it| !it.checks.is_empty());
    // The starting tree is taken in any case, since a `fails-before` check may be added later.
    if has_checks || state.base_tree.is_none() {
        observation.tree = tree(repo, plan)?;
    }
    let owed = wave.agents.iter().flat_map(owed_files);
    observation.present = owed.filter(|path| repo.path(path).exists()).cloned().collect();
    if !wave.component_promotions.is_empty() {
        // An agent may have broken the matrix. Its gate then fails, and names the steward.
        let mut levels = wave_plan::read_matrix_levels(repo.root(), &paths.component_matrix)
            .inspect_err(|problems| tracing::warn!("{problems}"))
            .unwrap_or_default();
        levels.retain(|id, _| wave.component_promotions.iter().any(|it| it.component_id == *id));
        observation.levels = levels;
    }
    Ok(observation)
}
