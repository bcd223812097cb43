//! One launcher per lane, whether it is ours or Wave JS.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fmt, thread};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Context, Error, Result};
use crate::{ProcessId, sys};

const FILE: &str = "launcher.lock";
/// A rival may be between taking a lock and writing its name, so an unnamed one gets a moment.
const TRIES: u32 = 20;
const PAUSE: Duration = Duration::from_millis(10);

/// The right to launch on a lane, until it is dropped or its process dies.
///
/// A kernel lock on the state folder keeps our own launchers apart. The file `launcher.lock`
/// names the holder, and is what Wave JS writes and honours.
#[derive(Debug)]
pub struct LaneLock {
    folder: File,
    state_dir: PathBuf,
    holder: Holder,
    taken: bool,
}

/// The contents of `launcher.lock`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Holder {
    /// The lane it took.
    pub lane: String,
    /// The launcher's pid.
    pub pid: u32,
    /// When it took the lock, in RFC 3339.
    pub started_at: String,
    /// Its command line.
    pub argv: Vec<String>,
    /// Its working directory.
    pub cwd: String,
    /// What it is doing, such as `launch`.
    pub mode: String,
    /// The [`ProcessId::start_time`] of the launcher. Wave JS does not write it.
    pub process_start_time: Option<u64>,
}

impl Holder {
    /// Whether the launcher is still running. Without a start time, any owner of the pid counts.
    pub fn is_alive(&self) -> bool {
        ProcessId::of(self.pid)
            .is_some_and(|now| self.process_start_time.is_none_or(|then| then == now.start_time))
    }

    fn current(lane: &str, mode: &str) -> Result<Self> {
        let process = ProcessId::current().context("read", "/proc/self/stat")?;
        Ok(Self {
            lane: lane.to_owned(),
            pid: process.pid,
            started_at: format!("{:.3}", Timestamp::now()),
            argv: env::args_os().map(|arg| arg.display().to_string()).collect(),
            cwd: env::current_dir().unwrap_or_default().display().to_string(),
            mode: mode.to_owned(),
            process_start_time: Some(process.start_time),
        })
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "pid {}", self.pid)?;
        if !self.started_at.is_empty() {
            write!(f, ", started {}", self.started_at.escape_debug())?;
        }
        Ok(())
    }
}

/// Why a lane could not be locked.
#[derive(Debug, thiserror::Error)]
pub enum LockError {
    /// Another launcher has it.
    #[error(
        "another launcher ({}) holds {}",
        holder.as_ref().map_or("unnamed".to_owned(), ToString::to_string),
        path.display()
    )]
    Held {
        /// That launcher, unless its file has gone missing.
        holder: Option<Box<Holder>>,
        /// The lock file.
        path: PathBuf,
    },
    /// The state folder cannot be used.
    #[error(transparent)]
    Failed(#[from] Error),
}

impl LaneLock {
    /// Takes the lane whose state folder is `state_dir`, replacing a dead or unreadable holder.
    pub fn acquire(state_dir: &Path, lane: &str, mode: &str) -> Result<Self, LockError> {
        fs::create_dir_all(state_dir).context("create", state_dir)?;
        let folder = File::open(state_dir).context("open", state_dir)?;
        let holder = Holder::current(lane, mode)?;
        let mut lock = Self { folder, state_dir: state_dir.into(), holder, taken: false };
        for attempt in 1..=TRIES {
            if Self::holder(state_dir).is_some_and(|holder| holder.is_alive()) {
                break;
            }
            lock.taken = lock.try_take(attempt == TRIES)?;
            if lock.taken {
                return Ok(lock);
            }
            thread::sleep(PAUSE);
        }
        Err(LockError::Held { holder: Self::holder(state_dir).map(Box::new), path: lock.path() })
    }

    /// Who took the lane last and has not let go; ask [`Holder::is_alive`] whether it crashed.
    /// This touches no lock, so it cannot get in a starting launcher's way.
    pub fn holder(state_dir: &Path) -> Option<Holder> {
        let text = fs::read(state_dir.join(FILE)).ok()?;
        // A file with an odd field still keeps us out, as long as it has a pid.
        serde_json::from_slice(&text).ok().or_else(|| {
            let pid = serde_json::from_slice::<serde_json::Value>(&text).ok()?["pid"].as_u64()?;
            Some(Holder { pid: pid.try_into().ok()?, ..Holder::default() })
        })
    }

    fn try_take(&self, replace_unreadable: bool) -> Result<bool> {
        match self.folder.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(false),
            Err(TryLockError::Error(error)) => return Err(error).context("lock", &self.state_dir),
        }
        let path = self.path();
        if Self::holder(&self.state_dir).map_or(replace_unreadable, |holder| !holder.is_alive()) {
            match fs::remove_file(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                removed => removed.context("remove", &path)?,
            }
        }
        // The file appears whole, because Wave JS would replace one that it cannot read.
        match sys::stage_json(&path, &self.holder).context("write", &path)?.persist_noclobber(&path)
        {
            Ok(_) => Ok(true),
            Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(failed) => Err(failed.error).context("write", &path),
        }
    }

    fn path(&self) -> PathBuf {
        self.state_dir.join(FILE)
    }
}

impl Drop for LaneLock {
    fn drop(&mut self) {
        if self.taken && Self::holder(&self.state_dir).as_ref() == Some(&self.holder) {
            // If this fails, the file names a dead process as soon as we exit.
            let _ = fs::remove_file(self.path());
        }
        // Closing is not enough while a child between fork and exec shares the descriptor.
        let _ = self.folder.unlock();
    }
}
