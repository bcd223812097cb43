//! The empty WASI, through a plugin that pries.

use serde_json::json;
use wave_plugins::testing;
use wave_sandbox::{Access, Cause, Interfaces, Limits, Manifest, Plugin, pack};

use crate::support::{load, route_input, sandbox};

fn probe_with(plugin: &Plugin, probe: &str) -> Result<String, Cause> {
    let answer = plugin.route(&route_input(json!({"probe": probe})), &Access::default());
    answer.map(|answer| answer.value.detail).map_err(|fault| fault.cause)
}

fn probe(probe: &str) -> Result<String, Cause> {
    probe_with(&load(testing::WASI), probe)
}

#[test]
fn there_is_nothing_to_find() {
    assert_eq!(probe("environment").unwrap(), "[]");
    assert_eq!(probe("folders").unwrap(), "[]");
    assert_eq!(probe("clock").unwrap(), "0");
    let refusal = probe("network").unwrap_err().to_string();
    assert!(refusal.contains("`instance-network` of wasi:sockets/instance-network"), "{refusal}");
}

#[test]
fn only_a_seed_changes_the_clock_and_the_random_bytes() {
    let reseeded = load(testing::WASI).with_seed(1);
    for what in ["clock", "random"] {
        assert_eq!(probe(what).unwrap(), probe(what).unwrap());
        assert_ne!(probe(what).unwrap(), probe_with(&reseeded, what).unwrap());
    }
    let [first, second]: [Vec<u8>; 2] = serde_json::from_str(&probe("random").unwrap()).unwrap();
    assert_ne!(first, second);
}

#[test]
fn a_sleep_of_a_year_only_moves_the_clock() {
    assert_eq!(probe("sleep").unwrap(), "1");
}

#[test]
fn no_call_gets_round_the_limits() {
    for endless in ["endless-sleep", "endless-print", "endless-random"] {
        assert_eq!(probe(endless), Err(Cause::Flood), "{endless}");
    }
    let thrifty = sandbox().with_limits(Limits { fuel: 1_000_000, ..Limits::default() });
    assert_eq!(probe_with(&thrifty.load(testing::WASI).unwrap(), "endless-wait"), Err(Cause::Loop));
}

#[test]
fn a_crash_tells_what_was_printed_last() {
    let message = probe("Traceback:\n  line 3\nKeyError: \u{1b}x").unwrap_err().to_string();
    assert!(message.ends_with("after printing: Traceback: / line 3 / KeyError:  x"), "{message}");
}

#[test]
fn only_version_0_2_is_offered() {
    let wat = r#"(component
        (import "wasi:random/random@0.3.0" (instance (export "get-random-u64" (func (result u64)))))
        (instance $empty) (export "wave:router/routing@0.1.0" (instance $empty)))"#;
    let manifest = Manifest::read(testing::WASI).unwrap();
    let component = pack(&wat::parse_str(wat).unwrap(), &manifest).unwrap();
    assert_eq!(Interfaces::of(&component).unwrap().imports, ["wasi:random/random@0.3.0"]);
    let fault = sandbox().load(component).unwrap().compile().unwrap_err().to_string();
    assert!(fault.contains("test-wasi") && fault.contains("wasi:random/random@0.3.0"), "{fault}");
}
