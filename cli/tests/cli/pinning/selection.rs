//! Which plugins decide, where.

use serde_json::{Value, json};
use wave_sandbox::Manifest;

use super::team::*;

/// The reason of the last policy that was asked. `test-severity` gives its `fault` setting.
fn reason(team: &Team, flags: &str) -> Value {
    team.post(&format!("--kind blocker {flags}"))["ruling"]["reason"].take()
}

fn listed(team: &Team, name: &str) -> Vec<Value> {
    let all = team.plugin("list --json").json();
    let named = all.as_array().unwrap().iter().filter(|it| it["name"] == name);
    named.map(|it| json!([it["origin"], it["selected"], it["outranked"]])).collect()
}

#[test]
fn a_third_party_executor_runs_an_agent_by_its_own_keys() {
    let team = Team::new();
    team.on_test_executor(&["script: echo ran as $WAVE_AGENT_ID"]);
    team.launch("").exits(1).says("test-executor");
    team.pin(EXECUTOR, "");
    team.launch("").exits(0).says("started on test-executor");
    assert!(team.read(&format!("{STATE}/logs/wave-0-0-a1.log")).contains("ran as A1"));

    team.on_test_executor(&["scirpt: true"]);
    team.launch("--start-wave 0").exits(1).says("did you mean `test-executor.script`?");
}

#[test]
fn an_executor_can_be_made_the_default_with_its_settings() {
    let team = Team::new();
    team.pin(EXECUTOR, "--use --set 'script=touch ../ran'");
    team.launch("").exits(0);
    assert!(team.outside("ran").exists());
    team.plugin("remove test-executor").exits(0);
    assert!(!team.read(CONFIG).contains("test-executor"), "{}", team.read(CONFIG));
}

#[test]
fn policies_are_asked_in_order_and_each_sees_the_one_before() {
    let team = Team::new();
    team.pin(SEVERITY, "--use --set fault=first");
    team.pin(&rebuilt(SEVERITY, |it| it.name = "second".into()), "--use --set fault=second");
    let chain = team.read_json(CONFIG)["plugins"]["severityPolicies"].take();
    assert_eq!(chain, json!(["default-severity", "test-severity", "second"]));
    assert_eq!(reason(&team, ""), "second");

    let (store, mut asked) =
        (wave_store::Store::open(&team.path(".wave/state")).unwrap(), Vec::new());
    let scope = wave_store::Scope { lane: "default/main".into(), wave: 0 };
    let note = |entry: wave_store::Entry| {
        entry.event().map(|event| {
            if let wave_engine::Event::PluginAnswered(it) = event {
                asked
                    .push((it.plugin.clone(), it.input["records"][0]["earlier"]["reason"].clone()));
            }
        })
    };
    store.scan(&wave_store::Filter::of(&scope, 0), note).unwrap();
    assert_eq!(json!(Vec::from_iter(asked.iter().map(|(name, _)| name))), chain);
    assert_eq!((&asked[0].1, &asked[2].1), (&Value::Null, &json!("first")));

    team.set(CONFIG, "plugins.severityPolicies", json!(["second", "test-severity"]));
    assert_eq!(reason(&team, ""), "first");
}

#[test]
fn a_project_or_a_lane_has_its_own_choice_and_settings() {
    let team = Team::new();
    let shared = json!({ "wavesDir": "docs/plans/waves" });
    team.set(CONFIG, "lanes", json!({ "main": shared, "Ops": shared }));
    team.set(CONFIG, "projects", json!({ "default": {}, "web": {} }));
    let built_in = reason(&team, "");
    team.pin(SEVERITY, "--use --lane ops --set fault=everywhere");
    team.pin(ROUTER, "--use --project web");
    let config = team.read_json(CONFIG);
    assert_eq!(config["lanes"]["Ops"]["plugins"]["severityPolicies"][1], "test-severity");
    assert_eq!(config["projects"]["web"], json!({ "plugins": { "router": "test-router" } }));
    assert_eq!([reason(&team, ""), reason(&team, "--lane ops")], [built_in, json!("everywhere")]);

    team.set(CONFIG, "projects.web.plugins.settings.test-severity.fault", json!("in web"));
    assert_eq!(reason(&team, "--lane ops --project web"), "in web");
    let routed = |flags| {
        let record = team.post(&format!("--kind request --target agent:A1 {flags}"));
        record["routes"][0]["reason"] == "first-candidate"
    };
    assert_eq!([routed(""), routed("--project web")], [false, true]);
}

