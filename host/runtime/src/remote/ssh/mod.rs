//! The carrier that uses the user's own `ssh`. It runs `wave` on the host, whose calls come on
//! stdout and whose answers go to stdin, one to a line.

mod host;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
pub use host::{attend_over_stdio, probe};
use wave_engine::clip;
use wave_plan::RemoteHost;

use super::exchange::VERSION;
use super::{Attempt, Carrier, Home, MAX_MESSAGE, REMOTE_COMMAND, Standing};
use crate::Repo;
use crate::transcript::harmless;

/// Begins each of our lines, since a shell's start-up files may print others.
const MARK: &str = "@wave ";
/// No prompt, no terminal, a dead connection noticed within a minute, and nothing of the user's
/// lent to the agent. A master connection would be cut for everybody when its attempt ended.
const OPTIONS: [&str; 10] = [
    "-T",
    "-a",
    "-x",
    "-oBatchMode=yes",
    "-oConnectTimeout=10",
    "-oServerAliveInterval=15",
    "-oServerAliveCountMax=3",
    "-oClearAllForwardings=yes",
    "-oControlMaster=no",
    "-oRemoteCommand=none",
];
const PROBE_LIMIT: Duration = Duration::from_secs(20);
const LOOK_INTERVAL: Duration = Duration::from_millis(10);
/// The longest pause between two tries to connect.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// How much of ssh's output is read for a probe or a cause.
const MAX_OUTPUT: u64 = 64 << 10;
/// The exit code of a shell that did not find its program.
const NOT_FOUND: i32 = 127;

/// Whether `host` answers, and has git, its `repoPath` and a `wave` that can work with this one.
/// The error says what it lacks.
pub fn is_ready(repo: &Repo, host: &RemoteHost) -> Result<bool> {
    let arguments = ["probe"].into_iter().chain(host.repo_path.as_deref());
    let mut command = command(host, arguments)?;
    let mut output = tempfile::tempfile()?;
    command.envs(wave_plan::local_env(repo.root())?).stdin(Stdio::null());
    let mut session = Session::start(command.stdout(output.try_clone()?))?;
    let began = Instant::now();
    let status = loop {
        match session.child.try_wait()? {
            Some(status) => break status,
            None => ensure!(began.elapsed() < PROBE_LIMIT, "no answer in {PROBE_LIMIT:?}"),
        }
        thread::sleep(LOOK_INTERVAL);
    };
    let output = read_back(&mut output);
    match output.lines().find_map(|line| line.strip_prefix(MARK)) {
        Some(VERSION) => Ok(true),
        Some(other) => {
            bail!("it has {}, and this machine has {VERSION}", harmless(&clip(other, 80)))
        }
        None => bail!(session.cause(status)),
    }
}

fn command<'a>(host: &RemoteHost, arguments: impl IntoIterator<Item = &'a str>) -> Result<Command> {
    // The host's shell reads this line, and must still expand a leading `~/`.
    let program = host.wave_path.as_deref().unwrap_or("wave");
    let (home, program) = program.strip_prefix("~/").map_or(("", program), |rest| ("~/", rest));
    let arguments = shlex::try_join(arguments)?;
    let line = format!("{home}{} {REMOTE_COMMAND} {arguments}", shlex::try_quote(program)?);
    let mut command = Command::new("ssh");
    command.args(OPTIONS).args(["--", &host.alias, &line]);
    Ok(command)
}

/// One run of `ssh`. It is ended when this is dropped.
struct Session {
    child: Child,
    stderr: File,
}

impl Session {
    fn start(command: &mut Command) -> Result<Self> {
        // A file, since a proxy command could keep a pipe open.
        let stderr = tempfile::tempfile()?;
        let child = command.stderr(stderr.try_clone()?).spawn().context("cannot run ssh")?;
        Ok(Self { child, stderr })
    }

