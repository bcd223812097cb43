//! Trace bundles: a folder for each attempt, from which its gates can be computed again with
//! nothing else at hand.

mod bundle;
mod ledger;
mod metadata;
mod quality;
mod verify;

use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

pub(super) use bundle::{write_latest, write_missing};
use serde::{Deserialize, Serialize};
pub use verify::{Verification, verify_trace};
use wave_engine::{Event, Time};

use crate::{digest, files};

/// Lists the other files. It is written last, so a bundle that has it is whole.
pub(crate) const METADATA: &str = "run-metadata.json";
const PLAN: &str = "manifest.json";
const EVENTS: &str = "events.jsonl";
const RECORDS: &str = "coordination.materialized.json";
const DEPENDENCIES: &str = "dependency-snapshot.json";
pub(crate) const QUALITY: &str = "quality.json";
const OUTCOME: &str = "outcome.json";

/// One line of [`EVENTS`].
#[derive(Serialize, Deserialize)]
struct Logged {
    seq: u64,
    at: Time,
    event: Event,
}

/// The content of [`RECORDS`].
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Records<R> {
    latest_records: Vec<R>,
}

/// One file of a bundle.
#[derive(Serialize, Deserialize)]
struct Artifact {
    path: String,
    required: bool,
    present: bool,
    #[serde(flatten)]
    seal: Seal,
}

/// What a file held.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Seal {
    bytes: Option<u64>,
    sha256: Option<String>,
    /// Stands in for `sha256` where reading the whole file would hold up the launch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ends_sha256: Option<String>,
}

impl Seal {
    /// How much of each end of a long log is hashed.
    const END: u64 = 2 << 20;

    fn of_bytes(content: &[u8]) -> Self {
        let sha256 = Some(digest::of(content));
        Self { bytes: Some(content.len() as u64), sha256, ends_sha256: None }
    }

    /// `None` if the file cannot be read. Only one that replay does not need may be sampled.
    fn of_file(path: &Path, required: bool) -> Option<Self> {
        let mut file = files::open_regular(path)?;
        let bytes = file.metadata().ok()?.len();
        if required || bytes <= 2 * Self::END {
            return Some(Self {
                bytes: Some(bytes),
                sha256: files::sha256(path),
                ends_sha256: None,
            });
        }
        let mut ends = Vec::new();
        let mut read = |from| -> io::Result<_> {
            file.seek(SeekFrom::Start(from))?;
            file.by_ref().take(Self::END).read_to_end(&mut ends)
        };
        read(0).and_then(|_| read(bytes - Self::END)).ok()?;
        Some(Self { bytes: Some(bytes), sha256: None, ends_sha256: Self::of_bytes(&ends).sha256 })
    }
}
