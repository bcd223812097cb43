//! The gate's decisions, from given measurements and witnesses.

use std::cell::RefCell;

use anyhow::{anyhow, bail};
use serde_json::{Value, json};
use wave_plan::{Agent, Lane, NEVER_OFFLOADED, RemoteHost, Role};

use super::decision::{Decision, decide};
use super::placement::Witness;

/// A wave in a lane with worktrees. Hosts answer by their names: `up…`, `down…`, or else an error.
struct Case {
    lane: Lane,
    agents: Vec<Agent>,
    asked: RefCell<Vec<String>>,
}

fn case(mut lane: Value, placements: &[&str]) -> Case {
    lane["isolation"] = json!("worktree");
    let agent = |(index, placement): (usize, &&str)| Agent {
        id: format!("A{index}"),
        placement: Some(placement.to_string()).filter(|it| !it.is_empty()),
        ..Agent::default()
    };
    let agents = placements.iter().enumerate().map(agent).collect();
    Case { lane: serde_json::from_value(lane).unwrap(), agents, asked: RefCell::default() }
}

fn hosts(aliases: &[&str]) -> Value {
    aliases
        .iter()
        .map(|it| json!({ "alias": it, "rolesAllowed": ["test", "ui", "perf"] }))
        .collect()
}

fn idle() -> Value {
    json!({})
}

fn busy() -> Value {
    json!({ "ramAvailableGb": 3, "cpuLoadPct": 95 })
}

fn starved() -> Value {
    json!({ "ramAvailableGb": 1 })
}

impl Case {
    /// Null measurements stand for a probe that fails.
    fn on(&self, measured: Value) -> Decision {
        let ask = |host: &RemoteHost| {
            self.asked.borrow_mut().push(host.alias.clone());
            match host.alias.trim_end_matches(char::is_numeric) {
                "up" => Ok(true),
                "down" => Ok(false),
                _ => bail!("connection refused"),
            }
        };
        self.witnessed(measured, Witness { ask: Some(&ask), ..Witness::default() })
    }

    fn witnessed(&self, measured: Value, witness: Witness<'_>) -> Decision {
        let measure = || serde_json::from_value(measured).map_err(|_| anyhow!("no /proc"));
        decide(&self.lane, &self.agents, measure, witness)
    }
}

impl Decision {
    /// The verdict, the count, and the limits here and anywhere.
    fn brief(&self) -> String {
        let [local, total] = [self.capacity.local, self.capacity.total]
            .map(|limit| limit.map_or("-".into(), |limit| limit.to_string()));
        format!("{} {} {local}/{total}", self.verdict, self.agents)
    }

    fn places(&self) -> Value {
        self.note().data["places"].take()
    }

    #[track_caller]
    fn has_reason(&self, parts: &[&str]) {
        let fits = |reason: &String| parts.iter().all(|part| reason.contains(part));
        assert!(self.reasons.iter().any(fits), "no {parts:?} in {:?}", self.reasons);
    }
}

#[test]
fn each_signal_starts_past_its_threshold() {
    let (go, half, one) = ("proceed 7 -/-", "reduce 3 3/-", "coordinator-direct 0 1/-");
    for (measured, expected, reasons) in [
        (json!({}), go, 0),
        (json!({ "ramAvailableGb": 4, "ramFreeGb": 0.1 }), go, 0),
        (json!({ "ramAvailableGb": 3.99 }), go, 1),
        (json!({ "ramAvailableGb": 2 }), go, 1),
        (json!({ "ramAvailableGb": 1.99 }), one, 1),
        (json!({ "ramFreeGb": 1.99 }), one, 1),
        (json!({ "memoryFreePct": 30, "ramAvailableGb": 0.1 }), go, 0),
        (json!({ "memoryFreePct": 15 }), go, 1),
        (json!({ "memoryFreePct": 14 }), one, 1),
        (json!({ "cpuLoadPct": 90, "otherRuns": 4, "agentProcesses": 99 }), go, 0),
        (json!({ "cpuLoadPct": 100 }), go, 1),
        (json!({ "cpuLoadPct": 91, "otherRuns": 5 }), half, 2),
        (json!({ "cpuLoadPct": 91, "agentProcesses": 29 }), go, 1),
        (json!({ "cpuLoadPct": 91, "agentProcesses": 30 }), half, 2),
        (json!({ "swapUsedMb": 9000, "ramAvailableGb": 8 }), go, 0),
        (json!({ "swapUsedMb": 1024, "ramAvailableGb": 3 }), go, 1),
        (json!({ "swapUsedMb": 3072, "ramAvailableGb": 3 }), half, 2),
        (json!({ "swapUsedMb": 3073, "ramAvailableGb": 3 }), one, 2),
        (json!({ "cpuLoadPct": 91, "idleAgentProcesses": 50 }), go, 2),
    ] {
        let decision = case(json!({}), &[""; 7]).on(measured.clone());
        assert_eq!((&*decision.brief(), decision.reasons.len()), (expected, reasons), "{measured}");
    }
}

