//! The `acp` executor, with the test in the agent's place.

use serde_json::{Value, json};
use wave_sandbox::executor::OutcomeKind::{Auth, Done, Failed, Other, RateLimit, TurnLimit};
use wave_sandbox::executor::{
    Channel, Command, Event, LaunchRequest, Outcome, Resume, Session, Stdin, ToolCall, Usage,
    Verdict,
};

use crate::support::{decode, decode_mutants, exited, launch, plugin, request};

struct Talk {
    session: Session,
    /// What the plugin has sent, and its other events.
    sent: Vec<Value>,
    events: Vec<Event>,
    /// The agent's side so far.
    stdout: String,
    handover: String,
}

impl Talk {
    fn start(mut settings: Value, request: LaunchRequest) -> Self {
        settings["command"] = "agent".into();
        let plan = launch(&plugin("acp"), settings, request).unwrap();
        let Stdin::Open(opening) = plan.stdin else { panic!("{:?}", plan.stdin) };
        Self {
            session: plugin("acp").session(&plan.handover).unwrap(),
            sent: vec![serde_json::from_slice(&opening).unwrap()],
            events: Vec::new(),
            stdout: String::new(),
            handover: plan.handover,
        }
    }

    /// A conversation whose prompt has just been sent.
    fn prompted() -> Self {
        let mut talk = Self::start(json!({}), request());
        talk.answer(json!({"protocolVersion": 1})).answer(json!({"sessionId": "s1"}));
        talk.events.clear();
        talk
    }

    fn take(&mut self, events: Vec<Event>) -> &mut Self {
        for event in events {
            match event {
                Event::Send(line) => self.sent.push(serde_json::from_slice(&line).unwrap()),
                event => self.events.push(event),
            }
        }
        self
    }

    fn print(&mut self, message: Value) -> &mut Self {
        let line = format!("{message}\n");
        self.stdout += &line;
        let events = self.session.feed(Channel::Stdout, line.as_bytes()).unwrap();
        self.take(events)
    }

    /// The plugin's newest request.
    fn asked(&self) -> &Value {
        self.sent.iter().rfind(|message| message["method"].is_string()).unwrap()
    }

    fn answer(&mut self, result: Value) -> &mut Self {
        self.print(json!({"id": self.asked()["id"], "result": result}))
    }

    fn refuse(&mut self, error: Value) -> &mut Self {
        self.print(json!({"id": self.asked()["id"], "error": error}))
    }

    fn update(&mut self, kind: &str, mut update: Value) -> &mut Self {
        update["sessionUpdate"] = kind.into();
        self.print(
            json!({"method": "session/update", "params": {"sessionId": "s1", "update": update}}),
        )
    }

    fn say(&mut self, text: &str) -> &mut Self {
        self.update("agent_message_chunk", json!({"content": {"type": "text", "text": text}}))
    }

    fn cost(&mut self, amount: f64) -> &mut Self {
        self.update("usage_update", json!({"cost": {"amount": amount, "currency": "USD"}}))
    }

    fn stop(&mut self, reason: &str) -> &mut Self {
        self.answer(json!({"stopReason": reason}))
    }

    /// Asks permission with options of these kinds, and returns the call that the host is to judge.
    fn ask(&mut self, mut call: Value, kinds: &[&str]) -> ToolCall {
        call["toolCallId"] = "c1".into();
        let options = Vec::from_iter(kinds.iter().map(|it| json!({"optionId": it, "kind": it})));
        let params = json!({"sessionId": "s1", "toolCall": call, "options": options});
        self.print(json!({"id": "p", "method": "session/request_permission", "params": params}));
        let Some(Event::PermissionRequest(call)) = self.events.pop() else { panic!("no request") };
        call
    }

    fn permit(&mut self, verdict: &Verdict) -> Value {
        let events = self.session.permit("c1", verdict).unwrap();
        let reply = self.take(events).sent.last().unwrap();
        assert_eq!(reply["id"], "p");
        reply["result"]["outcome"].clone()
    }

