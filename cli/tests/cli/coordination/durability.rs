//! What has been acknowledged stays, and what cannot be stored is refused clearly.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};
use wave_engine::{Event, Kind, Record, Time};
use wave_store::{Appended, Guard, Scope, Store};

use super::world_of;
use crate::support::world::{Background, Run, STATE, World};

fn one_agent() -> World {
    world_of([("A1", vec![])])
}

fn exported_ids(world: &World) -> Vec<String> {
    let lines = world.read(&format!("{STATE}/coordination/wave-0.jsonl"));
    lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["id"].as_str().unwrap().into())
        .collect()
}

#[test]
fn sixteen_writers_each_store_their_record_once() {
    let world = one_agent();
    let detail = "x".repeat(60_000);
    let post = |n| {
        Background::start(&mut world.command(&format!(
            "coord post --id r{n} --kind evidence --summary s --detail {detail}"
        )))
    };
    let posts: Vec<_> = (0..16).map(post).collect();
    posts.into_iter().for_each(|post| drop(post.finish().exits(0)));
    let ids = exported_ids(&world);
    assert_eq!((ids.len(), BTreeSet::from_iter(&ids).len()), (17, 17), "the sixteen and one seed");
    assert_eq!(world.logged("--type record-written").len(), 17);
    world.wave("log verify").exits(0).says("the chain holds");
}

#[test]
fn an_export_that_is_torn_or_deleted_is_repaired() {
    let world = one_agent();
    let (post, path) = (
        |id: &str| world.wave(&format!("coord post --id {id} --kind claim --summary s")).exits(0),
        format!("{STATE}/coordination/wave-0.jsonl"),
    );
    post("a");
    let whole = world.read(&path);
    world.write(&path, &whole[..whole.len() - 20]);
    post("b");
    assert_eq!(exported_ids(&world)[1..], ["a", "b"]);
    std::fs::remove_file(world.path(&path)).unwrap();
    post("c");
    assert_eq!(exported_ids(&world)[1..], ["a", "b", "c"]);
}

#[test]
fn status_lists_every_blocking_task_and_only_the_newest_others() {
    let world = one_agent();
    world.wave("coord post --id first --kind blocker --summary old").exits(0);
    let note = |n: i64| {
        let record = Record::new(format!("n{n}"), Kind::Evidence, "main", 0, Time::from_millis(n));
        Event::RecordWritten(Box::new(record))
    };
    let (scope, events) =
        (Scope { lane: "default/main".into(), wave: 0 }, (0..250).map(note).collect::<Vec<_>>());
    let appended = Store::open(&world.path(".wave/state")).unwrap().append(
        &scope,
        "test",
        Time::default(),
        &events,
        Guard::None,
    );
    assert_eq!(appended.unwrap(), Appended::Yes);
    let counts = |status: Value| {
        json!([
            status["tasks"].as_array().unwrap().len(),
            status["tasksOmitted"],
            status["tasks"][0]["taskId"]
        ])
    };
    assert_eq!(counts(world.status()), json!([201, 50, "n50"]));
    assert_eq!(counts(world.wave("control status --json --all").json()), json!([251, 0, "n0"]));
}

#[test]
fn a_record_over_the_limit_is_refused_by_name() {
    let world = one_agent();
    let artifacts =
        (0..9).flat_map(|n| ["--artifact".into(), format!("{n}{}", "x".repeat(120_000))]);
    Run::of(world.command("coord post --kind claim --summary s").args(artifacts))
        .exits(1)
        .says("limit for a record is 1 MiB");
}

#[test]
fn verify_names_the_event_that_was_altered() {
    let world = one_agent();
    world.wave("coord post --kind claim --summary 'tests fail'").exits(0);
    let seq = world.logged("--type record-written").pop().unwrap()["seq"].clone();
    // With the write-ahead file folded in, the text can be changed in place, as an editor would.
    let padding = "x".repeat(100_000);
    for _ in 0..6 {
        world.wave(&format!("coord post --kind claim --summary s --detail {padding}")).exits(0);
    }
    let path = world.path(".wave/state/events.db");
    let mut bytes = std::fs::read(&path).unwrap();
    let places: Vec<_> =
        (0..bytes.len() - 10).filter(|&at| bytes[at..].starts_with(b"tests fail")).collect();
    places.iter().for_each(|&at| bytes[at..at + 10].copy_from_slice(b"tests pass"));
    std::fs::write(path, bytes).unwrap();
    let first_mention = seq.as_u64().unwrap() - 1;
    world.wave("log verify").exits(1).says(&format!("altered at event {first_mention}"));
}

#[test]
fn log_filters_and_follows() {
    let world = one_agent();
    world.wave("coord post --id a --agent A1 --kind claim --summary first").exits(0);
    assert_eq!(world.logged("--agent A1 --type record-written").len(), 1);
    assert_eq!(world.logged("--lane other").len(), 0);
    let mut follower =
        world.command("log --follow --type record-written").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.ends_with("A1 a claim open first")));
    world.wave("coord post --kind claim --summary second").exits(0);
    assert!(lines.next().unwrap().ends_with("second"));
    follower.kill().and_then(|()| follower.wait()).unwrap();
}

#[test]
fn reading_a_workspace_that_has_never_run_leaves_no_trace() {
    let world = one_agent();
    for args in
        ["control status", "why", "coord show", "feedback list", "log", "log verify", "dep show"]
    {
        world.wave(args).exits(0);
    }
    assert!(!world.path(".wave").exists() && !world.path(".tmp").exists());
}

/// Runs a script in which `.wave` is a filesystem of 1 MiB, and `$WAVE` is the binary.
fn on_a_small_disk(world: &World, script: &str) -> Run {
    ["unshare", "mount"].iter().for_each(|tool| world.link(tool));
    let script =
        format!("mkdir .wave && mount -t tmpfs -o size=1m small .wave || exit 9\n{script}");
    Run::of(
        world
            .program("unshare")
            .args(["-rm", "sh", "-c", &script])
            .env("WAVE", env!("CARGO_BIN_EXE_wave")),
    )
    .exits(0)
}

#[test]
#[ignore = "needs unshare and mount"]
fn a_full_disk_is_named_and_loses_nothing_that_was_acknowledged() {
    let world = one_agent();
    let script = r#"n=0
        while "$WAVE" coord post --kind claim --summary note --detail "$(head -c 30000 /dev/zero | tr '\0' x)" > /dev/null
        do n=$((n + 1)); done
        mount -o remount,size=9m .wave
        [ $n -gt 3 ] && [ "$("$WAVE" coord show | grep -c 'claim/open note')" = $n ] &&
        "$WAVE" log verify && "$WAVE" coord post --kind claim --summary again"#;
    on_a_small_disk(&world, script).says("disk is full").says("the chain holds");
}

#[test]
#[ignore = "needs unshare and mount"]
fn a_read_only_state_folder_is_named_and_loses_nothing() {
    let world = one_agent();
    let script = r#""$WAVE" coord post --kind claim --summary kept > /dev/null && mount -o remount,ro .wave &&
        ! "$WAVE" coord post --kind claim --summary lost && ! "$WAVE" launch &&
        mount -o remount,rw .wave && "$WAVE" coord show && [ ! -e runs ]"#;
    let run = on_a_small_disk(&world, script).says("claim/open kept").says("readonly");
    assert!(!run.stdout.contains("lost"));
}
