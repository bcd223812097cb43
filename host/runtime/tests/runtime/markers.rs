//! The golden marker cases, read through the real executor plugins.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use serde_json::{Map, Value};
use wave_engine::markers::Claims;
use wave_runtime::transcript::scan;
use wave_sandbox::executor::Session;
use wave_sandbox::{Plugin, Sandbox};

const CLAIM_KEYS: [&str; 11] = [
    "proof",
    "docDelta",
    "components",
    "gaps",
    "design",
    "eval",
    "security",
    "integration",
    "docClosure",
    "gate",
    "verdict",
];

/// The claims in a golden log. `prompt` and `report` may be empty.
pub(crate) fn claims_of(log: &str, prompt: &str, report: &str) -> Claims {
    scan(log.as_bytes(), session(executor_of(log)), prompt, report).unwrap()
}

/// The cases in a file of `fixtures/closure`.
pub(crate) fn golden(file: &str) -> Vec<Value> {
    let path = format!("{}/tests/fixtures/closure/{file}", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(path).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A sandbox whose compiled plugins last from one test run to the next.
pub(crate) fn sandbox() -> Sandbox {
    Sandbox::with_cache(concat!(env!("CARGO_TARGET_TMPDIR"), "/plugins"))
}

/// A fresh session of a first-party executor.
pub(crate) fn session(executor: &'static str) -> Session {
    static PLUGINS: LazyLock<Mutex<HashMap<&str, Plugin>>> = LazyLock::new(Mutex::default);
    let load = || sandbox().load(wave_plugins::component(executor).unwrap()).unwrap();
    let plugin = PLUGINS.lock().unwrap().entry(executor).or_insert_with(load).clone();
    plugin.session("").unwrap()
}

/// A golden log names no executor, so the shape of its events has to tell.
fn executor_of(log: &str) -> &'static str {
    let mut events = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let vendor = events.find_map(|event| match event["type"].as_str()? {
        kind if kind.starts_with("item.") => Some("codex"),
        _ if event.get("part").is_some() => Some("opencode"),
        "assistant" | "user" | "result" => Some("claude"),
        _ => None,
    });
    vendor.unwrap_or("command")
}

fn check(cases: &[Value]) {
    let wrong = cases.iter().filter_map(|case| {
        let text = |key: &str| case[key].as_str().unwrap_or_default();
        let claims = claims_of(text("log"), text("prompt"), text("report"));
        let summary = serde_json::to_value(claims).unwrap();
        let found: Map<_, _> = (CLAIM_KEYS.iter())
            .map(|&key| (key.to_owned(), summary[key].clone()))
            .filter(|(_, value)| !value.is_null() && *value != Value::Array(Vec::new()))
            .collect();
        let found = Value::Object(found);
        (found != case["expect"]).then(|| format!("{}: {found}", text("id")))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn logs_yield_what_they_do_in_wave_js() {
    let cases = golden("markers.jsonl");
    assert_eq!(cases.len(), 77);
    check(&cases);
}

#[test]
fn only_the_agents_own_statements_count() {
    let mut cases = golden("do-better.jsonl");
    cases.retain(|case| case["suite"] == "markers");
    assert_eq!(cases.len(), 25);
    check(&cases);
}
