//! Output that the captured transcripts do not show.

use serde_json::{Value, json};
use wave_plugins::testing;
use wave_sandbox::MAX_LINE_BYTES;
use wave_sandbox::executor::{
    Channel, Event, LaunchRequest, Outcome, OutcomeKind, Resume, Stdin, Usage, Verdict,
};

use crate::support::{decode, exited, launch, load, plugin, request};

fn events(executor: &str, stdout: &str) -> Vec<Event> {
    decode(&plugin(executor), [stdout.as_bytes()], exited(0)).events
}

fn lines(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\n")).collect()
}

fn failure(executor: &str, stdout: &str, stderr: &str) -> Outcome {
    let mut session = plugin(executor).session("").unwrap();
    session.feed(Channel::Stdout, stdout.as_bytes()).unwrap();
    session.feed(Channel::Stderr, stderr.as_bytes()).unwrap();
    session.finish(exited(1)).unwrap().outcome
}

#[test]
fn a_line_that_is_not_json_is_plain_text() {
    let text = "hello\n\n[wave-phase] coding\n{\"type\":\"text\",\"cut\n42";
    let expected: Vec<_> = text.lines().map(|line| Event::Line(line.into())).collect();
    for executor in ["claude", "codex", "opencode", "gemini", "acp", "local", "command"] {
        assert_eq!(events(executor, text), expected, "{executor}");
    }
}

#[test]
fn vendors_ignore_json_that_they_do_not_know() {
    let unknown =
        lines(&[json!({"type": "new", "text": "x"}), json!({"type": 7}), json!(["text"])]);
    for executor in ["claude", "codex", "opencode", "gemini", "acp"] {
        assert_eq!(events(executor, &unknown), [], "{executor}");
    }
}

#[test]
fn command_also_reads_the_texts_of_any_json() {
    let line =
        r#"[{"a":{"text":"one"},"n":[1,-1,0.5,null,true],"aggregated_output":"two","b":"no"}]"#;
    let expected =
        [Event::Line(line.into()), Event::Message("one".into()), Event::Message("two".into())];
    assert_eq!(events("command", line), expected);
    let trailing = r#"{"text":"one"} and more"#;
    assert_eq!(events("command", trailing), [Event::Line(trailing.into())]);
}

#[test]
fn only_claudes_own_agent_speaks() {
    let from = |parent: Value, block: Value| json!({"type": "assistant", "message": {"content": [block]}, "parent_tool_use_id": parent});
    let stream = lines(&[
        json!({"type": "user", "message": {"content": "the prompt"}}),
        json!({"type": "user", "message": {"content": [{"type": "text", "text": "the prompt"}]}}),
        from(json!(null), json!({"type": "thinking", "thinking": "hmm"})),
        from(json!("t1"), json!({"type": "text", "text": "a sub-agent"})),
        from(
            json!("t1"),
            json!({"type": "tool_use", "name": "Bash", "input": {"command": "echo"}}),
        ),
        json!({"type": "result", "result": "the only words"}),
    ]);
    let expected = [Event::Other("a sub-agent".into()), Event::Message("the only words".into())];
    assert_eq!(events("claude", &stream), expected);
}