#[test]
fn a_built_in_plugin_is_replaced_only_on_request() {
    let team = Team::new();
    let built_in = reason(&team, "");
    let rename = |it: &mut Manifest| it.name = "default-severity".into();
    team.put("new.wasm", &rebuilt(ROUTER, rename));
    team.refuses(
        "plugin add new.wasm -y --replace-built-in",
        &["plugin default-severity", "router world"],
    );
    team.put("new.wasm", &rebuilt(SEVERITY, rename));
    for command in ["add", "install"] {
        team.refuses(
            &format!("plugin {command} new.wasm -y"),
            &["plugin default-severity", "--replace-built-in"],
        );
    }
    team.plugin("add new.wasm -y --replace-built-in --set fault=mine").exits(0);
    assert_eq!(reason(&team, ""), "mine");

    team.set(CONFIG, "plugins.pins.default-severity.replacesBuiltIn", json!(false));
    team.refuses("launch", &["plugin default-severity would replace the built-in"]);
    team.plugin("remove default-severity").exits(0);
    assert_eq!(reason(&team, ""), built_in);
}

#[test]
fn a_pin_outranks_what_the_user_has_installed() {
    let team = Team::new();
    let config = team.read(CONFIG);
    team.put("../own.wasm", &rebuilt(EXECUTOR, |it| it.version = "9.0.0".parse().unwrap()));
    team.plugin("install ../own.wasm --yes").exits(0).says("added test-executor 9.0.0");
    assert!(team.read(CONFIG) == config && !team.path(LOCK).exists());
    team.on_test_executor(&["fault: trap"]);
    team.refuses("launch", &["plugin test-executor 9.0.0"]);

    team.pin(EXECUTOR, "");
    team.refuses("launch", &["plugin test-executor 0.1.0"]);
    let expected = [json!(["pinned", false, false]), json!(["installed", false, true])];
    assert_eq!(listed(&team, "test-executor"), expected);
    team.plugin("verify --installed").exits(0).says("ok test-executor 9.0.0");
    team.plugin("remove test-executor --installed").exits(0);
    assert_eq!(listed(&team, "test-executor"), expected[..1]);
}

#[test]
fn an_installed_policy_decides_only_where_it_is_selected_and_trusted() {
    let team = Team::new();
    let built_in = reason(&team, "");
    team.put("../own.wasm", SEVERITY);
    team.plugin("install ../own.wasm --yes").exits(0);
    assert_eq!(reason(&team, ""), built_in);
    let block = json!({ "severityPolicies": "test-severity", "settings": { "test-severity": { "fault": "own" } } });
    team.set(CONFIG, "plugins", block);
    assert_eq!(reason(&team, ""), "own");

    team.set(CONFIG, "plugins.signers.release", json!(team.make_key("release")));
    team.set(CONFIG, "plugins.requireSigners", json!(["release"]));
    team.launch("")
        .exits(1)
        .says("plugin test-severity, which you have installed, must be signed by release");
}

#[test]
fn an_installed_plugin_replaces_a_built_in_one_only_where_nothing_is_pinned() {
    let team = Team::new();
    let built_in = reason(&team, "");
    team.put("../own.wasm", &rebuilt(SEVERITY, |it| it.name = "default-severity".into()));
    team.plugin("install ../own.wasm --yes --replace-built-in").exits(0);
    assert_ne!(reason(&team, ""), built_in);
    team.pin(ROUTER, "");
    assert_eq!(reason(&team, ""), built_in);
}

#[test]
fn selecting_for_a_lane_that_the_config_does_not_name_is_pointed_out() {
    let team = Team::new();
    team.set(CONFIG, "lanes.later", json!({}));
    assert!(!team.pin(ROUTER, "--use --lane later").stderr.contains("does not name lane"));
    team.pin(ROUTER, "--use --lane ltaer").says("does not name lane ltaer");
}
