//! Requests are routed when they are posted, and reach the agent that they are for.

use serde_json::{Value, json};

use super::{until, world_of};
use crate::support::world::{STATE, World};

fn ask_for_db(world: &World, id: &str) -> Value {
    let post = format!(
        "coord post --id {id} --agent A1 --kind request --target capability:db --summary help"
    );
    let route = world.wave(&post).json()["routes"][0].clone();
    json!([route["assignee"], route["reason"]])
}

fn two_db_agents() -> World {
    world_of([("A1", vec![]), ("A2", vec!["db"]), ("A3", vec!["db"])])
}

#[test]
fn load_spreads_requests_and_an_assignment_is_then_kept() {
    let world = two_db_agents();
    assert_eq!(ask_for_db(&world, "r1"), json!(["A2", "least-busy-capability"]));
    assert_eq!(ask_for_db(&world, "r2"), json!(["A3", "least-busy-capability"]));
    world.wave("control task act cancel --id r1").exits(0);
    assert_eq!(ask_for_db(&world, "r2")[0], "A3", "posting it again must not move it");
}

#[test]
fn a_success_counts_and_a_withdrawn_request_does_not() {
    let world = two_db_agents();
    ask_for_db(&world, "r1");
    ask_for_db(&world, "r2");
    world.wave("control task act cancel --id r1").exits(0);
    world.wave("control task act resolve --id r2").exits(0);
    assert_eq!(ask_for_db(&world, "r3"), json!(["A3", "same-wave-capability-owner"]));
}

#[test]
fn a_preferred_agent_comes_first_and_the_decision_is_logged_whole() {
    let world = two_db_agents();
    world.configure(json!({ "capabilityRouting": { "preferredAgents": { "db": ["A3"] } } }));
    assert_eq!(ask_for_db(&world, "r1"), json!(["A3", "preferred-agent"]));
    let decision = world.logged("--type plugin-answered").pop().unwrap()["data"].clone();
    assert!(decision["digest"].as_str().unwrap().starts_with("sha256:"));
    assert_eq!(decision["input"]["request"]["preferred"], json!(["A3"]));
}

#[test]
fn an_unanswered_request_reruns_only_its_assignee() {
    let ask = format!(
        "{}; wave coord post --id r --kind request --target capability:db --summary 'add an index'",
        until("ran")
    );
    let help = "grep -q 'add an index' && wave control task act resolve --id r; touch ran";
    let world = World::with_team(&[("A1", &ask, ""), ("A2", help, "### Capabilities\n\n- db")]);
    world.launch("").exits(0);
    assert_eq!(world.who_ran(), "A1 A2 A2");
    assert_eq!(world.record("assignment:r:capability:db")["status"], "resolved");
    let notice = world.wave("control task act resolve --id assignment:r:capability:db");
    notice.exits(1).says("only says who has r; act on that request");
}

#[test]
fn a_request_that_nobody_can_take_stops_the_wave_and_says_what_to_do() {
    let world = World::with_team(&[(
        "A1",
        "wave coord post --id r --kind request --target capability:ios --summary help",
        "",
    )]);
    world.launch("").exits(43).says("control task act reassign");
    world.wave("control task act defer --id r").exits(0);
    world.launch("").exits(0);
    assert_eq!(world.who_ran(), "A1");
}

#[test]
fn a_full_inbox_keeps_the_urgent_and_the_newest() {
    let world = world_of([("A1", vec![]), ("A2", vec![])]);
    let post = |extra: &str, summary: &str| {
        world.wave(&format!("coord post --agent A2 --target agent:A1 --kind handoff {extra} --summary '{summary}'")).exits(0);
    };
    post("--priority urgent", "the oldest is urgent");
    (0..45).for_each(|n| post("", &format!("note {n} {}", "x".repeat(150))));
    post("", "the newest");
    world.launch("").exits(0);
    let prompt = world.latest_prompt("A1");
    assert!(
        prompt.contains("the oldest is urgent")
            && prompt.contains("the newest")
            && !prompt.contains("note 0 ")
    );
    assert!(world.read(&format!("{STATE}/inboxes/wave-0/A1.md")).chars().count() <= 8000);
    assert!(world.read(&format!("{STATE}/inboxes/wave-0/A1.full.md")).contains("note 0 "));
}

#[test]
fn what_an_inbox_had_no_room_for_comes_with_the_next_run() {
    let script = "cat >> seen; test -e once || { touch once; exit 1; }";
    let world = World::with_team(&[("A1", script, ""), ("A2", "true", "")]);
    for n in 0..35 {
        let post = "coord post --agent A2 --target agent:A1 --kind handoff";
        world.wave(&format!("{post} --summary 'note {n} {}'", "x".repeat(150))).exits(0);
    }
    world.launch("").exits(0);
    let (seen, last) = (world.read("seen"), world.latest_prompt("A1"));
    let missing = |text: &str| (0..35).filter(|n| !text.contains(&format!("note {n} "))).count();
    assert!(missing(&last) > 0, "the inbox is not full");
    assert_eq!(missing(&seen), 0);
}

#[test]
fn a_backlog_of_blockers_does_not_hide_the_newest_message() {
    let world = world_of([("A1", vec![]), ("A2", vec![])]);
    let post = "coord post --agent A2 --target agent:A1";
    for n in 0..45 {
        world
            .wave(&format!("{post} --kind blocker --summary 'stuck {n} {}'", "x".repeat(150)))
            .exits(0);
    }
    world.wave(&format!("{post} --kind handoff --summary 'the newest'")).exits(0);
    world.launch("--max-retries-per-wave 0");
    let prompt = world.latest_prompt("A1");
    assert!(prompt.contains("the newest") && prompt.contains("stuck 44 "), "{prompt}");
}

#[test]
fn a_blocking_request_with_no_target_keeps_the_wave_open() {
    let world = World::with_team(&[("A1", "wave coord post --kind request --summary help", "")]);
    world.launch("").exits(43).says("no target is named");
}
