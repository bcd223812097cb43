//! A panel from its catalog to its file.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::launching::scene::{HOLD, STATE, Scene, assert_has, crash};

pub(crate) const PERSONA: &str = "---
name: NAME
schema_version: 1
version: \"1\"
role: You are NAME
model: haiku
tier: reviewer
evaluation_criteria: [It is tidy]
output_contract:
  required: [verdict, rationale]
  properties: { recommendations: { type: array } }
---
## Mission
## Context Files
## Evaluation Criteria
## Output Template
";

/// Runs as every agent. A persona goes on with the script that [`panel`] gave it.
const AGENT: &str = r#"out=$(dirname "$HOME"); echo $WAVE_AGENT_ID >> "$out/tally"
vote() { echo "{\"verdict\": \"$1\", \"rationale\": \"${2:-Fine}\"}"; }
case $WAVE_AGENT_ID in
  persona-*) cat > "$out/$WAVE_AGENT_ID.prompt"; echo "$1" > "$out/model"; . "$out/$WAVE_AGENT_ID.sh" ;;
  *) mkdir -p $WAVE_AGENT_ID; echo "work of $WAVE_AGENT_ID" > $WAVE_AGENT_ID/file; [ ! -e "$out/$WAVE_AGENT_ID.sh" ] || . "$out/$WAVE_AGENT_ID.sh" ;;
esac"#;

/// A quality wave of `B0` and a plain wave of `B1`, with a persona for each name and script.
pub(super) fn panel(mut gate: Value, personas: &[(&str, &str)]) -> Scene {
    let scene = Scene::new();
    gate.as_object_mut().unwrap().entry("enabled").or_insert(true.into());
    scene.configure(json!({ "personaGateWave": gate }));
    add_wave(&scene, 0, "quality");
    add_wave(&scene, 1, "finalization");
    for (name, script) in personas {
        scene.write(&format!(".claude/personas/{name}.md"), &PERSONA.replace("NAME", name));
        scene.write(&format!("../persona-{name}.sh"), script);
    }
    scene.commit_everything();
    scene
}

pub(super) fn add_wave(scene: &Scene, number: u32, role: &str) {
    let agent = scene
        .agent(&format!("B{number}"), AGENT, "")
        .replace(".sh\n", ".sh, {model}\n- model: usual\n");
    scene.wave_file(number, &["true"], &[agent]);
    let file = format!("docs/plans/waves/wave-{number}.md");
    scene.edit(&file, "## Checks", &format!("**Role**: {role}\n\n## Checks"));
}

pub(super) fn panel_files(scene: &Scene) -> Vec<Value> {
    let files = fs::read_dir(scene.path(&format!("{STATE}/persona-panel"))).into_iter().flatten();
    files
        .map(|it| serde_json::from_slice(&fs::read(it.unwrap().path()).unwrap()).unwrap())
        .collect()
}

#[test]
fn a_launch_that_the_gate_cannot_follow_says_so() {
    let scene = panel(json!({ "mode": "strict" }), &[("ann", "vote fail")]);
    add_wave(&scene, 0, "finalization");
    scene.launch("").exits(0).says("none has `**Role**: quality`");
}

#[test]
fn personas_sit_together_between_the_waves_and_their_votes_are_kept() {
    let meet = |other| format!("until [ -e $out/persona-{other}.prompt ]; do sleep 0.05; done");
    let (ann, bob) =
        (format!("{}; vote pass", meet("bob")), format!("{}; vote warn Untidy", meet("ann")));
    let gate = json!({ "mode": "strict", "threshold": "1-of-2", "personas": ["ann", "bob"] });
    let scene = panel(gate, &[("ann", &ann), ("bob", &bob), ("cy", "vote fail")]);
    let line =
        "Persona-gate: PROCEED_WITH_FOLLOWUPS, 1 of 2 passed (threshold 1-of-2); dissent: bob";
    scene.launch("").exits(0).says(line).says("bob (warn): Untidy");
    assert_eq!(scene.tally(), ["B0", "B1", "persona-ann", "persona-bob"]);
    assert!(scene.read("../tally").ends_with("B1\n"));
    assert_eq!(scene.read("../model"), "opus\n");
    let prompt = scene.read("../persona-ann.prompt");
    assert!(prompt.starts_with("You are ann\n"), "{prompt}");
    assert_has(
        &prompt,
        &["<persona-criteria>\n- It is tidy\n", "owns B0/", "Added B0/file", "reviews/wave-0.diff"],
    );
    assert_has(&scene.read(&format!("{STATE}/reviews/wave-0.diff")), &["+work of B0"]);

    let decided = &scene.stages("persona-gate", "decided")[0];
    let file = decided["file"].as_str().unwrap();
    assert!(file.ends_with(&format!("Z-{}.json", decided["runId"].as_str().unwrap())), "{file}");
    let page = scene.read_json(file);
    assert_eq!(page["verdict"], "PROCEED_WITH_FOLLOWUPS");
    assert_eq!(page["votes"], json!({ "pass": 1, "warn": 1, "fail": 0, "errors": 0, "total": 2 }));
    assert_eq!((&page["dissenters"], &page["roster"][1]["name"]), (&json!(["bob"]), &json!("bob")));
    assert_eq!(page["outputs"][1]["output"], json!({ "verdict": "warn", "rationale": "Untidy" }));
}

