//! Writes every prompt and launch preview that a launch would, and starts nothing.

use std::collections::BTreeMap;
use std::panic::resume_unwind;
use std::thread::{self, ScopedJoinHandle};

use anyhow::{Context, Result};
use wave_engine::{AgentStart, Coordination, Pass, RunPlan, Situation, WaveState, seeds};
use wave_plan::Agent;
use wave_store::{Selection, Store};

use super::invocation::{Invocation, Setting, command_line};
use super::{Order, Preview, Progress, Reporter, resident};
use crate::context7::Docs;
use crate::layout::Layout;
use crate::plugins::Executors;
use crate::resources::assess;
use crate::{exports, guard, now, runs};

pub(super) fn preview(
    order: &Order<'_>,
    plans: &[RunPlan],
    reporter: &mut dyn Reporter,
) -> Result<()> {
    let store = &order.repo.store_for_reading()?;
    exports::write_run_state(order.repo, store, &order.planner.live_key(), &order.state_file())?;
    for plan in plans {
        let (previews, (_, note)) = thread::scope(|scope| {
            let assessing = scope.spawn(|| assess(order.repo, plan, true));
            (preview_wave(order, store, plan), outcome(assessing))
        });
        let previews = &previews?;
        reporter.report(Progress::Previewed { plan, previews, resources: &note.summary });
    }
    Ok(())
}

fn preview_wave(order: &Order<'_>, store: &Store, plan: &RunPlan) -> Result<Vec<Preview>> {
    let (repo, scope) = (order.repo, order.planner.scope(plan.wave.number));
    let records = store.records(&scope, Selection::All)?;
    let mut coordination: Coordination = records.into_iter().collect();
    coordination.extend(seeds(plan, &coordination, now()));
    let situation = Situation { plan, state: &WaveState::default(), coordination: &coordination };
    let shared = &exports::shared_views(repo, situation)?;
    exports::steward_views(repo, situation)?;
    exports::coordination_preview(repo, store, situation)?;
    runs::write_security_summary(repo, situation)?;
    let executors = &Executors::new(repo, &plan.plugins);
    let mut options = order.request.options.clone();
    guard::configure(plan, &mut options);
    let setting = Setting { options: &options, job: None, worktree: None, docs: &Docs::DryRun };
    let preview = |agent: &Agent| {
        let start = &first_start(agent);
        let mailbox = &repo.job(&scope, &start.job)?.mailbox_dir();
        let invocation = Invocation { repo, executors, situation, agent, start, shared, mailbox };
        let (launch, guard) = invocation
            .prepare(setting)
            .with_context(|| format!("agent {} of wave {}", agent.id, scope.wave))?;
        Ok(Preview {
            agent_id: agent.id.clone(),
            title: agent.title.clone(),
            command_line: command_line(&launch, invocation.stdin_file(&launch).as_deref()),
            prompt_path: Layout::of(plan).prompt(agent),
            guard,
            notes: launch.limits.notes,
        })
    };
    let resident = resident::declare(order, plan, &BTreeMap::new())?;
    let agents: Vec<_> = plan.wave.agents.iter().chain(&resident).collect();
    // Gathered in order, so that the error is always the first agent's.
    on_every_core(&agents, |agent| preview(agent)).into_iter().collect()
}

/// Not with rayon. A plugin is compiled in its pool, where a worker that waits for part of that
/// takes up another agent, and so waits for itself.
fn on_every_core<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let (shares, work) = (items.chunks(items.len().div_ceil(cores).max(1)), &work);
    thread::scope(|scope| {
        let workers = shares.map(|it| scope.spawn(move || Vec::from_iter(it.iter().map(work))));
        Vec::from_iter(workers).into_iter().flat_map(outcome).collect()
    })
}

fn outcome<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}

fn first_start(agent: &Agent) -> AgentStart {
    AgentStart {
        job: agent.slug.clone(),
        agent_id: agent.id.clone(),
        pass: Pass::all(agent)[0],
        attempt: 1,
        executor: agent.execution.chain.first().map(|it| it.id.clone()).unwrap_or_default(),
        ..AgentStart::default()
    }
}
