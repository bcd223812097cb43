//! Reports as they travel. The format is that of Wave JS, whose servers and senders work with ours.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};
use sha1::Sha1;
use sha2::{Digest, Sha256};

use crate::{Artifact, Upload};

/// One change to one entity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Envelope {
    pub schema_version: u32,
    pub kind: String,
    pub id: String,
    #[serde(default)]
    pub category: String,
    #[serde(default)]
    pub source: String,
    pub actor: Option<String>,
    #[serde(serialize_with = "with_millis")]
    pub recorded_at: Timestamp,
    pub entity_type: String,
    pub entity_id: String,
    pub action: String,
    #[serde(default)]
    pub identity: Identity,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default)]
    pub metrics: Map<String, Value>,
    #[serde(default)]
    pub data: Value,
    #[serde(default)]
    pub artifacts: Vec<Artifact>,
    /// The artifacts' contents, which are added only as the report is sent.
    #[serde(default)]
    pub artifact_uploads: Vec<Upload>,
}

/// Where a report comes from, as far as that is known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Identity {
    pub workspace_id: Option<String>,
    pub project_id: Option<String>,
    pub run_id: Option<String>,
    pub run_kind: Option<String>,
    pub lane: Option<String>,
    pub wave: Option<u32>,
    pub attempt: Option<u32>,
    pub agent_id: Option<String>,
    pub orchestrator_id: Option<String>,
    pub runtime_version: Option<String>,
    pub benchmark_run_id: Option<String>,
    pub benchmark_item_id: Option<String>,
}

/// The body of one request.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Batch {
    pub workspace_id: Option<String>,
    pub lane: Option<String>,
    pub run_kind: Option<String>,
    pub run_id: Option<String>,
    pub sent_at: Option<String>,
    pub events: Vec<Envelope>,
}

impl Batch {
    /// The most events that a receiver takes at once.
    pub(crate) const MAX_EVENTS: usize = 200;
    /// The most bytes.
    pub const MAX_BYTES: usize = 16 << 20;
}

impl Envelope {
    /// A report with no data yet.
    ///
    /// Its id follows from the arguments, so a report that is made twice is stored once. `origin`
    /// tells apart two changes to one entity in the same millisecond.
    pub fn new(
        identity: Identity,
        [entity_type, entity_id, action]: [&str; 3],
        recorded_at: Timestamp,
        origin: &str,
    ) -> Self {
        let key = json!([identity, entity_type, entity_id, action, recorded_at, origin]);
        Self {
            schema_version: 1,
            kind: "wave-control-event".into(),
            id: format!("wctl-{}", short_digest(key)),
            category: "runtime".into(),
            source: "wave".into(),
            actor: None,
            recorded_at,
            entity_type: entity_type.into(),
            entity_id: entity_id.into(),
            action: action.into(),
            identity,
            tags: Vec::new(),
            metrics: Map::new(),
            data: json!({}),
            artifacts: Vec::new(),
            artifact_uploads: Vec::new(),
        }
    }
}

/// A workspace's default name: the start of its folder's, and a hash of its absolute path.
pub fn workspace_id(root: &Path) -> String {
    let name = root.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let hash = hex::encode(&Sha1::digest(root.as_os_str().as_bytes())[..4]);
    format!("{:.12}_{hash}", words.collect::<Vec<_>>().join("_"))
}

/// The SHA-256 of compact JSON whose keys are sorted at every level.
pub fn canonical_sha256(value: Value) -> String {
    hex::encode(Sha256::digest(canonical(value)))
}

pub(crate) fn short_digest(value: Value) -> String {
    hex::encode(&Sha1::digest(canonical(value))[..8])
}

fn canonical(mut value: Value) -> String {
    value.sort_all_objects();
    value.to_string()
}

pub(crate) fn now() -> String {
    format!("{:.3}", Timestamp::now())
}

fn with_millis<S: Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{time:.3}"))
}
