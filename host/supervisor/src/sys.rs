//! Waiting on descriptors, and the small JSON files that processes leave for each other.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;
use tokio::net::unix::pipe::Receiver;

use crate::error::{Context, Result};

/// Waits for any of `fds`. A signal ends the wait early, as if it had timed out.
pub(crate) fn poll(fds: &mut [PollFd<'_>], timeout: Option<Duration>) -> io::Result<bool> {
    let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
    match rustix::event::poll(fds, timeout.as_ref()) {
        Ok(ready) => Ok(ready > 0),
        Err(Errno::INTR) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

pub(crate) fn wait_readable(fd: impl AsFd, timeout: Option<Duration>) -> io::Result<bool> {
    poll(&mut [PollFd::new(&fd, PollFlags::IN)], timeout)
}

pub(crate) async fn readable(fd: impl AsFd) -> io::Result<()> {
    // Nothing is read through it, so any descriptor can pose as a pipe. `AsyncFd` needs `unsafe`.
    Receiver::from_owned_fd_unchecked(fd.as_fd().try_clone_to_owned()?)?.readable().await
}

/// The value in a JSON file, or `None` if there is no such file.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match fs::read(path) {
        Ok(bytes) => serde_json::from_slice(&bytes).context("parse", path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).context("read", path),
    }
}

/// Replaces a file in one step. A power cut may leave it missing or empty.
pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let write = || -> io::Result<_> { Ok(stage_json(path, value)?.persist(path)?) };
    write().map(drop).context("write", path)
}

/// Replaces a file in one step, and returns once it would survive a power cut.
pub(crate) fn write_json_durably(path: &Path, value: &impl Serialize) -> Result<()> {
    let write = || {
        let staged = stage_json(path, value)?;
        staged.as_file().sync_data()?;
        staged.persist(path)?;
        File::open(folder_of(path))?.sync_all()
    };
    write().context("write", path)
}

/// Writes `value` to a temporary file beside `path`.
pub(crate) fn stage_json(path: &Path, value: &impl Serialize) -> io::Result<NamedTempFile> {
    let mut text = serde_json::to_vec_pretty(value)?;
    text.push(b'\n');
    let mut staged = NamedTempFile::new_in(folder_of(path))?;
    staged.write_all(&text)?;
    Ok(staged)
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
