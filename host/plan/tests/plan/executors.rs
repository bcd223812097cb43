//! Choosing executors and layering their settings.

use serde_json::{Value, json};
use wave_plan::{RetryPolicy, SelectedBy};

use crate::workspace::{WAVE, Workspace, agent};

/// A workspace with a third party's executor, and one agent with these keys.
fn with_keys(keys: &[&str]) -> Workspace {
    let mut workspace =
        Workspace::with_wave(&agent("A1", &format!("### Executor\n- {}", keys.join("\n- "))));
    let schema = json!({ "required": ["serverUrl"], "properties": {
        "serverUrl": { "type": ["string", "null"] },
        "model": { "type": "string", "default": "small", "x-wave-scope": "lane" },
        "mode": { "anyOf": [{ "oneOf": [{ "const": "fast" }, { "const": "safe" }] }, { "type": "null" }] },
        "retries": { "type": "integer", "minimum": 0, "maximum": 9, "default": 2 },
        "heat": { "type": "number", "minimum": 0 },
        "ports": { "type": "array", "items": { "type": "integer" } },
        "trusted": { "type": "boolean", "x-wave-scope": "config" },
        "extra": { "type": "object" },
    } });
    workspace.options.executors.insert("acme".into(), schema);
    workspace
}

fn settings(workspace: &Workspace) -> Value {
    workspace.agent().execution.chain.remove(0).settings.into()
}

fn chain(workspace: &Workspace) -> Vec<String> {
    workspace.agent().execution.chain.into_iter().map(|executor| executor.id).collect()
}

#[test]
fn a_third_partys_keys_are_layered_from_its_schema_alone() {
    let workspace = with_keys(&[
        "profile: p",
        "acme.server_url: `u`",
        "acme.mode: SAFE",
        "acme.ports: 2, 3",
        "acme.heat: 0.5",
        r#"acme.extra: {"b":2}"#,
    ]);
    workspace.configure(json!({ "executors": {
        "acme": { "ports": "1", "extra": { "a": 1 } },
        "profiles": { "p": { "id": "acme", "acme": { "ports": [2, 1], "trusted": "on" } } },
    } }));
    let expected = json!({
        "serverUrl": "u", "model": "small", "mode": "safe", "retries": 2, "heat": 0.5,
        "ports": [1, 2, 3], "trusted": true, "extra": { "b": 2 },
    });
    assert_eq!(settings(&workspace), expected);
    assert_eq!(workspace.agent().execution.chain[0].model.as_deref(), Some("small"));
}

#[test]
fn a_key_that_the_schema_does_not_allow_is_an_error() {
    for (key, hint) in [
        ("acme.serverUrl: u", "did you mean `acme.server_url`?"),
        ("acme.mode: slow", "use one of: fast, safe"),
        ("acme.retries: -1", "0 or more"),
        ("acme.retries: 10", "9 or less"),
        ("acme.heat: warm", "use a JSON number"),
        ("acme.ports: 1, x", "cannot be `x`"),
        ("acme.extra: [1]", "use a JSON object"),
        ("acme.extra: {a}", "is not JSON"),
        ("acme.trusted: true", "set `executors.acme.trusted`"),
        ("acme.model: big", "use `model`"),
        ("budget.minute: 5", "did you mean `budget.minutes`?"),
        ("model:", "has no value"),
        ("fallbacks: cluade", "did you mean `claude`?"),
    ] {
        with_keys(&[key]).expect(&[("error[P9]", hint)]);
    }
    with_keys(&["id: acme"]).expect(&[("error[R5]", "needs `acme.server_url`")]);
}

