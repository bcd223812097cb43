//! The host's hook and MCP server, in each vendor's terms.

use serde_json::{Value, json};
use wave_sandbox::Cause;
use wave_sandbox::executor::{Command, LaunchPlan, LaunchRequest, Verdict};

use crate::launches::{file, json_file};
use crate::support::{launch, plugin, request};

const SHELL_LINE: &str = "'/my bin/wave' hook || { echo 'Blocked by wave.' >&2; exit 2; }";

fn plan(executor: &str, settings: Value) -> LaunchPlan {
    let wave =
        |verb: &str| Some(Command { program: "/my bin/wave".into(), args: vec![verb.into()] });
    let (hook, after_hook, mcp) = (wave("hook"), wave("after"), wave("mcp"));
    let request = LaunchRequest { hook, after_hook, mcp, ..request() };
    launch(&plugin(executor), settings, request).unwrap()
}

#[test]
fn claude_gets_ours_beside_the_users_own() {
    let own = json!({"matcher": "Read", "hooks": []});
    let denies = json!({"permissions": {"deny": ["WebFetch"]}});
    let plan = plan("claude", json!({"hooksJson": {"PreToolUse": [own]}, "settingsJson": denies}));
    let denied = &json_file(&plan, "claude-settings.json")["permissions"]["deny"];
    assert_eq!(*denied, json!(["WebFetch", "PowerShell", "EnterWorktree"]));
    let hooks = &json_file(&plan, "claude-settings.json")["hooks"]["PreToolUse"];
    assert_eq!(hooks[0], own);
    assert!(hooks[1]["matcher"].as_str().unwrap().starts_with("Bash|Monitor|"));
    assert_eq!(hooks[1]["hooks"], json!([{"type": "command", "command": SHELL_LINE}]));
    for event in ["PostToolUse", "PostToolUseFailure"] {
        let hooks = &json_file(&plan, "claude-settings.json")["hooks"][event];
        assert_eq!(hooks[0]["hooks"][0]["command"], "'/my bin/wave' after");
    }
    let server = json!({"wave": {"command": "/my bin/wave", "args": ["mcp"]}});
    assert_eq!(json_file(&plan, "claude-mcp.json")["mcpServers"], server);
    let args = plan.args.join(" ");
    assert!(args.contains("--mcp-config /o/claude-mcp.json") && args.contains("Tools mcp__wave"));
}

#[test]
fn codex_gets_them_as_overrides() {
    let args = plan("codex", json!({})).args.join(" ");
    assert!(args.contains(&format!(r#"hooks=[{{type="command",command="{SHELL_LINE}"}}]"#)));
    assert!(args.contains(r#"-c mcp_servers.wave={command="/my bin/wave",args=["mcp"],"#));
    assert!(args.contains(r#"command="'/my bin/wave' after""#));
    assert!(args.contains("--dangerously-bypass-hook-trust"));
}

#[test]
fn opencode_gets_a_module_that_runs_the_hook() {
    let plan = plan("opencode", json!({}));
    let config = json_file(&plan, "opencode.json");
    assert_eq!(config["plugin"], json!(["file:///o/opencode-hook.mjs"]));
    assert_eq!(config["mcp"]["wave"], json!({"type": "local", "command": ["/my bin/wave", "mcp"]}));
    let commands = r#"before = ["/my bin/wave","hook"], after = ["/my bin/wave","after"]"#;
    assert!(file(&plan, "opencode-hook.mjs").contains(commands));
}

#[test]
fn payloads_become_neutral_tool_calls() {
    let native = |name, input| json!({"tool_name": name, "tool_input": input, "tool_use_id": "c"});
    let ours = |tool, args| json!({"tool": tool, "args": args, "callID": "c"});
    let (ls, patch) = (json!({"command": "ls"}), "*** Update File: a\n*** Move to: b\n+x\n");
    let piped = format!("apply_patch <<'EOF'\n{patch}EOF");
    for (executor, payload, kind, command, paths) in [
        ("claude", native("Bash", ls.clone()), "shell", Some("ls"), &[][..]),
        ("claude", native("Monitor", ls.clone()), "shell", Some("ls"), &[]),
        ("claude", native("Monitor", json!({"ws": {}})), "other", None, &[]),
        ("claude", native("Edit", json!({"file_path": "a"})), "write", None, &["a"]),
        ("claude", native("mcp__x__y", json!({"command": 7})), "other", None, &[]),
        ("codex", native("Bash", ls.clone()), "shell", Some("ls"), &[]),
        ("codex", native("Bash", json!({"command": patch})), "shell", Some(patch), &[]),
        ("codex", native("Bash", json!({"command": piped})), "shell", Some(&piped), &["a", "b"]),
        ("codex", native("apply_patch", json!({"command": patch})), "write", None, &["a", "b"]),
        ("opencode", ours("bash", ls), "shell", Some("ls"), &[]),
        ("opencode", ours("write", json!({"filePath": "a"})), "write", None, &["a"]),
    ] {
        let call = plugin(executor).read_hook(&payload.to_string()).unwrap();
        assert_eq!((&*call.id, &*call.kind, call.command.as_deref()), ("c", kind, command));
        assert_eq!(call.paths, paths);
    }
}

#[test]
fn a_payload_that_does_not_say_what_will_happen_is_refused() {
    let native = |name| json!({"tool_name": name, "tool_input": {"command": 7}}).to_string();
    let empty = |name| json!({"tool_name": name, "tool_input": {}}).to_string();
    for (executor, payload) in [
        ("claude", "{}".into()),
        ("claude", native("Bash")),
        ("claude", empty("Write")),
        ("codex", "not json".into()),
        ("codex", empty("Bash")),
        ("opencode", json!({"tool": "bash", "args": {}}).to_string()),
        ("command", "{}".into()),
    ] {
        let cause = plugin(executor).read_hook(&payload).unwrap_err().cause;
        assert!(matches!(cause, Cause::Refused(_)), "{executor}: {cause}");
    }
}

#[test]
fn each_runtime_hears_a_verdict_in_its_own_terms() {
    let context = |event| json!({"hookEventName": event, "additionalContext": "hm"});
    let denial = json!({"hookEventName": "PreToolUse", "permissionDecision": "deny",
        "permissionDecisionReason": "hm"});
    let [warn, block, remark] =
        [Verdict::Warn, Verdict::Block, Verdict::Remark].map(|it| it("hm".into()));
    for (executor, verdict, output, stderr, exit_code) in [
        ("claude", &warn, context("PreToolUse"), "", 0),
        ("claude", &block, denial, "", 0),
        ("claude", &remark, Value::Null, "hm\n", 2),
        ("codex", &warn, context("PreToolUse"), "", 0),
        ("codex", &block, Value::Null, "hm\n", 2),
        ("codex", &remark, context("PostToolUse"), "", 0),
        ("opencode", &warn, Value::Null, "hm\n", 0),
        ("opencode", &block, Value::Null, "hm\n", 2),
        ("opencode", &remark, Value::Null, "hm\n", 0),
    ] {
        let reply = plugin(executor).answer_hook(verdict).unwrap();
        let stdout: Value = reply.stdout.parse().unwrap_or_default();
        assert_eq!(stdout["hookSpecificOutput"], output, "{executor}: {verdict:?}");
        assert_eq!(
            (&*reply.stderr, reply.exit_code),
            (stderr, exit_code),
            "{executor}: {verdict:?}"
        );
        assert_eq!(plugin(executor).answer_hook(&Verdict::Allow).unwrap(), Default::default());
    }
}
