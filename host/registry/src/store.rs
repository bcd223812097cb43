//! The user's own plugins folder, which all their repositories share.
//!
//! | Path | Holds |
//! |---|---|
//! | `components/<digest>.wasm` | every component that has been synced |
//! | `synced/<hash>` | the manifest of a lockfile entry that has been checked and shown to the user |
//! | `checked/<hash>` | nothing: it marks settings that fit a build's schema |
//! | `installed/` | the config and lockfile of `wave plugin install` |

use std::io;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde_json::{Value, json};
use wave_sandbox::{Digest, MAX_COMPONENT_BYTES, Manifest, Settings};

use crate::error::{Error, Result, verified};
use crate::{Locked, files};

/// Components by digest. It is free to make, and its folders are created when they are written to.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

impl Store {
    /// `wave/plugins` under `$XDG_DATA_HOME` or `~/.local/share`.
    pub fn for_user() -> Result<Self> {
        let home = etcetera::choose_base_strategy().map_err(|error| {
            Error::file("find", Path::new("the home folder"))(io::Error::other(error))
        })?;
        Ok(Self { root: home.data_dir().join("wave/plugins") })
    }

    /// The folder in which installed plugins are pinned, as a repository's are in its root.
    pub fn installed(&self) -> PathBuf {
        self.root.join("installed")
    }

    /// The folder of the components, each named after its digest.
    pub fn components(&self) -> PathBuf {
        self.root.join("components")
    }

    /// A component, hashed again.
    pub fn component(&self, digest: &Digest) -> Result<Vec<u8>> {
        let path = self.component_path(digest);
        verified(files::read(&path, MAX_COMPONENT_BYTES)?, digest, path.display())
    }

    /// Stores a component that has been checked against its entry in a lockfile.
    pub fn put(&self, locked: &Locked, manifest: &Manifest, component: &[u8]) -> Result<()> {
        if self.component(&locked.digest).is_err() {
            files::replace(&self.component_path(&locked.digest), component)?;
        }
        if self.synced(&manifest.name, locked).as_ref() != Some(manifest) {
            let receipt = self.receipt(&manifest.name, locked);
            files::replace(&receipt, json!(manifest).to_string().as_bytes())?;
        }
        Ok(())
    }

    /// The plugin's manifest, if this very entry has been [`put`](Self::put). So an entry that was
    /// edited, or came with a `git pull`, is not used until it has been synced.
    pub fn synced(&self, name: &str, locked: &Locked) -> Option<Manifest> {
        let receipt = files::read(&self.receipt(name, locked), MAX_COMPONENT_BYTES).ok()?;
        let is_here = self.component_path(&locked.digest).is_file();
        serde_json::from_slice(&receipt).ok().filter(|_| is_here)
    }

    /// Runs `check`, unless it has passed before for this build and these settings.
    pub fn check_once<E>(
        &self,
        digest: &Digest,
        settings: &Settings,
        check: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        let mark = self.named_after("checked", &json!([digest, settings]));
        if !mark.exists() {
            check()?;
            // Without the mark, the check is only made again.
            let _ = files::replace(&mark, b"");
        }
        Ok(())
    }

    fn component_path(&self, digest: &Digest) -> PathBuf {
        self.components().join(format!("{}.wasm", digest.hex()))
    }

    fn receipt(&self, name: &str, locked: &Locked) -> PathBuf {
        self.named_after("synced", &json!([name, locked]))
    }

    fn named_after(&self, folder: &str, content: &Value) -> PathBuf {
        self.root.join(folder).join(Digest::of(content.to_string().as_bytes()).hex())
    }
}
