//! Opening the database, and keeping its write-ahead log short.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, TransactionBehavior};
use tempfile::{NamedTempFile, TempPath};

use crate::{Error, Result, derived};

/// The version of the `events` table.
const FORMAT: u32 = 1;

const EVENTS: &str = "
    CREATE TABLE events (
        seq INTEGER PRIMARY KEY,
        at INTEGER NOT NULL,
        actor TEXT NOT NULL,
        lane TEXT NOT NULL,
        wave INTEGER NOT NULL,
        type TEXT NOT NULL,
        version INTEGER NOT NULL,
        data TEXT NOT NULL,
        hash BLOB NOT NULL
    ) STRICT;
    CREATE TABLE derived (version INTEGER NOT NULL) STRICT;
    INSERT INTO derived VALUES (0);";

const WAL_FILE: &str = "events.db-wal";
const WAL_INDEX_FILE: &str = "events.db-shm";

/// How long a writer waits for the others.
const PATIENCE: Duration = Duration::from_secs(60);

/// The first process to open the log reads all of its write-ahead file, so that is kept small.
const WAL_LIMIT: u64 = 512 * 1024;

/// A connection to one repository's event log.
#[derive(Debug)]
pub struct Store {
    pub(crate) connection: Connection,
    wal: Option<PathBuf>,
}

impl Store {
    /// The database's name within its folder.
    pub const FILE: &str = "events.db";

    /// Opens the log in `folder`, creating both if need be. The folder ignores itself in git.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(Self::FILE);
        if !path.exists() {
            create(folder, &path)?;
        }
        let opened = Connection::open(&path).map_err(Error::from).and_then(|connection| {
            let wal = Some(folder.join(WAL_FILE));
            Self { connection, wal }.prepared()
        });
        opened.map_err(|error| match error {
            Error::Database(cause) => Error::Open { path, cause },
            other => other,
        })
    }

    /// An empty log that is never saved, for reading a repository that has none.
    pub fn in_memory() -> Result<Self> {
        let connection = Connection::open_in_memory()?;
        initialise(&connection)?;
        Self { connection, wal: None }.prepared()
    }

    /// Whether this is a log on disk.
    pub fn is_saved(&self) -> bool {
        self.wal.is_some()
    }

    fn prepared(mut self) -> Result<Self> {
        self.connection.busy_timeout(PATIENCE)?;
        self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        let found = self.connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if found > FORMAT {
            return Err(Error::TooNew { what: "the event log".into(), found, known: FORMAT });
        }
        // A backup made with `VACUUM INTO` has lost its journal mode, and readers would block writers.
        self.connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 0",
        )?;
        if !derived::are_current(&self.connection)? {
            self.rebuild()?;
        }
        Ok(self)
    }

    /// Makes the tables of current state again from the events.
    pub fn rebuild(&mut self) -> Result<()> {
        let transaction =
            self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        derived::rebuild(&transaction)?;
        transaction.commit()?;
        self.shorten_wal()
    }

    /// Runs several reads on one state of the log.
    pub fn consistently<T, E: From<Error>>(
        &self,
        read: impl FnOnce(&Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let _snapshot = self.connection.unchecked_transaction().map_err(Error::from)?;
        read(self)
    }

    /// SQLite's own checkpoints reuse the file only for a connection that stays open, and most of
    /// ours write once. A checkpoint that would have to wait is left to the next writer.
    pub(crate) fn shorten_wal(&self) -> Result<()> {
        if self.wal.iter().flat_map(fs::metadata).any(|wal| wal.len() > WAL_LIMIT) {
            self.connection.busy_timeout(Duration::ZERO)?;
            // The events are durable already, so a failure here, even a full disk, loses nothing.
            let _ = self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
            self.connection.busy_timeout(PATIENCE)?;
        }
        Ok(())
    }
}

/// One process at a time, and under another name, so that nobody opens half a database.
fn create(folder: &Path, path: &Path) -> Result<()> {
    let no_folder = |source| Error::Folder { path: folder.into(), source };
    let held = lock(folder).map_err(no_folder)?;
    if path.exists() {
        return Ok(());
    }
    let draft = new_draft(folder).map_err(no_folder)?;
    let connection = Connection::open(&draft)?;
    connection.execute_batch("PRAGMA synchronous = OFF; BEGIN")?;
    initialise(&connection)?;
    connection.execute_batch("COMMIT; PRAGMA journal_mode = WAL")?;
    drop(connection);
    File::open(&draft).and_then(|file| file.sync_all()).map_err(no_folder)?;
    draft.persist(path).map_err(|lost| no_folder(lost.error))?;
    held.sync_all().map_err(no_folder)
}

fn lock(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let held = File::open(folder)?;
    held.lock()?;
    Ok(held)
}

fn new_draft(folder: &Path) -> io::Result<TempPath> {
    fs::write(folder.join(".gitignore"), "*\n")?;
    // These outlive a deleted database, and SQLite would play them into the new one.
    for name in [WAL_FILE, WAL_INDEX_FILE] {
        let leftover = folder.join(name);
        if leftover.exists() {
            fs::remove_file(leftover)?;
        }
    }
    Ok(NamedTempFile::new_in(folder)?.into_temp_path())
}

fn initialise(connection: &Connection) -> Result<()> {
    connection.execute_batch(EVENTS)?;
    connection.pragma_update(None, "user_version", FORMAT)?;
    derived::rebuild(connection)
}