#[test]
fn the_thresholds_are_the_lanes() {
    let limits = json!({ "resourceThresholds": {
        "ramFreeMinGb": 16, "ramFreeCriticalGb": 8, "cpuLoadMaxPct": 10,
        "concurrentSessionsWarn": 1, "zombieThresholdMin": 0,
    } });
    let measured =
        json!({ "ramAvailableGb": 9, "cpuLoadPct": 11, "otherRuns": 1, "idleAgentProcesses": 3 });
    let decision = case(limits.clone(), &[""]).on(measured);
    assert_eq!((&*decision.brief(), decision.reasons.len()), ("reduce 1 1/-", 3));
    assert_eq!(case(limits, &[""]).on(json!({ "ramAvailableGb": 7 })).agents, 0);
}

#[test]
fn a_cap_only_ever_lowers() {
    let heavy = |cap: u32| json!({ "heavyRepo": true, "agentsPerWave": cap });
    for (lane, measured, expected) in [
        (json!({ "agentsPerWave": 2 }), idle(), "proceed 8 -/-"),
        (json!({ "heavyRepo": true }), idle(), "reduce 6 -/6"),
        (heavy(8), idle(), "proceed 8 -/8"),
        (heavy(3), busy(), "reduce 3 4/3"),
        (heavy(5), busy(), "reduce 4 4/5"),
        (heavy(3), starved(), "coordinator-direct 0 1/3"),
        (heavy(3), Value::Null, "reduce 3 -/3"),
        (json!({ "maxConcurrentAgents": 2 }), idle(), "proceed 2 -/2"),
        (json!({ "maxConcurrentAgents": 7, "heavyRepo": true }), idle(), "reduce 6 -/6"),
    ] {
        assert_eq!(case(lane.clone(), &[""; 8]).on(measured).brief(), expected, "{lane}");
    }
}

#[test]
fn closure_agents_are_no_part_of_the_count() {
    let mut wave = case(json!({}), &[""; 6]);
    (wave.agents[0].role, wave.agents[1].role) = (Role::ContQa, Role::Integration);
    let summary = "resources: reduce, 2 of 4 agents at once \
        (3 GB of memory is free, under 4 GB; CPU load is 95%, over 90%)";
    assert_eq!(wave.on(busy()).note().summary, summary);
}

#[test]
fn without_awareness_only_the_plain_limit_is_left() {
    let lane = json!({
        "resourceAwareness": false, "heavyRepo": true, "agentsPerWave": 1, "maxConcurrentAgents": 3,
        "offloadFirst": true, "remoteHosts": hosts(&["up"]), "agentMapping": { "test": "ssh:up" },
    });
    let wave = case(lane, &["test"; 4]);
    let decision = wave.on(starved());
    assert_eq!(decision.brief(), "proceed 3 -/3");
    assert_eq!(decision.note().data["measurements"], Value::Null);
    assert!(wave.asked.borrow().is_empty());
}

#[test]
fn a_short_machine_offloads_and_gets_its_count_back() {
    let wave = case(json!({ "remoteHosts": hosts(&["up"]) }), &["quality"; 8]);
    assert_eq!(wave.on(idle()).brief(), "proceed 8 -/-");
    assert!(wave.asked.borrow().is_empty());
    assert_eq!(wave.on(starved()).brief(), "offload 8 1/-");
    let decision = wave.on(busy());
    assert_eq!(
        (&*decision.brief(), &decision.note().data["host"]),
        ("offload 8 4/-", &json!("up"))
    );
    decision.has_reason(&["offload:", "'quality'", "'test'", "up", "4 local"]);

    let heavy = case(json!({ "remoteHosts": hosts(&["up"]), "heavyRepo": true }), &["ui"; 8]);
    assert_eq!(heavy.on(idle()).brief(), "offload 6 -/6");
    let mixed = case(json!({ "remoteHosts": hosts(&["up"]) }), &["perf", "perf", "", "", ""]);
    assert_eq!(mixed.on(starved()).brief(), "offload 3 1/-");
}

