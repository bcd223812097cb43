//! The planner on the `command` executor, where a script stands in for the model.

use rustix::process::{Pid, Signal, test_kill_process};
use serde_json::{Value, json};

use crate::support::world::{Background, Run, World};

const PLAN: &str = "draft --agentic --task 'Document src/lib.rs'";

pub(super) fn plan_owning(path: &str) -> String {
    let worker = json!({ "primaryGoal": "Write it.", "ownedPaths": [path], "validationCommand": "test -s a.md" });
    let wave = json!({ "title": "Docs \u{1b}[31m", "workerAgents": [worker] });
    format!(
        "{:#}",
        json!({ "summary": "One page.", "openQuestions": ["How long?"], "waves": [wave] })
    )
}

/// The script finds the prompt in `../prompt`, and two replies in `../good` and `../bad`.
fn planner(script: &str) -> World {
    let world = World::empty();
    let script = format!("cat >../prompt; {script}");
    world.configure(json!({ "executors": { "command": { "args": ["-c", script] } } }));
    world.write("src/lib.rs", "");
    world.write("../good", &plan_owning("a.md"));
    world.write("../bad", &plan_owning("/etc/motd"));
    world
}

fn failure(run: Run) -> Value {
    let outcome: Value = serde_json::from_str(&run.exits(1).stdout).unwrap();
    assert_eq!(outcome["state"], "failed");
    outcome
}

#[test]
fn errors_go_back_to_the_model_and_only_apply_writes_the_wave() {
    let world =
        planner("if grep -q 'was refused' ../prompt; then cat ../good; else cat ../bad; fi");
    let run = world.wave(PLAN).exits(0).says("refused: wave 0: agent A1 owns `/etc/motd`");
    let run = run.says("check: test -s a.md").says("question: How long?");
    assert!(!run.stdout.contains('\u{1b}') && !run.stderr.contains("warning"), "{}", run.stderr);
    let prompt = world.read("../prompt");
    for part in [
        "You plan work",
        "# Planning waves",
        "- src/lib.rs (named in the task)",
        "[V5]",
        "\"/etc/motd\"",
    ] {
        assert!(prompt.contains(part), "{part} is not in\n{prompt}");
    }
    assert!(!prompt.contains("componentCatalog") && !world.path("docs").exists());

    let shown = world.wave("draft --show-run latest --json").json();
    assert_eq!(shown["request"]["task"], "Document src/lib.rs");
    assert_eq!(
        (&shown["plan"]["summary"], &shown["verification"]["ok"]),
        (&json!("One page."), &json!(true))
    );
    let (wave, source) = (&shown["plan"]["waves"][0], &shown["sources"]["sources"][0]);
    let worker = &wave["workerAgents"][0];
    assert_eq!([&worker["agentId"], &worker["roleKind"]], ["A1", "implementation"]);
    assert_eq!([&wave["wave"], &wave["standardRoles"]["contEval"]], [&json!(0), &json!(false)]);
    let hash_of_nothing = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    assert_eq!([&source["path"], &source["sha256"]], ["src/lib.rs", hash_of_nothing]);
    assert_eq!(shown["request"]["plannerConfig"]["maxReplanIterations"], 1);
    let attempts = shown["result"]["attempts"].as_array().unwrap();
    assert_eq!(Vec::from_iter(attempts.iter().map(|it| &it["ok"])), [false, true]);

    world.wave("draft --apply-run ../.. ").exits(1).says("there is no planner run");
    world.wave("draft --apply-run latest --lane other").exits(1).says("planned for lane main");
    let apply = format!("draft --apply-run {} --waves all --json", shown["runId"]);
    assert_eq!(world.wave(&apply).json()["state"], "applied");
    world.wave("launch --dry-run").exits(0);
    assert!(world.drafted(0).contains("- a.md"));
}

