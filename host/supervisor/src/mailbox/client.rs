use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use rustix::fs::inotify::WatchFlags;
use tempfile::NamedTempFile;

use super::{ANSWERED, MailboxError, REPLY, REQUEST, check};
use crate::folder_watch::FolderWatch;

/// A watcher's death leaves no trace in the folder, so a waiting client tests its lock this often.
const LIVENESS_INTERVAL: Duration = Duration::from_millis(200);

/// A key that no other request has. Later keys sort after earlier ones.
pub fn fresh_key() -> String {
    format!("{:016x}{:016x}", Timestamp::now().as_nanosecond(), fastrand::u64(..))
}

/// Sends `body` to the watcher that serves `mailbox`, and blocks until it replies.
pub fn send(mailbox: &Path, key: &str, body: &[u8]) -> Result<Vec<u8>, MailboxError> {
    check(key, body)?;
    let reply = exchange(mailbox, key, body)
        .map_err(|source| MailboxError::Io { path: mailbox.into(), source })?
        .ok_or_else(|| MailboxError::WatcherGone(mailbox.into()))?;
    match reply.strip_prefix(&[ANSWERED]) {
        Some(answer) => Ok(answer.to_vec()),
        None => {
            let reason = String::from_utf8_lossy(reply.get(1..).unwrap_or_default());
            Err(MailboxError::Refused(reason.into_owned()))
        }
    }
}

/// The reply, or `None` if the watcher is gone.
fn exchange(mailbox: &Path, key: &str, body: &[u8]) -> io::Result<Option<Vec<u8>>> {
    let folder = File::open(mailbox)?;
    let watch = FolderWatch::new(mailbox, WatchFlags::MOVED_TO)?;
    let id = fresh_key();
    let [request, reply] = [REQUEST, REPLY].map(|suffix| mailbox.join(format!("{id}{suffix}")));

    let mut staged = NamedTempFile::new_in(mailbox)?;
    staged.write_all(&[key.as_bytes(), b"\n", body].concat())?;
    staged.persist(&request)?;

    loop {
        // In this order, a reply that was the watcher's last act is still found.
        let served = is_served(&folder)?;
        match fs::read(&reply) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            read => {
                let _ = fs::remove_file(&reply);
                return read.map(Some);
            }
        }
        if !served {
            let _ = fs::remove_file(&request);
            return Ok(None);
        }
        watch.wait(Some(LIVENESS_INTERVAL), None)?;
        watch.take(|_| true)?;
    }
}

fn is_served(folder: &File) -> io::Result<bool> {
    match folder.try_lock_shared() {
        Ok(()) => Ok(false),
        Err(TryLockError::WouldBlock) => Ok(true),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