#[test]
fn claude_gives_the_time_at_which_a_quota_resets() {
    let stream = lines(&[
        json!({"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 9}}),
        json!({"type": "assistant", "is_api_error_message": true, "error": "rate_limit"}),
        json!({"type": "result", "is_error": true, "result": "Come back tomorrow"}),
    ]);
    let outcome = failure("claude", &stream, "");
    assert_eq!((outcome.kind, outcome.resets_at), (OutcomeKind::RateLimit, Some(9000)));
}

#[test]
fn a_null_field_does_not_cost_its_event() {
    let usage = json!({"input_tokens": 1, "cache_read_input_tokens": 2, "cache_creation_input_tokens": null});
    let result = json!({"type": "result", "subtype": null, "result": null, "usage": usage});
    let expected = Usage { input_tokens: 3, cached_tokens: 2, ..Usage::default() };
    assert_eq!(events("claude", &lines(&[result])), [Event::Usage(expected)]);
}

#[test]
fn broken_unicode_costs_only_its_own_characters() {
    let cut = r#"{"type":"item.completed","item":{"type":"agent_message","text":"\ud83d\nkept"}}"#;
    assert!(
        matches!(&events("codex", cut)[..], [Event::Message(text)] if text.ends_with("\nkept"))
    );
    let bytes = decode(&plugin("local"), [&b"a\xff\xc3"[..], b"\xa9\n"], exited(0));
    assert_eq!(bytes.events, [Event::Line("a\u{fffd}é".into())]);
}

#[test]
fn a_program_that_cannot_start_is_explained_by_its_stderr() {
    for executor in ["claude", "codex", "opencode", "gemini", "acp", "command"] {
        let outcome = failure(executor, "", "error: unknown flag\n\nTry --help\n");
        assert_eq!(outcome.kind, OutcomeKind::Failed, "{executor}");
        assert_eq!(outcome.detail, "error: unknown flag Try --help", "{executor}");
    }
}

#[test]
fn a_command_is_classified_by_its_last_error() {
    for (stdout, stderr, kind) in [
        ("", "HTTP 429 Too Many Requests\n", OutcomeKind::RateLimit),
        ("Error: Reached max turns (3)\n", "", OutcomeKind::TurnLimit),
        ("", "Invalid API key\n", OutcomeKind::Auth),
        ("I added a rate limit.\nTests fail.\n", "", OutcomeKind::Failed),
    ] {
        assert_eq!(failure("command", stdout, stderr).kind, kind, "{stdout}{stderr}");
    }
}

#[test]
fn a_resumed_run_reports_only_its_own_usage() {
    let usage = |input_tokens, output_tokens, cost_usd| Usage {
        input_tokens,
        cached_tokens: 0,
        output_tokens,
        cost_usd,
    };
    let tokens = json!({"input_tokens": 300, "output_tokens": 60});
    for (executor, end, expected) in [
        ("codex", json!({"type": "turn.completed", "usage": tokens}), usage(100, 20, None)),
        (
            "claude",
            json!({"type": "result", "usage": tokens, "total_cost_usd": 0.75}),
            usage(300, 60, Some(0.25)),
        ),
    ] {
        let resume = Some(Resume { session_id: "s".into(), usage: usage(200, 40, Some(0.5)) });
        let plugin = plugin(executor);
        let plan = launch(&plugin, json!({}), LaunchRequest { resume, ..request() }).unwrap();
        let mut session = plugin.session(&plan.handover).unwrap();
        let events = session.feed(Channel::Stdout, lines(&[end]).as_bytes()).unwrap();
        assert_eq!(events, [Event::Usage(expected)]);
    }
}

#[test]
fn the_tokens_of_claudes_sub_agents_count_once() {
    let tokens = |input, output| json!({"input_tokens": input, "output_tokens": output});
    let message = |id, parent: Value, input| json!({"type": "assistant", "parent_tool_use_id": parent, "message": {"id": id, "usage": tokens(input, 1)}});
    let result = |input, output| json!({"type": "result", "usage": tokens(100, 20), "modelUsage": {"m": {"inputTokens": input, "outputTokens": output}}});
    let (own, sub) = (message("m1", json!(null), 100), message("m2", json!("t1"), 7000));
    let stream = [own.clone(), sub.clone(), own, sub, result(7100, 50), result(7200, 70)];
    for (seen, expected) in [(4, (7100, 2)), (5, (7100, 50)), (6, (7200, 70))] {
        let add = |(input, output), event| match event {
            Event::Usage(usage) => (input + usage.input_tokens, output + usage.output_tokens),
            _ => (input, output),
        };
        let events = events("claude", &lines(&stream[..seen]));
        assert_eq!(events.into_iter().fold((0, 0), add), expected);
    }
}

#[test]
fn the_longest_line_fits_the_limits() {
    for (executor, template) in [
        ("claude", r#"{"type":"assistant","message":{"content":[{"type":"text","text":"\n@"}]}}"#),
        ("codex", r#"{"type":"item.completed","item":{"type":"agent_message","text":"\n@"}}"#),
        ("opencode", r#"{"type":"text","part":{"text":"\n@"}}"#),
        ("gemini", r#"{"type":"message","role":"assistant","content":"\n@"}"#),
        ("command", r#"{"text":"\n@"}"#),
    ] {
        let filler = "x".repeat(MAX_LINE_BYTES - template.len() + 1);
        let events = events(executor, &template.replace('@', &filler));
        assert!(
            matches!(events.last(), Some(Event::Message(text)) if text[1..] == filler),
            "{executor}"
        );
    }
}

#[test]
fn a_longer_line_is_skipped_with_a_warning() {
    let stdout = format!("before\n{}\nafter\n", "x".repeat(MAX_LINE_BYTES + 1));
    let warning = Event::Other("wave: skipped a line of over 16 MiB".into());
    let expected = [Event::Line("before".into()), warning, Event::Line("after".into())];
    for size in [stdout.len(), 4099] {
        let pieces = stdout.as_bytes().chunks(size);
        assert_eq!(decode(&plugin("local"), pieces, exited(0)).events, expected);
    }
}

#[test]
fn a_burst_of_blank_lines_is_not_a_flood() {
    assert_eq!(events("command", &"\n".repeat(70_000)).len(), 70_000);
}

#[test]
fn a_session_can_hold_a_conversation() {
    let plugin = load(testing::EXECUTOR);
    let plan = launch(&plugin, json!({"sessionFault": "two-way"}), request()).unwrap();
    assert_eq!(plan.stdin, Stdin::Open(b"hello\n".into()));
    let mut session = plugin.session(&plan.handover).unwrap();
    let events = session.feed(Channel::Stdout, b"call-1\n").unwrap();
    let [Event::PermissionRequest(call)] = &events[..] else { panic!("{events:?}") };
    let reply = session.permit(&call.id, &Verdict::Block("not yours".into())).unwrap();
    assert_eq!(reply, [Event::Send(b"call-1 no\n".into()), Event::CloseStdin]);
}
