//! A router for tests of the host. Left alone, it picks the first candidate.

use std::sync::atomic::{AtomicU32, Ordering};

use schemars::JsonSchema;
use serde::Deserialize;
use wave_plugin_testing_mischief as mischief;
use wave_sdk::Grants;
use wave_sdk::router::{Assignment, Request, Router};

static CALLS: AtomicU32 = AtomicU32::new(0);

#[derive(Deserialize, JsonSchema)]
struct Unruly {
    /// One of the common faults, or `nonsense`, `bad-reason` or `remember`.
    #[serde(default)]
    fault: String,
}

impl Router for Unruly {
    const GRANTS: Grants = mischief::GRANTS;

    fn route(&self, request: &Request) -> Assignment {
        let mut assignment = Assignment::nobody("first-candidate", mischief::commit(&self.fault));
        assignment.assignee = request.candidates.first().map(|agent| agent.id.clone());
        match self.fault.as_str() {
            "nonsense" => assignment.assignee = Some("a-stranger".into()),
            "bad-reason" => assignment.reason = "two\nlines".into(),
            "remember" => assignment.detail = CALLS.fetch_add(1, Ordering::Relaxed).to_string(),
            _ => {}
        }
        assignment
    }
}

wave_sdk::export_router!(Unruly, name = "test-router");
