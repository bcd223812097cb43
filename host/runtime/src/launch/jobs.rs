//! Makes the processes match the log: each job that it shows as open is started, or adopted, and
//! followed to its end. A first start and a resume after a crash are thus the same code.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::task::JoinSet;
use wave_engine::{AgentStart, CheckStart, Event, LaunchOptions, Situation};
use wave_plan::Role;
use wave_supervisor::{Backend, ExitRecord, Job, JobSpec, JobState, Stop};

use super::invocation::Invocation;
use super::{agent_job, check_job};
use crate::desk::Desk;
use crate::exports;
use crate::plugins::Executors;

/// A job as the log has it.
#[derive(Clone)]
enum Work {
    Agent(AgentStart),
    Check(CheckStart),
}

/// A job's end: its exit, or why it could not be started.
pub(super) struct Ended {
    name: String,
    exit: Result<Result<ExitRecord, anyhow::Error>>,
}

pub(super) struct Jobs {
    backend: Arc<dyn Backend>,
    executors: Executors,
    followed: BTreeMap<String, (Job, Work)>,
    endings: JoinSet<Ended>,
}

impl Jobs {
    pub(super) fn new(desk: &Desk, backend: Arc<dyn Backend>) -> Self {
        let executors = Executors::new(&desk.repo, &desk.plan.plugins);
        Self { backend, executors, followed: BTreeMap::new(), endings: JoinSet::new() }
    }

    /// Starts or adopts every open job that is not being followed yet.
    pub(super) fn reconcile(
        &mut self,
        desk: &Desk,
        situation: Situation<'_>,
        options: &LaunchOptions,
    ) -> Result<()> {
        let state = situation.state;
        let is_new = |name: &String| !self.followed.contains_key(name);
        let agents = state.running_agents().filter(|run| is_new(&run.start.job));
        let check = state.running_check().filter(|run| is_new(&run.start.job));
        let mut new: Vec<_> = agents
            .map(|run| (run.started, run.start.job.clone(), Work::Agent(run.start.clone())))
            .collect();
        new.extend(
            check.map(|run| (run.started, run.start.job.clone(), Work::Check(run.start.clone()))),
        );
        new.sort_by_key(|(started, ..)| *started);
        let mut shared_summary = None;
        for (_, name, work) in new {
            let job = desk.repo.job(&desk.scope, &name)?;
            let spec = match (self.backend.find(&job)?, &work) {
                (JobState::NotStarted, Work::Check(start)) => Some(check_job::spec(desk, start)),
                (JobState::NotStarted, Work::Agent(start)) => {
                    if shared_summary.is_none() {
                        shared_summary = Some(exports::shared_views(&desk.repo, situation)?);
                    }
                    let summary = shared_summary.as_deref().unwrap_or_default();
                    Some(self.agent_spec(desk, situation, &job, start, summary, options))
                }
                _ => None,
            };
            self.follow(name.clone(), &job, spec);
            self.followed.insert(name, (job, work));
        }
        Ok(())
    }

    fn agent_spec(
        &self,
        desk: &Desk,
        situation: Situation<'_>,
        job: &Job,
        start: &AgentStart,
        shared_summary: &str,
        options: &LaunchOptions,
    ) -> Result<JobSpec> {
        let (repo, executors, agent) = (&desk.repo, &self.executors, desk.agent(&start.agent_id)?);
        let has_steward_run =
            || situation.with_role(Role::Integration).any(|it| situation.result(it).is_some());
        if agent.role.is_closure() && (agent.role <= Role::Integration || !has_steward_run()) {
            exports::steward_views(repo, situation)?;
        }
        let mailbox = &job.mailbox_dir();
        let invocation =
            Invocation { repo, executors, situation, agent, start, shared_summary, mailbox };
        agent_job::spec(desk, job, &invocation, options)
    }

    /// `spec` is `None` for a job that an earlier launcher started.
    fn follow(&mut self, name: String, job: &Job, spec: Option<Result<JobSpec>>) {
        let started = spec.map_or(Ok(()), |spec| Ok(self.backend.start(job, &spec?)?));
        let following = started.map(|()| self.backend.follow(job));
        self.endings.spawn(async move {
            let exit = match following {
                Ok(following) => following.await.map(Ok).map_err(Into::into),
                Err(not_started) => Ok(Err(not_started)),
            };
            Ended { name, exit }
        });
    }

    pub(super) fn is_empty(&self) -> bool {
        self.followed.is_empty()
    }

    /// Waits for a job to end; for ever if there is none.
    pub(super) async fn next_end(&mut self) -> Result<Ended> {
        match self.endings.join_next().await {
            Some(ended) => Ok(ended?),
            None => std::future::pending().await,
        }
    }

    /// The events for this job's end and for any others that have come with it.
    pub(super) fn collect(&mut self, desk: &Desk, first: Ended) -> Result<Vec<Event>> {
        let mut events = vec![self.finish(desk, first)?];
        while let Some(ended) = self.endings.try_join_next() {
            events.push(self.finish(desk, ended?)?);
        }
        Ok(events)
    }

    fn finish(&mut self, desk: &Desk, Ended { name, exit }: Ended) -> Result<Event> {
        let (job, work) = self.followed.remove(&name).context("a job ended twice")?;
        Ok(match (work, exit?) {
            (Work::Agent(start), exit) => {
                let agent = desk.plan.wave.agent(&start.agent_id);
                let result = match exit {
                    Ok(exit) => agent_job::result(&desk.repo, &job, agent, &exit),
                    Err(error) => agent_job::failure_to_start(&error),
                };
                Event::AgentFinished {
                    job: name,
                    agent_id: start.agent_id,
                    result: Box::new(result),
                }
            }
            (Work::Check(start), Ok(exit)) => {
                Event::CheckFinished { job: name, result: check_job::result(&start, &exit) }
            }
            (Work::Check(start), Err(error)) => Event::CheckFinished {
                job: name,
                result: check_job::failure_to_start(&start, &error),
            },
        })
    }

    /// Asks every job to stop. One that cannot be asked does not keep the others running.
    pub(super) fn stop_all(&self, how: Stop) {
        for (job, _) in self.followed.values() {
            if let Err(error) = self.backend.stop(job, how) {
                tracing::warn!("cannot stop {}: {error}", job.dir().display());
            }
        }
    }
}
