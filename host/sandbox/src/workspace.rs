//! Reads workspace files for a plugin.

use std::io::{self, ErrorKind, Read};
use std::path::Path;

use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};

use crate::grants::{Permissions, ungranted};
use crate::{Cause, Digest, MAX_READ_BYTES};

/// A file that a plugin asked for during a call, and so a part of that call's input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileRead {
    /// The path, as the plugin gave it.
    pub path: String,
    /// The digest of the text, if the file could be read.
    pub digest: Option<Digest>,
    /// The text. Launches leave it out, because a runtime's settings may hold secrets.
    pub text: Option<String>,
    /// Why a file that exists could not be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unreadable: Option<String>,
}

impl FileRead {
    /// What came of reading `path`.
    pub fn new(path: String, result: io::Result<String>) -> Self {
        let error = result.as_ref().err().filter(|error| error.kind() != ErrorKind::NotFound);
        let unreadable = error.map(ToString::to_string);
        let text = result.ok();
        let digest = text.as_ref().map(|text| Digest::of(text.as_bytes()));
        Self { path, digest, text, unreadable }
    }

    fn repeat(&self, limit: usize) -> io::Result<String> {
        match (&self.text, &self.unreadable) {
            (Some(text), _) if text.len() > limit => Err(too_large()),
            (Some(text), _) => Ok(text.clone()),
            (None, Some(reason)) => Err(io::Error::other(reason.clone())),
            (None, None) => Err(ErrorKind::NotFound.into()),
        }
    }
}

/// Reads at most `limit` bytes. The outer error ends the call; the inner one goes to the plugin.
pub(crate) fn read(
    permissions: &Permissions,
    given: &[FileRead],
    path: &str,
    limit: usize,
) -> Result<io::Result<String>, Cause> {
    let relative = permissions.read(path)?;
    let is_named = |file: &&FileRead| permissions.read(&file.path).is_ok_and(|it| it == relative);
    if let Some(file) = given.iter().find(is_named) {
        return Ok(file.repeat(limit));
    }
    let root = match Dir::open_ambient_dir(&permissions.workspace, ambient_authority()) {
        Ok(root) => root,
        Err(error) => return Ok(Err(error)),
    };
    match root.canonicalize(&relative) {
        Ok(target) if permissions.covers(&target) => Ok(read_text(&root, &target, limit)),
        Err(error) if !is_escape(&error) => Ok(Err(error)),
        _ => Err(ungranted(format!("read what `{path}` links to"))),
    }
}

/// cap-std reports a path that leaves its folder as a denial which no system call returned.
fn is_escape(error: &io::Error) -> bool {
    error.kind() == ErrorKind::PermissionDenied && error.raw_os_error().is_none()
}

fn read_text(root: &Dir, path: &Path, limit: usize) -> io::Result<String> {
    // Opening a FIFO would otherwise wait for a writer, where no limit can interrupt it.
    let nonblocking = OFlags::NONBLOCK.bits().cast_signed();
    let file = root.open_with(path, OpenOptions::new().read(true).custom_flags(nonblocking))?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit as u64 {
        return Err(too_large());
    }
    io::read_to_string(file.take(limit as u64))
}

fn too_large() -> io::Error {
    io::Error::other(format!("a call may read at most {} MiB", MAX_READ_BYTES >> 20))
}
