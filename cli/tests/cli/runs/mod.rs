//! Runs that nobody sits in front of: signals, the queue, `autonomous` and traces.

mod attach;
mod autonomous;
mod queue;
mod recovery;
mod signals;
mod traces;
mod wrappers;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::world::{CLAIM, World, wait_until};

/// A script that counts its runs in `runs-<name>`, does `work` and claims success.
fn counted(name: &str, work: &str) -> String {
    format!("echo ran >> runs-{name}\n{work}\n{CLAIM}\n")
}

/// A script line that goes on once the test has made `go-<name>`, or its world is gone.
fn held(name: &str) -> String {
    format!("touch at-{name}; while [ ! -e go-{name} ] && [ -e agents ]; do sleep 0.05; done")
}

/// Kills a process that a run of this test started, and waits until it is dead.
fn kill(pid: &Value) {
    let pid = pid.as_i64().expect("a pid") as i32;
    kill_process(Pid::from_raw(pid).unwrap(), Signal::KILL).unwrap();
    // The first thread is a zombie while the others still hold the process's locks.
    let is_dead = |status: String| status.contains("State:\tZ") && status.contains("Threads:\t1\n");
    wait_until("the process to die", || {
        fs::read_to_string(format!("/proc/{pid}/status")).map_or(true, is_dead)
    });
}

/// Every file under a folder, with its content.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let of_entry = |path: PathBuf| match path.is_dir() {
        true => contents(&path),
        false => BTreeMap::from([(path.clone(), fs::read(path).unwrap_or_default())]),
    };
    entries.flat_map(of_entry).collect()
}

impl World {
    /// Writes a wave whose one agent, `W<number>`, does `work`.
    fn counted_wave(&self, number: u32, work: &str) {
        let id = format!("W{number}");
        self.wave_file(number, &["true"], &[self.agent(&id, &counted(&id, work), "")]);
    }

    fn times_run(&self, name: &str) -> usize {
        fs::read_to_string(self.path(&format!("runs-{name}"))).map_or(0, |it| it.lines().count())
    }

    fn release(&self, name: &str) {
        self.write(&format!("go-{name}"), "");
    }

    fn submit(&self, args: &str) -> String {
        let receipt = self.wave(&format!("submit --json {args}")).json();
        receipt["runId"].as_str().unwrap().into()
    }

    fn run_report(&self, run_id: &str) -> Value {
        self.wave(&format!("status --run-id {run_id} --json")).json()
    }

    /// Waits for a run that is to succeed.
    fn completed_run(&self, run_id: &str) -> Value {
        let run = self.wave(&format!("wait --run-id {run_id} --timeout-seconds 300 --json")).json();
        assert_eq!(run["status"], "completed", "{run:#}");
        run
    }
}
