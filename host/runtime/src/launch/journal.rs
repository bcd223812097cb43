//! The orchestrator board: a Markdown journal that the lanes of a project share.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use wave_engine::clip;

use crate::{files, now};

pub(super) struct Journal {
    /// `None` when the journal is switched off.
    pub(super) path: Option<PathBuf>,
    pub(super) lane: String,
    pub(super) orchestrator_id: String,
}

impl Journal {
    pub(super) fn note(&self, what: &str, detail: &str) -> Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        let entry = format!(
            "## {} | {} | lane {} | {what}\n\n{}\n\n",
            now(),
            self.orchestrator_id,
            self.lane,
            clip(detail, 2000)
        );
        files::create_parent(path)
            .and_then(|_| OpenOptions::new().append(true).create(true).open(path))
            .and_then(|mut file| file.write_all(entry.as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}
