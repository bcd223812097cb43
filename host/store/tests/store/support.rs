//! A log in a folder of its own, and events to put into it.

use rusqlite::Connection;
use tempfile::TempDir;
use wave_engine::{Event, Kind, Record, Time};
use wave_store::{Appended, Guard, Scope, Store};

pub(crate) struct Log(pub(crate) TempDir);

impl Log {
    /// A folder that has no database yet.
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A log with one blocker for each id, in wave 0.
    pub(crate) fn of(ids: &[&str]) -> Self {
        let log = Self::new();
        append(&mut log.open(), &ids.iter().map(|id| written(blocker(id))).collect::<Vec<_>>());
        log
    }

    pub(crate) fn open(&self) -> Store {
        Store::open(self.0.path()).unwrap()
    }

    /// Changes the database behind the store's back.
    pub(crate) fn tamper(&self, sql: &str) {
        Connection::open(self.0.path().join(Store::FILE)).unwrap().execute_batch(sql).unwrap();
    }
}

pub(crate) fn wave(number: u32) -> Scope {
    Scope { lane: "default/main".into(), wave: number }
}

pub(crate) fn blocker(id: &str) -> Record {
    Record::new(id, Kind::Blocker, "main", 0, Time::from_millis(1))
}

pub(crate) fn written(record: Record) -> Event {
    Event::RecordWritten(Box::new(record))
}

pub(crate) fn try_append(
    store: &mut Store,
    scope: &Scope,
    events: &[Event],
    guard: Guard,
) -> Appended {
    store.append(scope, "operator", Time::from_millis(1), events, guard).unwrap()
}

pub(crate) fn append(store: &mut Store, events: &[Event]) {
    assert_eq!(try_append(store, &wave(0), events, Guard::None), Appended::Yes);
}