    fn methods(&self) -> Vec<&str> {
        self.sent.iter().filter_map(|message| message["method"].as_str()).collect()
    }

    fn outcome(self) -> Outcome {
        assert_eq!(self.events.last(), Some(&Event::CloseStdin));
        self.session.finish(exited(0)).unwrap().outcome
    }
}

/// The agent's text, with `|` wherever an event of another kind ends a statement.
fn said(events: &[Event]) -> String {
    events.iter().map(|event| if let Event::Fragment(text) = event { text } else { "|" }).collect()
}

fn resuming() -> LaunchRequest {
    let usage = Usage { cost_usd: Some(0.5), ..Usage::default() };
    LaunchRequest { resume: Some(Resume { session_id: "s1".into(), usage }), ..request() }
}

fn spent(cost: f64) -> Event {
    Event::Usage(Usage { cost_usd: Some(cost), ..Usage::default() })
}

#[test]
fn a_session_gets_the_workspace_our_server_and_the_prompt() {
    let mcp = Some(Command { program: "/bin/wave".into(), args: vec!["mcp".into()] });
    let mut talk = Talk::start(json!({}), LaunchRequest { mcp, ..request() });
    talk.answer(json!({"protocolVersion": 1}));
    let server = json!({"name": "wave", "command": "/bin/wave", "args": ["mcp"], "env": []});
    assert_eq!(talk.asked()["params"], json!({"cwd": "/repo", "mcpServers": [server]}));
    talk.answer(json!({"sessionId": "s1"}));
    let prompt = json!([{"type": "text", "text": "You are A1.\n\nDo the task."}]);
    assert_eq!(talk.asked()["params"], json!({"sessionId": "s1", "prompt": prompt}));
    assert_eq!(talk.events, [Event::SessionId("s1".into())]);
}

#[test]
fn the_mode_and_model_are_chosen_in_the_way_that_the_agent_offers() {
    let with_model = || LaunchRequest { model: Some("big".into()), ..request() };
    let mut talk = Talk::start(json!({"mode": "code", "authMethod": "key"}), with_model());
    let options = json!([{"id": "brain", "category": "model"}]);
    talk.answer(json!({"protocolVersion": 1})).answer(json!({}));
    talk.answer(json!({"sessionId": "s1", "modes": {}, "configOptions": options}));
    talk.answer(json!({})).answer(json!({}));
    let requests = talk.sent.iter().map(|it| (it["method"].as_str().unwrap(), &it["params"]));
    let requests: Vec<_> = requests.collect();
    assert_eq!(requests[1], ("authenticate", &json!({"methodId": "key"})));
    assert_eq!(requests[3], ("session/set_mode", &json!({"sessionId": "s1", "modeId": "code"})));
    let choice = json!({"sessionId": "s1", "configId": "brain", "value": "big"});
    assert_eq!(requests[4], ("session/set_config_option", &choice));
    assert_eq!(requests[5].0, "session/prompt");

    let mut talk = Talk::start(json!({}), with_model());
    talk.answer(json!({"protocolVersion": 1}));
    talk.answer(json!({"sessionId": "s1", "configOptions": [{"id": "model"}]}));
    assert_eq!(talk.asked()["params"]["configId"], "model");

    let mut talk = Talk::start(json!({}), with_model());
    talk.answer(json!({"protocolVersion": 1})).answer(json!({"sessionId": "s1"}));
    assert_eq!(talk.outcome().detail, "it offers no models; put {model} in `acp.args`");

    let mut talk = Talk::start(json!({"args": ["--model={model}"]}), with_model());
    talk.answer(json!({"protocolVersion": 1})).answer(json!({"sessionId": "s1"}));
    assert_eq!(talk.asked()["method"], "session/prompt");
}