#[test]
fn lists_split_only_at_commas_outside_quotes_and_brackets() {
    for (written, items) in [
        (r#"model="a", x=[1,2]"#, json!([r#"model="a""#, "x=[1,2]"])),
        (r#""a,b", 'c', `d`"#, json!(["a,b", "c", "d"])),
        ("`a, b`", json!(["a", "b"])),
        ("it's, Bob's, :-(, x,", json!(["it's", "Bob's", ":-(", "x"])),
        (r#"["a, b", " c"]"#, json!(["a, b", " c"])),
    ] {
        assert_eq!(
            settings(&with_keys(&["id: codex", &format!("codex.config: {written}")]))["config"],
            items
        );
    }
}

#[test]
fn an_argument_list_is_replaced_whole_and_keeps_its_repeats() {
    let workspace = with_keys(&["id: command", r#"command.args: ["-e", "a,b", "-e", ""]"#]);
    workspace
        .configure(json!({ "executors": { "command": { "command": "sed", "args": ["-n"] } } }));
    assert_eq!(settings(&workspace)["args"], json!(["-e", "a,b", "-e", ""]));
}

#[test]
fn command_line_settings_rank_between_lane_and_profile_and_skip_fallbacks() {
    let mut workspace = with_keys(&["id: codex"]);
    let flag = |sandbox| json!({ "sandbox": sandbox }).as_object().unwrap().clone();
    workspace.options.settings.insert("codex".into(), flag("Danger-Full-Access"));
    assert_eq!(settings(&workspace)["sandbox"], "danger-full-access");
    assert_eq!(
        settings(workspace.replace(WAVE, "id: codex", "profile: planning-readonly"))["sandbox"],
        "read-only"
    );
    let fallback = workspace.write(WAVE, agent("A1", "")).agent().execution.chain.remove(1);
    assert_eq!(
        (fallback.id.as_str(), &fallback.settings["sandbox"]),
        ("codex", &json!("workspace-write"))
    );
    workspace.options.settings.insert("codex".into(), flag("none"));
    workspace.expect(&[("error[C1]", "the command line")]);
}

#[test]
fn the_default_executor_moves_no_choice_and_the_forced_one_moves_all() {
    let mut workspace = with_keys(&["profile: deep-review", "model: big"]);
    workspace.options.default_executor = Some("Local".into());
    assert_eq!(chain(&workspace), ["claude", "codex", "opencode"]);
    workspace.configure(json!({ "runtimePolicy": { "runtimeMixTargets": { "codex": 0 } } }));
    workspace.options.forced_executor = Some("codex".into());
    let execution = workspace.agent().execution;
    assert_eq!(chain(&workspace), ["codex"]);
    assert_eq!((execution.selected_by, &execution.chain[0].model), (SelectedBy::CliForced, &None));
    workspace.options.forced_executor = Some("abacus".into());
    workspace.expect(&[("error[C1]", "--force-executor cannot be `abacus`")]);
}

#[test]
fn a_fallback_has_its_own_model_and_skills() {
    let workspace = with_keys(&["id: codex", "model: big", "fallbacks: codex, claude"]);
    workspace.configure(json!({ "executors": { "claude": { "model": "usual" } } }));
    let execution = workspace.agent().execution;
    let [_, fallback] = &execution.chain[..] else { panic!("{execution:?}") };
    assert!(execution.fallbacks_declared);
    assert_eq!(fallback.model.as_deref(), Some("usual"));
    assert_eq!(fallback.skills.last().unwrap(), "runtime-claude");
}

#[test]
fn a_profiles_retry_policy_holds_below_the_agents() {
    let workspace = with_keys(&["profile: p"]);
    workspace.configure(
        json!({ "executors": { "profiles": { "p": { "allowFallbackOnRetry": false } } } }),
    );
    assert_eq!(workspace.agent().execution.retry_policy, RetryPolicy::Sticky);
    assert_eq!(chain(&workspace), ["claude"]);
    workspace.replace(WAVE, "profile: p", "profile: p\n- retry-policy: fallback-allowed");
    assert_eq!(chain(&workspace).len(), 3);
    workspace.replace(WAVE, "fallback-allowed", "sticky\n- allow-fallback-on-retry: true");
    assert_eq!(chain(&workspace), ["claude"]);
}
