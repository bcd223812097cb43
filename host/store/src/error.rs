use std::io;
use std::path::PathBuf;

/// The result of anything that touches the log.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the log could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Its folder could not be made.
    #[error("cannot create {}", path.display())]
    Folder {
        /// The folder.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// It could not be opened.
    #[error("cannot open the event log {}: {cause}", path.display())]
    Open {
        /// The database.
        path: PathBuf,
        /// The cause, such as a read-only folder.
        cause: rusqlite::Error,
    },
    /// SQLite refused, for instance because the disk is full. Nothing was recorded.
    #[error("cannot use the event log: {0}")]
    Database(rusqlite::Error),
    /// A later `wave` wrote it.
    #[error("{what} has version {found}, and this wave reads up to {known}; upgrade wave")]
    TooNew {
        /// The log, or one event.
        what: String,
        /// The stored version.
        found: u32,
        /// The newest that is understood.
        known: u32,
    },
    /// Stored JSON does not have the shape that it should.
    #[error("{what} in the event log cannot be read: {cause}")]
    Unreadable {
        /// The event or record.
        what: String,
        /// The cause.
        cause: serde_json::Error,
    },
    /// The hash chain does not hold.
    #[error("the event log was altered at event {seq}")]
    Altered {
        /// The first event that does not follow from those before it.
        seq: u64,
    },
}

// SQLite's error repeats itself as its own source, so it is shown once and not chained.
impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Database(cause)
    }
}
