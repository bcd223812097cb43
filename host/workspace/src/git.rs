//! Runs git, apart from the user's index and hooks.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use tempfile::TempDir;

use crate::{Error, Result};

/// Settings that would run the user's programs, write beside their index, or hide a change.
const OVERRIDES: [&str; 7] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "index.sparse=false",
];

/// Set when we run inside a hook or an alias, where they would redirect or reinterpret our commands.
const INHERITED: [&str; 9] = [
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

/// git, as run in one folder.
pub(crate) struct Git {
    dir: PathBuf,
    env: Vec<(&'static str, OsString)>,
}

impl Git {
    pub(crate) fn at(dir: &Path) -> Self {
        Self { dir: dir.into(), env: Vec::new() }
    }

    pub(crate) fn with(mut self, variable: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((variable, value.as_ref().into()));
        self
    }

    pub(crate) fn run(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        self.run_with_input(args, &[])
    }

    /// The single path or hash that a command prints.
    pub(crate) fn line(&self, args: &[impl AsRef<OsStr>]) -> Result<PathBuf> {
        let output = self.run(args)?;
        Ok(path_of(output.strip_suffix(b"\n").unwrap_or(&output)).into())
    }

    /// The paths that a command with `-z` prints.
    pub(crate) fn paths(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<PathBuf>> {
        Ok(records(&self.run(args)?).map(|path| path_of(path).into()).collect())
    }

    /// Gives `paths` to a command that takes `-z --stdin`, unless there are none.
    pub(crate) fn feed(&self, args: &[&str], paths: &[PathBuf]) -> Result<()> {
        if !paths.is_empty() {
            let input: Vec<_> =
                paths.iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"]).collect();
            self.run_with_input(&[args, &["-z", "--stdin"]].concat(), &input.concat())?;
        }
        Ok(())
    }

    fn run_with_input(&self, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Vec<u8>> {
        let mut child =
            self.command().args(args).spawn().map_err(Error::io("run git in", &self.dir))?;
        let stdin = child.stdin.take().filter(|_| !input.is_empty());
        let output = thread::scope(|scope| {
            if let Some(mut stdin) = stdin {
                // A git that stops reading has failed, and says why on stderr.
                scope.spawn(move || stdin.write_all(input));
            }
            child.wait_with_output().map_err(Error::io("run git in", &self.dir))
        })?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let message = match String::from_utf8_lossy(&output.stderr).trim() {
            "" => output.status.to_string(),
            message => message.to_owned(),
        };
        Err(Error::Git {
            command: args[0].as_ref().display().to_string(),
            dir: self.dir.clone(),
            message,
        })
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        for variable in INHERITED {
            command.env_remove(variable);
        }
        command.args(OVERRIDES.iter().flat_map(|setting| ["-c", setting]));
        command.envs(self.env.iter().cloned()).env("LC_ALL", "C").current_dir(&self.dir);
        // Ctrl-C is the caller's to handle, and should not turn into a failure of git.
        command
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }
}

/// An index file that is deleted when this is dropped.
pub(crate) struct ScratchIndex(TempDir);

impl ScratchIndex {
    pub(crate) fn new() -> Result<Self> {
        TempDir::new().map(Self).map_err(Error::io("create a folder in", &std::env::temp_dir()))
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.0.path().join("index")
    }
}

pub(crate) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

pub(crate) fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}
