//! Whole waves, run by the real `gemini`, `gemini --acp` and `opencode acp`.

use serde_json::json;
use wave_engine::{Ending, Report};

use crate::peers::guarded::{RULINGS, is_held_to_the_rules};
use crate::peers::team::{DONE, Team, rename_fruit};
use crate::support::model::{INPUT_TOKENS, OUTPUT_TOKENS, Step};
use crate::support::vendors::offline;

const GEMINI: &str = "- id: gemini";
const GEMINI_ACP: &str = "- id: acp\n- acp.command: gemini\n- acp.args: --acp, --skip-trust";
const OPENCODE_ACP: &str = r#"- id: acp
- acp.command: opencode
- acp.args: acp
- acp.env: {"OPENCODE_PERMISSION": "{\"bash\": \"ask\", \"edit\": \"ask\"}"}"#;

/// An agent that posts by the shell and by MCP, edits its file and claims its contract.
fn completes_an_agent(executor: &str, also: impl FnOnce(Report)) {
    offline(|network| {
        let arguments = json!({"kind": "evidence", "summary": "by a tool"});
        let script = vec![
            Step::shell("wave coord post --kind evidence --summary \"by the $(echo shell)\""),
            Step::Mcp { server: "wave", tool: "post", arguments },
            rename_fruit("A1"),
            Step::text(DONE),
        ];
        let team = Team::new(&network, [("A1", script)]);
        team.plan(&[("A1", executor)]);

        team.launch("--max-retries-per-wave 0").exits(0);

        assert_eq!(team.world.read("A1.txt"), "pear\n");
        let shown = team.world.wave("coord show --wave 0 --json").json();
        let records = shown["latestRecords"].as_array().unwrap();
        for summary in ["by the shell", "by a tool"] {
            let is_posted =
                records.iter().any(|it| it["summary"] == summary && it["agentId"] == "A1");
            assert!(is_posted, "{summary}: {:#?}", team.requests("A1").pop().unwrap().tool_results);
        }
        also(team.reports("A1").remove(0));
    });
}

fn counts_four_replies(Report { usage, .. }: Report) {
    let expected = (Some(4 * INPUT_TOKENS), Some(4 * OUTPUT_TOKENS));
    assert_eq!((usage.input_tokens, usage.output_tokens), expected);
}

#[test]
#[ignore = "needs the vendors' CLIs, node and unshare"]
fn gemini_completes_an_agent() {
    completes_an_agent(GEMINI, counts_four_replies);
}

#[test]
#[ignore = "needs the vendors' CLIs, node and unshare"]
fn gemini_completes_an_agent_over_acp() {
    completes_an_agent(&format!("{GEMINI_ACP}\n- model: gemini-2.5-pro"), counts_four_replies);
}

#[test]
#[ignore = "needs the vendors' CLIs, node and unshare"]
fn opencode_completes_an_agent_over_acp() {
    let executor = format!("{OPENCODE_ACP}\n- model: scripted/model\n- acp.mode: build");
    // It reports only the last reply of a turn.
    completes_an_agent(&executor, |it| assert_eq!(it.usage.input_tokens, Some(INPUT_TOKENS)));
}

#[test]
#[ignore = "needs the vendors' CLIs, node and unshare"]
fn gemini_pastes_no_file_for_a_word_with_an_at_sign() {
    offline(|network| {
        let team = Team::new(&network, [("A1", vec![rename_fruit("A1"), Step::text(DONE)])]);
        team.world.write("types/notes.txt", "nobody asked for this\n");
        team.plan(&[("A1", GEMINI)]);
        let post = "coord post --wave 0 --agent operator --target agent:A1 --kind handoff";
        team.world.wave(&format!("{post} --summary 'use @types/notes.txt here'")).exits(0);

        team.launch("--max-retries-per-wave 0").exits(0);

        let sent = team.requests("A1").remove(0).conversation;
        assert!(sent.contains("@types/notes.txt here") && !sent.contains("nobody asked"), "{sent}");
    });
}

