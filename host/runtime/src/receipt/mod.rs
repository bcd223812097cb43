//! Receipts: what a closed wave can show to someone who was not there.
//!
//! Closing a wave writes a [`Receipt`] as an in-toto statement about the git tree that passed the
//! gates. [`verify`] judges one against a checkout, which needs none of the wave's state, and
//! [`open`] reads one for a report.

mod gather;
mod keys;
mod model;
mod overrides;
mod recheck;
mod statement;
mod tree;
mod verify;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use keys::Trusted;
pub(crate) use keys::{check_key, find_key};
pub use model::*;
pub use statement::Intact;
pub use tree::looks_like_a_test;
pub use verify::{Demands, Finding, Verdict, Verification, verify};
use wave_engine::{Event, Situation};
use wave_store::Entry;

use crate::desk::{Desk, Mode};
use crate::planning::Planner;
use crate::repo::STATE_DIR;
use crate::{Address, Repo, digest, files};

/// A receipt's file.
pub(crate) struct Written {
    /// From the workspace root.
    pub(crate) path: String,
    pub(crate) sha256: String,
}

/// Writes the receipt of a wave that has just closed, in place of any earlier one. It is safe to
/// repeat, since nothing that was logged after the closure counts.
pub(crate) fn write(desk: &Desk, situation: Situation<'_>) -> Result<Written> {
    let path = format!("{STATE_DIR}/receipts/{}/wave-{}.json", desk.scope.lane, desk.scope.wave);
    let write = || -> Result<String> {
        let key_file = keys::key_file(&desk.repo, &situation.plan.lane)?;
        let text = statement::seal(&gather::receipt(desk, situation)?, key_file.as_deref())?;
        let file = desk.repo.path(&path);
        files::replace(&file, &text)?;
        // The log is about to say that it exists.
        file.ancestors().take(2).try_for_each(|it| File::open(it)?.sync_all())?;
        Ok(digest::of(text))
    };
    let sha256 = write().with_context(|| format!("cannot write the receipt {path}"))?;
    Ok(Written { path, sha256 })
}

/// The file of the addressed wave's receipt, or with no wave, of the lane's newest.
pub fn find(repo: &Repo, address: &Address) -> Result<Located> {
    let address = &address.located(repo)?;
    let (planner, store) = Planner::with_log(repo, address, Mode::Read)?;
    let mut newest = None;
    let launched = planner.launched(&store)?.into_iter();
    for wave in launched.filter(|wave| address.wave.is_none_or(|only| only == *wave)) {
        for entry in store.progress(&planner.scope(wave))? {
            newest = newest.max(logged(&entry)?.map(|it| (entry.moment, it.path, it.sha256)));
        }
    }
    let (_, path, sha256) = newest.with_context(|| {
        let which = address.wave.map_or("no wave".into(), |wave| format!("no wave {wave}"));
        format!(
            "{which} of lane {} has closed with a receipt here; in another clone, name the receipt's file",
            planner.lane.name
        )
    })?;
    Ok(Located { path: repo.path(path), sha256: Some(sha256) })
}

/// Where a receipt should be.
#[derive(Debug)]
pub struct Located {
    /// The file.
    pub path: PathBuf,
    /// What the log says that it holds, if the log was asked.
    sha256: Option<String>,
}

impl Located {
    /// Whatever receipt is in this file.
    pub fn at(path: &Path) -> Self {
        Self { path: path.into(), sha256: None }
    }
}

/// Reads a receipt that must be intact.
pub fn open(located: &Located) -> Result<Intact> {
    let opened = statement::open(&statement::read(&located.path)?, located.sha256.as_deref());
    opened.with_context(|| format!("{} is not an intact receipt", located.path.display()))
}

fn logged(entry: &Entry) -> Result<Option<Written>> {
    // Decoding every event of a long log would cost far more than looking at its name.
    Ok(match (entry.name == "receipt-written").then(|| entry.event()).transpose()? {
        Some(Event::ReceiptWritten { path, sha256 }) => Some(Written { path, sha256 }),
        _ => None,
    })
}
