//! Runs tmux commands on our own socket.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::fs::{MemfdFlags, memfd_create};

use crate::error::{Error, Result};
use crate::handover::Environment;
use crate::process::open_pid;
use crate::sys;

const TIMEOUT: Duration = Duration::from_secs(15);
const TRIES: u32 = 4;
const BACKOFF: Duration = Duration::from_millis(10);
/// EAGAIN, EMFILE, ENFILE, and a server that was shutting down as we arrived.
const TRANSIENT: [&str; 4] =
    ["Resource temporarily unavailable", "Too many open files", "server exited", "lost server"];
/// All that tmux is told. Its server keeps a copy for anyone who asks, so no secret may be in it.
const PASSED_ON: [&str; 6] =
    ["PATH", "HOME", "LD_LIBRARY_PATH", "TERMINFO", "TERMINFO_DIRS", TMPDIR];
const TMPDIR: &str = "TMUX_TMPDIR";

#[derive(Debug)]
pub(super) struct Client {
    program: PathBuf,
    socket: String,
    environment: Environment,
}

/// Commands for one call of tmux, which stops at the first that fails.
#[derive(Default)]
pub(super) struct Script(Vec<OsString>);

impl Script {
    pub(super) fn then(mut self, command: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        if !self.0.is_empty() {
            self.0.push(";".into());
        }
        self.args(command)
    }

    /// Adds to the last command. tmux takes an argument's final `;` for a separator, unless escaped.
    pub(super) fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.0.extend(args.into_iter().map(
            |arg| match arg.as_ref().as_bytes().strip_suffix(b";") {
                Some(start) => OsString::from_vec([start, b"\\;"].concat()),
                None => arg.as_ref().to_owned(),
            },
        ));
        self
    }
}

impl Client {
    pub(super) fn new(socket: String, launcher: &Environment) -> Result<Self> {
        let program = which::which_in("tmux", launcher.get(OsStr::new("PATH")), "/")
            .map_err(|_| Error::Tmux("it is not on PATH".to_owned()))?;
        let mut environment = launcher.clone();
        environment.retain(|name, _| PASSED_ON.iter().any(|passed| name == passed));
        Ok(Self { program, socket, environment })
    }

    /// The start of a command line that reaches our server from any shell.
    pub(super) fn command_prefix(&self) -> Vec<String> {
        let tmpdir = self.environment.get(OsStr::new(TMPDIR));
        let env = tmpdir.map(|dir| ["env".to_owned(), format!("{TMPDIR}={}", dir.display())]);
        env.into_iter().flatten().chain(["tmux", "-L", &self.socket].map(String::from)).collect()
    }

    /// What tmux printed, or its complaint as [`Error::Tmux`].
    pub(super) fn run(&self, script: &Script) -> Result<String> {
        let mut attempt = 1;
        loop {
            match self.run_once(script).map_err(|error| error.to_string()) {
                Err(error)
                    if attempt < TRIES && TRANSIENT.iter().any(|text| error.contains(text)) =>
                {
                    thread::sleep(BACKOFF * attempt * attempt);
                    attempt += 1;
                }
                result => return result.map_err(Error::Tmux),
            }
        }
    }

    fn run_once(&self, script: &Script) -> io::Result<String> {
        // The server is handed these too, so pipes could stay open long after the client has gone.
        let capture = || memfd_create("tmux", MemfdFlags::CLOEXEC).map(File::from);
        let (stdout, stderr) = (capture()?, capture()?);
        let mut child = Command::new(&self.program)
            .args(["-L", &self.socket, "-f", "/dev/null"])
            .args(&script.0)
            .env_clear()
            .envs(&self.environment)
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?)
            .spawn()?;
        let answered = await_exit(&child).inspect_err(|_| drop(child.kill()));
        let status = child.wait()?;
        answered?;
        // tmux can exit with 0 after failing to create its socket.
        match text_of(stderr)?.trim() {
            "" if status.success() => text_of(stdout),
            "" => Err(io::Error::other(status.to_string())),
            complaint => Err(io::Error::other(complaint)),
        }
    }
}

fn await_exit(child: &Child) -> io::Result<()> {
    let pidfd = open_pid(child.id())?;
    let began = Instant::now();
    while let Some(left) = TIMEOUT.checked_sub(began.elapsed()) {
        if sys::wait_readable(&pidfd, Some(left))? {
            return Ok(());
        }
    }
    Err(io::Error::other(format!("no answer within {} s", TIMEOUT.as_secs())))
}

fn text_of(mut capture: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    capture.rewind()?;
    capture.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