/// Neither runtime has a way to tell the model of a warning before a call.
const UNHEARD: [&str; 1] = ["git-stash-any"];

/// The checkout is in the temporary folder, where Gemini would skip a system settings file.
#[test]
#[ignore = "needs the vendors' CLIs, node and unshare"]
fn gemini_is_held_to_the_rules() {
    is_held_to_the_rules(GEMINI, &RULINGS, &UNHEARD);
}

#[test]
#[ignore = "needs the vendors' CLIs, node and unshare"]
fn gemini_is_held_to_the_rules_over_acp() {
    is_held_to_the_rules(GEMINI_ACP, &RULINGS[..3], &UNHEARD);
}

#[test]
#[ignore = "needs the vendors' CLIs, node and unshare"]
fn opencode_is_held_to_the_rules_over_acp() {
    is_held_to_the_rules(OPENCODE_ACP, &RULINGS[..3], &UNHEARD);
}

#[test]
#[ignore = "needs the vendors' CLIs, node and unshare"]
fn gemini_does_not_start_where_its_hooks_are_switched_off() {
    offline(|network| {
        let team = Team::new(&network, [("A1", vec![Step::text(DONE)])]);
        team.world.write(".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}} // slow"#);
        team.plan(&[("A1", GEMINI)]);

        let run = team.launch("--max-retries-per-wave 0");

        assert_ne!(run.says("switched off in .gemini/settings.json").code, Some(0));
        assert_eq!(team.requests("A1"), []);
    });
}

#[test]
#[ignore = "needs the vendors' CLIs, node and unshare"]
fn refused_credentials_are_named_as_the_cause() {
    offline(|network| {
        let team = Team::new(&network, ["A1", "A2"].map(|id| (id, vec![Step::Error(401)])));
        team.plan(&[("A1", GEMINI), ("A2", GEMINI_ACP)]);
        assert_ne!(team.launch("--max-retries-per-wave 0").says("credentials").code, Some(0));
        for agent in ["A1", "A2"] {
            let ending = team.reports(agent).remove(0).ending;
            assert!(matches!(ending, Ending::Auth { .. }), "{agent}: {ending:?}");
        }
    });
}

/// The second run must have the first one's tool result in its conversation.
fn resumes(executor: &str, hindrance: Step, first_ending: fn(&Ending) -> bool) {
    offline(|network| {
        let idle = || Step::shell("true");
        let first = Step::shell("echo quince");
        let script = vec![first, idle(), hindrance, rename_fruit("A1"), Step::text(DONE)];
        let team = Team::new(&network, [("A1", script)]);
        team.plan(&[("A1", executor)]);

        team.launch("").exits(0);

        let [first, second] = team.reports("A1").try_into().expect("the agent ran twice");
        assert!(first_ending(&first.ending), "{first:?}");
        assert_eq!(first.session_id.unwrap(), second.session_id.unwrap());
        let resumed = team.requests("A1").into_iter().find(|request| request.prompts == 2).unwrap();
        assert!(resumed.tool_results[0].contains("quince"), "{resumed:#?}");
    });
}

fn is_rate_limited(ending: &Ending) -> bool {
    matches!(ending, Ending::RateLimited { .. })
}

#[test]
#[ignore = "needs the vendors' CLIs, node and unshare"]
fn gemini_resumes_after_a_rate_limit() {
    resumes(GEMINI, Step::RateLimit, is_rate_limited);
}

#[test]
#[ignore = "needs the vendors' CLIs, node and unshare"]
fn gemini_resumes_after_a_rate_limit_over_acp() {
    resumes(GEMINI_ACP, Step::RateLimit, is_rate_limited);
}

#[test]
#[ignore = "needs the vendors' CLIs, node and unshare"]
fn gemini_resumes_in_a_retry_after_its_turn_limit() {
    resumes("- id: gemini\n- gemini.max_turns: 3", Step::shell("true"), |ending| {
        *ending == Ending::TurnLimit { limit: Some(3) }
    });
}
