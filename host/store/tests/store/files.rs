//! The database's files: creating them, sharing them and keeping them small.

use std::collections::BTreeSet;
use std::sync::Barrier;
use std::{fs, thread};

use wave_engine::{Event, Record};
use wave_store::{Error, Selection, Store};

use crate::support::{Log, append, blocker, wave, written};

fn large(id: &str) -> Event {
    written(Record { detail: "x".repeat(60_000), ..blocker(id) })
}

#[test]
fn sixteen_writers_from_a_cold_start_are_each_stored_once() {
    let (log, start) = (Log::new(), Barrier::new(16));
    let write = |writer| {
        start.wait();
        (0..4).for_each(|post| append(&mut log.open(), &[large(&format!("{writer}-{post}"))]));
    };
    thread::scope(|threads| (0..16).for_each(|writer| drop(threads.spawn(move || write(writer)))));

    let store = log.open();
    let records = store.records(&wave(0), Selection::All).unwrap();
    let whole = records.iter().filter(|record| record.detail.len() == 60_000);
    assert_eq!(whole.map(|record| &record.id).collect::<BTreeSet<_>>().len(), 64);
    assert_eq!(store.verify().unwrap(), 64);
}

#[test]
fn the_write_ahead_file_stays_small_across_short_connections() {
    for has_launcher in [false, true] {
        let log = Log::new();
        let _launcher = has_launcher.then(|| log.open());
        for post in 0..40 {
            append(&mut log.open(), &[large(&post.to_string())]);
            let size = fs::metadata(log.0.path().join("events.db-wal")).unwrap().len();
            assert!(size <= 512 * 1024, "{size} bytes after {post} posts");
        }
        assert_eq!(log.open().verify().unwrap(), 40);
    }
}

#[test]
fn deleting_the_database_starts_an_empty_log() {
    let log = Log::of(&["a", "b"]);
    fs::remove_file(log.0.path().join(Store::FILE)).unwrap();
    let store = log.open();
    assert_eq!(store.verify().unwrap(), 0);
    assert_eq!(store.records(&wave(0), Selection::All).unwrap(), []);
}

#[test]
fn a_restored_backup_takes_a_write_while_it_is_read() {
    let (log, backup) = (Log::of(&["a"]), Log::new());
    log.tamper(&format!("VACUUM INTO '{}'", backup.0.path().join(Store::FILE).display()));
    let read_across_a_write = |reader: &Store| {
        let before = reader.head()?;
        append(&mut backup.open(), &[written(blocker("b"))]);
        Ok::<_, Error>((before, reader.head()?))
    };
    assert_eq!(backup.open().consistently(read_across_a_write).unwrap(), (1, 1));
    assert_eq!(backup.open().verify().unwrap(), 2);
}

#[test]
fn the_folder_is_made_and_ignores_itself() {
    let log = Log::new();
    let folder = log.0.path().join(".wave/state");
    assert!(Store::open(&folder).unwrap().is_saved());
    assert_eq!(fs::read_to_string(folder.join(".gitignore")).unwrap(), "*\n");
}

#[test]
fn a_file_that_is_no_database_is_named_and_left_alone() {
    let log = Log::new();
    let path = log.0.path().join(Store::FILE);
    fs::write(&path, "notes").unwrap();
    let error = Store::open(log.0.path()).unwrap_err();
    assert!(matches!(&error, Error::Open { path: named, .. } if *named == path), "{error}");
    assert_eq!(fs::read_to_string(path).unwrap(), "notes");
}