#[test]
fn the_first_ready_host_that_allows_the_role_wins_and_each_is_asked_once() {
    let mut all = hosts(&["down", "broken", "up1", "up2", "up3"]);
    all[2]["rolesAllowed"] = json!(["ui"]);
    let wave = case(json!({ "remoteHosts": all, "offloadFirst": true }), &["test", "ui", "perf"]);
    let decision = wave.on(Value::Null);
    assert_eq!(decision.places(), json!({ "A0": "ssh:up2", "A1": "ssh:up1", "A2": "ssh:up2" }));
    assert_eq!(*wave.asked.borrow(), ["down", "broken", "up2", "up1"]);
    decision.has_reason(&["probe failed (ignored)", "no /proc"]);
    decision.has_reason(&["broken", "connection refused"]);
}

#[test]
fn without_a_ready_host_the_decision_stands_and_says_why() {
    let first = |aliases| {
        case(json!({ "remoteHosts": hosts(aliases), "offloadFirst": true }), &["test"; 2])
    };
    let decision = first(&["down", "broken"]).on(busy());
    assert_eq!(decision.brief(), "reduce 1 1/-");
    decision.has_reason(&["no ready host for 'test'", "staying local"]);
    decision.has_reason(&["broken", "connection refused", "staying local"]);
    first(&[]).on(idle()).has_reason(&["no remoteHosts declared", "staying local"]);
}

#[test]
fn only_a_witness_makes_a_host_ready() {
    let wave =
        case(json!({ "remoteHosts": hosts(&["a", "b", "c"]), "offloadFirst": true }), &["ui"]);
    let unseen = wave.witnessed(idle(), Witness::default());
    assert_eq!(unseen.brief(), "proceed 1 -/-");
    unseen.has_reason(&["would ask a, then b, then c"]);
    assert!(!unseen.reasons.concat().contains("no ready host"));
    let known = [("a".into(), false), ("b".into(), true)].into();
    let seen = wave.witnessed(idle(), Witness { known, ask: Some(&|_| unreachable!()) });
    assert_eq!(seen.places(), json!({ "A0": "ssh:b" }));
}

#[test]
fn some_agents_never_leave() {
    let pins: Value = NEVER_OFFLOADED.iter().map(|&role| (role, "ssh:up")).collect();
    let lane = json!({ "remoteHosts": hosts(&["up"]), "offloadFirst": true, "agentMapping": pins, "cluster": {} });
    let roles =
        "impl-core security-review migration release secrets incident refactor-crosscut local";
    let roles: Vec<_> = ["test"; 3].into_iter().chain(roles.split(' ')).collect();
    let mut wave = case(lane, &roles);
    for (agent, role) in wave.agents.iter_mut().zip([Role::Security, Role::Deploy, Role::Infra]) {
        agent.role = role;
    }
    assert_eq!(wave.on(starved()).places(), json!({}));

    let unmapped =
        case(json!({ "remoteHosts": hosts(&["up"]), "offloadFirst": true }), &["", "impl-polish"]);
    assert_eq!(unmapped.on(starved()).places(), json!({}));
}

#[test]
fn a_pinned_role_goes_to_its_host_or_to_none() {
    let mut all = hosts(&["up1", "up2", "down"]);
    all[1]["rolesAllowed"] = json!(["test"]);
    let pins = json!({ "test": "ssh:up2", "docs": "ssh:up2", "ui": "ssh:down", "perf": "ssh:up2" });
    let wave = case(
        json!({ "remoteHosts": all, "agentMapping": pins }),
        &["quality", "docs", "ui", "perf"],
    );
    let decision = wave.on(idle());
    assert_eq!(decision.places(), json!({ "A0": "ssh:up2", "A1": "ssh:up2" }));
    decision.has_reason(&["no ready host for 'ui'"]);
    decision.has_reason(&["no ready host for 'perf'"]);
}

#[test]
fn a_cluster_takes_every_agent_that_may_leave_and_has_no_host() {
    let lane =
        json!({ "cluster": {}, "remoteHosts": hosts(&["up"]), "agentMapping": { "ui": "ssh:up" } });
    let decision = case(lane, &["", "quality", "ui", "release"]).on(starved());
    assert_eq!(decision.places(), json!({ "A0": "cluster", "A1": "cluster", "A2": "ssh:up" }));
    assert_eq!(decision.brief(), "offload 4 1/-");
    let unaware = case(json!({ "cluster": {}, "resourceAwareness": false }), &[""]);
    assert_eq!(unaware.on(idle()).places(), json!({ "A0": "cluster" }));
}

#[test]
fn a_shared_checkout_stays_local_and_says_so() {
    for lane in
        [json!({ "cluster": {} }), json!({ "remoteHosts": hosts(&["up"]), "offloadFirst": true })]
    {
        let mut wave = case(lane, &["test"]);
        wave.lane.isolation = wave_plan::Isolation::Shared;
        let decision = wave.on(idle());
        assert_eq!((decision.places(), wave.asked.borrow().len()), (json!({}), 0));
        decision.has_reason(&["worktree", "staying local"]);
    }
}
