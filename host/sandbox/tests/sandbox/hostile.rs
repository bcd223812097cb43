//! Every way to misbehave is stopped, and the fault names the plugin.

use std::time::Duration;

use serde_json::json;
use wave_plugins::testing;
use wave_sandbox::executor::Channel;
use wave_sandbox::severity::{self, Record, Severity};
use wave_sandbox::{Access, Cause, Digest, Fault, Limits};

use crate::support::{exited, launch, load, misroute, request, route_input, sandbox, settings};
use crate::{gates, guards, scorers};

fn misjudge(fault: &str, record: Record) -> Result<(), Fault> {
    let settings = settings(json!({"fault": fault}));
    let input = severity::Input { settings, now: 5, records: vec![record] };
    load(testing::SEVERITY).decide(&input, &Access::default()).map(drop)
}

fn mislaunch(fault: &str) -> Result<(), Fault> {
    launch(&load(testing::EXECUTOR), json!({"fault": fault}), request()).map(drop)
}

fn misread(fault: &str) -> Result<(), Fault> {
    load(testing::EXECUTOR).session(fault)?.feed(Channel::Stdout, b"a line\n").map(drop)
}

fn scorer(fault: &str) -> Result<(), Fault> {
    scorers::misscore(fault).map(drop)
}

fn guard(fault: &str) -> Result<(), Fault> {
    guards::misrule(fault).map(drop)
}

fn gate(fault: &str) -> Result<(), Fault> {
    gates::misreview(fault, 0).map(drop)
}

fn declared(kind: &str, severity: Severity) -> Record {
    let declared_severity = Some(severity);
    Record { id: "r1".into(), kind: kind.into(), declared_severity, ..Record::default() }
}

#[test]
fn each_fault_is_stopped_and_named_in_every_world() {
    type Call = fn(&str) -> Result<(), Fault>;
    let calls: [(&str, &[u8], Call); 7] = [
        ("test-severity", testing::SEVERITY, |fault| misjudge(fault, Record::default())),
        ("test-router", testing::ROUTER, |fault| misroute(fault, &Access::default()).map(drop)),
        ("test-executor", testing::EXECUTOR, mislaunch),
        ("test-executor", testing::EXECUTOR, misread),
        ("test-scorer", testing::SCORER, scorer),
        ("test-guard", testing::GUARD, guard),
        ("test-gate", testing::GATE, gate),
    ];
    for (name, component, call) in calls {
        assert_eq!(call(""), Ok(()));
        for (fault, kind, words) in [
            ("loop", "loop", "ran out of fuel"),
            ("memory", "memory", "went over its memory limit"),
            ("trap", "trap", "crashed: the settings asked for a trap (at plugins/"),
            ("recursion", "trap", "call stack exhausted"),
            ("flood", "flood", "went over its output limit"),
            ("log-flood", "flood", "went over its output limit"),
            ("nonsense", "nonsense", "gave an invalid answer"),
            ("read:.env", "ungranted", "has no grant to read `.env`"),
        ] {
            let fault = call(fault).unwrap_err();
            let (message, digest) = (fault.to_string(), Digest::of(component));
            let named =
                format!("plugin {name} {} ({}) ", env!("CARGO_PKG_VERSION"), digest.short());
            assert!(message.starts_with(&named) && message.contains(words), "{message}");
            let stored = serde_json::to_value(&fault).unwrap();
            assert_eq!(
                (&stored["cause"]["kind"], &stored["digest"]),
                (&json!(kind), &json!(digest))
            );
            assert_eq!(serde_json::from_value::<Fault>(stored).unwrap(), fault);
        }
    }
}

#[test]
fn the_clock_ends_a_call_that_fuel_would_not() {
    let limits = Limits { fuel: u64::MAX, time: Duration::from_millis(50), ..Limits::default() };
    let plugin = sandbox().with_limits(limits).load(testing::ROUTER).unwrap();
    let fault = plugin.route(&route_input(json!({"fault": "loop"})), &Access::default());
    assert_eq!(fault.unwrap_err().cause, Cause::Timeout);
}

#[test]
fn a_plugin_remembers_neither_calls_nor_faults() {
    let plugin = load(testing::ROUTER);
    let call = |fault| plugin.route(&route_input(json!({"fault": fault})), &Access::default());
    let first = call("remember").unwrap();
    assert!(call("trap").is_err());
    assert_eq!(call("remember").unwrap(), first);
    assert!(first.cost.fuel > 0 && first.cost.memory > 0);
}

