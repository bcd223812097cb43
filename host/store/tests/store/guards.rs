//! Appends that rest on what was read before.

use wave_engine::Event;
use wave_store::Appended::{Overtaken, Yes};
use wave_store::{Error, Guard};

use crate::support::{Log, append, blocker, try_append, wave, written};

#[test]
fn a_record_guard_minds_only_the_records_being_written() {
    let log = Log::of(&["a", "b"]);
    let mut store = log.open();
    let mut write = |number, ids: &[&str]| {
        let events: Vec<_> = ids.iter().map(|id| written(blocker(id))).collect();
        try_append(&mut store, &wave(number), &events, Guard::RecordsUnchangedSince(1))
    };
    assert_eq!(write(0, &["new", "b"]), Overtaken);
    assert_eq!(write(0, &["new", "a"]), Yes);
    assert_eq!(write(0, &["new"]), Overtaken);
    assert_eq!(write(1, &["b"]), Yes);
    assert_eq!(store.head().unwrap(), 5);
}

#[test]
fn a_wave_guard_minds_any_event_of_that_wave() {
    let log = Log::of(&["a"]);
    let (mut store, events) = (log.open(), [Event::LaunchStarted(Default::default())]);
    let mut write =
        |number| try_append(&mut store, &wave(number), &events, Guard::WaveUnchangedSince(1));
    assert_eq!([write(1), write(0), write(0)], [Yes, Yes, Overtaken]);
}

#[test]
fn an_append_that_fails_midway_leaves_nothing() {
    let log = Log::of(&["a"]);
    log.tamper(
        "CREATE TRIGGER refuse BEFORE INSERT ON events WHEN new.seq = 3
         BEGIN SELECT raise(ABORT, 'no room'); END",
    );
    let (mut store, events) = (log.open(), [written(blocker("b")), written(blocker("c"))]);
    let refused = store.append(&wave(0), "operator", Default::default(), &events, Guard::None);
    assert_eq!(refused.unwrap_err().to_string(), "cannot use the event log: no room");
    assert_eq!((store.verify().unwrap(), store.record(&wave(0), "b").unwrap()), (1, None));
}

#[test]
fn consistent_reads_do_not_see_a_write_between_them() {
    let log = Log::of(&["a"]);
    let reader = log.open();
    let heads = reader.consistently(|store| {
        let before = store.head()?;
        append(&mut log.open(), &[written(blocker("b"))]);
        Ok::<_, Error>((before, store.head()?))
    });
    assert_eq!((heads.unwrap(), reader.head().unwrap()), ((1, 1), 2));
}
