//! What `wave why` and the status tell the operator to do.

use serde_json::{Value, json};

use crate::support::world::World;

fn why(world: &World) -> Value {
    world.wave("why --json").json()
}

#[test]
fn the_next_command_keeps_the_flags_of_the_launch() {
    let world = World::with_team(&[("A1", "exit 3", "")]);
    world.launch("--end-wave 0 --max-retries-per-wave 0").exits(1);
    let next = why(&world)["next"].clone();
    assert!(
        next.as_str().unwrap().ends_with("--end-wave 0 --max-retries-per-wave 0 --start-wave 0")
    );
    assert_eq!(world.status()["nextCommand"], next);
}

#[test]
fn a_blocker_on_an_earlier_wave_is_named() {
    let world = World::with_team(&[("A1", "true", "")]);
    world.launch("").exits(0);
    world.wave_file(1, &["true"], &[world.agent("B1", "true", "")]);
    world
        .wave("coord post --wave 0 --id b --kind blocker --priority urgent --summary leak")
        .exits(0);
    assert_eq!(world.status()["blockingEdge"]["id"], "b");
    let remedy = why(&world)["causes"][0]["remedy"].clone();
    world.wave(remedy.as_str().unwrap().strip_prefix("wave ").unwrap()).exits(0);
    world.launch("--start-wave 1").exits(0);
}

#[test]
fn an_escalated_clarification_is_one_cause_and_asks_for_an_answer() {
    let world = World::with_team(&[(
        "A1",
        "wave coord post --kind clarification-request --summary 'Which?'",
        "",
    )]);
    world.launch("").exits(43);
    let causes = why(&world)["causes"].as_array().unwrap().clone();
    assert_eq!(causes.len(), 1);
    assert!(causes[0]["remedy"].as_str().unwrap().contains("act answer"));
}

#[test]
fn a_settled_contradiction_and_a_requested_rerun_show_at_once() {
    let world = World::with_team(&[("A1", "true", "")]);
    let id =
        world.wave("control contradiction open --summary odd").json()["contradictionId"].clone();
    world.launch("").exits(43);
    world.wave(&format!("control contradiction resolve --id {id}")).exits(0);
    assert_eq!(why(&world)["causes"], json!([]));
    world.launch("").exits(0);
    world.wave("control rerun request --agent A1").exits(0);
    world.wave("why").says("a rerun has been requested").says("--start-wave 0");
}

#[test]
fn a_ticket_that_no_launch_will_take_up_is_warned_of() {
    let world = World::with_team(&[("A1", "true", "")]);
    let post = |owner: &str| {
        world.wave(&format!("dep post --lane main --requester-wave 0 --owner-wave 0 --owner-lane {owner} --summary x"))
    };
    post("mian").exits(0).says("lane mian has no valid wave 0");
    world.launch("").exits(0);
    post("main").exits(0).says("is closed");
}
