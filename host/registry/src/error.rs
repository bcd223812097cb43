//! What can go wrong with a source, a lockfile or the user's store.

use std::io;
use std::path::{Path, PathBuf};

use semver::Version;
use wave_sandbox::Digest;

use crate::LOCK_FILE;

/// A failure. It names the file or address, and leaves naming the plugin to the caller.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written.
    #[error("cannot {action} {}", path.display())]
    File {
        /// What was tried.
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// Why it failed.
        source: io::Error,
    },
    /// A file or download is larger than anything of its kind may be.
    #[error("{what} is over the size limit of {} MiB", limit >> 20)]
    TooLarge {
        /// The path or address.
        what: String,
        /// The limit, in bytes.
        limit: usize,
    },
    /// The lockfile cannot be understood.
    #[error("{LOCK_FILE} {0}")]
    Lock(String),
    /// The config cannot be edited.
    #[error("cannot edit {}: {reason}", path.display())]
    Edit {
        /// The file.
        path: PathBuf,
        /// Why not.
        reason: String,
    },
    /// The text is not a source, a key or a signature, or does not serve as one here.
    #[error("{0}")]
    Invalid(String),
    /// The bytes are not the ones that were pinned or announced.
    #[error("{what} has the digest {found}, where {expected} was expected")]
    Changed {
        /// The path or address.
        what: String,
        /// The digest that it should have.
        expected: Digest,
        /// The digest that it has.
        found: Digest,
    },
    /// A server could not be reached, or broke off.
    #[error("the request to {url} failed")]
    Network {
        /// The address, without its query.
        url: String,
        /// Why it failed.
        source: reqwest::Error,
    },
    /// A server answered, but not with what was asked for.
    #[error("{url} {answer}")]
    Server {
        /// The address, without its query.
        url: String,
        /// What it did.
        answer: String,
    },
    /// A published version is never replaced.
    #[error(
        "{destination} already has another build of version {version} ({}); raise the version",
        existing.short()
    )]
    Taken {
        /// Where it was to be published.
        destination: String,
        /// The version.
        version: Version,
        /// The build that is there.
        existing: Digest,
    },
}

impl Error {
    pub(crate) fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { action, path: path.to_owned(), source }
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Passes `bytes` on only if they have the digest.
pub(crate) fn verified(bytes: Vec<u8>, expected: &Digest, what: impl ToString) -> Result<Vec<u8>> {
    match Digest::of(&bytes) {
        found if found == *expected => Ok(bytes),
        found => Err(Error::Changed { what: what.to_string(), expected: expected.clone(), found }),
    }
}
