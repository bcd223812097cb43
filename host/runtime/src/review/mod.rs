//! Two looks at a run's work that no gate of a wave takes.
//!
//! A `panel` of personas votes on a wave that has closed. The `docs` tasks go to a wave's
//! documentation agent with its four sources, and are checked when the run closes. Either may put
//! an `inquiry` to the operator. The engine knows of neither: their state is in notes, which
//! `history` reads back from the log.

pub(crate) mod docs;
pub(crate) mod history;
pub(crate) mod hold;
pub(crate) mod inquiry;
pub(crate) mod panel;

use wave_engine::Situation;
use wave_plan::Agent;

use crate::Repo;

/// The sections that the reviews add to an agent's prompt. A writer's sources are written here.
pub(crate) fn briefing(repo: &Repo, situation: Situation<'_>, agent: &Agent) -> [String; 2] {
    [panel::dissent(repo, situation.plan), docs::assignment(repo, situation, agent)].map(|it| {
        let warn = |error| tracing::warn!("the prompt of {} lacks a section: {error:#}", agent.id);
        it.map_err(warn).unwrap_or_default()
    })
}
