//! Counts SQLite's instructions, to show that a post or a status scans nothing that grows.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use wave_engine::{Event, Kind, Record, Status, Tally, Time};

use crate::{Appended, Filter, Guard, Result, Scope, Selection, Store};

fn scope() -> Scope {
    Scope { lane: "default/main".into(), wave: 0 }
}

fn written(id: &str, kind: Kind, status: Status) -> Event {
    let record = Record::new(id, kind, "main", 0, Time::default());
    Event::RecordWritten(Box::new(Record { status, ..record }))
}

/// The instructions that `work` takes after a history of this many resolved requests.
fn cost(history: usize, work: fn(&mut Store) -> Result<()>) -> u64 {
    let mut store = Store::in_memory().unwrap();
    let mut events = vec![
        Event::PlanRecorded(Box::default()),
        Event::LaunchStarted(Default::default()),
        written("question", Kind::HumanFeedback, Status::Open),
    ];
    events.extend((0..history).map(|n| written(&n.to_string(), Kind::Request, Status::Resolved)));
    let appended = store.append(&scope(), "test", Time::default(), &events, Guard::None);
    assert_eq!(appended.unwrap(), Appended::Yes);

    let steps = Arc::new(AtomicU64::new(0));
    let counter = Arc::clone(&steps);
    let count = move || {
        counter.fetch_add(1, Ordering::Relaxed);
        false
    };
    store.connection.progress_handler(1, Some(count)).unwrap();
    work(&mut store).unwrap();
    steps.load(Ordering::Relaxed)
}

fn growth(work: fn(&mut Store) -> Result<()>) -> u64 {
    cost(500, work) - cost(20, work)
}

#[test]
fn a_post_costs_the_same_after_any_history() {
    let post = |store: &mut Store| {
        let (scope, head) = (scope(), store.head()?);
        store.identity()?;
        store.record(&scope, "7")?;
        store.records(&scope, Selection::Open)?;
        let events = [written("7", Kind::Request, Status::Open)];
        for guard in [Guard::WaveUnchangedSince(head), Guard::RecordsUnchangedSince(head + 1)] {
            let appended = store.append(&scope, "test", Time::default(), &events, guard)?;
            assert_eq!(appended, Appended::Yes);
        }
        store.scan(&Filter::of(&scope, head), |_| Ok(()))
    };
    assert_eq!(growth(post), 0);
}

#[test]
fn a_status_costs_the_same_after_any_history() {
    let status = |store: &mut Store| {
        let scope = scope();
        store.waves(&scope.lane)?;
        store.plan(&scope)?;
        store.state(&scope)?;
        for selection in [Selection::Blocking, Selection::Human, Selection::OtherTasks(10)] {
            store.records(&scope, selection)?;
        }
        store.tally(&scope, &Tally::Tasks).map(drop)
    };
    assert_eq!(growth(status), 0);
}

#[test]
fn the_count_does_notice_a_scan() {
    assert!(growth(|store| store.records(&scope(), Selection::All).map(drop)) > 480);
}
