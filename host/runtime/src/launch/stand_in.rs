//! The `local` executor, run by hand for the agent that a compiled prompt was written for.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use wave_plan::{Agent, Options};

use super::{bare_input, locate};
use crate::layout::Layout;
use crate::planning::Planner;
use crate::plugins::Executors;
use crate::{Address, Repo};

const LOCAL: &str = "local";

/// What the stand-in did.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StandIn {
    /// The prompt's wave.
    pub wave: u32,
    /// Whom it stood in for.
    pub agent_id: String,
    /// The lines that it printed.
    pub markers: Vec<String>,
}

/// Writes the placeholders that the prompt's agent lacks. Nothing is logged, so nothing closes.
pub fn stand_in(repo: &Repo, prompt: &Path) -> Result<StandIn> {
    let shown = prompt.display();
    let prompt = prompt.canonicalize().with_context(|| format!("cannot open {shown}"))?;
    let (address, wave) = origin(&prompt)
        .with_context(|| format!("{shown} is not a prompt that a launch or a dry run wrote"))?;
    let forced_executor = Some(LOCAL.into());
    let options = Options { selected: wave..=wave, forced_executor, ..Options::default() };
    let planner = Planner::new(repo, &address)?;
    let plan = planner.plan(&repo.store_for_reading()?, options)?.wave(wave)?;
    let is_its = |agent: &&Agent| {
        Path::new(&Layout::of(&plan).prompt(agent)).file_name() == prompt.file_name()
    };
    let agent = plan.wave.agents.iter().find(is_its);
    let agent = agent.with_context(|| format!("{shown} is for no agent of {}", plan.wave.file))?;
    let executor = agent.execution.chain.first().context("the agent has no executor")?;
    let input = bare_input(repo, &plan, agent, executor);
    let launch = Executors::new(repo, &plan.plugins).launch(LOCAL, &input)?;
    let mut command = Command::new(locate(repo, &launch.program)?);
    let output =
        command.args(&launch.args).current_dir(repo.root()).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the stand-in for {} failed ({})", agent.id, output.status);
    let markers = String::from_utf8_lossy(&output.stdout).lines().map(Into::into).collect();
    Ok(StandIn { wave, agent_id: agent.id.clone(), markers })
}

/// Reads `[projects/<id>/]<lane>-wave-launcher/[adhoc/<run>/]…/wave-<n>-<slug>.prompt.md`.
fn origin(prompt: &Path) -> Option<(Address, u32)> {
    let parts: Vec<_> = prompt.to_str()?.split('/').collect();
    let lanes = parts.iter().map(|part| part.strip_suffix("-wave-launcher")).enumerate();
    let (at, lane) = lanes.rev().find_map(|(at, lane)| Some((at, lane?)))?;
    let project = match parts[..at] {
        [.., "projects", id] => Some(id.into()),
        _ => None,
    };
    let run = match parts[at + 1..] {
        ["adhoc", id, ..] => Some(id.into()),
        _ => None,
    };
    let (wave, _) = parts.last()?.strip_prefix("wave-")?.split_once('-')?;
    let address = Address { project, lane: Some(lane.into()), run, ..Address::default() };
    Some((address, wave.parse().ok()?))
}
