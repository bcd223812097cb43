use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::thread;

use super::{Backend, WatcherCommand, local};
use crate::error::{Context, Result};
use crate::process::open_pid;
use crate::{Job, JobSpec};

const REAPER_STACK: usize = 64 << 10;

/// Runs each watcher as a child with no terminal, outside the launcher's process group.
#[derive(Debug)]
pub struct ProcessBackend {
    watcher: WatcherCommand,
}

impl ProcessBackend {
    /// A backend that starts watchers with this command.
    pub fn new(watcher: WatcherCommand) -> Self {
        Self { watcher }
    }
}

impl Backend for ProcessBackend {
    fn name(&self) -> &'static str {
        "process"
    }

    fn start(&self, job: &Job, spec: &JobSpec) -> Result<()> {
        if job.is_claimed() {
            return Ok(());
        }
        job.prepare(spec)?;
        let WatcherCommand { program, args, environment } = &self.watcher;
        let mut child = Command::new(program)
            .args(args)
            .arg(job.dir())
            .env_clear()
            .envs(environment)
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(job.open_watcher_log()?)
            .spawn()
            .context("start", program)?;
        let pidfd = open_pid(child.id()).inspect_err(|_| drop(child.kill()));
        // Reaped here, a watcher leaves no zombie even if nobody follows it.
        let reaper = thread::Builder::new().stack_size(REAPER_STACK).spawn(move || child.wait());
        reaper.context("wait for", program)?;
        local::await_claim(job, Some(&pidfd.context("open a pidfd for", program)?), || Ok(()))
    }
}
