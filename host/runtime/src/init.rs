//! Gives a repository its starter files, and leaves whatever it has alone.

use std::fs::OpenOptions;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::{Value, json};
use wave_workspace::Repository;

use crate::planning::Planner;
use crate::{Address, Repo, files, now};

pub(crate) const INSTALL_STATE: &str = ".wave/install-state.json";

/// What `wave init` did.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Initialised {
    /// `fresh`, `adopt-existing` or `already-initialized`.
    pub mode: &'static str,
    /// The files that were written.
    pub seeded_files: Vec<&'static str>,
    /// The starter files that were there already.
    pub adopted_files: Vec<&'static str>,
    /// Where the record of this is.
    pub install_state_path: &'static str,
    /// That record.
    pub state: Value,
}

/// Writes each starter file that is missing. A repository that has been initialised is left as it is.
/// With `only_adopt`, the files that are there are recorded and none is written.
pub fn init(repo: &Repo, only_adopt: bool) -> Result<Initialised> {
    let record = repo.path(INSTALL_STATE);
    let mut done = Initialised {
        mode: "already-initialized",
        seeded_files: Vec::new(),
        adopted_files: Vec::new(),
        install_state_path: INSTALL_STATE,
        state: Value::Null,
    };
    if let Some(state) =
        read_record(&record).with_context(|| format!("cannot read {INSTALL_STATE}"))?
    {
        return Ok(Initialised { state, ..done });
    }
    // The starter wave suits only the starter config, and must not join waves that are there.
    let has_own_plan = repo.path(wave_plan::CONFIG_FILE).exists()
        || !Planner::new(repo, &Address::default())?.wave_numbers().is_empty();
    for (path, text) in wave_skills::starter_files() {
        let is_plan = path == wave_plan::CONFIG_FILE || path.contains("/waves/");
        if repo.path(path).symlink_metadata().is_ok() {
            done.adopted_files.push(path);
        } else if !(only_adopt || is_plan && has_own_plan) {
            create(repo, path, &adapted(repo, path, text))?;
            done.seeded_files.push(path);
        }
    }
    done.mode = if only_adopt { "adopt-existing" } else { "fresh" };
    done.state = json!({
        "schemaVersion": 1,
        "packageName": "wave",
        "installedVersion": env!("CARGO_PKG_VERSION"),
        "initializedAt": now(),
        "lastUpgradeAt": null,
        "initMode": done.mode,
        "seededFiles": done.seeded_files,
        "adoptedFiles": done.adopted_files,
        "history": [{ "at": now(), "action": format!("init-{}", done.mode), "version": env!("CARGO_PKG_VERSION") }],
    });
    files::replace_json(&record, &done.state)?;
    Ok(done)
}

/// Worktrees and gate plugins need git, so a folder without it gets a config that has neither.
fn adapted(repo: &Repo, path: &str, text: &str) -> String {
    let lacks_git = path == wave_plan::CONFIG_FILE
        && matches!(Repository::open(repo.root()), Err(wave_workspace::Error::NoRepository(_)));
    let needs_git = |line: &str| line.contains(r#""isolation""#) || line.contains(r#""gates""#);
    text.split_inclusive('\n').filter(|line| !(lacks_git && needs_git(line))).collect()
}

pub(crate) fn read_record(path: &Path) -> Result<Option<Value>> {
    match wave_plan::input::read_text(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => Ok(Some(serde_json::from_str(&text?)?)),
    }
}

fn create(repo: &Repo, path: &str, text: &str) -> Result<()> {
    let file = repo.writable(path)?;
    let mode = if text.starts_with("#!") { 0o777 } else { 0o666 };
    files::create_parent(&file)
        .and_then(|_| OpenOptions::new().write(true).create_new(true).mode(mode).open(&file))
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {path}"))
}
