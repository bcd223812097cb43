//! Soft work that nobody has acknowledged turns stale after a set time, and stops holding the wave.

use schemars::JsonSchema;
use serde::Deserialize;
use wave_sdk::severity::{Decision, Policy, Record, Severity, Status};

#[derive(Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Ageing {
    /// How long a soft record may wait for an answer.
    #[schemars(range(min = 0))]
    after_minutes: f64,
}

impl Default for Ageing {
    fn default() -> Self {
        Self { after_minutes: 30.0 }
    }
}

impl Policy for Ageing {
    fn decide(&self, record: &Record, now: u64) -> Decision {
        let so_far = record.so_far();
        if so_far.severity != Severity::Soft || record.status != Status::Open {
            return so_far;
        }
        let minutes = self.after_minutes;
        match ((minutes * 60_000.0) as u64).saturating_sub(record.age_ms) {
            0 => record.change_to(Severity::Stale, &format!("nobody answered in {minutes} min")),
            left => {
                let due = now.saturating_add(left);
                let ask_again_at = Some(so_far.ask_again_at.map_or(due, |at| at.min(due)));
                Decision { ask_again_at, ..so_far }
            }
        }
    }
}

wave_sdk::export_severity_policy!(Ageing, name = "ageing");