#[test]
fn another_version_of_the_protocol_is_refused() {
    let mut talk = Talk::start(json!({}), request());
    talk.answer(json!({"protocolVersion": 2}));
    assert_eq!(talk.outcome().detail, "it speaks ACP version 2, and wave speaks 1");
}

#[test]
fn a_resumed_session_counts_only_its_new_words_and_cost() {
    for (capabilities, method) in [
        (json!({"loadSession": true}), "session/load"),
        (json!({"loadSession": true, "sessionCapabilities": {"resume": {}}}), "session/resume"),
    ] {
        let mut talk = Talk::start(json!({}), resuming());
        talk.answer(json!({"protocolVersion": 1, "agentCapabilities": capabilities}));
        talk.say("old").answer(json!(null)).say("new").cost(0.75).stop("end_turn");
        assert_eq!(talk.methods(), ["initialize", method, "session/prompt"]);
        assert_eq!(said(&talk.events), "|new\n||");
        assert_eq!(talk.events[3], spent(0.25));
    }
}

#[test]
fn a_session_that_cannot_be_loaded_is_replaced() {
    for can_load in [true, false] {
        let mut talk = Talk::start(json!({}), resuming());
        talk.answer(json!({"protocolVersion": 1, "agentCapabilities": {"loadSession": can_load}}));
        if can_load {
            talk.refuse(json!({"code": -32002, "message": "Not found"}));
        }
        assert_eq!(talk.asked()["method"], "session/new");
        talk.answer(json!({"sessionId": "s1"})).cost(0.25).stop("end_turn");
        assert!(talk.events.contains(&spent(0.25)), "{:?}", talk.events);
    }
}

#[test]
fn only_the_agents_own_messages_are_its_text() {
    let chunk = |id: &str, text: &str| json!({"messageId": id, "content": {"text": text}});
    let mut talk = Talk::prompted();
    talk.update("user_message_chunk", chunk("u", "the prompt"));
    talk.update("agent_message_chunk", chunk("m1", "[wave-")).cost(0.1);
    talk.update("plan", json!({"entries": []})).update("agent_message_chunk", chunk("m1", "gap]"));
    talk.update("agent_message_chunk", chunk("m2", "next"));
    talk.update("agent_thought_chunk", chunk("m2", "hmm")).say("last");
    let update = json!({"sessionUpdate": "agent_message_chunk", "content": {"text": "a helper"}});
    talk.print(
        json!({"method": "session/update", "params": {"sessionId": "s2", "update": update}}),
    );
    assert_eq!(said(&talk.events), "[wave-gap]\nnext\nlast");
}

#[test]
fn a_call_is_pieced_together_and_one_that_was_not_judged_is_pointed_out_once() {
    let mut talk = Talk::prompted();
    for id in ["c1", "c2"] {
        let opened = json!({"toolCallId": id, "kind": "execute", "rawInput": {"cwd": "/repo/a"}});
        let input =
            json!({"toolCallId": id, "status": "in_progress", "rawInput": {"command": "ls"}});
        let output = json!([{"type": "content", "content": {"type": "text", "text": "b.txt"}}]);
        talk.update("tool_call", opened).update("tool_call_update", input);
        talk.update("tool_call_update", json!({"toolCallId": id, "content": output}));
        talk.update("tool_call_update", json!({"toolCallId": id, "status": "completed"}));
    }
    let [Event::ToolCall(call), Event::ToolResult(result), Event::Other(note), _, _] =
        &talk.events[..]
    else {
        panic!("{:?}", talk.events);
    };
    assert_eq!((call.command.as_deref(), call.cwd.as_deref()), (Some("ls"), Some("/repo/a")));
    assert_eq!((&*result.call_id, &*result.text, result.failed), ("c1", "b.txt", false));
    assert!(note.contains("did not ask"));
}

