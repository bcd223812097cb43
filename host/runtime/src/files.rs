//! Writing files. A crash may lose one that derives from the log; it is then written again.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::Repo;

/// Replaces a file at once, so that no reader sees half of it. Its folder is created.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    // Replacing by rename makes some filesystems flush, which an unchanged file can skip.
    let may_match = |old: fs::Metadata| old.is_file() && old.len() == content.as_ref().len() as u64;
    if path.metadata().is_ok_and(may_match)
        && fs::read(path).is_ok_and(|old| old == content.as_ref())
    {
        return Ok(());
    }
    replace_with(path, |mut file| file.write_all(content.as_ref()))
}

/// [`replace`], with whatever `write` puts in a new file.
pub fn replace_with(path: &Path, write: impl FnOnce(&fs::File) -> io::Result<()>) -> Result<()> {
    let replace = || -> io::Result<()> {
        let draft = draft_for(path)?;
        write(draft.as_file())?;
        draft.persist(path).map(drop).map_err(|error| error.error)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// [`replace`], with indented JSON.
pub fn replace_json(path: &Path, value: &impl Serialize) -> Result<()> {
    replace(path, serde_json::to_string_pretty(value)? + "\n")
}

/// [`replace`], for a file that the user keeps and nothing can make again. Its permissions stay,
/// and a crash leaves the old content or the new.
pub(crate) fn save(path: &Path, content: &str) -> Result<()> {
    let write = || -> io::Result<()> {
        let mut draft = draft_for(path)?;
        draft.write_all(content.as_bytes())?;
        if let Some(old) = path.symlink_metadata().ok().filter(fs::Metadata::is_file) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_all()?;
        draft.persist(path).map(drop).map_err(|error| error.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

impl Repo {
    /// Replaces a file that the user keeps, durably and with its permissions. A link to another
    /// file of the workspace stays a link. Nothing is written through one that leads outside.
    pub fn save(&self, path: &Path, content: &str) -> Result<()> {
        self.writable(path.parent().unwrap_or(path))?;
        let real = path.canonicalize().ok().filter(|it| it.starts_with(self.root()));
        let real = real.filter(|it| self.writable(it).is_ok());
        save(real.as_deref().unwrap_or(path), content)
    }
}

fn draft_for(path: &Path) -> io::Result<NamedTempFile> {
    let as_umask_allows = Permissions::from_mode(0o666);
    tempfile::Builder::new().permissions(as_umask_allows).tempfile_in(create_parent(path)?)
}

/// Creates the folder that `path` is in, and returns it.
pub(crate) fn create_parent(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder).map(|()| folder)
}

/// Creates a folder that git ignores, whatever the repository's own rules say.
pub(crate) fn create_ignored(folder: &Path) -> Result<()> {
    let rules = folder.join(".gitignore");
    if rules.exists() { Ok(()) } else { replace(&rules, "*\n") }
}

/// The SHA-256 of a regular file, read in pieces.
pub fn sha256(path: &Path) -> Option<String> {
    struct Hashing(Sha256);
    impl Write for Hashing {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.update(bytes);
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut hashing = Hashing(Sha256::new());
    io::copy(&mut open_regular(path)?, &mut hashing).ok()?;
    Some(hex::encode(hashing.0.finalize()))
}

/// Opens a file that an agent made. Opening a FIFO or a device could block for ever.
pub(crate) fn open_regular(path: &Path) -> Option<fs::File> {
    path.is_file().then(|| fs::File::open(path).ok())?
}

/// Where this program is. After an upgrade Linux marks the old path as deleted, and the new
/// program is at that path.
pub fn own_program() -> Result<PathBuf> {
    let path = std::env::current_exe()?;
    let replaced = path.as_os_str().as_bytes().strip_suffix(b" (deleted)");
    Ok(replaced.map_or(path.as_os_str(), OsStr::from_bytes).into())
}
