//! The orchestrator board: a Markdown journal that the lanes of a project share.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use wave_engine::clip;

use super::{Board, Order};
use crate::transcript::harmless;
use crate::{files, now};

pub(super) struct Journal {
    /// `None` when the journal is switched off.
    path: Option<PathBuf>,
    signature: String,
}

impl Journal {
    pub(super) fn open(order: &Order<'_>, orchestrator_id: &str) -> Result<Self> {
        let lane = &order.planner.lane;
        let path = match &order.request.board {
            Board::Shared => {
                let folder = order.repo.path(&lane.paths.orchestrator_dir);
                files::create_ignored(&folder)?;
                Some(folder.join("messageboards/orchestrator.md"))
            }
            Board::At(path) => Some(order.repo.path(path)),
            Board::Off => None,
        };
        Ok(Self { path, signature: format!("{orchestrator_id} | lane {}", lane.name) })
    }

    pub(super) fn note(&self, what: &str, detail: &str) -> Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        let detail = clip(detail, 2000);
        let entry =
            format!("## {} | {} | {what}\n\n{}\n\n", now(), self.signature, harmless(&detail));
        files::create_parent(path)
            .and_then(|_| OpenOptions::new().append(true).create(true).open(path))
            .and_then(|mut file| file.write_all(entry.as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}
