//! Makes the processes match the log: each job that it shows as open is started, or adopted, and
//! followed to its end. A first start and a resume after a crash are thus the same code.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use tokio::task::JoinSet;
use wave_engine::{AgentStart, CheckStart, Event, LaunchOptions, Situation};
use wave_plan::Role;
use wave_supervisor::{ExitRecord, Job, JobSpec, JobState, Stop};
use wave_workspace::Worktree;

use super::agent_job::AgentJob;
use super::host::Host;
use super::invocation::Invocation;
use super::isolation::{Site, despite_kills};
use super::{agent_result, check_job};
use crate::context7::{Docs, Prefetch};
use crate::desk::Desk;
use crate::plugins::Executors;
use crate::{exports, remote};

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

/// An agent's run that is ready to start.
struct Departure {
    job: Job,
    start: AgentStart,
    docs: Docs,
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
    site: Option<Site>,
    options: LaunchOptions,
    executors: Executors,
    followed: BTreeMap<String, (Job, Work)>,
    /// The jobs that have been told to stop over a budget.
    stopped: BTreeSet<String>,
    endings: JoinSet<Ended>,
    has_board: bool,
}

impl Jobs {
    pub(super) fn new(desk: &Desk, host: Host, site: Option<Site>, options: LaunchOptions) -> Self {
        let executors = Executors::new(&desk.repo, &desk.plan.plugins);
        let (followed, stopped, endings) = Default::default();
        Self { host, site, options, executors, followed, stopped, endings, has_board: false }
    }

    /// Starts or adopts every open job that is not being followed yet, and stops those that the log
    /// says must stop. An agent whose documentation is on its way is left for a later call.
    pub(super) fn reconcile(
        &mut self,
        desk: &Desk,
        situation: Situation<'_>,
        prefetch: &mut Prefetch,
    ) -> Result<()> {
        let mut agents = Vec::new();
        for work in self.unfollowed(situation) {
            let job = desk.repo.job(&desk.scope, work.name())?;
            match (self.host.backend.find(&job)?, work) {
                (JobState::NotStarted, Work::Agent(start)) => {
                    let docs = prefetch.docs(desk, &desk.agent(&start.agent_id)?.context7);
                    agents.extend(docs.map(|docs| Departure { job, start, docs }));
                }
                (JobState::NotStarted, Work::Check(start)) => {
                    let (site, state) = (self.site.as_ref(), situation.state);
                    let spec = despite_kills(|| check_job::spec(desk, site, state, &job, &start));
                    self.follow(job, Work::Check(start), Some(spec));
                }
                (_, work) => self.follow(job, work, None),
            }
        }
        if !agents.is_empty() {
            self.start_agents(desk, situation, agents)?;
        }
        for name in &situation.state.stopped_jobs {
            if let Some((job, _)) = self.followed.get(name)
                && self.stopped.insert(name.clone())
            {
                self.stop(job, Stop::Graceful);
            }
        }
        Ok(())
    }

    fn start_agents(
        &mut self,
        desk: &Desk,
        situation: Situation<'_>,
        agents: Vec<Departure>,
    ) -> Result<()> {
        // The board grows with the wave, so the launcher otherwise keeps it current at its own pace.
        let reviews = |id| situation.wave().agent(id).is_some_and(|agent| agent.role.is_closure());
        let needs_board = !std::mem::replace(&mut self.has_board, true)
            || self.is_empty() && reviews(&agents[0].start.agent_id);
        let write = if needs_board { exports::shared_views } else { exports::shared_summary };
        let shared = write(&desk.repo, situation)?;
        let starts: Vec<_> = agents.iter().map(|it| &it.start).collect();
        let worktrees = self.site.as_ref().map(|site| site.prepare_all(situation, &starts));
        let mut worktrees = worktrees.into_iter().flatten();
        for departure in agents {
            let spec = worktrees.next().transpose().and_then(|worktree| {
                self.agent_spec(desk, situation, &departure, &shared, worktree.as_ref())
            });
            self.follow(departure.job, Work::Agent(departure.start), Some(spec));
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
        Departure { job, start, docs }: &Departure,
        shared: &exports::Shared,
        worktree: Option<&Worktree>,
    ) -> Result<JobSpec> {
        let Self { host, options, executors, .. } = self;
        let (repo, agent) = (&desk.repo, desk.agent(&start.agent_id)?);
        let has_steward_run =
            || situation.with_role(Role::Integration).any(|it| situation.result(it).is_some());
        if agent.role.is_closure() && (agent.role <= Role::Integration || !has_steward_run()) {
            exports::steward_views(repo, situation)?;
        }
        let mailbox = &job.mailbox_dir();
        let invocation = Invocation { repo, executors, situation, agent, start, shared, mailbox };
        AgentJob { desk, host, job, invocation, options }.spec_in(worktree, docs)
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
            Work::Agent(start) => {
                let result = match end {
                    End::Followed(exit) => {
                        let exit = match start.place {
                            Some(_) => remote::exit_of(&job, exit?),
                            None => exit?,
                        };
                        agent_result::of(desk, self.site.as_ref(), &job, &start, &exit)
                    }
                    End::NeverStarted(error) => agent_result::failure_to_start(&error),
                };
                Event::AgentFinished {
                    job: name,
                    agent_id: start.agent_id,
                    result: Box::new(result),
                }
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
        self.followed.values().for_each(|(job, _)| self.stop(job, how));
    }

    fn stop(&self, job: &Job, how: Stop) {
        if let Err(error) = self.host.backend.stop(job, how) {
            tracing::warn!("cannot stop {}: {error}", job.dir().display());
        }
    }
}
