//! `wave config schema`, and the two files in `docs/` that are made from it.

use std::fs;

use jsonschema::Validator;
use serde_json::{Value, json};

use super::{checkout, healthy, printed, reference};
use crate::support::world::World;

fn validator(world: &World) -> Validator {
    jsonschema::validator_for(&world.wave("config schema").json()).unwrap()
}

#[track_caller]
fn assert_valid(validator: &Validator, config: &Value) {
    let describe =
        |error: jsonschema::ValidationError<'_>| format!("{}: {error}", error.instance_path());
    assert_eq!(validator.iter_errors(config).map(describe).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_published_copy_and_the_reference_are_current() {
    let schema = World::empty().wave("config schema").exits(0).stdout;
    let page = reference::page(&serde_json::from_str(&schema).unwrap());
    for (path, text) in
        [("docs/wave.config.schema.json", schema), ("docs/reference/config.md", page)]
    {
        if std::env::var_os("WAVE_BLESS").is_some() {
            fs::create_dir_all(checkout(path).parent().unwrap()).unwrap();
            fs::write(checkout(path), &text).unwrap();
        }
        let is_current = fs::read_to_string(checkout(path)).is_ok_and(|copy| copy == text);
        assert!(is_current, "{path} is stale; run this test with WAVE_BLESS=1");
    }
}

#[test]
fn every_config_that_the_project_ships_validates() {
    let validator = validator(&World::empty());
    for folder in [
        "skills/starter",
        "cli/src/commands/demo/project",
        "cli/tests/cli/peers/six-agents",
        "host/plan/tests/fixtures/authoring/repo",
    ] {
        let text = fs::read_to_string(checkout(folder).join("wave.config.json")).unwrap();
        assert_valid(&validator, &serde_json::from_str(&text).unwrap());
    }
    let manual = fs::read_to_string(checkout("docs/guides/configuration.md")).unwrap();
    for example in manual.split("```json\n").skip(1) {
        assert_valid(
            &validator,
            &serde_json::from_str(example.split_once("```").unwrap().0).unwrap(),
        );
    }
}

#[test]
fn the_settings_in_force_with_no_config_validate_and_are_the_schemas_defaults() {
    let world = World::empty();
    let (schema, shown) =
        (world.wave("config schema").json(), world.wave("config show --json").json());
    let mut compared = 0;
    for key in shown["sources"].as_object().unwrap().keys() {
        let value = key.split('.').fold(&shown, |all, name| &all[name]);
        let property = key.split('.').fold(&schema, |parent, name| {
            reference::followed(&schema, &parent["properties"][name])
        });
        if !property.is_null() {
            assert_eq!(property["default"], *value, "{key}");
            assert_valid(&jsonschema::validator_for(property).unwrap(), value);
            compared += 1;
        }
    }
    assert!(compared > 150, "{compared}");
}

#[test]
fn what_it_refuses_wave_complains_of_too() {
    let world = healthy();
    let validator = validator(&world);
    for config in [
        json!({ "isolaton": "worktree" }),
        json!({ "isolation": "worktrees" }),
        json!({ "heavyRepo": [true] }),
        json!({ "validation": { "requireContQA": false } }),
        json!({ "validation": { "requireExitContractsFromWave": -1 } }),
        json!({ "learningDecayRate": 1.5 }),
        json!({ "executors": { "default": "cluade" } }),
        json!({ "executors": { "cluade": {} } }),
        json!({ "executors": { "claude": { "max_turns": 3 } } }),
        json!({ "executors": { "claude": { "maxTurns": "many" } } }),
        json!({ "executors": { "codex": { "sandbox": "open" } } }),
        json!({ "executors": { "profiles": { "p": { "claude": { "model": "m" } } } } }),
        json!({ "skills": { "byRole": { "chef": [] } } }),
        json!({ "remoteHosts": [{ "repoPath": "src" }] }),
        json!({ "remoteHosts": [{ "alias": null }] }),
        json!({ "externalProviders": { "context7": { "mode": "broker" } } }),
        json!({ "wavesDir": "waves" }),
        json!({ "lanes": { "night": { "paths": {} } } }),
        json!({ "lanes": { "night": { "plugins": { "pins": {} } } } }),
        json!({ "projects": { "default": { "lanes": { "night": { "budget": { "used": 1 } } } } } }),
    ] {
        assert!(!validator.is_valid(&config), "{config}");
        world.write("wave.config.json", &config.to_string());
        let problems = printed(&world.wave("lint --json"))["problems"].take();
        let is_in_config = |problem: &Value| problem["file"] == "wave.config.json";
        assert!(problems.as_array().unwrap().iter().any(is_in_config), "{config}");
    }
}

#[test]
fn a_schema_key_nulls_and_a_lanes_flat_keys_are_accepted_by_both() {
    let world = healthy();
    world.configure(json!({
        "$schema": "./wave.config.schema.json",
        "budget": { "tokens": "1.5m", "usd": 2.5 },
        "lanes": { "main": {
            "wavesDir": "docs/plans/waves",
            "stateRoot": "var",
            "fallbackExecutorOrder": "local, command",
            "budget": { "usd": null },
            "executors": { "codex": { "sandbox": null } },
        } },
    }));
    assert_valid(&validator(&world), &world.read_json("wave.config.json"));
    world.wave("lint --strict").exits(0);
}

#[test]
fn a_pinned_executor_joins_it_and_a_broken_config_still_gets_one() {
    let (world, config) = (healthy(), json!({ "executors": { "default": "test-executor" } }));
    assert!(!validator(&world).is_valid(&config));
    fs::write(world.path("own.wasm"), wave_plugins::testing::EXECUTOR).unwrap();
    world.wave("plugin add own.wasm --yes").exits(0);
    let with_it = validator(&world);
    assert_valid(&with_it, &config);
    assert_valid(&with_it, &world.read_json("wave.config.json"));
    world.write("wave.config.json", "{,");
    assert!(!validator(&world).is_valid(&config));
}
