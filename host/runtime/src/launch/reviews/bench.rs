//! A panel's personas as jobs. Like the resident, they are agents that the engine does not know.
//! A job's folder runs its program at most once, so a panel that a crash cut short goes on.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use anyhow::{Context, Result, bail, ensure};
use tokio::task::JoinSet;
use wave_engine::{AgentStart, Ending, Event, LaunchOptions, RunPlan, Situation, Usage};
use wave_plan::{Agent, Enforcement, Execution, Executor};
use wave_sandbox::executor::LogFormat;
use wave_supervisor::{Cause, Doorbell, ExitRecord, Job, JobState, Stop};
use wave_workspace::Worktree;

use crate::consult::words_in;
use crate::context7::Docs;
use crate::desk::{Desk, Snapshot};
use crate::launch::agent_job::AgentJob;
use crate::launch::host::Host;
use crate::launch::interrupts::{Interrupt, Interrupts};
use crate::launch::invocation::Invocation;
use crate::launch::isolation::Site;
use crate::launch::{Order, observe, resident};
use crate::plugins::Executors;
use crate::review::history::Sitting;
use crate::review::panel::{self, Ballot, Persona};
use crate::transcript::{describe, report_of};
use crate::watch::Brief;

/// One persona's run.
struct Seat<'a> {
    persona: &'a Persona,
    agent: Agent,
    job: Job,
}

/// Runs one sitting's personas.
pub(super) struct Bench<'a> {
    /// The closed wave's, with a plan that holds agents to their scope whatever the lane says.
    desk: Desk,
    known: Snapshot,
    host: &'a Host,
    options: LaunchOptions,
    executors: Executors,
    executor: Executor,
    site: Option<Site>,
    /// Made when the first job is to start.
    worktree: Option<Worktree>,
}

impl<'a> Bench<'a> {
    pub(super) fn new(
        order: &Order<'_>,
        mut desk: Desk,
        host: &'a Host,
        sitting: &Sitting,
    ) -> Result<Self> {
        let lane = &mut desk.plan.lane;
        (lane.enforcement, lane.guard.gates.path_guard) = (Enforcement::Strict, true);
        lane.worktree.setup = None;
        let known = desk.snapshot(&[])?;
        let options = known.state.launch.clone().context("the wave was never launched")?.options;
        let usual = resident::usual_executor(order, &desk.plan, &options.uninstalled);
        let mut executor =
            Executor { skills: Vec::new(), ..usual.context("the wave has no executor")?.clone() };
        if sitting.gate.dispatch_model != "inherit" {
            executor.model = Some(sitting.gate.dispatch_model.clone());
        }
        let (executors, site) = (Executors::new(&desk.repo, &desk.plan.plugins), Site::of(&desk)?);
        Ok(Self { desk, known, host, options, executors, executor, site, worktree: None })
    }

    /// The ballots in the roster's order, unless the operator interrupts.
    pub(super) async fn sit(
        mut self,
        sitting: &Sitting,
        interrupts: &mut Interrupts,
    ) -> Result<ControlFlow<Interrupt, Vec<Ballot>>> {
        let subject = panel::subject(&self.desk.repo, self.situation());
        let seats = sitting.roster.iter().map(|persona| self.seat(persona, sitting.seq, &subject));
        let seats = seats.collect::<Result<Vec<_>>>()?;
        let before = self.checkout()?;
        let limits = [self.options.capacity.local, self.options.capacity.total];
        let limit = limits.into_iter().flatten().min().map_or(usize::MAX, NonZeroUsize::get);
        let mut waiting = VecDeque::from_iter(seats.iter().enumerate());
        let (mut ballots, mut running) = (vec![None; seats.len()], JoinSet::new());
        let (mut doorbell, mut is_cut_off) = (Doorbell::open(&self.desk.repo.doorbell())?, false);
        loop {
            self.known.state = self.desk.store.state(&self.desk.scope)?;
            if !is_cut_off && self.situation().exhausted_wave_budget().is_some() {
                is_cut_off = true;
                self.stop_all(&seats, Stop::Graceful)?;
            }
            while running.len() < limit
                && let Some((index, seat)) = waiting.pop_front()
            {
                let exit = self.start(seat).map(|()| self.host.backend.follow(&seat.job));
                running.spawn(async move { (index, async { Ok(exit?.await?) }.await) });
            }
            tokio::select! {
                interrupt = interrupts.next() => {
                    if interrupt != Interrupt::Detach {
                        self.stop(&seats, running, interrupts).await?;
                    }
                    return Ok(ControlFlow::Break(interrupt));
                }
                ended = running.join_next() => match ended.transpose()? {
                    Some((index, exit)) => ballots[index] = Some(self.finish(&seats[index], exit)?),
                    None => break,
                },
                rung = doorbell.wait() => rung?,
            }
        }
        self.tidy(before)?;
        Ok(ControlFlow::Continue(ballots.into_iter().flatten().collect()))
    }

