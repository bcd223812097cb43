use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use wave_engine::Event;

use super::Operation;
use crate::desk::{Caller, Desk, Mode};

/// Records a marker that a running agent states through `wave signal`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Claim {
    /// The canonical marker.
    pub line: String,
}

impl Operation for Claim {
    const NAME: &'static str = "signal";
    const MODE: Mode = Mode::Write;
    type Reply = ();

    fn perform(self, desk: &mut Desk) -> Result<()> {
        let Caller::Agent { job, .. } = desk.caller.clone() else {
            bail!("only a running agent can make a claim");
        };
        desk.record(&[Event::ClaimRecorded { job, line: self.line }])
    }
}
