//! `wave plugin pack` and `wit`.

use serde_json::json;

use super::fetch;
use crate::support::world::World;

#[test]
fn pack_gives_a_component_its_manifest() {
    let world = World::empty();
    fetch(&world, "default-router.wasm");
    let manifest = json!({"name": "mine", "version": "1.2.3", "world": "router", "grants": {"read": ["A"], "programs": []}});
    world.write("plugin.json", &manifest.to_string());
    world
        .wave("plugin pack default-router.wasm")
        .exits(0)
        .says("Wrote mine.wasm: router mine 1.2.3");
    let packed = &world.wave("plugin inspect mine.wasm --json").json()["manifest"];
    assert_eq!(
        (&packed["contract"], &packed["grants"]),
        (&json!("0.1.0"), &json!({"read": ["A"]}))
    );
    world.wave("plugin test mine.wasm").exits(0);
}

#[test]
fn a_manifest_that_does_not_fit_is_refused() {
    let world = World::empty();
    fetch(&world, "default-router.wasm");
    for (key, value, error) in [
        ("world", json!("executor"), "does not export `wave:executor/adapter@0.1.0`"),
        ("name", json!("../mine"), "is not of a-z"),
        ("version", json!("1"), "plugin.json: `version`"),
        ("contract", json!("9.0.0"), "needs version 9.0.0"),
        ("setings", json!({}), "no field `setings`"),
        ("settings", json!({"type": "thing"}), "plugin.json: `settings`"),
        ("grants", json!({"write": ["A"]}), "`grants.write`"),
    ] {
        let mut manifest = json!({"name": "mine", "version": "1.0.0", "world": "router"});
        manifest[key] = value;
        world.write("plugin.json", &manifest.to_string());
        world.wave("plugin pack default-router.wasm --out out.wasm").exits(1).says(error);
        assert!(!world.path("out.wasm").exists());
    }
}

#[test]
fn wit_writes_the_world_and_what_it_imports() {
    let world = World::empty();
    world.wave("plugin wit --kind router").exits(0);
    assert!(world.read("wit/router.wit").contains("import wave:host/log@0.1.0;"));
    assert!(world.read("wit/deps/host.wit").contains("package wave:host@0.1.0;"));
}