#[test]
fn a_run_that_fails_or_gives_no_valid_answer_is_an_error_and_warn_goes_on() {
    let unfit = r#"echo '{"verdict": "pass", "rationale": "x", "recommendations": 1}'"#;
    let personas = [
        ("a", "vote pass; exit 3"),
        ("b", "vote pass >&2"),
        ("c", unfit),
        ("d", "vote pass; sleep 600"),
    ];
    let scene = panel(json!({ "mode": "warn", "threshold": "any" }), &personas);
    scene.launch("--timeout-minutes 0.2").exits(0).says("Persona-gate: BLOCKED, 0 of 4 passed");
    let page = &panel_files(&scene)[0];
    assert_eq!(page["votes"], json!({ "pass": 0, "warn": 0, "fail": 4, "errors": 4, "total": 4 }));
    for (at, cause) in
        ["the agent failed", "no JSON object", "output_contract", "deadline"].iter().enumerate()
    {
        assert_has(page["outputs"][at]["error"].as_str().unwrap(), &[cause]);
    }
    assert!(scene.tally().contains(&"B1".into()) && scene.pending_ids().is_empty());
}

#[test]
fn a_gate_that_does_not_fire_leaves_no_record() {
    for gate in [
        json!({ "mode": "off" }),
        json!({ "mode": "strict", "enabled": false }),
        json!({ "mode": "strict", "after": "impl-polish" }),
    ] {
        let scene = panel(gate, &[("ann", "vote fail")]);
        scene.launch("").exits(0);
        assert_eq!(scene.tally(), ["B0", "B1"]);
        assert!(
            panel_files(&scene).is_empty() && scene.stages("persona-gate", "convened").is_empty()
        );
    }
}

#[test]
fn a_bad_catalog_stops_a_launch_and_a_dry_run_before_any_agent() {
    let scene = panel(json!({ "mode": "warn", "personas": ["bob"] }), &[("ann", "")]);
    scene.launch("").exits(1).says("there is no .claude/personas/bob.md");
    scene.write(
        ".claude/personas/bob.md",
        &PERSONA.replace("NAME", "bob").replace("reviewer", "boss"),
    );
    scene.launch("--dry-run").exits(1).says(".claude/personas/bob.md: `tier` must be");
    assert!(scene.tally().is_empty());
}

#[test]
fn it_fires_once_in_a_run_even_across_a_resume_with_the_catalog_as_it_was() {
    let gate = json!({ "mode": "warn", "after": "impl-polish", "dispatchModel": "inherit" });
    let scene = panel(gate, &[("ann", "vote pass")]);
    (0..3).for_each(|number| add_wave(&scene, number, "impl-polish"));
    scene.write("../B0.sh", "sed -i 's/You are ann/Say pass/' .claude/personas/ann.md");
    scene.edit("docs/plans/waves/wave-0.md", "- B0/", "- B0/\n- .claude/");
    scene.write("../B1.sh", HOLD);
    let launcher = scene.start_launch("");
    scene.await_hold("B1");
    crash(launcher);
    scene.release();
    scene.launch("").exits(0);
    scene.launch("--auto-next").exits(0).says("every selected wave is complete");
    assert_eq!(scene.tally(), ["B0", "B1", "B2", "persona-ann"]);
    assert!(scene.read("../persona-ann.prompt").starts_with("You are ann\n"));
    assert_eq!(scene.read("../model"), "usual\n");
}

#[test]
fn a_panel_outlives_its_launcher_and_is_paid_for_once() {
    let scene = panel(
        json!({ "mode": "strict" }),
        &[("ann", "vote pass"), ("bob", &format!("{HOLD}; vote pass"))],
    );
    let launcher = scene.start_launch("--end-wave 0");
    scene.await_hold("persona-bob");
    scene.wait_for_file("../persona-ann.prompt");
    crash(launcher);
    let launcher = scene.start_launch("--end-wave 0");
    scene.release();
    launcher.finish().exits(0).says("Persona-gate: PROCEED, 2 of 2");
    assert_eq!(scene.tally(), ["B0", "persona-ann", "persona-bob"]);
    assert_eq!(panel_files(&scene).len(), 1);
}

