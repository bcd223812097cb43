//! Unattended runs.

use anyhow::Result;
use wave_engine::{Event, Situation};

use crate::desk::Desk;

/// Called by the launcher for each event once it is folded in.
pub(crate) fn on_event(_: &Desk, _: Situation<'_>, _: &Event) -> Result<()> {
    Ok(())
}

/// Called by the launcher before it waits, at most a tenth of the time, and when it stops.
pub(crate) fn on_pause(_: &Desk, _: Situation<'_>) -> Result<()> {
    Ok(())
}
