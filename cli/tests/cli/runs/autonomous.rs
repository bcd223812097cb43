use super::held;
use crate::support::world::{Background, World};

#[test]
fn it_goes_past_a_question_that_does_not_block_and_stops_at_one_that_does() {
    let world = World::new();
    world.counted_wave(0, "wave coord post --kind human-feedback --summary 'Tabs?' --severity advisory --blocking false");
    (1..3).for_each(|wave| world.counted_wave(wave, ""));
    world
        .wave(
            "coord post --wave 2 --agent W2 --kind human-feedback --id q --summary 'Which region?'",
        )
        .exits(0);
    let stopped = world.wave("autonomous").exits(1).says("[autonomous] wave 1: completed");
    let stopped = stopped.says("Which region?").says("task act answer --lane main --wave 2 --id q");
    assert!(!stopped.stdout.contains("Tabs?"));
    assert_eq!(world.times_run("W2"), 0);

    world.wave("control task act answer --wave 2 --id q --response eu").exits(0);
    world.wave("autonomous").exits(0).says("[autonomous] every wave is complete");
    assert_eq!(["W0", "W1", "W2"].map(|id| world.times_run(id)), [1, 1, 1]);

    world.wave("coord post --wave 0 --kind human-escalation --summary 'Too late?'").exits(0);
    world.wave("autonomous").exits(1).says("stopped at wave 0").says("Too late?");
}

#[test]
fn it_stops_for_required_work_that_the_lane_owes() {
    let world = World::new();
    world.counted_wave(0, "");
    world.wave("dep post --owner-lane main --requester-lane docs --owner-wave 0 --requester-wave 0 --agent D1 --summary 'Publish the schema' --required").exits(0);
    world.wave("autonomous").exits(1).says("Publish the schema");
    assert_eq!(world.times_run("W0"), 0);
}

#[test]
fn a_wave_is_launched_as_often_as_allowed_and_then_explained() {
    let world = World::new();
    world.counted_wave(0, "test $(wc -l < runs-W0) -ge 2 || exit 3");
    world.counted_wave(1, "exit 3");
    world.counted_wave(2, "");
    let stopped =
        world.wave("autonomous --max-attempts-per-wave 2 --max-retries-per-wave 0").exits(1);
    stopped.says("stopped at wave 1").says("Wave 1 failed").says("wave-1-1-w1.log");
    assert_eq!(["W0", "W1", "W2"].map(|id| world.times_run(id)), [2, 2, 0]);
}

#[test]
fn a_launch_that_never_began_shows_its_reason() {
    let world = World::new();
    world.counted_wave(0, "");
    world.wave("autonomous --executor local").exits(1).says("refuses it");
    world
        .wave("autonomous --force-executor claude")
        .exits(1)
        .says("nothing on this machine can start");
}

#[test]
fn killed_and_started_again_it_waits_for_its_run() {
    let world = World::new();
    world.counted_wave(0, &held("it"));
    world.counted_wave(1, "");
    let first = Background::start(&mut world.command("autonomous"));
    world.wait_for_file("at-it");
    drop(first);
    let second = Background::start(&mut world.command("autonomous --dashboard"));
    world.release("it");
    second.finish().exits(0).says("=== Wave 1");
    assert_eq!(world.wave("status").stdout.lines().count(), 2);
    assert_eq!(world.times_run("W0"), 1);
}

#[test]
fn a_mistake_in_the_last_wave_is_found_before_the_first_runs() {
    let world = World::new();
    world.counted_wave(0, "");
    world.write("docs/plans/waves/wave-1.md", "## Agent W1: No prompt\n");
    world.wave("autonomous").exits(1).says("wave-1.md");
    assert_eq!(world.times_run("W0"), 0);

    let ask = "coord post --wave 0 --kind human-feedback --id q --summary 'Tabs?' --blocking false";
    world.wave(ask).exits(0);
    world.wave("autonomous --end-wave 0").exits(0).says("wave 0: q is pending: Tabs?");
}
