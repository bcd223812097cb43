//! The memory of an orchestrator: its launcher, watchers, wrappers and tmux, but not the agents.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use crate::support::world::{Run, World};

/// The programs that the scripted agents consist of.
const AGENT_PROGRAMS: [&str; 6] = ["agent.sh", "cat", "head", "sleep", "touch", "yes"];
const SAMPLE_EVERY: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, Default)]
pub(crate) struct Footprint {
    pub(crate) processes: usize,
    /// The sum of their proportional set sizes, in which a shared page counts once.
    pub(crate) total_mb: f64,
    /// The most that any one of them has ever had resident, as the kernel recorded it.
    pub(crate) largest_mb: f64,
}

impl Footprint {
    /// Of the processes that are at work in `world` now.
    pub(crate) fn now(world: &World) -> Self {
        let folder = world.outside("").canonicalize().unwrap();
        let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        let mut footprint = Self::default();
        for process in processes.filter(|process| orchestrates(process, &folder)) {
            let total = megabytes(&process.join("smaps_rollup"), "Pss:");
            let Some((total, peak)) = total.zip(megabytes(&process.join("status"), "VmHWM:"))
            else {
                continue;
            };
            footprint.processes += 1;
            footprint.total_mb += total;
            footprint.largest_mb = footprint.largest_mb.max(peak);
        }
        footprint
    }

    /// The highest of each figure while `command` runs to a successful end.
    pub(crate) fn peak(world: &World, mut command: Command) -> Self {
        let running = thread::spawn(move || Run::of(&mut command));
        let mut peak = Self::default();
        while !running.is_finished() {
            let now = Self::now(world);
            peak.processes = peak.processes.max(now.processes);
            peak.total_mb = peak.total_mb.max(now.total_mb);
            peak.largest_mb = peak.largest_mb.max(now.largest_mb);
            thread::sleep(SAMPLE_EVERY);
        }
        running.join().unwrap().exits(0);
        peak
    }
}

/// Watchers and tmux detach, so a process is known by where it works or what it was given.
fn orchestrates(process: &Path, folder: &Path) -> bool {
    let read = |name| fs::read_to_string(process.join(name)).unwrap_or_default();
    let belongs = fs::read_link(process.join("cwd")).is_ok_and(|cwd| cwd.starts_with(folder))
        || read("cmdline").contains(&*folder.to_string_lossy());
    belongs && !AGENT_PROGRAMS.contains(&read("comm").trim_end())
}

/// `None` if the process has ended meanwhile.
fn megabytes(file: &Path, field: &str) -> Option<f64> {
    let text = fs::read_to_string(file).ok()?;
    let kib = text.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"))?;
    Some(kib.trim().parse::<f64>().ok()? * 1024.0 / 1e6)
}
