//! A severity policy for tests of the host. Left alone, it keeps every declared severity and makes
//! the rest `hard`.

use std::sync::atomic::{AtomicU32, Ordering};

use schemars::JsonSchema;
use serde::Deserialize;
use wave_plugin_testing_mischief as mischief;
use wave_sdk::Grants;
use wave_sdk::severity::{Decision, Policy, Record, Severity};

static CALLS: AtomicU32 = AtomicU32::new(0);

#[derive(Deserialize, JsonSchema)]
struct Unruly {
    /// One of the common faults, or `nonsense`, `wrong-id`, `lower`, `unblock`, `ask-now`,
    /// `remember` or `drift`.
    #[serde(default)]
    fault: String,
}

impl Policy for Unruly {
    const GRANTS: Grants = mischief::GRANTS;

    fn decide(&self, record: &Record, now: u64) -> Decision {
        let severity = record.declared_severity.unwrap_or(Severity::Hard);
        let mut decision = record.decision(severity, true, &mischief::commit(&self.fault));
        match self.fault.as_str() {
            "wrong-id" => decision.id = "another".into(),
            "lower" => decision.severity = Severity::Advisory,
            "unblock" => decision.blocking = false,
            "ask-now" => decision.ask_again_at = Some(now),
            "remember" => decision.reason = CALLS.fetch_add(1, Ordering::Relaxed).to_string(),
            "drift" if record.age_ms > 3_600_000 => {
                return record.change_to(Severity::Stale, "old");
            }
            _ => {}
        }
        decision
    }

    fn decide_all(&self, records: &[Record], now: u64) -> Vec<Decision> {
        let skipped = usize::from(self.fault == "nonsense");
        records.iter().skip(skipped).map(|record| self.decide(record, now)).collect()
    }
}

wave_sdk::export_severity_policy!(Unruly, name = "test-severity");
