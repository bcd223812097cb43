//! Keeps compiled plugins in a folder that only the user can write.
//!
//! `<digest>-<engine>.cwasm` is a plugin's native code, followed by a checksum. It is replaced by
//! renaming and never synced: whatever a crash damages fails its check and is made again.

use std::fs::{self, DirBuilder, File};
use std::hash::Hash;
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use wasmtime::component::Component;

use crate::Digest;
use crate::engine::ENGINE;

const CHECKSUM_BYTES: u64 = 4;

pub(crate) struct Cache<'a> {
    dir: &'a Path,
}

impl<'a> Cache<'a> {
    /// Creates the folder if need be. It holds native code, so one that others can write is refused.
    pub(crate) fn open(dir: &'a Path) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
        let metadata = fs::metadata(dir)?;
        if metadata.uid() != rustix::process::geteuid().as_raw() || metadata.mode() & 0o022 != 0 {
            return Err(io::Error::other("other users can write to it"));
        }
        Ok(Self { dir })
    }

    /// Maps the compiled plugin, so that all processes which use it share its pages.
    #[expect(unsafe_code, reason = "wasmtime cannot verify native code")]
    pub(crate) fn compiled(&self, digest: &Digest) -> Option<Component> {
        let path = self.compiled_path(digest);
        if !is_intact(&path, digest).ok()? {
            return None;
        }
        // SAFETY: only this user can write the folder, the checksum shows that the file is what
        // `keep_compiled` wrote for this digest, and entries are never changed in place.
        unsafe { Component::deserialize_file(&ENGINE, &path) }.ok()
    }

    pub(crate) fn keep_compiled(&self, digest: &Digest, compiled: &Component) -> io::Result<()> {
        let code = compiled.serialize().map_err(io::Error::other)?;
        let mut checksum = checksum_for(digest);
        checksum.update(&code);
        let mut file = NamedTempFile::new_in(self.dir)?;
        file.write_all(&code)?;
        file.write_all(&checksum.finalize().to_le_bytes())?;
        file.persist(self.compiled_path(digest))?;
        Ok(())
    }

    /// Waits for the right to compile this plugin, which lasts until the file is dropped.
    pub(crate) fn lock(&self, digest: &Digest) -> io::Result<File> {
        let file = File::create(self.dir.join(format!("{}.lock", digest.hex())))?;
        file.lock()?;
        Ok(file)
    }

    fn compiled_path(&self, digest: &Digest) -> PathBuf {
        let mut engine = crc32fast::Hasher::new();
        ENGINE.precompile_compatibility_hash().hash(&mut engine);
        self.dir.join(format!("{}-{:08x}.cwasm", digest.hex(), engine.finalize()))
    }
}

/// Starts with the digest, so that another plugin's code under this one's name fails the check.
fn checksum_for(digest: &Digest) -> crc32fast::Hasher {
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(digest.hex().as_bytes());
    checksum
}

fn is_intact(path: &Path, digest: &Digest) -> io::Result<bool> {
    let mut file = File::open(path)?;
    let mut code = (&file).take(file.metadata()?.len().saturating_sub(CHECKSUM_BYTES));
    let mut checksum = checksum_for(digest);
    let mut buffer = [0; 32 << 10];
    while let length @ 1.. = code.read(&mut buffer)? {
        checksum.update(&buffer[..length]);
    }
    let mut stored = [0; CHECKSUM_BYTES as usize];
    file.read_exact(&mut stored)?;
    Ok(checksum.finalize().to_le_bytes() == stored)
}
