//! The resident orchestrator: one more agent, which watches a whole wave. The engine knows nothing
//! of it, so no gate waits for it and no retry starts it. Its job folders are its only record.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use anyhow::{Context, Result, ensure};
use tokio::task::JoinHandle;
use wave_engine::{AgentStart, LaunchOptions, RunPlan, Situation};
use wave_plan::{Agent, Execution, Executor, SelectedBy};
use wave_supervisor::{Cause, Job, JobState, Stop};

use super::Order;
use super::agent_job::AgentJob;
use super::host::Host;
use super::invocation::Invocation;
use crate::desk::{Desk, RESIDENT_ID, resident_job_names};
use crate::exports;
use crate::plugins::Executors;
use crate::runs::RESIDENT;

const ROLE_FILE: &str = "wave-orchestrator-role.md";

/// The resident of this wave, if one was asked for and there is a model to run it on.
pub(super) fn declare(
    order: &Order<'_>,
    plan: &RunPlan,
    uninstalled: &BTreeMap<String, BTreeSet<String>>,
) -> Result<Option<Agent>> {
    if !order.request.resident {
        return Ok(None);
    }
    let wave = &plan.wave;
    ensure!(
        wave.agent(RESIDENT_ID).is_none(),
        "wave {} has an agent {RESIDENT_ID}, which is the resident orchestrator's id",
        wave.number
    );
    let closest = usual_executor(order, plan, uninstalled);
    let Some(executor) = closest.filter(|executor| executor.id != "local") else {
        tracing::warn!("wave {} gets no resident orchestrator: `local` has no model", wave.number);
        return Ok(None);
    };
    let chain = vec![Executor { skills: Vec::new(), ..executor.clone() }];
    Ok(Some(Agent {
        id: RESIDENT_ID.into(),
        title: "Resident orchestrator".into(),
        slug: RESIDENT.into(),
        prompt: role_text(order, plan)?,
        execution: Execution { chain, ..Execution::default() },
        ..Agent::default()
    }))
}

/// For an agent that the plan does not have: the default executor, or else the first that is in use.
pub(super) fn usual_executor<'a>(
    order: &Order<'_>,
    plan: &'a RunPlan,
    uninstalled: &BTreeMap<String, BTreeSet<String>>,
) -> Option<&'a Executor> {
    let executors = plan.wave.agents.iter().filter_map(|agent| {
        let is_missing = |id| uninstalled.get(&agent.id).is_some_and(|ids| ids.contains(id));
        agent.execution.chain.iter().find(|executor| !is_missing(&executor.id))
    });
    let default = default_executor(order, plan);
    executors.min_by_key(|executor| Some(&executor.id) != default)
}

/// A plan shows the config's default only in the agents that were left to it.
fn default_executor<'a>(order: &Order<'a>, plan: &'a RunPlan) -> Option<&'a String> {
    let mut executions = plan.wave.agents.iter().map(|agent| &agent.execution);
    let left_to_it = executions.find(|it| it.selected_by == SelectedBy::CliDefault);
    left_to_it
        .and_then(|it| Some(&it.chain.first()?.id))
        .or(order.request.default_executor.as_ref())
}

fn role_text(order: &Order<'_>, plan: &RunPlan) -> Result<String> {
    let path = format!("{}/{ROLE_FILE}", plan.lane.role_prompts.dir);
    match wave_plan::input::read_text(&order.repo.path(&path)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let mut starter = wave_skills::starter_files().into_iter();
            let embedded = starter.find(|(path, _)| path.ends_with(ROLE_FILE));
            embedded.map(|(_, text)| text.into()).ok_or(error)
        }
        read => read,
    }
    .with_context(|| format!("cannot read {path}"))
}

/// A resident that has been started or adopted.
pub(super) struct Resident {
    job: Job,
    host: Host,
    following: JoinHandle<()>,
}

impl Resident {
    /// Leaves the wave with one resident if `agent` is given, and with none otherwise.
    pub(super) async fn install(
        desk: &Desk,
        situation: Situation<'_>,
        options: &LaunchOptions,
        host: &Host,
        agent: Option<&Agent>,
    ) -> Result<Option<Self>> {
        // Numbered folders make a start safe to repeat: each runs its program at most once.
        for name in resident_job_names() {
            let job = desk.repo.job(&desk.scope, &name)?;
            match (host.backend.find(&job)?, agent) {
                (JobState::Exited(_), _) => {}
                (JobState::Running { .. }, Some(_)) => return Ok(Some(Self::follow(host, job))),
                (JobState::Running { .. } | JobState::Lost, _) => {
                    Self::follow(host, job).stop().await
                }
                (JobState::NotStarted, Some(agent)) => {
                    let started = start(desk, situation, options, host, agent, name);
                    let warn = |error| {
                        tracing::warn!("the resident orchestrator did not start: {error:#}")
                    };
                    return Ok(started.map(|()| Self::follow(host, job)).map_err(warn).ok());
                }
                (JobState::NotStarted, None) => break,
            }
        }
        Ok(None)
    }

    fn follow(host: &Host, job: Job) -> Self {
        let exit = host.backend.follow(&job);
        let following = tokio::spawn(async {
            match exit.await {
                Ok(exit) if exit.cause == Cause::Stopped => {}
                Ok(_) => tracing::warn!(
                    "the resident orchestrator has ended; the wave goes on without it"
                ),
                Err(error) => tracing::warn!("cannot follow the resident orchestrator: {error}"),
            }
        });
        Self { job, host: host.clone(), following }
    }

    /// Returns once its process tree is dead.
    pub(super) async fn stop(self) {
        match self.host.backend.stop(&self.job, Stop::Graceful) {
            Ok(()) => drop(self.following.await),
            Err(error) => tracing::warn!("cannot stop the resident orchestrator: {error}"),
        }
    }
}

fn start(
    desk: &Desk,
    situation: Situation<'_>,
    options: &LaunchOptions,
    host: &Host,
    agent: &Agent,
    name: String,
) -> Result<()> {
    let job = &desk.repo.job(&desk.scope, &name)?;
    let start = AgentStart {
        job: name,
        agent_id: agent.id.clone(),
        attempt: situation
            .state
            .attempts
            .last()
            .map_or(1, |it| it.number + u32::from(!it.is_open())),
        executor: agent.execution.chain[0].id.clone(),
        timeout: options.timeout,
        ..AgentStart::default()
    };
    let invocation = Invocation {
        repo: &desk.repo,
        executors: &Executors::new(&desk.repo, &desk.plan.plugins),
        situation,
        agent,
        start: &start,
        shared: &exports::shared_views(&desk.repo, situation)?,
        mailbox: &job.mailbox_dir(),
    };
    // Waiting in silence is its job.
    let options = &LaunchOptions { idle_limit: None, ..options.clone() };
    let spec = AgentJob { desk, host, job, invocation, options }.spec()?;
    Ok(host.backend.start(job, &spec)?)
}