#[test]
fn a_request_for_permission_is_put_in_neutral_terms() {
    let (diff, place) = (json!([{"type": "diff", "path": "/repo/a"}]), json!([{"path": "/etc/b"}]));
    let patch = json!({"patchText": "*** Delete File: a\n*** Add File: b"});
    for (call, kind, subject) in [
        (json!({"kind": "execute", "title": "ls -l"}), "shell", "ls -l"),
        (json!({"kind": "execute", "title": "List", "rawInput": {"command": "ls"}}), "shell", "ls"),
        (json!({"kind": "execute", "title": "List", "rawInput": {"script": "ls"}}), "shell", ""),
        (json!({"rawInput": {"command": ["sh", "-c", "ls -l"]}}), "shell", "sh -c 'ls -l'"),
        (json!({"kind": "edit", "content": diff, "rawInput": {"filePath": "a"}}), "write", "a"),
        (json!({"kind": "edit", "rawInput": patch}), "write", "a b"),
        (json!({"kind": "other", "content": diff}), "write", "a"),
        (json!({"kind": "delete", "locations": place}), "write", "/etc/b"),
        (json!({"kind": "search", "locations": place}), "read", "/etc/b"),
        (json!({"kind": "fetch", "locations": place}), "other", ""),
    ] {
        let judged = Talk::prompted().ask(call.clone(), &[]);
        let named = judged.command.unwrap_or(judged.paths.join(" "));
        assert_eq!((&*judged.kind, &*named), (kind, subject), "{call}");
    }
}

#[test]
fn permission_is_only_ever_given_or_refused_once() {
    let all = ["allow_always", "reject_always", "allow_once", "reject_once"];
    let (block, warn) = (Verdict::Block("no".into()), Verdict::Warn("hm".into()));
    let selected = |id: &str| json!({"outcome": "selected", "optionId": id});
    for (kinds, verdict, expected) in [
        (&all[..], &Verdict::Allow, selected("allow_once")),
        (&all, &warn, selected("allow_once")),
        (&all, &block, selected("reject_once")),
        (&all[..3], &block, json!({"outcome": "cancelled"})),
        (&all[..2], &Verdict::Allow, json!({"outcome": "cancelled"})),
    ] {
        let mut talk = Talk::prompted();
        talk.ask(json!({}), kinds);
        assert_eq!(talk.permit(verdict), expected, "{kinds:?} {verdict:?}");
    }
}

#[test]
fn an_agent_hears_why_it_was_refused_but_not_for_ever() {
    let mut talk = Talk::prompted();
    for _ in 0..=10 {
        assert!(!talk.events.contains(&Event::CloseStdin));
        talk.ask(json!({"kind": "execute", "title": "npm publish"}), &["reject_once"]);
        talk.permit(&Verdict::Block("Ask the operator.".into()));
        talk.stop("end_turn");
    }
    let told = talk.asked()["params"]["prompt"][0]["text"].as_str().unwrap();
    assert!(told.contains("\n\n- `npm publish`: Ask the operator.\n\n"), "{told}");
    assert_eq!(talk.outcome().kind, Done);
}

#[test]
fn a_request_that_cannot_be_served_gets_an_error_and_a_notification_nothing() {
    let mut talk = Talk::prompted();
    talk.print(json!({"id": 2, "method": "fs/write_text_file", "params": {}}));
    talk.print(json!({"id": "x", "method": "session/request_permission", "params": {}}));
    talk.print(json!({"method": "_vendor/news"})).print(json!({"id": 99, "result": {}}));
    let errors = talk.sent[3..].iter().map(|reply| json!([reply["id"], reply["error"]["code"]]));
    assert_eq!(Vec::from_iter(errors), [json!([2, -32601]), json!(["x", -32602])]);
    assert_eq!(talk.events, []);
}