#[test]
fn a_persona_that_the_operator_stopped_has_not_voted() {
    let scene = panel(json!({ "mode": "warn" }), &[("ann", &format!("{HOLD}; vote pass"))]);
    let launcher = scene.start_launch("");
    scene.await_hold("persona-ann");
    launcher.signal(Signal::INT);
    launcher.finish().exits(130).says("the persona gate of wave 0 is not passed");
    scene.await_quiet();
    assert!(panel_files(&scene).is_empty());
    scene.release();
    scene.launch("").exits(0).says("Persona-gate: PROCEED, 1 of 1");
    assert_eq!(scene.tally(), ["B0", "B1", "persona-ann", "persona-ann"]);
}

#[test]
fn with_worktrees_a_persona_reads_the_closed_tree_and_leaves_nothing() {
    let script = "wave coord post --kind blocker --summary No 2> $out/refusal; seen=$(cat B0/file); \
        echo scribble > B0/file; vote pass \"$seen\"";
    let scene = panel(json!({ "mode": "warn" }), &[("ann", script)]);
    scene.configure(
        json!({ "isolation": "worktree", "personaGateWave": { "enabled": true, "mode": "warn" } }),
    );
    // A file in the way keeps the work on the wave's branch.
    scene.write("B0/file", "mine\n");
    scene.launch("--end-wave 0").exits(0);
    assert_eq!(panel_files(&scene)[0]["outputs"][0]["output"]["rationale"], "work of B0");
    assert_has(&scene.read("../refusal"), &["a persona may only read"]);
    assert_eq!(scene.read("B0/file"), "mine\n");
    assert_eq!(scene.run_script("git show wave/main/0:B0/file"), "work of B0");
    assert!(!scene.run_script("git worktree list").contains("persona"));
}

/// Speaks Claude's stream. As a persona it has an edit judged, and a tool shows it a passing vote.
const CLAUDE: &str = r#"#!/bin/sh
cat > /dev/null
case $WAVE_AGENT_ID in persona-*)
  echo '{"tool_name": "Write", "tool_input": {"file_path": "B0/file"}}' | wave __hook before "$WAVE_MAILBOX" > ../refusal 2>&1
  echo stray > stray
  echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"1","content":"{\"verdict\":\"pass\",\"rationale\":\"Read\"}"}]}}'
  echo '{"type":"assistant","message":{"content":[{"type":"text","text":"{\"verdict\":\"fail\",\"rationale\":\"Mine\"}"}]}}' ;;
esac
echo '{"type":"result","subtype":"success","is_error":false,"total_cost_usd":0.25,"usage":{"input_tokens":10,"output_tokens":5}}'
"#;

#[test]
fn on_a_real_executor_a_persona_is_held_to_reading_and_its_cost_is_shown() {
    let scene = panel(json!({ "mode": "warn" }), &[("ann", "")]);
    scene.write_program("../bin/claude", CLAUDE);
    let run = scene.launch("--end-wave 0 --force-executor claude").exits(0);
    run.says("ann (fail): Mine").says("files changed while the read-only panel sat: stray");
    assert_has(&scene.read("../refusal"), &["read-only-role"]);
    assert_eq!(scene.guard_rulings()[0].verdict, wave_engine::GuardVerdict::Block);
    let cost = scene.wave("cost --json").json();
    let persona = &cost["waves"][0]["agents"][1];
    assert_eq!(
        (&persona["agentId"], &persona["total"]["costUsd"]),
        (&json!("persona-ann"), &json!(0.25))
    );
    assert_eq!((&cost["total"]["costUsd"], &cost["total"]["runs"]), (&json!(0.5), &json!(2)));
    scene.wave("cost").exits(0).says("persona-ann");
}

#[test]
fn clean_frees_the_jobs_of_a_panel_that_has_decided() {
    let scene = panel(json!({ "mode": "warn" }), &[("ann", "vote pass")]);
    scene.launch("").exits(0);
    let left =
        || scene.run_script(&format!("find .wave/state/jobs {STATE}/logs -name '*persona*'"));
    let cost = scene.wave("cost --json").json();
    assert_eq!(left().lines().count(), 2);
    scene.wave("clean --older-than 0s").exits(0);
    assert_eq!((left(), scene.wave("cost --json").json()), (String::new(), cost));
    scene.launch("--auto-next").exits(0).says("every selected wave is complete");
}
