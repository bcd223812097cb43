//! An agent acts only as itself, and only on what is its own.

use serde_json::json;

use super::until;
use crate::support::world::World;

/// Runs each command inside A2 while A1's blocker `b` is open, and returns what A2 was told.
fn tried_by_an_agent(prefix: &str, commands: &[&str]) -> (World, Vec<String>) {
    let tries: String = commands
        .iter()
        .map(|it| format!("{prefix} wave {it} 2>> told; echo \"exit $?\" >> codes\n"))
        .collect();
    let world = World::with_team(&[
        (
            "A1",
            "wave coord post --id b --kind blocker --priority urgent --summary broken; touch posted",
            "",
        ),
        ("A2", &format!("{}\n{tries}", until("posted")), ""),
    ]);
    world.launch("").exits(43).says("blocker-open");
    assert_eq!(world.read("codes"), "exit 1\n".repeat(commands.len()));
    let told = world.read("told").lines().map(String::from).collect();
    (world, told)
}

#[test]
fn an_agent_cannot_close_or_downgrade_anothers_blocker() {
    let (world, told) = tried_by_an_agent(
        "",
        &[
            "control task act resolve --id b",
            "coord act dismiss --id b",
            "control task act mark-advisory --id b",
            "control task act reassign --id b --to A2",
            "control task act resolve --id b --agent A1",
            "coord post --id b --kind blocker --status resolved --summary fine",
        ],
    );
    assert!(told.iter().all(|line| line.contains("is refused")), "{told:?}");
    assert_eq!(
        (&world.record("b")["status"], &world.record("b")["blocking"]),
        (&json!("open"), &json!(true))
    );
    let refusals = world.logged("--type request-refused");
    assert_eq!(refusals.iter().filter(|event| event["actor"] == "agent:A2").count(), told.len());
}

#[test]
fn an_agent_cannot_act_as_the_operator_even_without_its_variables() {
    let commands = [
        "coord post --agent operator --kind decision --summary approved",
        "control task create --kind decision --summary approved",
        "control task act resolve-policy --id b",
        "control task act answer --id b --response yes",
        "control proof register --agent A2 --artifact runs --authoritative",
        "control rerun request --agent A1",
        "launch",
        "log",
    ];
    let (world, told) = tried_by_an_agent("env -i PATH=$PATH", &commands);
    assert!(told.iter().all(|line| line.contains("is refused")), "{told:?}");
    assert_eq!(world.logged("--type request-refused").len(), commands.len());
    assert!(world.logged("").iter().all(|event| event["actor"] != "operator"));
}

#[test]
fn the_author_and_the_assignee_may_close_and_the_log_says_who_did() {
    let ask = "wave coord post --id r --kind request --target agent:A2 --summary help
        wave coord post --id b --kind blocker --priority urgent --summary broken
        wave control task act resolve --id b; touch posted";
    let answer = format!("{}; wave control task act resolve --id r --detail done", until("posted"));
    let world = World::with_team(&[("A1", ask, ""), ("A2", &answer, "")]);
    world.launch("").exits(0);
    let closed_by = |id: &str| {
        let events = world.logged("--type record-written");
        events.into_iter().rfind(|event| event["data"]["id"] == id).unwrap()["actor"].clone()
    };
    assert_eq!((closed_by("b"), closed_by("r")), (json!("agent:A1"), json!("agent:A2")));
}

#[test]
fn one_of_two_assignees_closes_only_its_own_share() {
    let ask = "wave coord post --id r --kind request --target agent:A2 --target agent:A3 --summary help; touch posted";
    let answer = format!("{}; wave control task act resolve --id r", until("posted"));
    let world = World::with_team(&[("A1", ask, ""), ("A2", &answer, ""), ("A3", "true", "")]);
    world.launch("--max-retries-per-wave 0").exits(1).says("A3 has not answered");
    let owing = world.status()["helperAssignments"].clone();
    assert_eq!(
        owing.as_array().unwrap().iter().map(|it| &it["assignedAgentId"]).collect::<Vec<_>>(),
        ["A3"]
    );
}

#[test]
fn a_bystander_cannot_close_an_assignment_by_policy() {
    let ask =
        "wave coord post --id r --kind request --target agent:A2 --summary help; touch posted";
    let meddle = format!(
        "{}; wave coord post --kind resolved-by-policy --depends-on r --summary done 2> told; true",
        until("posted")
    );
    let world = World::with_team(&[("A1", ask, ""), ("A2", "true", ""), ("A3", &meddle, "")]);
    world.launch("--max-retries-per-wave 0").exits(1).says("helper-assignment-open");
    assert!(world.read("told").contains("neither its author nor its assignee"));
}

#[test]
fn a_check_may_read_but_not_write() {
    let world = World::new();
    let wave = env!("CARGO_BIN_EXE_wave");
    let check =
        format!("{wave} control status && ! {wave} coord post --kind decision --summary approved");
    world.wave_file(0, &[&check], &[world.agent("A1", "true", "")]);
    world.launch("").exits(0);
    assert_eq!(world.logged("--type request-refused")[0]["actor"], "check");
}

#[test]
fn a_bystander_can_neither_answer_a_clarification_nor_acknowledge_it() {
    let ask =
        "wave coord post --id c --kind clarification-request --summary 'Drop it?'; touch posted";
    let meddle = format!(
        "{}; wave coord post --kind request --status resolved --depends-on c --summary yes --detail 'drop it'
        wave coord post --kind ack --depends-on escalation-c --summary seen",
        until("posted")
    );
    let world = World::with_team(&[("A1", ask, ""), ("A2", &meddle, "")]);
    world.launch("").exits(43).says("human-feedback-open");
    assert_eq!(world.record("escalation-c")["status"], "open");
}

#[test]
fn an_assignee_can_neither_take_over_an_escalation_nor_reopen_what_is_closed() {
    let tries =
        "wave control task act escalate --id t; wave control task act dismiss --id escalation-t
        wave coord post --id escalation-u --kind claim --summary mine
        wave control task act start --id old; wave control task act resolve --id t";
    let world = World::with_team(&[("A1", tries, "")]);
    for id in ["t", "old"] {
        world
            .wave(&format!("control task create --id {id} --kind blocker --target A1 --summary x"))
            .exits(0);
    }
    world.wave("control task act cancel --id old").exits(0);
    world.wave("control task act escalate --id t").exits(0);
    world.launch("").exits(43);
    let statuses =
        ["t", "escalation-t", "escalation-u", "old"].map(|id| world.record(id)["status"].clone());
    assert_eq!(json!(statuses), json!(["resolved", "open", null, "cancelled"]));
}
