//! The loop that runs one wave: ask the engine, do what it says, log what happened.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use wave_engine::{Event, LaunchOptions, Outcome, Step, Time, next};
use wave_store::{Filter, Guard, Selection};
use wave_supervisor::{Backend, Doorbell, Stop};

use super::interrupts::{Interrupt, Interrupts};
use super::jobs::Jobs;
use super::observe::observe;
use super::{Progress, Reporter};
use crate::api::Explanation;
use crate::desk::{Desk, Snapshot};
use crate::{exports, now, runs};

/// How the loop ended.
pub(super) enum WaveEnd {
    Decided(Outcome),
    Interrupted(Interrupt),
}

pub(super) struct WaveLoop<'a> {
    desk: Desk,
    known: Snapshot,
    options: LaunchOptions,
    jobs: Jobs,
    doorbell: Doorbell,
    interrupts: &'a mut Interrupts,
    reporter: &'a mut dyn Reporter,
    pages: Pages,
}

impl<'a> WaveLoop<'a> {
    pub(super) fn new(
        desk: Desk,
        options: LaunchOptions,
        backend: Arc<dyn Backend>,
        interrupts: &'a mut Interrupts,
        reporter: &'a mut dyn Reporter,
    ) -> Result<Self> {
        // Listening starts before the first read, so that no event falls between the two.
        let doorbell = Doorbell::open(&desk.repo.doorbell())?;
        let known = desk.snapshot(&[Selection::All])?;
        let jobs = Jobs::new(&desk, backend);
        let wave_loop = Self {
            desk,
            known,
            options,
            jobs,
            doorbell,
            interrupts,
            reporter,
            pages: Pages::default(),
        };
        // A launcher that crashed may have logged a result and not written its files.
        wave_loop.known.state.runs.keys().try_for_each(|agent| wave_loop.export_result(agent))?;
        Ok(wave_loop)
    }

    pub(super) async fn run(mut self) -> Result<(WaveEnd, Explanation)> {
        let end = self.drive().await?;
        let situation = self.known.situation(&self.desk.plan);
        exports::shared_views(&self.desk.repo, situation)?;
        exports::control_plane_log(&self.desk, &self.known.state)?;
        runs::on_pause(&self.desk, situation)?;
        Ok((end, Explanation::of(situation, false)))
    }

    async fn drive(&mut self) -> Result<WaveEnd> {
        loop {
            self.catch_up()?;
            self.jobs.reconcile(
                &self.desk,
                self.known.situation(&self.desk.plan),
                &self.options,
            )?;
            let interrupt = match next(self.known.situation(&self.desk.plan), now()) {
                Step::Stop(outcome) => return Ok(WaveEnd::Decided(outcome)),
                Step::Wait(until) => self.wait(until).await?,
                step => match self.interrupts.pending().await {
                    None => self.perform(step).map(|()| None)?,
                    interrupt => interrupt,
                },
            };
            if let Some(interrupt) = interrupt {
                return self.wind_down(interrupt).await.map(WaveEnd::Interrupted);
            }
        }
    }

    /// A step that someone else's event overtakes is dropped, and the engine is asked again.
    fn perform(&mut self, step: Step) -> Result<()> {
        let seen = self.known.head;
        match step {
            // An attempt's start uses up the rerun request, so it must not miss a new one.
            Step::Record(events) if !matches!(events[..], [Event::AttemptStarted { .. }]) => {
                self.desk.record(&events)
            }
            Step::Record(events) | Step::Conclude(events) => {
                self.desk.record_if(&events, Guard::WaveUnchangedSince(seen)).map(drop)
            }
            Step::Write(records) => self.desk.write_since(seen, records).map(drop),
            Step::Observe => {
                let observation = observe(&self.desk.repo, &self.desk.plan)?;
                self.desk.record(&[Event::WorkspaceObserved(observation)])
            }
            Step::Wait(_) | Step::Stop(_) => Ok(()),
        }
    }

