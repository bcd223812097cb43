//! The folder in which reports wait.
//!
//! A report is one file, and what became of it is the folder that the file is in, so a process may
//! die at any point. Nothing is synced: a power cut can lose the newest reports.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::NamedTempFile;

use crate::envelope::now;
use crate::error::At;
use crate::{Batch, Envelope, Result, UploadPolicy};

const STATE: &str = "delivery-state.json";
const CURSOR: &str = "cursor.json";
const RECENT_IDS: usize = 20;

/// One lane's reports.
#[derive(Clone, Debug)]
pub struct Spool {
    folder: PathBuf,
    /// Heads the state file.
    about: serde_json::Value,
}

/// A report that waits.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Queued {
    schema_version: u32,
    kind: String,
    enqueued_at: String,
    /// The report.
    pub event: Envelope,
    #[serde(default)]
    pub(crate) artifact_source_paths: BTreeMap<String, String>,
    /// It was stripped of free text. One that Wave JS left behind was not.
    #[serde(default)]
    pub is_metadata_only: bool,
}

/// What has become of a spool's reports.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct DeliveryState {
    pub pending_count: usize,
    pub sent_count: usize,
    /// Those that were set aside.
    pub failed_count: usize,
    pub last_enqueued_at: Option<String>,
    pub last_flush_at: Option<String>,
    pub last_success_at: Option<String>,
    pub last_error: Option<LastError>,
    pub recent_event_ids: Vec<String>,
    pub updated_at: Option<String>,
}

/// Why the latest delivery left reports behind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LastError {
    /// A sentence for people.
    pub message: String,
    /// When.
    pub failed_at: String,
}

impl Queued {
    /// Wraps a report, less its local-only artifacts.
    pub fn new(mut event: Envelope, is_metadata_only: bool) -> Self {
        event.artifacts.retain(|artifact| artifact.upload_policy != UploadPolicy::LocalOnly);
        let sources = event.artifacts.iter();
        let sources = sources.filter_map(|it| Some((it.artifact_id.clone(), it.path.clone()?)));
        Self {
            schema_version: 1,
            kind: "wave-control-queued-event".into(),
            enqueued_at: now(),
            artifact_source_paths: sources.collect(),
            event,
            is_metadata_only,
        }
    }
}

impl Spool {
    /// The spool in `folder`, which is created by the first write. `about` is an object whose
    /// members are put into the state file.
    pub fn new(folder: PathBuf, about: serde_json::Value) -> Self {
        Self { folder, about }
    }

    /// Adds reports. One that is waiting or has been sent is not added again.
    pub fn enqueue(&self, reports: &[Queued]) -> Result<()> {
        self.update(|state| reports.iter().try_for_each(|report| self.add(report, state)))
    }

    /// Adds what `produce` finds beyond a cursor, and then saves the cursor as it was left.
    /// Only one process does this at a time. After a crash the same reports are produced again.
    pub fn follow<C: Default + Serialize + DeserializeOwned, E: From<crate::Error>>(
        &self,
        produce: impl FnOnce(&mut C) -> Result<Vec<Queued>, E>,
    ) -> Result<usize, E> {
        let _held = self.lock("cursor.lock")?;
        let mut cursor = self.cursor();
        let reports = produce(&mut cursor)?;
        self.enqueue(&reports)?;
        self.replace(&self.folder.join(CURSOR), &cursor)?;
        Ok(reports.len())
    }

    /// Where [`follow`](Self::follow) has got to.
    pub fn cursor<C: Default + DeserializeOwned>(&self) -> C {
        read(&self.folder.join(CURSOR)).unwrap_or_default()
    }

    /// The state now. Reading it creates nothing.
    pub fn state(&self) -> Result<DeliveryState> {
        let saved = read(&self.folder.join(STATE)).unwrap_or_default();
        Ok(DeliveryState { pending_count: self.pending()?.len(), ..saved })
    }

    /// The state as its file has it.
    pub fn describe(&self, state: &DeliveryState) -> serde_json::Value {
        let format = json!({ "schemaVersion": 1, "kind": "wave-control-delivery-state" });
        let parts = [format, self.about.clone(), json!(state)];
        parts.iter().filter_map(|part| part.as_object().cloned()).flatten().collect()
    }

    /// Sets the oldest reports aside, until no more than `most` wait. If another process is
    /// delivering, this is left to it.
    pub fn trim(&self, most: usize) -> Result<()> {
        let Some(_held) = self.try_lock_delivery()? else { return Ok(()) };
        let pending = self.pending()?;
        let excess = &pending[..pending.len().saturating_sub(most)];
        excess.iter().try_for_each(|name| self.set_aside(name, "overflow"))
    }