#[test]
fn stop_reasons_and_errors_become_outcomes() {
    for (reason, kind) in [
        ("end_turn", Done),
        ("max_turn_requests", TurnLimit),
        ("max_tokens", Failed),
        ("refusal", Failed),
        ("cancelled", Other),
        ("tired", Failed),
    ] {
        let mut talk = Talk::prompted();
        talk.stop(reason);
        assert_eq!(talk.outcome().kind, kind, "{reason}");
    }
    let wait = json!({"details": "Rate limit reached. Try again in 2s."});
    for (error, expected) in [
        (json!({"code": -32000, "message": "Sign in"}), (Auth, None)),
        (json!({"code": 429, "message": "Later"}), (RateLimit, None)),
        (
            json!({"code": -32603, "message": "Internal error", "data": wait}),
            (RateLimit, Some(2000)),
        ),
        (json!({"code": -32603, "message": "Internal error"}), (Failed, None)),
    ] {
        let mut talk = Talk::prompted();
        talk.refuse(error.clone());
        let outcome = talk.outcome();
        assert_eq!((outcome.kind, outcome.resets_at), expected, "{error}");
    }
    let mut talk = Talk::prompted();
    talk.print(json!({"id": null, "error": {"code": -32700, "message": "Parse error"}}));
    assert_eq!(talk.outcome().detail, "session/prompt: Parse error");
    assert_eq!(Talk::prompted().session.finish(exited(0)).unwrap().outcome.kind, Other);
}

#[test]
fn tokens_add_up_however_the_agent_counts_its_cache() {
    for (input, total) in [(100, 125), (70, 125)] {
        let usage = json!({"inputTokens": input, "outputTokens": 20, "cachedReadTokens": 30,
            "thoughtTokens": 5, "totalTokens": total});
        let mut talk = Talk::prompted();
        talk.answer(json!({"stopReason": "end_turn", "usage": usage}));
        let usage =
            Usage { input_tokens: 100, cached_tokens: 30, output_tokens: 25, cost_usd: None };
        assert_eq!(talk.events[0], Event::Usage(usage));
    }
}

#[test]
fn usage_in_an_unknown_shape_does_not_fail_the_turn() {
    let mut talk = Talk::prompted();
    talk.answer(json!({"stopReason": "end_turn", "usage": {"inputTokens": "many"}}));
    assert_eq!(talk.outcome().kind, Done);
}

#[test]
fn batching_changes_nothing_and_a_stored_log_can_be_read() {
    let mut talk = Talk::prompted();
    talk.say("[wave-").cost(0.1).say("gap]").ask(json!({"kind": "read"}), &["allow_once"]);
    talk.update("tool_call_update", json!({"toolCallId": "c1", "status": "failed"}));
    talk.say("Done.").stop("end_turn");
    let replay = |size| {
        let mut session = plugin("acp").session(&talk.handover).unwrap();
        let pieces = talk.stdout.as_bytes().chunks(size);
        Vec::from_iter(pieces.flat_map(|piece| session.feed(Channel::Stdout, piece).unwrap()))
    };
    let whole = replay(usize::MAX);
    assert_eq!(whole.last(), Some(&Event::CloseStdin));
    [1, 7, 200].into_iter().for_each(|size| assert_eq!(replay(size), whole, "by {size}"));

    let stored = decode(&plugin("acp"), [talk.stdout.as_bytes()], exited(0));
    assert_eq!((&*said(&stored.events), stored.outcome.kind), ("[wave-gap]\n||||Done.\n", Done));
}

#[test]
fn a_damaged_conversation_is_decoded_the_same_however_it_is_batched() {
    let mut talk = Talk::prompted();
    talk.say("Testing.").cost(0.25);
    talk.ask(json!({"kind": "execute", "rawInput": {"command": "ls"}}), &["allow_once"]);
    talk.update("tool_call_update", json!({"toolCallId": "c1", "status": "completed"}));
    talk.say("Done.").cost(0.5).stop("end_turn");
    decode_mutants(&plugin("acp"), &talk.handover, &[talk.stdout]);
}