    /// Folds in the events that have been logged since the last look, ours and everyone else's.
    fn catch_up(&mut self) -> Result<()> {
        let mut entries = Vec::new();
        self.desk.store.scan(
            &Filter::of(&self.desk.scope, self.known.head),
            |entry| -> Result<()> {
                entries.push((entry.moment, entry.event()?));
                Ok(())
            },
        )?;
        for (moment, event) in entries {
            self.known.head = moment.seq;
            self.known.state.apply(moment, event.clone());
            match &event {
                Event::RecordWritten(record) => {
                    self.known.coordination.insert((**record).clone());
                }
                Event::AgentFinished { agent_id, .. } => self.export_result(agent_id)?,
                _ => {}
            }
            self.pages.are_stale = true;
            runs::on_event(&self.desk, self.known.situation(&self.desk.plan), &event)?;
            self.reporter.report(Progress::Event {
                situation: self.known.situation(&self.desk.plan),
                event: &event,
            });
        }
        Ok(())
    }

    fn export_result(&self, agent_id: &str) -> Result<()> {
        let plan = &self.desk.plan;
        match plan.wave.agent(agent_id).zip(self.known.state.runs_of(agent_id).last()) {
            Some((agent, run)) => exports::result(&self.desk.repo, plan, agent, run),
            None => Ok(()),
        }
    }

    async fn wait(&mut self, until: Option<Time>) -> Result<Option<Interrupt>> {
        exports::control_plane_log(&self.desk, &self.known.state)?;
        let pages_due = self.pages.refresh(&self.desk, &self.known)?;
        let pause = until.map(|time| time.since(now())).into_iter().chain(pages_due).min();
        tokio::select! {
            biased;
            interrupt = self.interrupts.next() => return Ok(Some(interrupt)),
            ended = self.jobs.next_end() => {
                let events = self.jobs.collect(&self.desk, ended?)?;
                self.desk.record(&events)?;
            }
            rung = self.doorbell.wait() => rung?,
            () = tokio::time::sleep(pause.unwrap_or_default()), if pause.is_some() => {}
        }
        Ok(None)
    }

    /// Stops every job and logs how far it got. A second interrupt skips their grace.
    async fn wind_down(&mut self, interrupt: Interrupt) -> Result<Interrupt> {
        if interrupt == Interrupt::Detach {
            return Ok(interrupt);
        }
        self.reporter.report(Progress::Stopping);
        self.jobs.stop_all(Stop::Graceful);
        while !self.jobs.is_empty() {
            tokio::select! {
                _ = self.interrupts.next() => self.jobs.stop_all(Stop::Forced),
                ended = self.jobs.next_end() => {
                    let events = self.jobs.collect(&self.desk, ended?)?;
                    self.desk.record(&events)?;
                }
            }
        }
        self.catch_up().map(|()| interrupt)
    }
}

/// Keeps the board and the running agents' inboxes current, in at most a tenth of the time.
#[derive(Default)]
struct Pages {
    are_stale: bool,
    rest_until: Option<Instant>,
}

impl Pages {
    /// Returns how long it will be until stale pages may be written.
    fn refresh(&mut self, desk: &Desk, known: &Snapshot) -> Result<Option<Duration>> {
        let began = Instant::now();
        let rest = self.rest_until.and_then(|until| until.checked_duration_since(began));
        if !self.are_stale || rest.is_some() {
            return Ok(rest.filter(|_| self.are_stale));
        }
        let situation = known.situation(&desk.plan);
        exports::shared_views(&desk.repo, situation)?;
        for agent in
            known.state.running_agents().filter_map(|run| desk.plan.wave.agent(&run.start.agent_id))
        {
            exports::inbox(&desk.repo, situation, agent)?;
        }
        runs::on_pause(desk, situation)?;
        *self = Self { are_stale: false, rest_until: Some(began + began.elapsed() * 10) };
        Ok(None)
    }
}
