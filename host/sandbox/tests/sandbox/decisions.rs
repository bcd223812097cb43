//! The default severity policy and router.

use serde_json::{Value, json};
use wave_plugins::{DEFAULT_ROUTER, DEFAULT_SEVERITY};
use wave_sandbox::severity::{self, Record, Severity};
use wave_sandbox::{Access, router};

use crate::support::plugin;

fn decide(records: Vec<Record>) -> Vec<severity::Decision> {
    let input = severity::Input { records, ..Default::default() };
    plugin(DEFAULT_SEVERITY).decide(&input, &Access::default()).unwrap().value
}

#[test]
fn severity_follows_the_declaration_and_then_the_kind() {
    use Severity::{Advisory, ClosureCritical, Hard, ProofCritical, Soft, Stale};
    for (record, severity, blocking) in [
        (json!({"kind": "human-feedback"}), Hard, true),
        (json!({"kind": "request", "status": "in_progress"}), ClosureCritical, true),
        (json!({"kind": "blocker", "priority": "urgent"}), Hard, true),
        (json!({"kind": "blocker"}), Soft, true),
        (json!({"kind": "blocker", "declaredBlocking": false}), Advisory, false),
        (json!({"kind": "blocker", "declaredSeverity": "stale"}), Stale, true),
        (json!({"kind": "claim", "declaredBlocking": true}), Advisory, true),
        (json!({"kind": "claim", "declaredSeverity": "proof-critical"}), ProofCritical, false),
    ] {
        let decision = decide(vec![serde_json::from_value(record.clone()).unwrap()]).remove(0);
        assert_eq!((decision.severity, decision.blocking), (severity, blocking), "{record}");
    }
}

#[test]
fn a_large_batch_fits_the_limits() {
    let record =
        |n: usize| Record { id: n.to_string(), kind: "blocker".into(), ..Record::default() };
    assert_eq!(decide((0..20_000).map(record).collect())[19_999].id, "19999");
}

#[test]
fn the_router_gives_each_target_its_assignee_and_reason() {
    let agent = |id, capabilities: Value, successes, load| json!({"id": id, "capabilities": capabilities, "successes": successes, "load": load});
    let candidates = json!([
        agent("A2", json!(["db", "api", "ui"]), 0, 1),
        agent("A10", json!(["db", "ui"]), 0, 1),
        agent("A3", json!(["api"]), 1, 5),
        agent("A4", json!(["ui"]), 0, 0),
    ]);
    let db = "capability:db";
    for (mut request, assignee, reason) in [
        (json!({"target": "agent:A3"}), Some("A3"), "explicit-agent"),
        (json!({"target": "agent:a3"}), None, "missing-agent"),
        (json!({"target": "A3"}), Some("A3"), "exact-agent-id"),
        (json!({"target": "team:data"}), None, "unsupported-target"),
        (json!({"target": "capability:none"}), None, "missing-capability-owner"),
        (json!({"target": "capability: DB"}), Some("A10"), "least-busy-capability"),
        (json!({"target": "capability:ui"}), Some("A4"), "least-busy-capability"),
        (json!({"target": "capability:api"}), Some("A3"), "same-wave-capability-owner"),
        (json!({"target": db, "preferred": ["A3", "A2"]}), Some("A2"), "preferred-agent"),
        (json!({"target": db, "currentAssignee": "A2"}), Some("A2"), "current-assignee"),
        (json!({"target": db, "currentAssignee": "A7"}), Some("A10"), "least-busy-capability"),
    ] {
        request["candidates"] = candidates.clone();
        let input: router::Input = serde_json::from_value(json!({"request": request})).unwrap();
        let answer = plugin(DEFAULT_ROUTER).route(&input, &Access::default()).unwrap().value;
        assert_eq!((answer.assignee.as_deref(), answer.reason.as_str()), (assignee, reason));
    }
}
