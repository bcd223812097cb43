//! Clarifications and questions to a person.

use serde_json::{Value, json};

use super::{until, world_of};
use crate::support::world::{Run, World, wait_until};

fn pending(world: &World) -> Vec<Value> {
    world.wave("feedback list --pending --json").json().as_array().unwrap().clone()
}

#[test]
fn an_answer_reruns_the_asker_alone_with_the_answer_in_its_prompt() {
    let ask =
        "grep -q 'use version 2' || wave feedback ask --question 'Which API?' --context 'v1 or v2'";
    let world = World::with_team(&[("A1", ask, ""), ("A2", "true", "")]);
    world.launch("").exits(43).says("human-feedback-open").says("Which API?");
    let question = pending(&world).remove(0);
    let id = question["id"].as_str().unwrap();
    world.wave("feedback list").says(id);
    world
        .wave(&format!("feedback respond --id {id} --response 'use version 2' --operator ada"))
        .exits(0);
    world.wave(&format!("feedback respond --id {id} --response again")).exits(1).says("--force");
    assert_eq!(
        world.read_json(question["__filePath"].as_str().unwrap())["response"]["operator"],
        "ada"
    );
    world.launch("").exits(0);
    assert_eq!(world.who_ran(), "A1 A1 A2");
}

#[test]
fn an_agent_can_wait_for_its_answer() {
    let world =
        World::with_team(&[("A1", "wave feedback ask --question 'Go on?' --wait > heard", "")]);
    let launch = world.start_launch("");
    wait_until("the question", || !pending(&world).is_empty());
    let id = pending(&world)[0]["id"].as_str().unwrap().to_owned();
    world.wave(&format!("control task act answer --id {id} --response 'yes, go on'")).exits(0);
    launch.finish().exits(0);
    assert!(world.read("heard").ends_with("answered by human-operator\nyes, go on\n"));
    assert_eq!(world.who_ran(), "A1");
}

#[test]
fn a_wait_that_times_out_leaves_the_question_queued() {
    let world = world_of([("A1", vec![])]);
    world
        .wave("feedback ask --agent A1 --question 'Anyone?' --wait --timeout-seconds 0.1")
        .exits(1)
        .says("stays in the queue");
    let listed = Run::of(world.program(env!("CARGO_BIN_EXE_wave-feedback")).arg("list"));
    listed.exits(0).says("Anyone?");
}

#[test]
fn a_downgraded_question_stays_open_and_lets_the_wave_close() {
    let world = World::with_team(&[("A1", "true", "")]);
    let id = world
        .wave("control task create --agent A1 --kind human-input --summary 'Name?'")
        .json()["id"]
        .clone();
    world.wave(&format!("control task act mark-advisory --id {id}")).exits(0);
    world.launch("").exits(0);
    assert_eq!(pending(&world).len(), 1);
}

#[test]
fn a_clarification_goes_to_the_owner_of_the_file_within_the_attempt() {
    let ask =
        "wave coord post --id c --kind clarification-request --summary 'Is A2/schema.sql final?'";
    let reply = "until wave control task act resolve --id route-c-1 --detail 'It is final.'; do sleep 0.02; done";
    let world = World::with_team(&[("A1", ask, ""), ("A2", reply, "")]);
    world.launch("--max-retries-per-wave 0").exits(0);
    let settled = world.record("c");
    assert_eq!(
        (&settled["status"], &settled["answer"]["text"]),
        (&json!("resolved"), &json!("It is final."))
    );
}

#[test]
fn an_earlier_decision_answers_a_clarification() {
    let decide = "wave coord post --kind decision --summary 'page size' --detail 'It is capped at 200.'; touch decided";
    let ask = format!(
        "{}; wave coord post --id c --kind clarification-request --summary 'What is the page size?'",
        until("decided")
    );
    let world = World::with_team(&[("A1", &ask, ""), ("A2", decide, "")]);
    world.launch("").exits(0);
    assert_eq!(world.record("c")["answer"]["text"], "It is capped at 200.");
    assert_eq!(world.record("triage-c-policy")["kind"], "resolved-by-policy");
}

#[test]
fn a_clarification_that_no_agent_can_answer_goes_to_a_person() {
    let ask = "grep -q 'in blue' || wave coord post --id c --kind clarification-request --summary 'Investigate which colour?'";
    let world = World::with_team(&[("A1", ask, ""), ("A2", "true", "")]);
    world.launch("").exits(43).says("escalation-c");
    world.wave("feedback respond --id escalation-c --response 'in blue'").exits(0);
    assert_eq!(world.record("c")["status"], "resolved");
    world.launch("").exits(0);
    assert_eq!(world.who_ran(), "A1 A1 A2");
}

#[test]
fn an_answer_during_the_attempt_reruns_an_asker_that_has_finished() {
    let ask = "grep -q 'restore it' || wave feedback ask --question 'I dropped the table. Right?'";
    let world = World::with_team(&[("A1", ask, ""), ("A2", &until("answered"), "")]);
    let launch = world.start_launch("--max-retries-per-wave 0");
    wait_until("A1 to finish", || !world.logged("--type agent-finished").is_empty());
    let id = pending(&world)[0]["id"].clone();
    world.wave(&format!("feedback respond --id {id} --response 'No, restore it.'")).exits(0);
    world.write("answered", "");
    launch.finish().exits(0);
    assert_eq!(world.who_ran(), "A1 A1 A2");
}
