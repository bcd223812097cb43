//! Which agents are given the server, and told of it.

use serde_json::{Value, json};

use crate::launching::scene::{STATE, Scene};

const DRY_RUN: &str = "dry-run/executors/wave-0/0-a1";

/// The preview, and the text of the command and its overlay files.
fn dry_run(executor: &str, config: Value) -> (Scene, Value, String) {
    let scene = Scene::of(&["true"]);
    scene.configure(config);
    scene.launch(&format!("--dry-run --force-executor {executor}")).exits(0);
    let preview = scene.read_json(&format!("{STATE}/{DRY_RUN}/launch-preview.json"));
    let files = ["claude-mcp.json", "opencode.json"].map(|name| {
        std::fs::read_to_string(scene.path(&format!("{STATE}/{DRY_RUN}/{name}")))
            .unwrap_or_default()
    });
    let launch = format!("{}{}", preview["argv"], files.concat());
    (scene, preview, launch)
}

#[test]
fn the_prompt_names_the_tools_only_where_the_runtime_gets_them() {
    let attached = json!({"executors": {"opencode": {"attach": "http://127.0.0.1:1"}}});
    for (executor, config, has_tools) in [
        ("claude", json!({}), true),
        ("codex", json!({}), true),
        ("opencode", json!({}), true),
        ("opencode", attached, false),
        ("command", json!({}), false),
        ("claude", json!({"mcpTools": false}), false),
        ("codex", json!({"mcpTools": true, "lanes": {"main": {"mcpTools": false}}}), false),
    ] {
        let (scene, preview, launch) = dry_run(executor, config);
        let prompt = scene.read(&format!("{STATE}/dry-run/prompts/wave-0-0-a1.prompt.md"));
        let found = [
            preview["mcpTools"] == true,
            launch.contains("--mailbox"),
            prompt.contains("MCP server `wave`"),
        ];
        assert_eq!(found, [has_tools; 3], "{executor}: {launch}");
    }
}

#[test]
fn opencode_approves_the_tools_unless_the_user_has_a_rule_for_them() {
    let each_by_name = json!({"*": "ask", "wave_ask": "deny", "wave_inbox": "allow",
        "wave_post": "allow", "wave_claim": "allow", "wave_propose": "allow"});
    for (permission, expected) in [
        (json!({"*": "ask", "wave_ask": "deny"}), each_by_name),
        (json!({"wave_*": "deny"}), json!({"wave_*": "deny"})),
    ] {
        let (scene, ..) =
            dry_run("opencode", json!({"executors": {"opencode": {"permission": permission}}}));
        let config = scene.read_json(&format!("{STATE}/{DRY_RUN}/opencode.json"));
        assert_eq!(config["agent"]["wave-a1"]["permission"].to_string(), expected.to_string());
    }
}
