//! The `gemini` executor, where its captured transcripts say nothing.

use serde_json::{Value, json};
use wave_sandbox::executor::OutcomeKind::{Auth, Failed, RateLimit, TurnLimit};
use wave_sandbox::executor::{
    Channel, Command, Confinement, EnvValue, Event, LaunchPlan, LaunchRequest, Resume, Usage,
    Verdict,
};

use crate::support::{decode, exited, launch, plugin, request};

fn guarded() -> LaunchRequest {
    let wave = |arg: &str| Some(Command { program: "/my bin/wave".into(), args: vec![arg.into()] });
    LaunchRequest { hook: wave("before"), after_hook: wave("after"), mcp: wave("mcp"), ..request() }
}

fn file<'a>(plan: &'a LaunchPlan, name: &str) -> &'a str {
    &plan.files.iter().find(|file| file.path.ends_with(name)).unwrap().content
}

#[test]
fn by_default_it_may_edit_and_use_the_shell() {
    let resume = Some(Resume { session_id: "s1".into(), ..Resume::default() });
    let request = LaunchRequest { resume, writable_dirs: vec!["/box".into()], ..request() };
    let plan = launch(&plugin("gemini"), json!({"model": "m"}), request).unwrap();
    let expected = "--output-format stream-json --skip-trust --approval-mode auto_edit --model m \
                    --include-directories /box --resume s1 --prompt=You are A1.";
    assert_eq!((&*plan.args.join(" "), plan.confinement), (expected, Confinement::ToolPermissions));
    assert!(file(&plan, ".toml").contains("toolName = \"run_shell_command\""));

    let settings = json!({"approvalMode": "yolo", "allowedTools": []});
    let plan = launch(&plugin("gemini"), settings, guarded()).unwrap();
    assert_eq!((file(&plan, ".toml"), plan.confinement), ("", Confinement::Unconfined));
}

#[test]
fn an_at_sign_is_not_taken_for_the_start_of_a_file_name() {
    let plan = |prompt: &str| {
        let request = LaunchRequest { prompt: prompt.into(), ..request() };
        launch(&plugin("gemini"), json!({}), request).unwrap()
    };
    assert!(plan("Use @types/node").stdin_file().unwrap().content.starts_with(r"Use \@types/node"));
    assert!(plan("Use node").stdin_file().is_none());
}

#[test]
fn the_hooks_are_in_a_home_that_needs_no_script_to_be_read() {
    let own = json!({"maxTurns": 7, "settingsJson": {"hooks": {"BeforeTool": ["mine"]}}});
    let request = LaunchRequest { overlay_dir: "/my \"o\" #é".into(), ..guarded() };
    let plan = launch(&plugin("gemini"), own, request).unwrap();

    let variable = |name| plan.env.iter().find(|it| it.name == name).unwrap().value.clone();
    assert_eq!(variable("GEMINI_CLI_HOME"), EnvValue::Literal("/my \"o\" #é/gemini-home".into()));
    let import = "--import=file:///my%20%22o%22%20%23%C3%A9/gemini-home.mjs";
    assert_eq!(variable("NODE_OPTIONS"), EnvValue::Literal(import.into()));
    let settings: Value = file(&plan, "gemini-home/.gemini/settings.json").parse().unwrap();
    let before = &settings["hooks"]["BeforeTool"];
    assert_eq!(before[0], "mine");
    let line = "'/my bin/wave' before || { echo 'Blocked by wave.' >&2; exit 2; }";
    assert_eq!(before[1]["hooks"][0]["command"], line);
    assert_eq!(settings["model"]["maxSessionTurns"], 7);
    let server = json!({"command": "/my bin/wave", "args": ["mcp"], "trust": true});
    assert_eq!(settings["mcpServers"]["wave"], server);
}

#[test]
fn settings_that_switch_the_guard_off_are_refused() {
    for config in [json!({"enabled": false}), json!({"disabled": ["wave-guard"]})] {
        let settings = json!({"settingsJson": {"hooksConfig": config}});
        let fault = launch(&plugin("gemini"), settings, guarded()).unwrap_err();
        assert!(fault.to_string().contains("switches off the hook"), "{fault}");
    }
}

#[test]
fn a_hooks_payload_is_read_and_answered() {
    let gemini = plugin("gemini");
    let read = |tool: &str, input: Value| {
        gemini.read_hook(&json!({"tool_name": tool, "tool_input": input}).to_string())
    };
    let shell = read("run_shell_command", json!({"command": "ls", "dir_path": "src"})).unwrap();
    assert_eq!((shell.command.as_deref(), shell.cwd.as_deref()), (Some("ls"), Some("src")));
    let edit = read("replace", json!({"file_path": "a.txt"})).unwrap();
    assert_eq!((&*edit.kind, edit.paths), ("write", vec!["a.txt".into()]));
    assert!(read("write_file", json!({})).is_err());

    let reply = gemini.answer_hook(&Verdict::Block("no".into())).unwrap();
    assert_eq!(
        (&*reply.stdout, reply.exit_code),
        ("{\"decision\":\"deny\",\"reason\":\"no\"}\n", 0)
    );
}

#[test]
fn the_echoed_prompt_is_nobodys_text_and_thinking_is_output() {
    let echo = json!({"type": "message", "role": "user", "content": "[wave-gap] kind=ops"});
    let stats =
        json!({"total_tokens": 170, "input_tokens": 100, "output_tokens": 20, "cached": 30});
    let stream =
        format!("{echo}\n{}", json!({"type": "result", "status": "success", "stats": stats}));
    let usage = Usage { input_tokens: 100, cached_tokens: 30, output_tokens: 70, cost_usd: None };
    let events = decode(&plugin("gemini"), [stream.as_bytes()], exited(0)).events;
    assert_eq!(events, [Event::Usage(usage)]);
}

#[test]
fn an_error_is_classified_by_its_type_exit_code_or_words() {
    for (kind, message, code, expected) in [
        ("Error", "Slow down. Please retry in 34.5s.", 173, (RateLimit, Some(35_000), None)),
        ("TerminalQuotaError", "It will reset after 1h2m.", 1, (RateLimit, Some(3_720_000), None)),
        ("Error", "Forbidden", 147, (Auth, None, None)),
        ("Error", "API key not valid.", 144, (Auth, None, None)),
        ("Error", "Overloaded; retry in 5s", 247, (Failed, None, None)),
        ("FatalTurnLimitedError", "Reached it.", 53, (TurnLimit, None, Some(7))),
    ] {
        let error = json!({"type": kind, "message": message});
        let line = json!({"type": "result", "status": "error", "error": error});
        let mut session = plugin("gemini").session("7").unwrap();
        session.feed(Channel::Stdout, line.to_string().as_bytes()).unwrap();
        let outcome = session.finish(exited(code)).unwrap().outcome;
        assert_eq!((outcome.kind, outcome.resets_at, outcome.turn_limit), expected, "{message}");
        assert_eq!(outcome.detail, message);
    }
    assert_eq!(decode(&plugin("gemini"), [], exited(41)).outcome.kind, Auth);
}