    /// Notes how a delivery ended.
    pub fn note_flush(&self, error: Option<&str>) -> Result<()> {
        self.update(|state| {
            state.last_flush_at = Some(now());
            state.last_error = error.map(|it| LastError { message: it.into(), failed_at: now() });
            Ok(())
        })
    }

    /// The names of the waiting reports, the oldest first.
    pub(crate) fn pending(&self) -> Result<Vec<String>> {
        let folder = self.folder.join("pending");
        let entries = match fs::read_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.at(&folder)?,
        };
        let names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        let mut names: Vec<_> = names.filter(|name| name.ends_with(".json")).collect();
        names.sort();
        Ok(names)
    }

    pub(crate) fn read(&self, name: &str) -> Option<Queued> {
        read(&self.folder.join("pending").join(name))
    }

    pub(crate) fn mark_sent(&self, names: &[&str]) -> Result<()> {
        self.update(|state| {
            state.sent_count += names.len();
            state.last_success_at = Some(now());
            names.iter().try_for_each(|name| self.shift(name, &self.sent(name)))
        })
    }

    /// Moves a report to `failed/<why>-<name>`.
    pub(crate) fn set_aside(&self, name: &str, why: &str) -> Result<()> {
        let _held = self.lock("state.lock")?;
        self.shift(name, &self.folder.join(format!("failed/{why}-{name}")))?;
        let saved: DeliveryState = read(&self.folder.join(STATE)).unwrap_or_default();
        self.save(DeliveryState {
            pending_count: saved.pending_count.saturating_sub(1),
            failed_count: saved.failed_count + 1,
            ..saved
        })
    }

    /// The right to take reports out, which ends with the file or the process.
    pub(crate) fn try_lock_delivery(&self) -> Result<Option<File>> {
        let path = self.folder.join("delivery.lock");
        let file = append_to(&path).at(&path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).at(&path),
        }
    }

    /// The name has the time of the event, and not of this call, so that it is always the same.
    fn add(&self, report: &Queued, state: &mut DeliveryState) -> Result<()> {
        let Envelope { id, recorded_at, .. } = &report.event;
        let name = format!("{}-{id}.json", recorded_at.strftime("%Y%m%d%H%M%S"));
        let (path, log) =
            (self.folder.join("pending").join(&name), self.folder.join("events.jsonl"));
        if path.exists() || self.sent(&name).exists() {
            return Ok(());
        }
        self.replace(&path, report)?;
        let line = format!("{}\n", json!(report.event));
        append_to(&log).and_then(|mut file| file.write_all(line.as_bytes())).at(&log)?;
        state.last_enqueued_at = Some(now());
        let ids = &mut state.recent_event_ids;
        ids.push(id.clone());
        ids.drain(..ids.len().saturating_sub(RECENT_IDS));
        Ok(())
    }

    fn sent(&self, name: &str) -> PathBuf {
        self.folder.join("sent").join(name.split_once('-').map_or(name, |(_time, id)| id))
    }

    fn shift(&self, name: &str, to: &Path) -> Result<()> {
        let from = self.folder.join("pending").join(name);
        create_parent(to).and_then(|()| fs::rename(from, to)).at(to)
    }

    fn update(&self, change: impl FnOnce(&mut DeliveryState) -> Result<()>) -> Result<()> {
        let _held = self.lock("state.lock")?;
        let mut state = read(&self.folder.join(STATE)).unwrap_or_default();
        change(&mut state)?;
        self.save(DeliveryState { pending_count: self.pending()?.len(), ..state })
    }

    fn save(&self, state: DeliveryState) -> Result<()> {
        let state = DeliveryState { updated_at: Some(now()), ..state };
        self.replace(&self.folder.join(STATE), &self.describe(&state))
    }

    fn lock(&self, name: &str) -> Result<File> {
        let path = self.folder.join(name);
        append_to(&path).and_then(|file| file.lock().map(|()| file)).at(&path)
    }

    fn replace(&self, path: &Path, value: &impl Serialize) -> Result<()> {
        let write = || -> io::Result<()> {
            create_parent(path)?;
            let mut draft = NamedTempFile::new_in(&self.folder)?;
            draft.write_all(&serde_json::to_vec_pretty(value)?)?;
            draft.persist(path).map(drop).map_err(|lost| lost.error)
        };
        write().at(path)
    }
}

/// `None` for a file that is missing or damaged, and for anything that no sender would write.
fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let metadata = fs::metadata(path).ok()?;
    let is_plausible = metadata.is_file() && metadata.len() <= Batch::MAX_BYTES as u64;
    is_plausible.then(|| serde_json::from_slice(&fs::read(path).ok()?).ok())?
}

fn append_to(path: &Path) -> io::Result<File> {
    create_parent(path)?;
    OpenOptions::new().append(true).create(true).open(path)
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}
