//! Takes the cleared waves through their loops, and keeps the lane's own files up to date.

use std::ops::ControlFlow;

use anyhow::{Context, Result};
use wave_engine::{LaunchOptions, RunPlan};

use super::host::Host;
use super::interrupts::Interrupts;
use super::invocation::session_name;
use super::journal::Journal;
use super::preflight::Cleared;
use super::reviews::{Court, Reviews};
use super::wave_loop::{WaveEnd, WaveLoop};
use super::{LaunchEnd, Order, Progress, Reporter, list, opening};
use crate::api::{Explanation, launch_command};
use crate::context7::Prefetch;
use crate::desk::{Caller, Desk};
use crate::resources::assess;
use crate::screens::{Dashboards, Terminals};
use crate::{Repo, guard};

const AGENTS_GO_ON: &str =
    "the launcher stopped; agents that are running go on, and the next launch adopts them";

pub(super) struct Launcher<'a> {
    order: &'a Order<'a>,
    orchestrator_id: String,
    host: Host,
    journal: Journal,
    terminals: Option<Terminals>,
    interrupts: Interrupts,
    reporter: &'a mut dyn Reporter,
}

impl<'a> Launcher<'a> {
    pub(super) fn new(order: &'a Order<'a>, reporter: &'a mut dyn Reporter) -> Result<Self> {
        let orchestrator_id = match order.request.options.orchestrator_id.as_str() {
            "" if order.request.leg.is_some() => format!("{}-autonomous", order.planner.lane.name),
            "" => format!("{}-orch-{}", order.planner.lane.name, std::process::id()),
            chosen => chosen.into(),
        };
        let (interrupts, host) = (Interrupts::listen()?, Host::for_order(order)?);
        let journal = Journal::open(order, &orchestrator_id)?;
        let terminals = (order.request.editor_terminals == Some(true))
            .then(|| order.terminals(order.request.keep_terminals))
            .flatten();
        Ok(Self { order, orchestrator_id, host, journal, terminals, interrupts, reporter })
    }

    pub(super) async fn run(
        mut self,
        waves: Vec<Cleared>,
        reviews: &Reviews<'_>,
    ) -> Result<LaunchEnd> {
        // Both files are written now, so that a bad path is found before anything is paid for.
        self.order.export_run_state()?;
        let numbers = list(waves.iter().map(|wave| wave.plan.wave.number));
        let note = self.order.request.note.as_deref().unwrap_or_default();
        self.journal.note("launch", &format!("Waves {numbers}. {note}"))?;
        self.tidy_sessions();
        let _dashboards = self.open_dashboards();
        if let Some(first) = waves.first() {
            reviews.open_session(first.plan.wave.number)?;
        }
        for wave in waves {
            let next = Some(wave.plan.wave.number);
            if let ControlFlow::Break(end) = reviews.pass_gate(next, self.court()).await? {
                return Ok(end);
            }
            if let Some(explanation) = self.earlier_blocker(&wave.plan)? {
                return Ok(LaunchEnd::HeldBack(explanation));
            }
            let (end, explanation) = self.run_wave(wave).await?;
            if let ControlFlow::Break(end) = self.conclude(end, explanation) {
                return Ok(end);
            }
        }
        match reviews.pass_gate(None, self.court()).await? {
            ControlFlow::Break(end) => Ok(end),
            ControlFlow::Continue(()) if !self.order.is_last_leg() => Ok(LaunchEnd::Finished),
            ControlFlow::Continue(()) => reviews.close_session(self.reporter),
        }
    }

