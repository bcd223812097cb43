//! A blocker that touches one of the named paths is hard, so the wave cannot close over it.

use schemars::JsonSchema;
use serde::Deserialize;
use wave_plugin_patterns::{Pattern, path};
use wave_sdk::severity::{Decision, Policy, Record, Severity};

#[derive(Deserialize, JsonSchema)]
struct Paths {
    /// Patterns as in CODEOWNERS, such as `/db/migrations/` or `*.sql`.
    // The schema refuses what `Pattern` does, so that a mistake shows before a run starts.
    #[schemars(length(min = 1), inner(pattern(r"^(?!!|\\#)(\\.|[^\\\[\]])+$")))]
    paths: Vec<String>,
}

impl Policy for Paths {
    fn decide(&self, record: &Record, _now: u64) -> Decision {
        let so_far = record.so_far();
        let is_hard = so_far.severity == Severity::Hard || so_far.severity.is_critical();
        if record.kind != "blocker" || is_hard && so_far.blocking {
            return so_far;
        }
        let touched = || record.artifact_refs.iter().map(|reference| path(reference));
        for text in &self.paths {
            let pattern = Pattern::new(text).expect("the schema allows only valid patterns");
            if let Some(path) = touched().find(|path| pattern.covers(path)) {
                return record.change_to(Severity::Hard, &format!("it touches {path} ({text})"));
            }
        }
        so_far
    }
}

wave_sdk::export_severity_policy!(Paths, name = "paths");
