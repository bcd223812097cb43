//! A job's folder, which is all that its launcher and its watcher share.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Context, Error, Result};
use crate::process::Stat;
use crate::tree::Mark;
use crate::{ExitRecord, JobSpec, ProcessId, sys};

const SPEC: &str = "job.json";
const CLAIM: &str = "watcher.json";
const PROGRAM: &str = "program.json";
const EXIT: &str = "exit.json";
const LAST_OUTPUT: &str = "last-output";
const WATCHER_LOG: &str = "watcher.log";
const MAILBOX: &str = "mailbox";

/// The process name that a watcher gives itself.
pub(crate) const WATCHER_NAME: &str = "wave-watcher";

/// One run of one program, known by its folder. A folder never runs a second program.
///
/// The caller may keep files of its own there, under names other than `job.json`, `watcher.json`,
/// `program.json`, `exit.json`, `last-output`, `watcher.log` and `mailbox`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Job {
    dir: PathBuf,
}

/// Where a job stands.
#[derive(Clone, Debug, PartialEq)]
pub enum JobState {
    /// No watcher has claimed it, so its program has not run.
    NotStarted,
    /// Its watcher is alive.
    Running {
        /// That watcher.
        watcher: ProcessId,
        /// When it claimed the job.
        since: Timestamp,
    },
    /// It is over.
    Exited(ExitRecord),
    /// Its watcher died without a record. [`crate::Backend::follow`] ends what is left.
    Lost,
}

/// Written before the program starts, so a job without one has never run.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub watcher: ProcessId,
    pub since: Timestamp,
    pub mark: Mark,
}

impl Job {
    /// The job in `dir`, which need not exist yet.
    pub fn at(dir: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { dir: std::path::absolute(&dir).context("resolve", &dir)? })
    }

    /// Its folder, as an absolute path.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The one folder that its program must be able to write in order to reach the watcher.
    pub fn mailbox_dir(&self) -> PathBuf {
        self.dir.join(MAILBOX)
    }

    /// The spec it was started with.
    pub fn spec(&self) -> Result<JobSpec> {
        sys::read_json(&self.dir.join(SPEC))?.ok_or_else(|| Error::NotStarted(self.dir.clone()))
    }

    /// When it was started, by the clock that stamps files.
    pub fn started(&self) -> Option<SystemTime> {
        self.dir.join(SPEC).metadata().and_then(|it| it.modified()).ok()
    }

    /// Where it stands on this machine. This only reads, and never asks tmux.
    pub fn state(&self) -> Result<JobState> {
        // Liveness comes first: a watcher seen dead has written all that it ever will.
        let state = match self.claim() {
            Ok(None) => JobState::NotStarted,
            Ok(Some(Claim { watcher, since, .. })) if watcher.is_alive() => {
                JobState::Running { watcher, since }
            }
            Ok(Some(_)) => JobState::Lost,
            Err(error) if is_torn(&error) => JobState::Lost,
            Err(error) => return Err(error),
        };
        Ok(sys::read_json(&self.dir.join(EXIT))?.map_or(state, JobState::Exited))
    }

    /// The main process, once it has been started.
    pub fn program(&self) -> Option<ProcessId> {
        sys::read_json(&self.dir.join(PROGRAM)).ok()?
    }

    /// When the program last wrote anything, even part of a line. It costs one `stat`.
    pub fn last_output(&self) -> Option<Timestamp> {
        fs::metadata(self.last_output_path()).ok()?.modified().ok()?.try_into().ok()
    }

    pub(crate) fn prepare(&self, spec: &JobSpec) -> Result<()> {
        let deepest = if spec.mailbox { self.mailbox_dir() } else { self.dir.clone() };
        fs::create_dir_all(&self.dir).context("create", &self.dir)?;
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&deepest)
            .context("create", deepest)?;
        sys::write_json(&self.dir.join(SPEC), spec)
    }

    pub(crate) fn is_claimed(&self) -> bool {
        self.dir.join(CLAIM).exists()
    }

    pub(crate) fn claim(&self) -> Result<Option<Claim>> {
        sys::read_json(&self.dir.join(CLAIM))
    }

    pub(crate) fn record_claim(&self, claim: &Claim) -> Result<()> {
        sys::write_json(&self.dir.join(CLAIM), claim)
    }

    pub(crate) fn record_program(&self, program: ProcessId) -> Result<()> {
        sys::write_json(&self.dir.join(PROGRAM), &program)
    }

    pub(crate) fn record_exit(&self, exit: &ExitRecord) -> Result<()> {
        sys::write_json_durably(&self.dir.join(EXIT), exit)
    }

    pub(crate) fn last_output_path(&self) -> PathBuf {
        self.dir.join(LAST_OUTPUT)
    }

    /// The file that takes the watcher's own stderr.
    pub(crate) fn open_watcher_log(&self) -> Result<File> {
        let path = self.dir.join(WATCHER_LOG);
        File::options().create(true).append(true).open(&path).context("open", path)
    }

    /// `summary`, followed by the end of whatever the watcher wrote to its stderr.
    pub(crate) fn with_last_words(&self, summary: &str) -> String {
        let tail = || -> io::Result<_> {
            let mut log = File::open(self.dir.join(WATCHER_LOG))?;
            log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(2048)))?;
            let mut tail = Vec::new();
            log.read_to_end(&mut tail).map(|_| tail)
        };
        match String::from_utf8_lossy(&tail().unwrap_or_default()).trim() {
            "" => summary.to_owned(),
            words => format!("{summary}: {words}"),
        }
    }
}

/// Whether a file was cut short, as a power cut does to one that was not synced.
fn is_torn(error: &Error) -> bool {
    use io::ErrorKind::{InvalidData, UnexpectedEof};
    matches!(error, Error::Io { source, .. } if matches!(source.kind(), InvalidData | UnexpectedEof))
}

/// Every job that this process is part of, nearest first, whatever became of its environment. Jobs
/// nest when one of them runs `wave`.
///
/// A pid namespace hides the ancestors outside it, and with them their jobs.
pub fn enclosing_jobs() -> impl Iterator<Item = Job> {
    jobs_around(Stat::read("self").ok())
}

/// The same for another process.
pub fn jobs_enclosing(pid: u32) -> impl Iterator<Item = Job> {
    jobs_around(Stat::of(pid))
}

fn jobs_around(process: Option<Stat>) -> impl Iterator<Item = Job> {
    std::iter::successors(process, |child| Stat::of(child.parent))
        .skip(1)
        .filter(|stat| stat.name == WATCHER_NAME)
        .filter_map(|stat| watched_by(stat.id))
}

/// The job named last on a process's command line, if that process is the one that claimed it.
fn watched_by(process: ProcessId) -> Option<Job> {
    let command = fs::read(format!("/proc/{}/cmdline", process.pid)).ok()?;
    let dir = command.strip_suffix(b"\0")?.rsplit(|&byte| byte == 0).next()?;
    let job = Job { dir: OsStr::from_bytes(dir).into() };
    (job.claim().ok()??.watcher == process).then_some(job)
}
