//! Writes every prompt and launch preview that a launch would, and starts nothing.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::{iter, thread};

use anyhow::{Context, Result};
use wave_engine::{AgentStart, Coordination, Pass, RunPlan, Situation, WaveState, seeds};
use wave_plan::Agent;
use wave_store::{Selection, Store};

use super::agenda::{Agenda, write_manifest};
use super::invocation::{Invocation, Setting, command_line};
use super::{Order, Preview, Progress, Reporter, resident};
use crate::context7::Docs;
use crate::layout::Layout;
use crate::plugins::Executors;
use crate::resources::assess;
use crate::{exports, guard, now, runs};

pub(super) fn preview(
    order: &Order<'_>,
    agenda: Agenda,
    reporter: &mut dyn Reporter,
) -> Result<()> {
    let Agenda { plans, mut from_files, .. } = agenda;
    let store = &order.repo.store_for_reading()?;
    exports::write_run_state(order.repo, store, &order.planner.live_key(), &order.state_file())?;
    for plan in &plans {
        let meanwhile = || {
            write_manifest(order, from_files.take())?;
            Ok(assess(order.repo, plan, true).1.summary)
        };
        let (previews, resources) = &preview_wave(order, store, plan, meanwhile)?;
        reporter.report(Progress::Previewed { plan, previews, resources });
    }
    Ok(())
}

/// The previews take longest, so whatever they do not need is done `meanwhile`.
fn preview_wave<T>(
    order: &Order<'_>,
    store: &Store,
    plan: &RunPlan,
    meanwhile: impl FnOnce() -> Result<T>,
) -> Result<(Vec<Preview>, T)> {
    let (repo, scope) = (order.repo, order.planner.scope(plan.wave.number));
    let records = store.records(&scope, Selection::All)?;
    let mut coordination: Coordination = records.into_iter().collect();
    coordination.extend(seeds(plan, &coordination, now()));
    let situation = Situation { plan, state: &WaveState::default(), coordination: &coordination };
    let shared = &exports::shared_views(repo, situation)?;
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
    let (previews, rest) = on_every_core(
        &agents,
        |agent| preview(agent),
        || {
            exports::steward_views(repo, situation)?;
            exports::coordination_preview(repo, store, situation)?;
            runs::write_security_summary(repo, situation)?;
            meanwhile()
        },
    );
    // Gathered in order, so that the error is always the first agent's.
    Ok((previews.into_iter().collect::<Result<_>>()?, rest?))
}

/// Does `work` for each item. This thread joins in once it has done `first`.
///
/// Not with rayon. A plugin is compiled in its pool, where a worker that waits for part of that
/// takes up another agent, and so waits for itself.
fn on_every_core<T: Sync, R: Send, F>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
    first: impl FnOnce() -> F,
) -> (Vec<R>, F) {
    let mut results = Vec::from_iter(items.iter().map(|_| None));
    let queue = Mutex::new(items.iter().zip(&mut results));
    let next = || queue.lock().ok()?.next();
    let drain = || iter::from_fn(next).for_each(|(item, result)| *result = Some(work(item)));
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let done_first = thread::scope(|scope| {
        (1..cores).take(items.len()).for_each(|_| drop(scope.spawn(drain)));
        let done = first();
        drain();
        done
    });
    (results.into_iter().flatten().collect(), done_first)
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
