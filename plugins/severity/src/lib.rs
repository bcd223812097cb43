//! The default severity policy: what a record declares stands, and its kind decides the rest.

use schemars::JsonSchema;
use serde::Deserialize;
use wave_sdk::severity::{Decision, Policy, Priority, Record, Severity};

#[derive(Deserialize, JsonSchema)]
struct ByKind {}

impl Policy for ByKind {
    fn decide(&self, record: &Record, _now: u64) -> Decision {
        let usual = usual_severity(record);
        let blocking = record.declared_blocking.unwrap_or(usual.is_some());
        let (severity, reason) = match (record.declared_severity, usual) {
            (Some(declared), _) => (declared, "its author declared the severity"),
            (None, None) => (Severity::Advisory, "this kind of record only informs"),
            (None, Some(_)) if !blocking => (Severity::Advisory, "it was declared not to block"),
            (None, Some(usual)) => usual,
        };
        record.decision(severity, blocking, reason)
    }
}

/// The severity of the kinds that block by default, and the reason for it.
fn usual_severity(record: &Record) -> Option<(Severity, &'static str)> {
    Some(match (record.kind.as_str(), record.priority) {
        ("human-escalation" | "human-feedback", _) => (Severity::Hard, "it waits for a person"),
        ("request" | "clarification-request", _) => {
            (Severity::ClosureCritical, "it must be answered before the wave closes")
        }
        ("blocker", Priority::High | Priority::Urgent) => {
            (Severity::Hard, "it is a blocker of high or urgent priority")
        }
        ("blocker", _) => (Severity::Soft, "it is a blocker of low or normal priority"),
        _ => return None,
    })
}

wave_sdk::export_severity_policy!(ByKind, name = "default-severity");
