//! Frees what closed waves no longer need.
//!
//! The log says which waves are closed and whose work has landed, and only what it accounts for is
//! touched. [`clean`] takes each idle `lane` in turn, under its lock, and frees its waves' `files`
//! and what they keep in `git`, and the `spares` that are asked for. The `sweep` does the removing,
//! and notes each [`Item`].

mod files;
mod git;
mod lane;
mod spares;
mod sweep;

use std::collections::BTreeSet;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::{Span, SpanRelativeTo};
use serde::Serialize;
use strum::Display;
use sweep::Sweep;

use crate::Repo;
use crate::history::{self, Query};

/// What to clean.
#[derive(Clone, Debug)]
pub struct Request {
    /// Only this project's lanes.
    pub project: Option<String>,
    /// Only the lanes of this name.
    pub lane: Option<String>,
    /// Only the waves that closed at least this long ago.
    pub older_than: Age,
    /// Also free the user's ignored files that those waves replaced.
    pub replaced: bool,
    /// Also free the user's plugins that have not been used for as long.
    pub plugins: bool,
    /// Say what would be freed, and change nothing.
    pub dry_run: bool,
}

/// A length of time, as in `7d`, `36h` or `2 weeks`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Age(Duration);

impl FromStr for Age {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let span: Span = text.trim().parse().ok()?;
            span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
        };
        parse().map(Self).context("write a number and a unit, as in 0s, 30m, 12h, 7d or 2w")
    }
}

/// What was freed, and what was not.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// Nothing was really freed.
    pub dry_run: bool,
    /// The size of the files that were.
    pub freed_bytes: u64,
    /// What is gone.
    pub freed: Vec<Item>,
    /// What is to stay.
    pub kept: Vec<Item>,
    /// What should have gone and could not.
    pub failed: Vec<Item>,
}

/// One thing that takes up room.
#[derive(Clone, Debug, Serialize)]
pub struct Item {
    /// What it is.
    pub kind: Kind,
    /// Its path, or its name.
    pub name: String,
    /// How much was freed. Git gives back the room of a snapshot when it next collects garbage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// Why it is still there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The sorts of [`Item`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    /// All of a lane.
    Lane,
    /// All of a wave.
    Wave,
    /// The checkout of an agent, or of a lane's checks.
    Worktree,
    /// The folders of a wave's watchers.
    Jobs,
    /// The output of its agents and checks.
    Logs,
    /// Its trace bundles.
    Traces,
    /// A commit under `refs/wave/`.
    Snapshot,
    /// Its own branch.
    Branch,
    /// The user's ignored files that its results replaced.
    Replaced,
    /// The user's compiled plugins.
    Cache,
    /// The user's downloaded plugins.
    Plugins,
}

/// Cleans the workspace. One thing that cannot be removed does not stop the rest.
pub fn clean(repo: &Repo, request: &Request) -> Result<Report> {
    let mut lanes = BTreeSet::new();
    let launches = Query {
        project: request.project.clone(),
        lane: request.lane.clone(),
        types: vec!["launch-started".into()],
        ..Query::default()
    };
    history::read(repo, &launches, |entry| {
        lanes.insert(entry.scope.lane.clone());
        Ok(())
    })?;
    let is_chosen = request.project.is_some() || request.lane.is_some();
    anyhow::ensure!(!(is_chosen && lanes.is_empty()), "no wave has been launched in such a lane");

    let mut sweep = Sweep::new(repo.root(), request.dry_run);
    for key in &lanes {
        if let Err(error) = lane::clean(repo, key, request, &mut sweep) {
            sweep.fail(Kind::Lane, key, &error);
        }
    }
    if request.plugins
        && let Err(error) = spares::clean_plugins(repo, request.older_than, &mut sweep)
    {
        sweep.fail(Kind::Plugins, "your store", &error);
    }
    git::note_leftovers(repo, &mut sweep)?;
    Ok(sweep.report)
}
