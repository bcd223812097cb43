//! The reviews' place in a launch: the persona gate between waves, and the documentation tasks at
//! either end. Each step asks the log what is owed, so a new launch finishes what an old one left.

mod bench;
mod gate;
mod session;

use anyhow::Result;
use wave_engine::{Record, RunPlan, Status};
use wave_plan::Lane;

use super::host::Host;
use super::interrupts::Interrupts;
use super::{Order, Progress, Reporter};
use crate::desk::{Caller, Desk};
use crate::review::history::{History, Stage};
use crate::review::panel::{self, Persona};
use crate::review::{docs, inquiry};

/// The reviews of one launch, as they were set when it began.
pub(super) struct Reviews<'a> {
    order: &'a Order<'a>,
    /// The lane's key in the log.
    key: String,
    /// Whether the log may hold anything that is owed.
    is_on: bool,
    /// The settings that the documentation tasks come from.
    lane: Lane,
    roster: Option<Vec<Persona>>,
}

/// What the launcher lends to a panel.
pub(super) struct Court<'a> {
    pub(super) host: &'a Host,
    pub(super) interrupts: &'a mut Interrupts,
    pub(super) reporter: &'a mut dyn Reporter,
}

impl<'a> Reviews<'a> {
    /// Reads the catalog now, so that its errors cost nothing and no agent can change it.
    pub(super) fn prepare(order: &'a Order<'a>, plans: &[RunPlan]) -> Result<Self> {
        let store = order.repo.store_for_reading()?;
        let last = order.planner.launched(&store)?.pop().map(|wave| order.planner.scope(wave));
        let last = last.map(|scope| store.plan(&scope)).transpose()?.flatten();
        let mut lanes = plans.iter().chain(&last).map(|it| &it.lane).chain([&order.planner.lane]);
        let is_on = lanes
            .any(|lane| panel::is_on(lane) || !lane.docs_orchestrator.active_tasks().is_empty());
        let gated = plans.iter().find(|plan| panel::is_on(&plan.lane));
        let roster = gated.map(|plan| roster(order, plan)).transpose()?;
        let lane = plans.first().map_or(&order.planner.lane, |plan| &plan.lane).clone();
        let is_whole_run = !plans.is_empty() && order.request.leg.is_none();
        let role = &lane.persona_gate_wave.after;
        if is_whole_run && roster.is_some() && !plans.iter().any(panel::follows) {
            tracing::warn!(
                "the persona gate follows none of these waves: none has `**Role**: {role}`"
            );
        }
        for task in lane.docs_orchestrator.active_tasks().into_iter().filter(|_| is_whole_run) {
            if !plans.iter().flat_map(|it| &it.wave.agents).any(|it| docs::is_writer(it, task)) {
                tracing::warn!("no documentation agent of these waves owns {}", task.target);
            }
        }
        Ok(Self { order, key: order.planner.scope(0).lane, is_on, lane, roster })
    }

    /// Whether an earlier launch left something to do, though every wave is complete.
    pub(super) fn are_unfinished(&self) -> Result<bool> {
        let history = self.history()?;
        let is_sitting = history.sitting.as_ref().is_some_and(|it| !it.is_settled());
        Ok(is_sitting || history.session.is_some() || self.due(&history)?.is_some())
    }

    fn history(&self) -> Result<History> {
        if self.is_on {
            History::read(&self.order.repo.store()?, &self.key)
        } else {
            Ok(History::default())
        }
    }

    fn desk(&self, wave: u32) -> Result<Desk> {
        Desk::within_run(self.order.repo, self.order.planner.scope(wave), Caller::Launcher)
    }

    fn note(
        &self,
        desk: &mut Desk,
        reporter: &mut dyn Reporter,
        stage: Stage,
        summary: String,
    ) -> Result<()> {
        let event = stage.note(&self.order.run_id, summary);
        desk.record(std::slice::from_ref(&event))?;
        let known = desk.snapshot(&[])?;
        reporter.report(Progress::Event { situation: known.situation(&desk.plan), event: &event });
        Ok(())
    }

    fn retire(&self, prefix: &str, status: Status, chosen: impl Fn(&Record) -> bool) -> Result<()> {
        inquiry::retire(self.order.repo, &self.key, prefix, status, chosen)
    }
}

fn roster(order: &Order<'_>, plan: &RunPlan) -> Result<Vec<Persona>> {
    panel::roster(order.repo.root(), &plan.lane.persona_gate_wave.personas)
}
