use serde_json::{Value, json};

use super::{contents, counted, held};
use crate::support::world::{Background, STATE, World, wait_until};

impl World {
    fn two_agents(&self) {
        let agents = ["A1", "A2"].map(|id| self.agent(id, &counted(id, ""), ""));
        self.wave_file(0, &["true"], &agents);
    }

    /// A signal file, once a status has brought it up to date. `name` is empty or `/<agent>`.
    fn signal_file(&self, name: &str) -> Value {
        self.wave("signals status --wave 0");
        self.read_json(&format!("{STATE}/signals/wave-0{name}.json"))
    }

    fn ask_a2(&self, id: &str) {
        self.wave(&format!(
            "coord post --agent A1 --kind request --id {id} --target agent:A2 --summary help"
        ))
        .exits(0);
    }
}

#[test]
fn a_status_leaves_an_unused_repository_untouched() {
    let world = World::new();
    world.two_agents();
    let before = contents(&world.path(""));
    let line = "signal=stable lane=main wave=0 phase=planned status=running blocking=none attempt=0 \
                agents=none version=1 should_wake=n/a";
    world.wave("signals status").exits(10).says(line);
    world.wave("control status").exits(0).says(line);
    assert_eq!(world.status()["signals"]["agents"][1]["agentId"], "A2");
    assert_eq!(contents(&world.path("")), before);
    assert!(!world.path(".tmp").exists() && !world.path(".wave").exists());
}

#[test]
fn each_change_is_one_version_however_many_processes_look() {
    let world = World::new();
    world.two_agents();
    for version in 1..=3 {
        world.ask_a2(&format!("r{version}"));
        let looks = ["signals status", "control status --all", "control status --agent A1"];
        let looks = looks.repeat(2).into_iter().map(|it| Background::start(&mut world.command(it)));
        looks.collect::<Vec<_>>().into_iter().for_each(|look| drop(look.finish()));
        assert_eq!(world.signal_file("")["version"], version);
        assert_eq!(world.signal_file("/A2")["version"], version);
    }
}

#[test]
fn a_status_for_one_agent_saves_the_full_view() {
    let world = World::new();
    world.two_agents();
    world.wave("coord post --agent A2 --kind blocker --id b --summary stuck").exits(0);
    let signals = &world.wave("control status --agent A1 --json").json()["signals"];
    assert_eq!(signals["agents"].as_array().unwrap().len(), 1);
    assert_eq!(signals["agents"][0]["signal"], "stable");
    let saved = world.read_json(&format!("{STATE}/signals/wave-0.json"));
    assert_eq!(saved["blocking"]["id"], "b");
    assert_eq!(saved, signals["wave"]);
    assert_eq!(world.signal_file("/A2")["pendingTaskIds"], json!(["b"]));
}