#[test]
fn a_policy_cannot_lower_what_was_declared_critical() {
    for severity in [Severity::ProofCritical, Severity::ClosureCritical] {
        let lowered = Cause::Nonsense(format!("it lowered `r1`, which was declared {severity}"));
        for fault in ["lower", "unblock"] {
            assert_eq!(misjudge(fault, declared("blocker", severity)).unwrap_err().cause, lowered);
        }
        let blocking_claim =
            Record { declared_blocking: Some(true), ..declared("claim", severity) };
        assert_eq!(misjudge("unblock", blocking_claim).unwrap_err().cause, lowered);
        // A claim does not block unless its author says so.
        assert_eq!(misjudge("unblock", declared("claim", severity)), Ok(()));
    }
    assert_eq!(misjudge("lower", declared("blocker", Severity::Hard)), Ok(()));
}

#[test]
fn answers_that_break_the_contract_are_refused() {
    let record = || declared("blocker", Severity::Soft);
    for (result, expected) in [
        (misjudge("nonsense", record()), "0 decisions for 1 records"),
        (misjudge("wrong-id", record()), "a decision for `another` in the place of `r1`"),
        (misjudge("ask-now", record()), "is not in the future"),
        (misroute("nonsense", &Access::default()).map(drop), "`a-stranger` is not a candidate"),
        (misroute("bad-reason", &Access::default()).map(drop), "`two lines` is not a word"),
        (mislaunch("nonsense"), "holds a NUL"),
        (mislaunch("file:../escape"), "not inside the attempt's folder"),
        (mislaunch("file:a/../../escape"), "not inside the attempt's folder"),
        (mislaunch("file:/absolute"), "not inside the attempt's folder"),
        (mislaunch("stdin:/etc/passwd"), "not one of its files"),
        (mislaunch("file:."), "not inside the attempt's folder"),
        (mislaunch("file:a\0b"), "not a file name"),
        (mislaunch("env:A=B"), "not a variable name"),
        (mislaunch("env:WAVE_AGENT_ID"), "only the host sets"),
        (mislaunch("env:PATH"), "only the host sets"),
        (scorer("nonsense"), "`bad` is NaN"),
        (scorer("too-high"), "`bad` is 100.5, and not from 0 to 100"),
        (scorer("missing"), "there is no value for `good`"),
        (scorer("extra"), "3 values for 2 metrics"),
        (scorer("bad-details"), "the details are not a JSON object"),
        (scorer("no-metrics"), "it declares no metrics"),
        (scorer("bad-name"), "the metric `Two Words` is not of"),
        (scorer("twice"), "it declares `good` twice"),
        (guard("nonsense"), "`block` names no rule"),
        (guard("no-reason"), "`block` gives no reason"),
        (guard("ruled-allow"), "`allow` names a rule"),
        (guard("relative"), "the path `a.txt` is not absolute"),
        (gate("nonsense"), "`a-stranger`, who is not an agent"),
        (gate("no-findings"), "`block` with 0 findings"),
        (gate("pass-with-findings"), "`pass` with 1 findings"),
        (gate("no-message"), "a finding has no message"),
        (gate("line-alone"), "has no path"),
    ] {
        let cause = result.unwrap_err().cause;
        assert!(matches!(&cause, Cause::Nonsense(why) if why.contains(expected)), "{cause}");
    }
}

#[test]
fn a_plugin_that_declines_gives_no_answer() {
    for call in [scorer, guard, gate] {
        let refusal = Cause::Refused("the settings asked for it".into());
        assert_eq!(call("refuse").unwrap_err().cause, refusal);
    }
}

#[test]
fn a_failing_exit_cannot_be_called_done() {
    let finish =
        |code| load(testing::EXECUTOR).session("always-done").unwrap().finish(exited(code));
    assert!(finish(0).is_ok());
    assert!(matches!(finish(1).unwrap_err().cause, Cause::Nonsense(_)));
}

#[test]
fn a_session_stays_failed() {
    let mut session = load(testing::EXECUTOR).session("trap").unwrap();
    let fault = session.feed(Channel::Stdout, b"a line\n").unwrap_err();
    assert_eq!(session.feed(Channel::Stderr, b"more\n").unwrap_err(), fault);
    assert_eq!(session.finish(exited(0)).unwrap_err(), fault);
}