    fn cause(&mut self, status: ExitStatus) -> String {
        let said = read_back(&mut self.stderr);
        let last = said.lines().rfind(|line| !line.trim().is_empty());
        let last = last.map(|line| harmless(&clip(line.trim_start_matches("[wave] "), 400)).into());
        let cause = last.unwrap_or_else(|| format!("ssh ended with {status}"));
        match status.code() {
            Some(NOT_FOUND) => format!("{cause}; install wave there, or set wavePath"),
            _ => cause,
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // It has usually ended already.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn read_back(file: &mut File) -> String {
    let mut bytes = Vec::new();
    // What was read before an error is still the best account that there is.
    let _ = file.rewind().and_then(|()| file.take(MAX_OUTPUT).read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into()
}

/// Keeps a connection to one host open, for one attempt.
pub(super) struct Ssh {
    host: RemoteHost,
    id: String,
    home: Home,
    session: Option<Session>,
    /// Whether the host has called on the latest connection.
    has_called: Arc<AtomicBool>,
    /// Why the last connection ended, until another works.
    trouble: Option<String>,
    pause: Duration,
    next_try: Instant,
}

impl Ssh {
    pub(super) fn new(host: RemoteHost, attempt: &Attempt, home: Home) -> Self {
        let (session, has_called, trouble, pause) = Default::default();
        let (id, next_try) = (attempt.id.clone(), Instant::now());
        Self { host, id, home, session, has_called, trouble, pause, next_try }
    }

    fn connect(&mut self) -> Result<()> {
        let mut command = command(&self.host, ["attend", &self.id])?;
        let mut session = Session::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let pipes = session.child.stdout.take().zip(session.child.stdin.take());
        let (calls, mut answers) = pipes.context("ssh has no pipes")?;
        self.has_called = Arc::default();
        let (home, has_called) = (self.home.clone(), self.has_called.clone());
        // Its end closes stdin, which ends the session.
        thread::spawn(move || -> io::Result<()> {
            let mut calls = BufReader::new(calls);
            loop {
                let call = read_message(&mut calls)?;
                has_called.store(true, SeqCst);
                write_message(&mut answers, &home.answer(&call))?;
            }
        });
        self.session = Some(session);
        Ok(())
    }
}

impl Carrier for Ssh {
    fn submit(&mut self) -> Result<()> {
        self.connect()
    }

    fn state(&mut self) -> Result<Standing> {
        if self.has_called.swap(false, SeqCst) {
            (self.trouble, self.pause) = (None, Duration::ZERO);
        }
        if let Some(session) = &mut self.session
            && let Some(status) = session.child.try_wait()?
        {
            self.trouble = Some(session.cause(status));
            (self.session, self.has_called) = Default::default();
            self.next_try = Instant::now() + self.pause;
            self.pause = LONGEST_PAUSE.min(self.pause + Duration::from_secs(1));
        }
        if self.session.is_none() && Instant::now() >= self.next_try {
            self.connect()?;
        }
        self.trouble.clone().map_or(Ok(Standing::Running), |cause| Err(anyhow!(cause)))
    }

    fn cancel(&mut self) -> Result<()> {
        self.session = None;
        Ok(())
    }
}

fn write_message(to: &mut impl Write, message: &[u8]) -> io::Result<()> {
    // The first newline ends whatever else has been printed.
    to.write_all(&[b"\n", MARK.as_bytes(), message, b"\n"].concat())?;
    to.flush()
}

fn read_message(from: &mut impl BufRead) -> io::Result<Vec<u8>> {
    loop {
        let mut line = Vec::new();
        from.take((MARK.len() + MAX_MESSAGE + 1) as u64).read_until(b'\n', &mut line)?;
        let line = line.strip_suffix(b"\n").ok_or(io::ErrorKind::UnexpectedEof)?;
        if let Some(message) = line.strip_prefix(MARK.as_bytes()) {
            return Ok(message.into());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_found_among_noise_and_half_of_one_is_not() {
        let mut stream = b"Welcome!\nno newline".to_vec();
        write_message(&mut stream, b"one").unwrap();
        write_message(&mut stream, b"two").unwrap();
        let mut cut = &stream[..stream.len() - 1];
        assert_eq!(read_message(&mut cut).unwrap(), b"one");
        assert_eq!(read_message(&mut cut).unwrap_err().kind(), io::ErrorKind::UnexpectedEof);
    }

    #[test]
    fn a_message_may_be_as_large_as_the_limit() {
        let passes = |size| {
            let mut stream = Vec::new();
            write_message(&mut stream, &vec![b'x'; size]).unwrap();
            read_message(&mut &stream[..]).is_ok_and(|message| message.len() == size)
        };
        assert!(passes(MAX_MESSAGE) && !passes(MAX_MESSAGE + 1));
    }
}