    fn situation(&self) -> Situation<'_> {
        self.known.situation(&self.desk.plan)
    }

    /// A run that the operator stopped is no vote, and is made again.
    fn seat<'p>(&self, persona: &'p Persona, sitting: u64, subject: &str) -> Result<Seat<'p>> {
        let mut attempt = 0;
        let (slug, job) = loop {
            attempt += 1;
            let name = panel::job_name(persona, sitting, attempt);
            let job = self.desk.repo.job(&self.desk.scope, &name)?;
            match self.host.backend.find(&job)? {
                JobState::Exited(exit) if exit.cause == Cause::Stopped => {}
                _ => break (name, job),
            }
        };
        let agent = Agent {
            id: panel::persona_of(&slug).unwrap_or_default().into(),
            title: "Reviewer".into(),
            slug,
            prompt: panel::prompt(persona, subject),
            execution: Execution { chain: vec![self.executor.clone()], ..Execution::default() },
            ..Agent::default()
        };
        Ok(Seat { persona, agent, job })
    }

    /// Does nothing for a job that an earlier launcher started.
    fn start(&mut self, Seat { agent, job, .. }: &Seat<'_>) -> Result<()> {
        if !matches!(self.host.backend.find(job)?, JobState::NotStarted) {
            return Ok(());
        }
        self.require_budget()?;
        if self.worktree.is_none() {
            self.worktree = self.site.as_ref().map(|site| self.check_out(site)).transpose()?;
        }
        let start = AgentStart {
            job: agent.slug.clone(),
            agent_id: agent.id.clone(),
            attempt: 1,
            executor: self.executor.id.clone(),
            timeout: self.options.timeout,
            ..AgentStart::default()
        };
        let Self { desk, host, options, executors, .. } = &*self;
        let invocation = Invocation {
            repo: &desk.repo,
            executors,
            situation: self.situation(),
            agent,
            start: &start,
            shared: &crate::exports::Shared::default(),
            mailbox: &job.mailbox_dir(),
        };
        let mut spec = AgentJob { desk, host, job, invocation, options }
            .spec_in(self.worktree.as_ref(), &Docs::Disabled)?;
        // In this form the log tells the persona's own words from what its tools printed.
        if let Brief::Agent(mut brief) = serde_json::from_value(spec.context.clone())? {
            brief.log_format = LogFormat::Text;
            spec.context = serde_json::to_value(Brief::Agent(brief))?;
        }
        Ok(host.backend.start(job, &spec)?)
    }

    /// A persona that the wave's budget keeps from voting has failed, like one that timed out.
    fn require_budget(&self) -> Result<()> {
        match self.situation().exhausted_wave_budget() {
            Some(budget) => bail!("{budget}"),
            None => Ok(()),
        }
    }

    /// The panel has one worktree, as if it were the wave's only agent.
    fn as_one_agent(&self) -> RunPlan {
        let mut plan = self.desk.plan.clone();
        let slug = format!("{}-persona-panel", plan.wave.number);
        plan.wave.agents = vec![Agent { slug, ..Agent::default() }];
        plan
    }

    fn check_out(&self, site: &Site) -> Result<Worktree> {
        let base = self.known.state.branch.as_ref().map(|branch| branch.head().commit.clone());
        let (plan, start) = (self.as_one_agent(), AgentStart { base, ..AgentStart::default() });
        site.prepare_all(self.known.situation(&plan), &[&start]).remove(0)
    }

    /// Logs what the run spent, and reads its vote.
    fn finish(&mut self, seat: &Seat<'_>, exit: Result<ExitRecord>) -> Result<Ballot> {
        let report = exit.map(|exit| report_of(&exit));
        if let Ok(report) = &report {
            self.log_usage(seat, report.usage, &report.ending)?;
        }
        let said = report.and_then(|report| {
            if report.ending == Ending::Interrupted {
                self.require_budget()?;
            }
            ensure!(report.ending == Ending::Done, describe(&report.ending));
            words_in(&self.desk.repo.path(self.desk.layout().log(&seat.agent)))
        });
        Ok(Ballot::of(seat.persona, said))
    }

    fn log_usage(
        &mut self,
        Seat { agent, .. }: &Seat<'_>,
        usage: Usage,
        ending: &Ending,
    ) -> Result<()> {
        // A lost watcher left no total, and its last report must stand.
        if *ending == Ending::Lost {
            return Ok(());
        }
        let (job, agent_id) = (agent.slug.clone(), agent.id.clone());
        self.desk.record(&[Event::UsageReported { job, agent_id, usage }])
    }

    fn stop_all(&self, seats: &[Seat<'_>], how: Stop) -> Result<()> {
        let backend = &self.host.backend;
        let is_running =
            |it: &&Seat<'_>| matches!(backend.find(&it.job), Ok(JobState::Running { .. }));
        Ok(seats.iter().filter(is_running).try_for_each(|seat| backend.stop(&seat.job, how))?)
    }

    /// A second interrupt skips their grace.
    async fn stop(
        &mut self,
        seats: &[Seat<'_>],
        mut running: JoinSet<(usize, Result<ExitRecord>)>,
        interrupts: &mut Interrupts,
    ) -> Result<()> {
        self.stop_all(seats, Stop::Graceful)?;
        loop {
            tokio::select! {
                _ = interrupts.next() => self.stop_all(seats, Stop::Forced)?,
                ended = running.join_next() => match ended.transpose()? {
                    Some((index, exit)) => _ = self.finish(&seats[index], exit)?,
                    None => return Ok(()),
                }
            }
        }
    }

    /// The tree of the main checkout, if that is where the personas work.
    fn checkout(&self) -> Result<Option<String>> {
        if self.site.is_some() { Ok(None) } else { observe::tree(&self.desk.repo, &self.desk.plan) }
    }

    /// The scope gate sees only what a runtime's hooks show it, and a checkout may be in use, so a
    /// change there is reported and left alone.
    fn tidy(&self, before: Option<String>) -> Result<()> {
        if let Some(Err(error)) = self.site.as_ref().map(|site| site.clear(&self.as_one_agent())) {
            tracing::warn!("the panel's worktree was not removed: {error:#}");
        }
        if let Some((before, after)) = before.zip(self.checkout()?).filter(|(it, now)| it != now) {
            let changes =
                wave_workspace::changes(self.desk.repo.root(), &before.parse()?, &after.parse()?)?;
            let paths: wave_engine::PathSample = changes.into_iter().map(|it| it.path).collect();
            tracing::warn!("files changed while the read-only panel sat: {}", paths.in_brief());
        }
        Ok(())
    }
}
