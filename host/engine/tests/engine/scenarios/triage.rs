//! Clarifications and their timers, within one attempt.

use std::time::Duration;

use wave_engine::{AgentStart, Event, Kind, Status, Step};

use super::wave;
use crate::world::{Conduct, World};

/// Runs the launch, with agents that take an hour and answer nothing, until `minutes` have passed.
fn pass_time(world: &mut World, minutes: u64) {
    let until = world.state.launch.as_ref().unwrap().started_at + Duration::from_mins(minutes);
    let mut cast = |_: &AgentStart| (Conduct::IgnoresRequests, Duration::from_hours(1));
    loop {
        let decision = world.decide();
        if matches!(decision.step, Step::Wait(next) if next.is_none_or(|next| next > until)) {
            return;
        }
        world.perform(decision, &mut cast).unwrap();
    }
}

/// A running wave in which A1 has asked this, where `A2's file` stands for the path that A2 owns.
fn asking(ids: &str, words: &str) -> World {
    let mut world = wave(ids).world;
    let words = words.replace("A2's file", &world.plan.wave.agent("A2").unwrap().owned_paths[0]);
    world.launch();
    world.ask("A1", &words);
    world
}

/// Whom each follow-up or escalation went to, and how it stands.
fn chain(world: &World) -> Vec<String> {
    let linked = world.coordination.records().filter(|it| it.awaited_clarification().is_some());
    let mut linked: Vec<_> = linked.collect();
    linked.sort_by_key(|record| record.created_at);
    linked.iter().map(|it| format!("{} {} {}", it.kind, it.targets[0], it.status)).collect()
}

#[test]
fn a_silent_owner_is_asked_twice_and_then_a_person_is() {
    let mut world = asking("A1 A2", "Is A2's file final?");
    pass_time(&mut world, 4);
    assert_eq!(chain(&world), ["request agent:A2 open"]);
    pass_time(&mut world, 5);
    assert_eq!(chain(&world), ["request agent:A2 superseded", "request agent:A2 open"]);
    pass_time(&mut world, 45);
    assert_eq!(
        chain(&world)[1..],
        ["request agent:A2 superseded", "human-escalation agent:A1 open"]
    );
    assert_eq!(world.state.overdue.unanswered.len(), 1);
}

#[test]
fn an_acknowledged_follow_up_is_left_alone() {
    let mut world = asking("A1 A2", "Is A2's file final?");
    pass_time(&mut world, 1);
    let follow_up = world.coordination.blocking(Kind::Request).next().unwrap();
    world.append(Event::RecordWritten(Box::new(
        follow_up.moved_to(Status::Acknowledged, world.now),
    )));
    pass_time(&mut world, 45);
    assert_eq!(chain(&world), ["request agent:A2 acknowledged"]);
}

#[test]
fn a_steward_is_not_timed_before_its_stage() {
    let mut world = asking("A1 A2 A0", "Will this pass the gate?");
    pass_time(&mut world, 45);
    assert_eq!(chain(&world), ["request agent:A0 open"]);
}

#[test]
fn keywords_are_whole_words_and_point_only_to_agents_of_the_wave() {
    for (ids, words) in
        [("A1 A2 A0", "Who will investigate?"), ("A1 A2", "Will this pass the gate?")]
    {
        let mut world = asking(ids, words);
        pass_time(&mut world, 1);
        assert_eq!(chain(&world), ["human-escalation agent:A1 open"], "{words}");
    }
}
