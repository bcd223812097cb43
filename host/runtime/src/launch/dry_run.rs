//! Writes every prompt and launch preview that a launch would, and starts nothing.

use anyhow::{Context, Result};
use wave_engine::{AgentStart, Pass, RunPlan, Situation, WaveState, seeds};
use wave_store::{Scope, Selection, Store};

use super::Preview;
use super::invocation::{Invocation, command_line};
use crate::layout::Layout;
use crate::plugins::Executors;
use crate::{Repo, exports, now};

/// Returns a preview of each agent, in the order of the agents.
pub(super) fn preview(
    repo: &Repo,
    store: &Store,
    scope: &Scope,
    plan: &RunPlan,
) -> Result<Vec<Preview>> {
    let mut coordination: wave_engine::Coordination =
        store.records(scope, Selection::All)?.into_iter().collect();
    coordination.extend(seeds(plan, &coordination, now()));
    let situation = Situation { plan, state: &WaveState::default(), coordination: &coordination };
    let shared_summary = &exports::shared_views(repo, situation)?;
    exports::steward_views(repo, situation)?;
    let executors = &Executors::new(repo, &plan.plugins);
    let previews = plan.wave.agents.iter().map(|agent| {
        let start = &AgentStart {
            job: agent.slug.clone(),
            agent_id: agent.id.clone(),
            pass: Pass::all(agent)[0],
            attempt: 1,
            executor: agent.execution.chain.first().map(|it| it.id.clone()).unwrap_or_default(),
            ..AgentStart::default()
        };
        let mailbox = &repo.job(scope, &start.job)?.mailbox_dir();
        let invocation =
            Invocation { repo, executors, situation, agent, start, shared_summary, mailbox };
        let launch = invocation
            .prepare()
            .with_context(|| format!("agent {} of wave {}", agent.id, scope.wave))?;
        let prompt_path = Layout::of(plan).prompt(agent);
        Ok(Preview {
            command_line: command_line(&launch, &prompt_path),
            prompt_path,
            notes: launch.limits.notes,
        })
    });
    previews.collect()
}
