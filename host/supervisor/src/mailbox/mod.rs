//! Requests from a job's processes to its watcher, carried by files.
//!
//! A sandbox that forbids sockets and hides other processes can still be given one writable folder.
//! A client renames `<id>.request` into it, holding an idempotency key, a newline and the body. The
//! watcher takes that file and renames `<id>.reply` into place: `+` and the answer, or `-` and a
//! refusal. For as long as it serves, the watcher holds a kernel lock on the folder.

mod client;
mod server;

use std::io;
use std::path::PathBuf;

pub use client::{fresh_key, send};
pub(crate) use server::Server;

/// The largest request body, in bytes.
pub const MAX_REQUEST: usize = 2 << 20;
/// The longest idempotency key, in bytes.
pub const MAX_KEY: usize = 256;

const REQUEST: &str = ".request";
const REPLY: &str = ".reply";
const ANSWERED: u8 = b'+';
const REFUSED: u8 = b'-';

/// Answers a request, given its idempotency key and its body.
///
/// It runs on a thread of its own, one request at a time, oldest first. A sender that got no reply
/// may repeat a key, and it is for the handler to act only once.
pub type Handler = Box<dyn FnMut(&str, &[u8]) -> Vec<u8> + Send>;

/// Why a request got no answer.
#[derive(Debug, thiserror::Error)]
pub enum MailboxError {
    /// The body is over [`MAX_REQUEST`].
    #[error("the request is over the mailbox's limit of {} MiB", MAX_REQUEST >> 20)]
    TooLarge,
    /// The key is empty, over [`MAX_KEY`] or not one line.
    #[error("a request's key must be one line of 1 to {MAX_KEY} bytes")]
    BadKey,
    /// Nobody serves the folder. A request that was being handled may have taken effect.
    #[error("the watcher that served {} is gone", .0.display())]
    WatcherGone(PathBuf),
    /// The watcher could not handle the request.
    #[error("the watcher refused the request: {0}")]
    Refused(String),
    /// The folder cannot be used.
    #[error("cannot use the mailbox {}", path.display())]
    Io {
        /// The folder.
        path: PathBuf,
        /// The system's answer.
        source: io::Error,
    },
}

fn check(key: &str, body: &[u8]) -> Result<(), MailboxError> {
    if !(1..=MAX_KEY).contains(&key.len()) || key.contains('\n') {
        Err(MailboxError::BadKey)
    } else if body.len() > MAX_REQUEST {
        Err(MailboxError::TooLarge)
    } else {
        Ok(())
    }
}
