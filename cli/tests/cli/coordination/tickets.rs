//! Tickets between lanes.

use serde_json::{Value, json};

use crate::support::world::World;

/// Lane `main` has A1, and lane `sdk` has S1, which can publish.
fn two_lanes(main: &str, sdk: &str) -> World {
    let world = World::with_team(&[("A1", main, "")]);
    let agent = world.agent("S1", sdk, "### Capabilities\n\n- publish");
    world.write("docs/sdk/plans/waves/wave-0.md", &format!("## Checks\n\n- `true`\n\n{agent}"));
    world
}

const POST: &str = "dep post --id d --owner-lane sdk --owner-wave 0 --target capability:publish --summary 'ship the client'";

#[test]
fn a_ticket_whose_requester_is_left_to_be_its_owner_warns() {
    let post = format!("{POST} --requester-wave 0 --agent A1");
    two_lanes("", "").wave(&post).exits(0).says("lane sdk asks this of itself");
    assert_eq!(two_lanes("", "").wave(&format!("{post} --lane main")).exits(0).stderr, "");
}

#[test]
fn a_required_ticket_holds_both_lanes_until_its_assignee_resolves_it() {
    let world = two_lanes(
        &format!("wave {POST} --required"),
        "grep -q 'ship the client' && wave dep resolve --id d",
    );
    world.launch("").exits(43).says("dependency-open").says("wave dep resolve --id d");
    let snapshot = world.wave("dep show --lane sdk --wave 0").json();
    assert_eq!(snapshot["requiredInbound"][0]["assignedAgentId"], "S1");
    assert_eq!(
        world.wave("control status --json --agent A1").json()["dependencies"][0]["direction"],
        "outbound"
    );
    world.launch("--lane sdk").exits(0);
    world.launch("").exits(0);
    assert_eq!(world.who_ran(), "A1");
    assert_eq!(
        world
            .read(".tmp/wave-orchestrator/dependencies/sdk.jsonl")
            .lines()
            .last()
            .map(|it| it.contains("\"resolved\"")),
        Some(true)
    );
}

#[test]
fn an_optional_ticket_blocks_nobody() {
    let world = two_lanes("true", "true");
    world.wave(&format!("{POST} --lane main --requester-wave 0")).exits(0);
    assert_eq!(world.wave("control status --json --lane sdk").json()["blockingEdge"], Value::Null);
    world.launch("").exits(0);
    world.launch("--lane sdk").exits(0);
    world.wave("dep show --lane sdk").says("d open ship the client");
}

#[test]
fn a_ticket_for_a_wave_that_is_not_written_yet_is_routed_at_its_launch() {
    let world = two_lanes("true", "true");
    let text = world.read("docs/sdk/plans/waves/wave-0.md");
    world
        .wave(&format!(
            "{} --lane main --requester-wave 0 --required",
            POST.replace("wave 0", "wave 1")
        ))
        .exits(0);
    world.write("docs/sdk/plans/waves/wave-1.md", &text);
    world
        .launch("--lane sdk --start-wave 1 --max-retries-per-wave 0")
        .exits(1)
        .says("S1: exit=dependency-open");
}

#[test]
fn a_ticket_to_another_project_shows_at_both_ends() {
    let world = World::with_team(&[("A1", "true", "")]);
    world.configure(json!({ "defaultProject": "app", "projects": { "app": {}, "lib": {} } }));
    let post = "dep post --id d --owner-project lib --owner-lane main --owner-wave 0 --requester-wave 0 --required --summary x";
    world.wave(post).exits(0);
    world.wave(post).exits(1).says("a ticket d already");
    let counts = |project: &str| {
        let snapshot = world.wave(&format!("dep show --project {project} --wave 0")).json();
        ["inbound", "outbound"].map(|end| snapshot[end].as_array().unwrap().len())
    };
    assert_eq!((counts("app"), counts("lib")), ([0, 1], [1, 0]));
    let paths = world.wave("dep render").json();
    assert!(
        std::fs::read_to_string(paths["markdownPath"].as_str().unwrap()).unwrap().contains("id=d")
    );
}