    fn court(&mut self) -> Court<'_> {
        Court { host: &self.host, interrupts: &mut self.interrupts, reporter: self.reporter }
    }

    fn earlier_blocker(&self, plan: &RunPlan) -> Result<Option<Explanation>> {
        let Order { repo, request, planner, .. } = self.order;
        let next = launch_command(plan, Some(&request.options));
        Explanation::held_back(&repo.store()?, &planner.scope(plan.wave.number), plan, next)
    }

    async fn run_wave(&mut self, wave: Cleared) -> Result<(WaveEnd, Explanation)> {
        let Cleared { plan, uninstalled, resident } = wave;
        let Order { repo, request, planner, run_id, telemetry } = self.order;
        let (capacity, assessment) = assess(repo, &plan, false);
        let mut options = LaunchOptions {
            orchestrator_id: self.orchestrator_id.clone(),
            run_id: run_id.clone(),
            uninstalled,
            capacity,
            is_reported: telemetry.is_some(),
            session_backend: Some(self.host.backend.name().into()),
            ..request.options.clone()
        };
        guard::configure(&plan, &mut options);
        warn_if_unguarded(&options);
        self.terminals.iter_mut().for_each(|terminals| terminals.list(repo, &plan));
        let (store, scope) = (repo.store()?, planner.scope(plan.wave.number));
        let mut desk =
            Desk { repo: Repo::clone(repo), store, scope, plan, caller: Caller::Launcher };
        self.announce(&desk)?;
        if assessment.data["reasons"].get(0).is_some() {
            self.reporter.report(Progress::Assessed { summary: &assessment.summary });
        }
        opening::begin(&mut desk, &options, assessment)?;
        let (host, prefetch) = (self.host.clone(), Prefetch::new(request.no_context7));
        let wave_loop =
            WaveLoop::new(desk, options, host, prefetch, &mut self.interrupts, self.reporter);
        async { wave_loop?.run(resident).await }.await.context(AGENTS_GO_ON)
    }

    fn announce(&mut self, desk: &Desk) -> Result<()> {
        let first = desk.plan.wave.agents.iter().min_by_key(|agent| agent.role);
        let session = first.map(|agent| session_name(desk.scope.wave, agent));
        let attach = session.and_then(|name| self.host.backend.attach_command(&name));
        self.reporter.report(Progress::WaveBegan {
            plan: &desk.plan,
            resumed: desk.store.state(&desk.scope)?.is_under_way(),
            attach: attach.as_deref(),
        });
        Ok(())
    }

    /// The verdict is in the log by now, so no failure to write it elsewhere may change the exit.
    fn conclude(&mut self, end: WaveEnd, explanation: Explanation) -> ControlFlow<LaunchEnd> {
        let warn = |error: anyhow::Error| tracing::warn!("{error:#}");
        let completed = self.order.export_run_state().map(|it| it.completed_waves).map_err(warn);
        self.journal
            .note(&explanation.phase.to_string(), &explanation.headline)
            .unwrap_or_else(warn);
        self.tidy_sessions();
        ControlFlow::Break(match end {
            WaveEnd::Decided(outcome) if outcome.is_completed() => {
                if let Ok(completed) = &completed {
                    let state_file = &self.order.state_file();
                    self.reporter.report(Progress::WaveClosed { state_file, completed });
                }
                return ControlFlow::Continue(());
            }
            WaveEnd::Decided(outcome) => LaunchEnd::Stopped(outcome, explanation),
            WaveEnd::Interrupted(interrupt) => LaunchEnd::Interrupted(interrupt, explanation),
        })
    }

    fn open_dashboards(&self) -> Option<Dashboards> {
        let Order { repo, request, planner, .. } = self.order;
        (request.dashboards && self.host.backend.name() == "tmux")
            .then(|| Dashboards::open(repo, &planner.lane, request.keep_sessions))
    }

    fn tidy_sessions(&self) {
        if !self.order.request.keep_sessions {
            self.host.clean_up();
        }
    }
}

impl Order<'_> {
    pub(super) fn terminals(&self, are_kept: bool) -> Option<Terminals> {
        Terminals::new(self.repo, &self.planner.lane, self.planner.scope(0).lane, are_kept)
    }
}

fn warn_if_unguarded(options: &LaunchOptions) {
    if options.guard_off {
        tracing::warn!("allowDestructiveOps switches the destructive-command guard off");
    }
    if !options.disabled_hooks.is_empty() {
        tracing::warn!("WAVE_DISABLED_HOOKS switches off {}", options.disabled_hooks.join(", "));
    }
}
