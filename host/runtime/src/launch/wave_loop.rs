//! The loop that runs one wave: ask the engine, do what it says, log what happened.

use anyhow::{Context, Result};
use wave_engine::{Event, LaunchOptions, Outcome, Situation, Step, Time, next};
use wave_plan::Agent;
use wave_store::{Filter, Guard, Selection};
use wave_supervisor::{Doorbell, Stop};

use super::host::Host;
use super::interrupts::{Interrupt, Interrupts};
use super::isolation::{Site, despite_kills};
use super::jobs::{Ended, Jobs};
use super::observe::observe;
use super::pages::Pages;
use super::resident::Resident;
use super::seal::seal;
use super::{Progress, Reporter, gate_plugins};
use crate::api::Explanation;
use crate::context7::Prefetch;
use crate::desk::{Desk, Snapshot};
use crate::reaper::{Beat, Occasion, Trigger};
use crate::{exports, now, runs};

/// How the loop ended.
#[derive(PartialEq)]
pub(super) enum WaveEnd {
    Decided(Outcome),
    Interrupted(Interrupt),
}

pub(super) struct WaveLoop<'a> {
    desk: Desk,
    known: Snapshot,
    options: LaunchOptions,
    host: Host,
    /// `None` in a shared checkout.
    site: Option<Site>,
    jobs: Jobs,
    prefetch: Prefetch,
    doorbell: Doorbell,
    interrupts: &'a mut Interrupts,
    reporter: &'a mut dyn Reporter,
    pages: Pages,
    resident: Option<Resident>,
    reaper: Trigger,
}

impl<'a> WaveLoop<'a> {
    pub(super) fn new(
        desk: Desk,
        options: LaunchOptions,
        host: Host,
        prefetch: Prefetch,
        interrupts: &'a mut Interrupts,
        reporter: &'a mut dyn Reporter,
    ) -> Result<Self> {
        // Listening starts before the first read, so that no event falls between the two.
        let doorbell = Doorbell::open(&desk.repo.doorbell())?;
        let known = desk.snapshot(&[Selection::All])?;
        let (site, pages) = (Site::of(&desk)?, Pages::default());
        let jobs = Jobs::new(&desk, host.clone(), site.clone(), options.clone());
        let beat = Beat::of_run(&desk.repo, &desk.scope, &desk.plan.lane, &options.run_id);
        Ok(Self {
            reaper: Trigger::new(beat),
            desk,
            known,
            options,
            host,
            site,
            jobs,
            prefetch,
            doorbell,
            interrupts,
            reporter,
            pages,
            resident: None,
        })
    }

    pub(super) async fn run(mut self, resident: Option<Agent>) -> Result<(WaveEnd, Explanation)> {
        // A launcher that crashed may have logged a result and not written its files.
        self.known.state.runs.keys().try_for_each(|agent| self.export_result(agent))?;
        self.pages.resident = resident;
        self.resident = self.install_resident().await?;
        if self.resident.is_some() {
            self.desk.route_to_resident()?;
        }
        let end = self.drive().await?;
        if end != WaveEnd::Interrupted(Interrupt::Detach) {
            self.dismiss_resident().await;
        }
        seal(&mut self.desk, &self.known.state)?;
        self.catch_up()?;
        let situation = self.situation();
        let exported = exports::control_plane_log(&self.desk, situation.state)
            .and_then(|()| self.pages.write(&self.desk, situation));
        if let Err(error) = exported {
            tracing::warn!("the wave's state is safe in the event log, but {error:#}");
        }
        Ok((end, Explanation::of(situation, false)))
    }

