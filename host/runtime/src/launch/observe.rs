//! Looks at the workspace on the engine's behalf.

use std::path::PathBuf;

use anyhow::Result;
use wave_engine::{Observation, RunPlan};
use wave_plan::Agent;

use crate::Repo;
use crate::repo::STATE_DIR;

/// Every file that an agent may have to leave behind.
pub(super) fn owed_files(agent: &Agent) -> impl Iterator<Item = &String> {
    let artifacts = agent.proof_artifacts.iter().map(|artifact| &artifact.path);
    agent.deliverables.iter().chain(artifacts).chain(&agent.report_path)
}

pub(super) fn observe(repo: &Repo, plan: &RunPlan) -> Result<Observation> {
    let (wave, paths) = (&plan.wave, &plan.lane.paths);
    let mut observation = Observation::default();
    if !wave.checks.is_empty() || wave.agents.iter().any(|agent| !agent.checks.is_empty()) {
        let own_files = [STATE_DIR, &paths.state_dir, &paths.orchestrator_dir].map(PathBuf::from);
        observation.tree =
            wave_workspace::snapshot(repo.root(), &own_files)?.map(|tree| tree.to_string());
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
