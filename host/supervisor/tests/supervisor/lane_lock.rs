use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, process, thread};

use serde_json::{Value, json};
use tempfile::tempdir;
use wave_supervisor::*;

use crate::world::hold;

fn acquire(dir: &Path) -> Result<LaneLock, LockError> {
    LaneLock::acquire(dir, "main", "launch")
}

#[test]
fn a_second_launcher_is_told_who_holds_the_lane_until_that_one_dies() {
    let dir = tempdir().unwrap();
    let mut first = hold(&["lock", dir.path().to_str().unwrap()]);
    let refusal = acquire(dir.path()).unwrap_err().to_string();
    assert!(
        refusal.starts_with(&format!("another launcher (pid {}, started 2", first.id())),
        "{refusal}"
    );
    assert!(LaneLock::holder(dir.path()).unwrap().is_alive());

    first.kill().unwrap();
    first.wait().unwrap();
    assert!(!LaneLock::holder(dir.path()).unwrap().is_alive());
    let lock = acquire(dir.path()).unwrap();
    assert_eq!(LaneLock::holder(dir.path()).unwrap().pid, process::id());
    drop(lock);
    assert_eq!(LaneLock::holder(dir.path()), None);
}

#[test]
fn the_file_is_what_wave_js_expects_and_deleting_it_frees_nothing() {
    let dir = tempdir().unwrap();
    let file = dir.path().join("launcher.lock");
    let _lock = acquire(dir.path()).unwrap();
    assert!(acquire(dir.path()).is_err());

    let written: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    assert_eq!(
        [&written["lane"], &written["pid"], &written["mode"]],
        [&json!("main"), &json!(process::id()), &json!("launch")]
    );
    assert!(
        written["startedAt"].is_string()
            && written["argv"].is_array()
            && written["cwd"].is_string()
    );

    fs::remove_file(file).unwrap();
    assert!(matches!(acquire(dir.path()), Err(LockError::Held { holder: None, .. })));
}

#[test]
fn only_a_file_that_names_a_live_launcher_keeps_us_out() {
    let ProcessId { pid, start_time } = ProcessId::current().unwrap();
    let of_wave_js = |pid: u32| {
        json!({"lane": "main", "pid": pid, "startedAt": "2026-01-01T00:00:00.000Z",
            "argv": ["--lane", "main"], "cwd": "/repo", "mode": "launch"})
    };
    for (contents, held) in [
        (of_wave_js(pid).to_string(), true),
        (json!({"pid": pid, "argv": "not a list"}).to_string(), true),
        (of_wave_js(1 << 30).to_string(), false),
        (json!({"pid": pid, "processStartTime": start_time - 1}).to_string(), false),
        (json!({"pid": -1}).to_string(), false),
        ("{\"lane\": ".to_owned(), false),
        (String::new(), false),
    ] {
        let dir = tempdir().unwrap();
        let file = dir.path().join("launcher.lock");
        fs::write(&file, &contents).unwrap();
        assert_eq!(acquire(dir.path()).is_err(), held, "{contents}");
        assert_eq!(fs::read_to_string(&file).ok(), held.then_some(contents));
    }
}

#[test]
fn one_of_many_rivals_wins() {
    let dir = tempdir().unwrap();
    fs::write(dir.path().join("launcher.lock"), json!({"pid": 1 << 30}).to_string()).unwrap();
    let outcomes = thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(|| acquire(dir.path()))).map(|rival| rival.join().unwrap())
    });
    assert_eq!(outcomes.iter().flatten().count(), 1);
}

#[test]
fn asking_who_holds_the_lane_never_keeps_a_launcher_out() {
    let dir = tempdir().unwrap();
    let done = AtomicBool::new(false);
    let refusals = thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                LaneLock::holder(dir.path());
            }
        });
        let refusals = (0..200).filter(|_| acquire(dir.path()).is_err()).count();
        done.store(true, Ordering::Relaxed);
        refusals
    });
    assert_eq!(refusals, 0);
}
