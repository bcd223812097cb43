//! Keeps the board and the inboxes of those at work current, in at most a tenth of the time.

use std::time::{Duration, Instant};

use anyhow::Result;
use wave_engine::Situation;
use wave_plan::Agent;

use crate::desk::Desk;
use crate::{exports, runs};

#[derive(Default)]
pub(super) struct Pages {
    are_current: bool,
    rest_until: Option<Instant>,
    /// Reads its inbox like any agent, though the plan does not have it.
    pub(super) resident: Option<Agent>,
}

impl Pages {
    pub(super) fn outdate(&mut self) {
        self.are_current = false;
    }

    /// Writes outdated pages, or returns how long it will be until it may.
    pub(super) fn refresh(
        &mut self,
        desk: &Desk,
        situation: Situation<'_>,
    ) -> Result<Option<Duration>> {
        let began = Instant::now();
        let rest = self.rest_until.and_then(|until| until.checked_duration_since(began));
        if self.are_current || rest.is_some() {
            return Ok(rest.filter(|_| !self.are_current));
        }
        self.write(desk, situation)?;
        (self.are_current, self.rest_until) = (true, Some(began + began.elapsed() * 10));
        Ok(None)
    }

    pub(super) fn write(&self, desk: &Desk, situation: Situation<'_>) -> Result<()> {
        let shared = exports::shared_views(&desk.repo, situation)?;
        let running = situation.state.running_agents();
        let running = running.filter_map(|run| situation.wave().agent(&run.start.agent_id));
        for agent in running.chain(&self.resident) {
            exports::inbox(&desk.repo, situation, agent, &shared)?;
        }
        runs::on_pause(desk, situation)
    }
}