#[test]
fn an_ack_quiets_one_version_and_is_no_change() {
    let world = World::new();
    world.two_agents();
    world.ask_a2("r1");
    assert_eq!(world.signal_file("/A2")["shouldWake"], true);
    let ack = format!("{STATE}/signals/wave-0/acks/A2.json");
    world.write(&ack, "{ torn");
    assert_eq!(world.signal_file("/A2")["shouldWake"], true);
    world.write(&ack, r#"{"agentId": "A2", "version": 1, "signal": "x", "observedAt": "today"}"#);
    world.wave("signals status --agent A2").exits(10).says("agent=A2 version=1 should_wake=no");
    world.wave("signals next --agent A2 --timeout-seconds 0.05").exits(10);
    world.ask_a2("r2");
    world.wave("signals next --agent A2").exits(30).says("version=2 should_wake=yes");
    assert_eq!(world.read_json(&ack)["version"], 2);
    assert_eq!(world.signal_file("/resident-orchestrator")["shouldWake"], true);

    std::fs::remove_file(world.path(&format!("{STATE}/signals/wave-0/A2.json"))).unwrap();
    world.wave("signals status --agent A2").says("version=3 should_wake=yes");
}

#[test]
fn an_answer_is_signalled_until_its_asker_has_seen_it() {
    let world = World::new();
    world.two_agents();
    world.wave("coord post --agent A1 --kind human-feedback --id q --summary which?").exits(0);
    world.wave("signals status").exits(20).says("signal=feedback-requested");
    world.wave("signals status --agent A2").exits(10).says("signal=stable");
    world.wave("control task act answer --id q --response blue").exits(0);
    world.wave("signals status").exits(10).says("signal=feedback-answered");
    world.wave("signals next --agent A1").exits(30).says("signal=feedback-answered");
    world.wave("signals status --agent A1").says("signal=resume-ready");
    world.wave("signals status").says("signal=resume-ready");
}

#[test]
fn a_question_that_does_not_block_asks_for_nobody() {
    let world = World::new();
    world.two_agents();
    world.wave("coord post --agent A1 --kind human-feedback --summary which? --severity advisory --blocking false").exits(0);
    world.wave("signals status").exits(10).says("signal=coordination-action");
}

#[test]
fn an_agent_selected_for_a_rerun_is_ready_and_not_failed() {
    let world = World::new();
    world.two_agents();
    world.wave("control rerun request --agent A1").exits(0);
    world.wave("signals status --agent A1").exits(10).says("signal=resume-ready");
    world.wave("signals status").says("signal=resume-ready").says("agents=A1 ");
}

#[test]
fn the_launcher_keeps_the_files_current() {
    let world = World::new();
    world.counted_wave(0, &held("it"));
    let launch = world.start_launch("");
    let saved = || {
        let text = std::fs::read(world.path(&format!("{STATE}/signals/wave-0/W0.json")));
        text.map_or(Value::Null, |text| serde_json::from_slice::<Value>(&text).unwrap())
    };
    wait_until("the agent's signal", || saved()["logicalState"] == "working");
    assert_eq!((&saved()["signal"], &saved()["shouldWake"]), (&json!("waiting"), &json!(false)));
    world.release("it");
    launch.finish().exits(0);
    assert_eq!((&saved()["signal"], &saved()["shouldWake"]), (&json!("completed"), &json!(true)));
}

#[test]
fn a_running_agent_is_woken_by_a_request_and_acks_only_as_itself() {
    let world = World::new();
    let wait = "wave signals next --agent A2 2> refusal; touch ready\n\
                for _ in 1 2 3 4 5; do wave signals next | grep -q coordination-action && break; done";
    let agents =
        [world.agent("A1", &counted("A1", wait), ""), world.agent("A2", &counted("A2", ""), "")];
    world.wave_file(0, &["true"], &agents);
    let launch = world.start_launch("");
    world.wait_for_file("ready");
    world
        .wave("coord post --kind request --target agent:A1 --summary hello --blocking false")
        .exits(0);
    launch.finish().exits(0);
    let ack = world.read_json(&format!("{STATE}/signals/wave-0/acks/A1.json"));
    assert_eq!(ack["signal"], "coordination-action");
    assert!(world.read("refusal").contains("A1 may act only as itself"));
}

#[test]
fn the_resident_orchestrator_has_an_ack_of_its_own() {
    let world = World::new();
    let watch = "[ $WAVE_AGENT_ID = ORCH ] && { wave signals next > seen; touch go-it; exit; }";
    world.counted_wave(0, &format!("{watch}\n{}", held("it")));
    world.launch("--resident-orchestrator").exits(0);
    assert!(world.read("seen").contains("agent=resident-orchestrator"));
    let ack = world.read_json(&format!("{STATE}/signals/wave-0/acks/resident-orchestrator.json"));
    assert_eq!(ack["agentId"], "resident-orchestrator");
}

#[test]
fn the_launcher_and_a_status_agree_about_a_ticket() {
    let world = World::new();
    world.counted_wave(0, "");
    world.wave("dep post --owner-lane docs --owner-wave 0 --requester-lane main --requester-wave 0 --agent W0 --summary schema --required").exits(0);
    world.launch("").exits(43);
    let from_launcher = world.read_json(&format!("{STATE}/signals/wave-0.json"));
    assert_eq!(from_launcher["blocking"]["kind"], "dependency");
    assert_eq!(world.signal_file(""), from_launcher);
}