#[test]
fn a_model_that_never_gets_it_right_fails_after_the_configured_rounds() {
    let world = planner("echo >>../rounds; cat ../bad");
    let mut config = world.read_json("wave.config.json");
    config["projects"] =
        json!({ "default": { "planner": { "agentic": { "maxReplanIterations": 2 } } } });
    world.write("wave.config.json", &config.to_string());
    failure(world.wave(&format!("{PLAN} --json")));
    assert_eq!(world.read("../rounds"), "\n\n\n");
    world.wave("draft --show-run latest").exits(0).says("error: wave 0: agent A1 owns");
    world.wave("draft --apply-run latest").exits(1).says("failed");
}

#[test]
fn a_planner_that_gives_no_plan_gets_none_made_up_for_it() {
    for (script, flags, expected) in [
        ("cat ../good; exit 3", "", "the agent failed"),
        ("cat ../prompt", "", "no valid JSON object"),
        ("sleep 600", "--timeout-minutes 0.01", "stopped at its deadline"),
        ("", "--planner-executor codex", "`codex` is not installed"),
        ("", "--planner-executor local", "`local` has no model"),
        ("", "--planner-executor cluade", "did you mean `claude`?"),
    ] {
        let outcome = failure(planner(script).wave(&format!("{PLAN} --json {flags}")));
        assert!(outcome["errors"][0].as_str().unwrap().contains(expected), "{outcome:#}");
        assert_eq!(outcome["waveOrder"], json!([]));
    }
}

#[test]
fn a_profile_whose_runtime_is_missing_falls_back() {
    let world = planner("cat ../good");
    let mut config = world.read_json("wave.config.json");
    config["executors"]["profiles"] =
        json!({ "planning-readonly": { "id": "codex", "fallbacks": ["command"] } });
    world.write("wave.config.json", &config.to_string());
    assert_eq!(world.wave(&format!("{PLAN} --json")).json()["executor"], "command");
}

#[test]
fn the_planner_is_no_operator_and_its_changes_are_reported() {
    let wave = env!("CARGO_BIN_EXE_wave");
    let world = planner(&format!("'{wave}' init 2>../said; echo >>src/lib.rs; cat ../good"));
    world.wave(PLAN).exits(0).says("files changed while the planner ran: src/lib.rs");
    assert!(world.read("../said").contains("outside any wave"), "{}", world.read("../said"));
}

#[test]
fn an_interrupt_stops_the_planner() {
    let world = planner("echo $$ >../pid.new; mv ../pid.new ../pid; exec sleep 600");
    let draft = Background::start(&mut world.command(PLAN));
    world.wait_for_file("../pid");
    draft.signal(Signal::INT);
    draft.finish().exits(130);
    let pid = Pid::from_raw(world.read("../pid").trim().parse().unwrap()).unwrap();
    assert!(test_kill_process(pid).is_err());
    world.wave("draft --show-run latest").exits(0).says("state=failed").says("interrupted");
}

#[test]
fn a_reply_from_the_environment_stands_in_for_the_model() {
    let world = planner("exit 1");
    let mut command = world.command(&format!("{PLAN} --from-wave 4 --json"));
    let outcome = Run::of(command.env("WAVE_PLANNER_AGENTIC_RESPONSE_FILE", "../good")).json();
    assert_eq!(
        (&outcome["plannerSource"], &outcome["waveOrder"]),
        (&json!("fixture-file"), &json!([4]))
    );
    failure(Run::of(command.env("WAVE_PLANNER_AGENTIC_RESPONSE_JSON", plan_owning(".."))));
}

#[test]
fn the_planner_is_pointed_to_the_baseline_that_this_machine_has() {
    let (world, baseline) = (planner("cat ../good"), "../baseline");
    world.write(&format!("{baseline}/README.md"), "");
    Run::of(world.command(PLAN).env("WAVE_BASELINE_PATH", baseline)).exits(0);
    assert!(world.read("../prompt").contains("/baseline (the baseline, whose conventions"));
}
