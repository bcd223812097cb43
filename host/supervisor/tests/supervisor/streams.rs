//! Input and output.

use std::fs;

use serde_json::json;
use wave_supervisor::*;

use crate::world::*;

#[test]
fn the_streams_stay_apart_and_keep_their_last_unfinished_lines() {
    let world = World::new();
    let job = world.start(&world.spec(r"printf 'o'; printf 'e1\ne2' >&2; printf '1\r\n\no2'"));
    assert_eq!(world.follow(&job).value["lines"], 5);
    assert_eq!([kept(&job, "stdout"), kept(&job, "stderr")], ["o1\r\n\no2", "e1\ne2"]);
}

#[test]
fn stdin_is_closed_when_there_is_no_input() {
    let world = World::new();
    assert_eq!(world.run(&world.spec("cat; echo ended")).1, "ended\n");
}

#[test]
fn a_huge_prompt_is_delivered_while_the_program_writes_and_then_stdin_closes() {
    let world = World::new();
    let prompt: String = (0..400_000).map(|number| format!("line {number}\n")).collect();
    fs::write(world.path("prompt"), &prompt).unwrap();
    let with_prompt = |script| JobSpec { stdin: Some("../prompt".into()), ..world.spec(script) };

    let (exit, echoed) = world.run(&with_prompt("cat"));
    assert!(exit.succeeded() && echoed == prompt);
    for deaf in ["true", "exec <&-; sleep 0.05"] {
        assert!(world.run(&with_prompt(deaf)).0.succeeded(), "{deaf}");
    }
}

#[test]
fn the_observer_can_hold_a_conversation() {
    let world = World::new();
    fs::write(world.path("prompt"), "hello\n").unwrap();
    let mut spec = world
        .spec(r"read a; echo '!ping'; read b; printf '!ping\n!close\n!ping\n'; echo $a $b $(cat)");
    spec.stdin = Some(world.path("prompt"));
    spec.keep_stdin_open = true;
    assert_eq!(world.run(&spec).1.lines().last(), Some("hello pong pong"));
}

#[test]
fn a_line_over_the_limit_is_skipped_and_reported() {
    let world = World::new();
    let line = |length| format!("head -c {length} /dev/zero; echo");
    let (exit, output) =
        world.run(&world.spec(&format!("{}; {}; echo after", line(MAX_LINE + 1), line(MAX_LINE))));
    assert_eq!(exit.value["skipped"], json!([MAX_LINE + 1]));
    assert_eq!(output.lines().map(str::len).collect::<Vec<_>>(), [MAX_LINE, 5]);
}

#[test]
fn a_program_that_closes_its_output_runs_on() {
    let world = World::new();
    let (exit, _) = world.run(&world.spec("exec >&- 2>&-; sleep 0.05; exit 4"));
    assert_eq!(exit.status, Some(ExitStatus::Code(4)));
}

#[test]
fn an_observer_that_fails_stops_the_job() {
    let world = World::new();
    for (script, error) in [
        ("echo '!fail'; sleep 600", "as ordered"),
        ("echo '!panic'; sleep 600", "panicked: as ordered"),
        ("printf '!fail'", "as ordered"),
    ] {
        let (exit, _) = world.run(&world.spec(script));
        assert_eq!((exit.cause, exit.error.as_deref()), (Cause::ObserverFailed, Some(error)));
        assert_eq!(exit.value["cause"], "observer-failed");
    }
}

#[test]
fn even_part_of_a_line_counts_as_output() {
    let world = World::new();
    let script = format!("{AWAIT_RELEASE}; while :; do printf .; sleep 0.01; done");
    let job = world.start(&world.spec(&script));
    assert_eq!(job.last_output(), None);

    world.release();
    until("output", || job.last_output().is_some());
    let first = job.last_output();
    until("more output", || job.last_output() > first);
}
