//! Carries the launcher's environment to a watcher that tmux starts.
//!
//! tmux would hand on its server's stale copy, and its `-e` shows in process lists. So the watcher
//! is given a named pipe in place of its job's folder. It reads the environment from there, and
//! replaces itself with a watcher that has that environment and the folder as its argument.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::fs::{CWD, Mode, OFlags, fcntl_setfl, mkfifoat, open};

use crate::error::{Context, Result};
use crate::{Job, sys};

pub(crate) type Environment = BTreeMap<OsString, OsString>;

/// The launcher's end. Each name and value ends in a NUL, and an empty name ends the list.
pub(crate) struct Handover {
    path: PathBuf,
    pipe: File,
    unsent: Vec<u8>,
}

impl Handover {
    pub(crate) fn new(job: &Job, environment: &Environment) -> Result<Self> {
        let path = job.dir().join(format!(".environment-{:016x}", fastrand::u64(..)));
        mkfifoat(CWD, &path, Mode::RUSR | Mode::WUSR).context("create", &path)?;
        // Being a reader too lets us write before the watcher arrives.
        let flags = OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let pipe = open(&path, flags, Mode::empty()).context("open", &path)?.into();
        let mut unsent = Vec::new();
        for (name, value) in environment.iter().filter(|(name, _)| !name.is_empty()) {
            unsent.extend([name.as_bytes(), b"\0", value.as_bytes(), b"\0"].concat());
        }
        unsent.push(0);
        Ok(Self { path, pipe, unsent })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Writes as much as the pipe takes without blocking.
    pub(crate) fn push(&mut self) -> Result<()> {
        match self.pipe.write(&self.unsent) {
            Ok(sent) => drop(self.unsent.drain(..sent)),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error).context("write", &self.path),
        }
        Ok(())
    }
}

impl Drop for Handover {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// If `argument` is such a pipe, starts this program afresh with the environment in it.
pub(crate) fn accept(argument: &Path) -> Result<()> {
    if !fs::metadata(argument).context("open", argument)?.file_type().is_fifo() {
        return Ok(());
    }
    let environment = receive(argument).context("receive the environment from", argument)?;
    let mut args: Vec<_> = std::env::args_os().collect();
    args.pop();
    args.push(sys::folder_of(argument).into());
    let mut command = Command::new("/proc/self/exe");
    command.arg0(&args[0]).args(&args[1..]).env_clear().envs(environment);
    Err(command.exec()).context("restart", &args[0])
}

fn receive(path: &Path) -> io::Result<Environment> {
    // A blocking open would wait for ever on a launcher that has died.
    let pipe = open(path, OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?;
    fcntl_setfl(&pipe, OFlags::empty())?;
    let mut pipe = BufReader::new(File::from(pipe));
    let mut next = || -> io::Result<OsString> {
        let mut field = Vec::new();
        pipe.read_until(0, &mut field)?;
        Ok(OsStr::from_bytes(field.strip_suffix(b"\0").ok_or(ErrorKind::UnexpectedEof)?).into())
    };
    let mut environment = Environment::new();
    loop {
        let name = next()?;
        if name.is_empty() {
            return Ok(environment);
        }
        environment.insert(name, next()?);
    }
}
