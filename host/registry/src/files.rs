//! Reading files up to a limit, and replacing them whole.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// The limit on a config, a lockfile, a signature or a registry's reply.
pub(crate) const MAX_TEXT_BYTES: usize = 8 << 20;

pub(crate) fn read(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let metadata = fs::metadata(path).map_err(Error::file("read", path))?;
    // Opening a FIFO would wait for ever.
    if !metadata.is_file() {
        return Err(Error::file("read", path)(io::Error::other("it is not a regular file")));
    }
    if metadata.len() > limit as u64 {
        return Err(Error::TooLarge { what: path.display().to_string(), limit });
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit as u64).read_to_end(&mut bytes))
        .map_err(Error::file("read", path))?;
    Ok(bytes)
}

pub(crate) fn read_if_present(path: &Path, limit: usize) -> Result<Option<Vec<u8>>> {
    match read(path, limit) {
        Err(Error::File { source, .. }) if source.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) fn read_text(path: &Path) -> Result<Option<String>> {
    let not_text = |_| Error::file("read", path)(io::Error::other("it is not saved as UTF-8"));
    read_if_present(path, MAX_TEXT_BYTES)?.map(String::from_utf8).transpose().map_err(not_text)
}

/// A file's new content, written and synced beside it. Dropping it changes nothing.
pub(crate) struct Staged {
    draft: NamedTempFile,
    path: PathBuf,
}

impl Staged {
    /// A link is followed, and an existing file's permissions are kept.
    pub(crate) fn new(path: &Path, content: &[u8]) -> Result<Self> {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let write = || {
            let folder = path.parent().unwrap_or(Path::new("."));
            fs::create_dir_all(folder)?;
            let as_umask_allows = Permissions::from_mode(0o666);
            let mut draft =
                tempfile::Builder::new().permissions(as_umask_allows).tempfile_in(folder)?;
            if let Ok(existing) = fs::metadata(&path) {
                draft.as_file().set_permissions(existing.permissions())?;
            }
            draft.write_all(content)?;
            draft.as_file().sync_all().map(|()| draft)
        };
        Ok(Self { draft: write().map_err(Error::file("write", &path))?, path })
    }

    pub(crate) fn put(self) -> Result<()> {
        let Self { draft, path } = self;
        draft.persist(&path).map(drop).map_err(|failed| Error::file("write", &path)(failed.error))
    }
}

/// A crash leaves the old content or the new.
pub(crate) fn replace(path: &Path, content: &[u8]) -> Result<()> {
    Staged::new(path, content)?.put()
}
