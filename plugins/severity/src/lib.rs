//! The default severity policy. Its rules are in the SDK, where other policies can build on them.

use schemars::JsonSchema;
use serde::Deserialize;
use wave_sdk::severity::{Decision, Policy, Record};

#[derive(Deserialize, JsonSchema)]
struct Usual {}

impl Policy for Usual {
    fn decide(&self, record: &Record, _now: u64) -> Decision {
        record.usual()
    }
}

wave_sdk::export_severity_policy!(Usual, name = "default-severity");
