//! `wave.lock`: the exact build of each pinned plugin, and what was approved for it.

use std::collections::BTreeMap;
use std::path::Path;

use semver::Version;
use serde::{Deserialize, Serialize};
use wave_sandbox::{Digest, Grants, World};

use crate::error::{Error, Result};
use crate::{Signature, Source, files};

/// The lockfile's path in the workspace.
pub const LOCK_FILE: &str = "wave.lock";

const FORMAT: u64 = 1;

/// A lockfile. One that does not exist is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lock {
    /// By name.
    pub plugins: BTreeMap<String, Locked>,
}

/// One build of a plugin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Locked {
    /// Where it came from.
    pub source: Source,
    /// The version in its manifest.
    pub version: Version,
    /// Its job.
    pub world: World,
    /// The hash of the component, manifest included.
    pub digest: Digest,
    /// What it asked for, and someone approved.
    #[serde(default)]
    pub grants: Grants,
    /// Its signature, so that the check needs no network.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<Signature>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Saved {
    lockfile_version: u64,
    plugins: BTreeMap<String, Locked>,
}

/// What every version of the format has in common.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    lockfile_version: u64,
}

impl Lock {
    /// Reads the lockfile in `root`.
    pub fn read(root: &Path) -> Result<Self> {
        files::read_text(&root.join(LOCK_FILE))?.map_or(Ok(Self::default()), |it| Self::parse(&it))
    }

    /// Reads a lockfile's text.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        if let Some(line) = text.lines().position(|line| line.starts_with("<<<<<<<")) {
            return Err(Error::Lock(format!(
                "has a merge conflict at line {}; keep either side, then run `wave plugin sync`",
                line + 1
            )));
        }
        let invalid = |error| {
            let remedy = "restore it, or delete it and run `wave plugin sync`";
            Error::Lock(format!("is not valid: {error}; {remedy}"))
        };
        let Header { lockfile_version } = serde_json::from_str(text).map_err(invalid)?;
        if lockfile_version > FORMAT {
            return Err(Error::Lock(format!(
                "has format {lockfile_version}, and this wave reads up to {FORMAT}; upgrade wave"
            )));
        }
        let Saved { plugins, .. } = serde_json::from_str(text).map_err(invalid)?;
        Ok(Self { plugins })
    }

    /// The text to save, which depends on nothing but the content.
    pub fn render(&self) -> String {
        let saved = Saved { lockfile_version: FORMAT, plugins: self.plugins.clone() };
        serde_json::to_string_pretty(&saved).expect("a lockfile is JSON") + "\n"
    }
}
