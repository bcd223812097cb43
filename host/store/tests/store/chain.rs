//! The hash chain, and what a later `wave` may have written.

use wave_engine::Event;
use wave_store::{Error, Filter, Selection, Store};

use crate::support::{Log, append, blocker, wave, written};

#[test]
fn events_come_back_in_order_as_they_were_written() {
    let awkward = blocker("\"; DROP TABLE events; -- \u{0} größe\n");
    let events = [Event::LaunchStarted(Default::default()), written(awkward.clone())];
    let log = Log::new();
    append(&mut log.open(), &events);

    let (store, mut read) = (log.open(), Vec::new());
    store.scan(&Filter::default(), |entry| entry.event().map(|event| read.push(event))).unwrap();
    assert_eq!(read, events);
    assert_eq!(store.record(&wave(0), &awkward.id).unwrap(), Some(awkward));
    assert_eq!((store.verify().unwrap(), store.head().unwrap()), (2, 2));
}

#[test]
fn any_change_to_an_event_is_found_and_placed() {
    let changes = [
        "UPDATE events SET at = 2 WHERE seq = 2",
        "UPDATE events SET actor = 'agent:A1' WHERE seq = 2",
        "UPDATE events SET lane = 'other' WHERE seq = 2",
        "UPDATE events SET wave = 1 WHERE seq = 2",
        "UPDATE events SET type = 'gap-forwarded' WHERE seq = 2",
        "UPDATE events SET version = 0 WHERE seq = 2",
        "UPDATE events SET data = replace(data, 'open', 'resolved') WHERE seq = 2",
        "UPDATE events SET data = data || ' ' WHERE seq = 2",
        "UPDATE events SET actor = 'operatord', lane = 'efault/main' WHERE seq = 2",
        "UPDATE events SET hash = zeroblob(32) WHERE seq = 2",
        "UPDATE events SET hash = x'00' WHERE seq = 2",
        "UPDATE events SET wave = -1 WHERE seq = 2",
        "DELETE FROM events WHERE seq = 2",
        "DELETE FROM events WHERE seq >= 2",
        "DELETE FROM events WHERE seq = 2; UPDATE events SET seq = 2 WHERE seq = 3",
    ];
    for change in changes {
        let log = Log::of(&["a", "b", "c"]);
        log.tamper(change);
        let verdict = log.open().verify();
        assert!(matches!(verdict, Err(Error::Altered { seq: 2 })), "{change}: {verdict:?}");
    }
}

#[test]
fn a_newer_format_is_refused() {
    let log = Log::of(&["a"]);
    log.tamper("PRAGMA user_version = 2");
    assert_eq!(
        Store::open(log.0.path()).unwrap_err().to_string(),
        "the event log has version 2, and this wave reads up to 1; upgrade wave"
    );
}

#[test]
fn a_newer_payload_is_refused_by_every_reader() {
    let log = Log::of(&["a"]);
    let mut store = log.open();
    let launch = [Event::PlanRecorded(Box::default()), Event::LaunchStarted(Default::default())];
    append(&mut store, &launch);
    log.tamper("UPDATE events SET version = 2");
    let errors = [
        store.plan(&wave(0)).err(),
        store.state(&wave(0)).err(),
        store.record(&wave(0), "a").err(),
        store.records(&wave(0), Selection::Blocking).err(),
        store.rebuild().err(),
    ];
    for error in errors {
        assert!(matches!(error, Some(Error::TooNew { found: 2, known: 1, .. })), "{error:?}");
    }
}
