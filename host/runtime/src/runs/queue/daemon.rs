//! The daemon of a lane. It holds the kernel lock on the queue's folder, and names itself in a
//! file there so that others need not touch the lock to look for it.
//!
//! A submitter saves its run and then looks for that name. An idle daemon removes its name, lets
//! go of the lock and then looks for runs once more. So one of the two always sees the other.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use wave_supervisor::ProcessId;

use super::run::{End, How, LOG};
use super::{PULSE, Queue};
use crate::files;
use crate::runs::Listener;

/// The hidden subcommand that must call [`Queue::supervise`] with [`Lifetime::Detached`]. Its one
/// argument is the key for [`Queue::named`].
pub const DAEMON_COMMAND: &str = "__supervise";

/// The hidden subcommand that must call [`Queue::launch`]. Its arguments are that key, the run's
/// id and, if the daemon is to be replaced when it dies, `--keep-daemon`.
pub const LAUNCHER_COMMAND: &str = "__launch";

/// Variables that a shell changes as it goes, which say nothing about a run.
const SHELL_STATE: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

/// How long a daemon stays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lifetime {
    /// It leaves the terminal, and exits when the queue is empty.
    Detached,
    /// It exits when the queue is empty.
    UntilIdle,
    /// It stays, and looks at the queue at least this often.
    Standing(Duration),
}

/// A daemon that is alive.
#[derive(Clone, Copy, Debug)]
pub struct Daemon(ProcessId);

impl Daemon {
    /// Its process id.
    pub fn pid(self) -> u32 {
        self.0.pid
    }

    /// The names of this process's variables that the daemon, and so its runs, lack or have with
    /// another value.
    pub fn differing_variables(self) -> BTreeSet<String> {
        let Ok(bytes) = fs::read(format!("/proc/{}/environ", self.0.pid)) else {
            return BTreeSet::new();
        };
        let pairs = bytes.split(|&byte| byte == 0).filter_map(|pair| {
            let (name, value) = pair.split_at(pair.iter().position(|&byte| byte == b'=')?);
            Some((OsStr::from_bytes(name), OsStr::from_bytes(&value[1..])))
        });
        let theirs: BTreeMap<_, _> = pairs.collect();
        // A process that is exiting shows no environment at all.
        let differs = |name: &OsStr, value| !theirs.is_empty() && theirs.get(name) != Some(&value);
        let ours: Vec<_> = std::env::vars_os().collect();
        let differing = ours.iter().filter(|(name, value)| differs(name, value.as_os_str()));
        let names = differing.map(|(name, _)| name.display().to_string());
        names.filter(|name| !SHELL_STATE.contains(&name.as_str())).collect()
    }
}

impl Queue {
    /// The lane's daemon, if one is alive.
    pub fn daemon(&self) -> Option<Daemon> {
        let process: ProcessId = serde_json::from_slice(&fs::read(self.name_file()).ok()?).ok()?;
        process.is_alive().then_some(Daemon(process))
    }

    /// Starts a daemon, with this process's environment, unless one is alive. Returns once the
    /// queue is in some daemon's hands.
    pub fn ensure_daemon(&self) -> Result<()> {
        if self.daemon().is_some() {
            return Ok(());
        }
        let log = self.folder().join("daemon.log");
        let mut child =
            self.command(DAEMON_COMMAND, &log)?.spawn().context("cannot start a daemon")?;
        while self.daemon().is_none() {
            if let Some(status) = child.try_wait()? {
                let has_failed = status.code().is_some_and(|code| code != 0);
                ensure!(!has_failed, "the daemon did not start; see {}", log.display());
                return Ok(());
            }
            thread::sleep(Duration::from_millis(2));
        }
        thread::spawn(move || child.wait());
        Ok(())
    }

    /// Launches the queued runs. Returns `false` at once if the lane has a daemon already.
    pub fn supervise(&self, lifetime: Lifetime) -> Result<bool> {
        if lifetime == Lifetime::Detached {
            rustix::process::setsid().context("cannot leave the terminal")?;
        }
        self.repo.store()?;
        fs::create_dir_all(self.folder())?;
        let mut has_served = false;
        while let Some(lock) = super::try_lock(&self.folder())? {
            has_served = true;
            files::replace_json(&self.name_file(), &ProcessId::current()?)?;
            self.serve(lifetime)?;
            fs::remove_file(self.name_file())?;
            lock.unlock()?;
            if self.open_runs().is_empty() {
                break;
            }
        }
        Ok(has_served)
    }

    fn serve(&self, lifetime: Lifetime) -> Result<()> {
        let mut listener = Listener::new(&self.repo);
        loop {
            match (self.open_run_ids().first(), lifetime) {
                (Some(run_id), _) => self.start_launcher(run_id, lifetime)?,
                (None, Lifetime::Standing(interval)) => listener.wait(interval)?,
                (None, _) => return Ok(()),
            }
        }
    }

    /// The new launcher waits for the run's lock, so this also adopts one that outlived its daemon.
    fn start_launcher(&self, run_id: &str, lifetime: Lifetime) -> Result<()> {
        let log = self.repo.path(self.run_file(run_id, LOG));
        let keep_daemon = (lifetime == Lifetime::Detached).then_some("--keep-daemon");
        let status = self
            .command(LAUNCHER_COMMAND, &log)?
            .arg(run_id)
            .args(keep_daemon)
            .env("WAVE_SUPERVISOR_RUN_ID", run_id)
            .status();
        let status = status.context("cannot start a launcher")?;
        let _lock = self.lock(run_id)?;
        let run = self.load(run_id)?;
        match (&run.end, status.code()) {
            (Some(_), _) => {}
            (None, None) => thread::sleep(PULSE),
            (None, Some(code)) => {
                let detail = format!("its launcher exited {code} without a verdict");
                self.finish(run, End::new(How::Lost, None, Some(detail)))?;
            }
        }
        Ok(())
    }

    fn command(&self, name: &str, log: &Path) -> Result<Command> {
        let output = File::options().create(true).append(true).open(log);
        let output = output.with_context(|| format!("cannot write {}", log.display()))?;
        let mut command = Command::new(files::own_program()?);
        command.arg("--repo-root").arg(self.repo.root()).args([name, &self.key]);
        command.current_dir(self.repo.root()).stdin(Stdio::null());
        command.stdout(output.try_clone()?).stderr(output);
        Ok(command)
    }

    fn name_file(&self) -> PathBuf {
        self.folder().join("daemon.json")
    }
}
