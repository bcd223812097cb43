//! Files that a report describes, and which of them go along with it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::envelope::short_digest;

/// A larger file is neither hashed nor uploaded.
const MAX_FILE_BYTES: u64 = 512 << 10;

/// The most that one report's files may come to, as JSON.
const MAX_REPORT_BYTES: usize = 4 << 20;

/// What a file was like when the report was made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Artifact {
    pub artifact_id: String,
    pub path: Option<String>,
    pub kind: Option<String>,
    pub required: bool,
    pub present: bool,
    pub sha256: Option<String>,
    pub bytes: Option<u64>,
    pub content_type: Option<String>,
    pub upload_policy: UploadPolicy,
    pub label: Option<String>,
    pub recorded_at: Option<String>,
}

/// When a file's content may be sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UploadPolicy {
    /// Never, and the file is not mentioned.
    LocalOnly,
    /// Never.
    #[default]
    MetadataOnly,
    /// If its kind is listed.
    Selected,
    /// Only in [`Uploads::Full`].
    Full,
}

/// A file's content.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Upload {
    pub artifact_id: String,
    pub content_type: Option<String>,
    /// `utf8` or `base64`.
    pub encoding: String,
    pub content: String,
}

/// Which files the user lets go.
#[derive(Clone, Debug)]
pub enum Uploads {
    /// None.
    None,
    /// Selected files of these kinds.
    Selected(Vec<String>),
    /// Those, and full files of these kinds. With no kinds, every full file.
    Full(Vec<String>),
}

impl Artifact {
    /// Describes the file at `path` from `root`. One that is really elsewhere counts as absent.
    pub fn describe(root: &Path, path: &str, kind: &str, upload_policy: UploadPolicy) -> Self {
        let file = open_inside(root, path);
        let bytes = file.as_ref().and_then(|file| Some(file.metadata().ok()?.len()));
        let sha256 = file.and_then(read_small).map(|content| hex::encode(Sha256::digest(content)));
        let content_type = match Path::new(path).extension().and_then(|it| it.to_str()) {
            Some("json") => "application/json",
            Some("md") => "text/markdown",
            Some("jsonl" | "log" | "txt" | "diff" | "patch") => "text/plain",
            _ => "application/octet-stream",
        };
        let id = short_digest(json!({ "path": path, "kind": kind, "sha256": sha256 }));
        Self {
            artifact_id: format!("artifact-{id}"),
            path: Some(path.into()),
            kind: Some(kind.into()),
            present: bytes.is_some(),
            sha256,
            bytes,
            content_type: Some(content_type.into()),
            upload_policy,
            ..Self::default()
        }
    }

    /// The content, if it is still what was described. A spool that came with a repository
    /// therefore cannot name a file that its author has not seen.
    fn upload(&self, root: &Path, path: &str) -> Option<Upload> {
        let content = read_small(open_inside(root, path)?)?;
        self.sha256.as_ref().filter(|it| **it == hex::encode(Sha256::digest(&content)))?;
        let content_type = self.content_type.as_deref().unwrap_or_default();
        let is_text = content_type.starts_with("text/") || content_type == "application/json";
        let (encoding, content) = match str::from_utf8(&content) {
            Ok(text) if is_text => ("utf8", text.into()),
            _ => ("base64", BASE64_STANDARD.encode(&content)),
        };
        Some(Upload {
            artifact_id: self.artifact_id.clone(),
            content_type: self.content_type.clone(),
            encoding: encoding.into(),
            content,
        })
    }
}

impl Upload {
    pub(crate) fn bytes(&self) -> Option<Vec<u8>> {
        match self.encoding.as_str() {
            "utf8" => Some(self.content.clone().into()),
            "base64" => BASE64_STANDARD.decode(&self.content).ok(),
            _ => None,
        }
    }
}

impl Uploads {
    /// The contents that may go with these artifacts. `sources` has their paths, by id.
    pub(crate) fn of(
        &self,
        artifacts: &[Artifact],
        sources: &BTreeMap<String, String>,
        root: &Path,
    ) -> Vec<Upload> {
        let allowed = artifacts.iter().filter(|artifact| self.allows(artifact));
        let uploads = allowed.filter_map(|it| it.upload(root, sources.get(&it.artifact_id)?));
        let mut room = MAX_REPORT_BYTES;
        let fits = |upload: &Upload| {
            let left = room.checked_sub(json!(upload).to_string().len());
            left.map(|left| room = left).is_some()
        };
        uploads.filter(fits).collect()
    }

    fn allows(&self, artifact: &Artifact) -> bool {
        let is_in = |kinds: &[String]| artifact.kind.as_ref().is_some_and(|it| kinds.contains(it));
        match (artifact.upload_policy, self) {
            (UploadPolicy::Selected, Self::Selected(kinds) | Self::Full(kinds)) => is_in(kinds),
            (UploadPolicy::Full, Self::Full(kinds)) => kinds.is_empty() || is_in(kinds),
            _ => false,
        }
    }
}

/// Opens a regular file, since a FIFO could block for ever. `root` has no links in it.
fn open_inside(root: &Path, path: &str) -> Option<File> {
    let real = root.join(path).canonicalize().ok()?;
    (real.starts_with(root) && real.is_file()).then(|| File::open(real).ok())?
}

fn read_small(file: File) -> Option<Vec<u8>> {
    let mut content = Vec::new();
    let length = file.take(MAX_FILE_BYTES + 1).read_to_end(&mut content).ok()?;
    (length as u64 <= MAX_FILE_BYTES).then_some(content)
}
