//! Makes the processes match the log: each job that it shows as open is started, or adopted, and
//! followed to its end. A first start and a resume after a crash are thus the same code.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use tokio::task::JoinSet;
use wave_engine::{AgentStart, CheckStart, Event, LaunchOptions, Situation};
use wave_plan::Role;
use wave_supervisor::{ExitRecord, Job, JobSpec, JobState, Stop};

use super::agent_job::{self, AgentJob};
use super::check_job;
use super::host::Host;
use super::invocation::Invocation;
use crate::desk::Desk;
use crate::exports;
use crate::plugins::Executors;

/// A job as the log has it.
enum Work {
    Agent(AgentStart),
    Check(CheckStart),
}

impl Work {
    fn name(&self) -> &String {
        match self {
            Self::Agent(start) => &start.job,
            Self::Check(start) => &start.job,
        }
    }
}

/// A job that is over.
pub(super) struct Ended {
    name: String,
    end: End,
}

enum End {
    NeverStarted(anyhow::Error),
    /// Its exit, unless that could not be read.
    Followed(wave_supervisor::Result<ExitRecord>),
}

pub(super) struct Jobs {
    host: Host,
    options: LaunchOptions,
    executors: Executors,
    followed: BTreeMap<String, (Job, Work)>,
    endings: JoinSet<Ended>,
}

impl Jobs {
    pub(super) fn new(desk: &Desk, host: Host, options: LaunchOptions) -> Self {
        let executors = Executors::new(&desk.repo, &desk.plan.plugins);
        Self { host, options, executors, followed: BTreeMap::new(), endings: JoinSet::new() }
    }

    /// Starts or adopts every open job that is not being followed yet.
    pub(super) fn reconcile(&mut self, desk: &Desk, situation: Situation<'_>) -> Result<()> {
        let mut shared_summary = None;
        for work in self.unfollowed(situation) {
            let job = desk.repo.job(&desk.scope, work.name())?;
            let spec = match (self.host.backend.find(&job)?, &work) {
                (JobState::NotStarted, Work::Check(start)) => {
                    Some(check_job::spec(desk, &job, start))
                }
                (JobState::NotStarted, Work::Agent(start)) => {
                    let summary = match &shared_summary {
                        Some(summary) => summary,
                        None => {
                            &*shared_summary.insert(exports::shared_views(&desk.repo, situation)?)
                        }
                    };
                    Some(self.agent_spec(desk, situation, &job, start, summary))
                }
                _ => None,
            };
            self.follow(job, work, spec);
        }
        Ok(())
    }

    /// In the order of the log.
    fn unfollowed(&self, Situation { state, .. }: Situation<'_>) -> Vec<Work> {
        let is_new = |name| !self.followed.contains_key(name);
        let mut agents: Vec<_> =
            state.running_agents().filter(|it| is_new(&it.start.job)).collect();
        agents.sort_by_key(|run| run.started);
        let check = state.running_check().filter(|run| is_new(&run.start.job));
        let agents = agents.into_iter().map(|run| Work::Agent(run.start.clone()));
        agents.chain(check.map(|run| Work::Check(run.start.clone()))).collect()
    }

    fn agent_spec(
        &self,
        desk: &Desk,
        situation: Situation<'_>,
        job: &Job,
        start: &AgentStart,
        shared_summary: &str,
    ) -> Result<JobSpec> {
        let Self { host, options, executors, .. } = self;
        let (repo, agent) = (&desk.repo, desk.agent(&start.agent_id)?);
        let has_steward_run =
            || situation.with_role(Role::Integration).any(|it| situation.result(it).is_some());
        if agent.role.is_closure() && (agent.role <= Role::Integration || !has_steward_run()) {
            exports::steward_views(repo, situation)?;
        }
        let mailbox = &job.mailbox_dir();
        let invocation =
            Invocation { repo, executors, situation, agent, start, shared_summary, mailbox };
        AgentJob { desk, host, job, invocation, options }.spec()
    }

    /// `spec` is `None` for a job that an earlier launcher started.
    fn follow(&mut self, job: Job, work: Work, spec: Option<Result<JobSpec>>) {
        let (backend, name) = (&self.host.backend, work.name().clone());
        let started = spec.map_or(Ok(()), |spec| Ok(backend.start(&job, &spec?)?));
        let following = started.map(|()| backend.follow(&job));
        self.followed.insert(name.clone(), (job, work));
        self.endings.spawn(async {
            match following {
                Ok(exit) => Ended { name, end: End::Followed(exit.await) },
                Err(error) => Ended { name, end: End::NeverStarted(error) },
            }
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

    fn finish(&mut self, desk: &Desk, Ended { name, end }: Ended) -> Result<Event> {
        let (job, work) = self.followed.remove(&name).context("a job ended twice")?;
        Ok(match work {
            Work::Agent(AgentStart { agent_id, .. }) => {
                let agent = desk.plan.wave.agent(&agent_id);
                let result = match end {
                    End::Followed(exit) => agent_job::result(&desk.repo, &job, agent, &exit?),
                    End::NeverStarted(error) => agent_job::failure_to_start(&error),
                };
                Event::AgentFinished { job: name, agent_id, result: Box::new(result) }
            }
            Work::Check(_) => {
                let result = match end {
                    End::Followed(exit) => check_job::result(&job, &exit?),
                    End::NeverStarted(error) => check_job::failure_to_start(&job, &error),
                };
                Event::CheckFinished { job: name, result }
            }
        })
    }

    /// Asks every job to stop. One that cannot be asked does not keep the others running.
    pub(super) fn stop_all(&self, how: Stop) {
        for (job, _) in self.followed.values() {
            if let Err(error) = self.host.backend.stop(job, how) {
                tracing::warn!("cannot stop {}: {error}", job.dir().display());
            }
        }
    }
}