    fn situation(&self) -> Situation<'_> {
        self.known.situation(&self.desk.plan)
    }

    async fn install_resident(&self) -> Result<Option<Resident>> {
        let situation = self.situation();
        let agent =
            self.pages.resident.as_ref().filter(|_| situation.exhausted_wave_budget().is_none());
        if agent.is_some() {
            // The first thing that it does is read its signal file.
            self.pages.write(&self.desk, situation)?;
        }
        Resident::install(&self.desk, situation, &self.options, &self.host, agent).await
    }

    async fn dismiss_resident(&mut self) {
        if let Some(resident) = self.resident.take() {
            resident.stop().await;
        }
    }

    async fn drive(&mut self) -> Result<WaveEnd> {
        loop {
            self.catch_up()?;
            let situation = self.known.situation(&self.desk.plan);
            self.jobs.reconcile(&self.desk, situation, &mut self.prefetch)?;
            if let notes @ [_, ..] = &*self.prefetch.take_notes() {
                self.desk.record(notes)?;
                continue;
            }
            let interrupt = match next(self.situation(), now()) {
                Step::Stop(outcome) => return Ok(WaveEnd::Decided(outcome)),
                Step::Wait(until) => self.wait(until).await?,
                step => match self.interrupts.pending().await {
                    None => despite_kills(|| self.perform(step.clone())).map(|()| None)?,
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
            Step::Record(events) => self.desk.record(&events),
            Step::Conclude(events) => {
                self.desk.record_if(&events, Guard::WaveUnchangedSince(seen)).map(drop)
            }
            Step::Write(records) => self.desk.write_since(seen, records).map(drop),
            Step::Observe => {
                let observation = observe(&self.desk.repo, self.site.as_ref(), self.situation())?;
                self.desk.record(&[Event::WorkspaceObserved(observation)])
            }
            Step::OpenBranch => {
                let opened = self.site()?.open(&self.desk, &self.known.state)?;
                self.desk.record(&[opened])
            }
            Step::Land(task) => {
                let landed = self.site()?.land(self.situation(), task)?;
                self.desk.record(&[landed])
            }
            Step::AskGates(task) => {
                let (repo, site) = (&self.desk.repo, self.site.as_ref());
                let answers = gate_plugins::consult(repo, site, self.situation(), task)?;
                self.desk.record(&answers)
            }
            Step::Wait(_) | Step::Stop(_) => Ok(()),
        }
    }

    fn site(&self) -> Result<&Site> {
        self.site.as_ref().context("a shared checkout has no branch to land on")
    }

    /// Folds in the events that have been logged since the last look, ours and everyone else's.
    fn catch_up(&mut self) -> Result<()> {
        self.desk.note_dependencies(&self.known.coordination)?;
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
            self.known.coordination.apply(&event);
            self.pages.outdate();
            let situation = self.known.situation(&self.desk.plan);
            self.export(&event)?;
            self.reporter.report(Progress::Event { situation, event: &event });
        }
        Ok(())
    }

    fn export(&self, event: &Event) -> Result<()> {
        let Desk { repo, plan, .. } = &self.desk;
        match event {
            Event::AgentFinished { agent_id, .. } => self.export_result(agent_id)?,
            Event::AttemptEnded(_) => exports::adjudications(repo, plan, &self.known.state)?,
            _ => {}
        }
        runs::on_event(&self.desk, self.situation(), event)
    }

    fn export_result(&self, agent_id: &str) -> Result<()> {
        let plan = &self.desk.plan;
        match plan.wave.agent(agent_id).zip(self.known.state.runs_of(agent_id).last()) {
            Some((agent, run)) => exports::result(&self.desk.repo, plan, agent, run),
            None => Ok(()),
        }
    }

    async fn wait(&mut self, until: Option<Time>) -> Result<Option<Interrupt>> {
        if self.resident.is_some() && self.situation().exhausted_wave_budget().is_some() {
            self.dismiss_resident().await;
        }
        exports::control_plane_log(&self.desk, &self.known.state)?;
        let pages_due = self.pages.refresh(&self.desk, self.known.situation(&self.desk.plan))?;
        let pause = until.map(|time| time.since(now())).into_iter().chain(pages_due).min();
        tokio::select! {
            biased;
            interrupt = self.interrupts.next() => return Ok(Some(interrupt)),
            ended = self.jobs.next_end() => self.log_end(ended?)?,
            () = self.prefetch.news() => {}
            rung = self.doorbell.wait() => rung?,
            () = tokio::time::sleep(pause.unwrap_or_default()), if pause.is_some() => {}
        }
        Ok(None)
    }

    fn log_end(&mut self, ended: Ended) -> Result<()> {
        let events = self.jobs.collect(&self.desk, ended)?;
        if events.iter().any(|event| matches!(event, Event::AgentFinished { .. })) {
            self.reaper.pull(Occasion::AgentExit);
        }
        self.desk.record(&events)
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
                ended = self.jobs.next_end() => self.log_end(ended?)?,
            }
        }
        self.catch_up().map(|()| interrupt)
    }
}
