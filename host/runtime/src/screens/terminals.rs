//! Entries in `.vscode/terminals.json`, a file that is the user's and is edited in place.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use wave_engine::RunPlan;
use wave_plan::{Isolation, Lane};
use wave_workspace::Repository;

use super::dashboard_command;
use crate::{Repo, files};

/// The key by which an entry names the run that added it. An entry without it is the user's.
const OWNER: &str = "waveRun";

/// One run's entries. Unless they are kept, dropping this removes them.
pub(crate) struct Terminals {
    path: PathBuf,
    owner: String,
    are_kept: bool,
    /// The file without them, if there was one, and what it was last made into.
    undo: Option<(Option<String>, String)>,
}

struct Entry {
    name: String,
    icon: &'static str,
    color: &'static str,
    command: String,
}

impl Terminals {
    /// `owner` is the name under which the log keeps the lane. `None` if the file may not be written.
    pub(crate) fn new(repo: &Repo, lane: &Lane, owner: String, are_kept: bool) -> Option<Self> {
        let refused = |error| tracing::warn!("{} is left as it is: {error}", lane.paths.terminals);
        let path = repo.writable(&lane.paths.terminals).map_err(refused).ok()?;
        Some(Self { path: path.canonicalize().unwrap_or(path), owner, are_kept, undo: None })
    }

    /// Lists this wave's agents and the dashboards, in place of the wave before it.
    pub(crate) fn list(&mut self, repo: &Repo, plan: &RunPlan) {
        let (file, is_first) = (&plan.lane.paths.terminals, self.undo.is_none());
        match entries(repo, plan).and_then(|entries| self.add(&entries)) {
            Err(error) => tracing::warn!("{file} is left as it is: {error:#}"),
            Ok(()) if is_first && is_attested(repo, &plan.lane) => {
                tracing::warn!("have git ignore {file}, or the receipt will cover its entries");
            }
            Ok(()) => {}
        }
    }

    fn add(&mut self, entries: &[Entry]) -> Result<()> {
        let _turn = lock(files::create_parent(&self.path)?)?;
        let before = if self.are_kept { self.read()? } else { self.without_ours()? };
        let is_renewed = |name: &str| entries.iter().any(|entry| entry.name == name);
        let after = edit(before.as_deref().unwrap_or_default(), &self.owner, is_renewed, entries)?;
        files::save(&self.path, &after)?;
        self.undo = Some((before, after));
        Ok(())
    }

    fn remove(&self) -> Result<()> {
        let Some(folder) = self.path.parent().filter(|_| self.path.exists()) else { return Ok(()) };
        let _turn = lock(folder)?;
        match self.without_ours()? {
            Some(text) => files::save(&self.path, &text),
            None => Ok(fs::remove_file(&self.path)?),
        }
    }

    /// Exactly what the file was, unless somebody has changed it since.
    fn without_ours(&self) -> Result<Option<String>> {
        match (self.read()?, &self.undo) {
            (Some(text), Some((before, after))) if text == *after => Ok(before.clone()),
            (Some(text), _) if text.contains(OWNER) => {
                edit(&text, &self.owner, |_| true, &[]).map(Some)
            }
            (text, _) => Ok(text),
        }
    }

    fn read(&self) -> Result<Option<String>> {
        match wave_plan::input::read_as_saved(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            text => Ok(Some(text?)),
        }
    }
}

impl Drop for Terminals {
    fn drop(&mut self) {
        if !self.are_kept
            && let Err(error) = self.remove()
        {
            tracing::warn!("{} is left as it is: {error:#}", self.path.display());
        }
    }
}

/// Whether the file is part of the tree that a wave is judged on.
fn is_attested(repo: &Repo, lane: &Lane) -> bool {
    let ignored = |git: Repository| git.ignored(std::slice::from_ref(&lane.paths.terminals));
    lane.isolation != Isolation::Worktree
        && Repository::open(repo.root()).and_then(ignored).is_ok_and(|it| it.is_empty())
}

/// Lanes share the file, and take turns by its folder.
fn lock(folder: &Path) -> Result<File> {
    let folder = File::open(folder)?;
    folder.lock()?;
    Ok(folder)
}

fn entries(repo: &Repo, RunPlan { lane, wave, .. }: &RunPlan) -> Result<Vec<Entry>> {
    let dashboard = dashboard_command(repo, lane)?;
    let entry = |name, icon, color, flags: &[&str]| -> Result<Entry> {
        let words = dashboard.iter().map(String::as_str).chain(flags.iter().copied());
        Ok(Entry { name, icon, color, command: shlex::try_join(words)? })
    };
    let (prefix, number) =
        (format!("{}-{}-wave", lane.project, lane.name), wave.number.to_string());
    let current = match lane.name.as_str() {
        "main" => "Current Wave Dashboard".into(),
        lane => format!("Current Wave Dashboard ({lane})"),
    };
    let dashboards = [
        entry(current, "dashboard", "terminal.ansiBlue", &[]),
        entry(format!("{prefix}-dashboard-global"), "list-tree", "terminal.ansiBlue", &["--all"]),
    ];
    let agents = wave.agents.iter().map(|agent| {
        let flags = ["--wave", &number, "--agent", &agent.id];
        entry(format!("{prefix}{number}-{}", agent.slug), "terminal", "terminal.ansiCyan", &flags)
    });
    dashboards.into_iter().chain(agents).collect()
}

/// Takes out those of the owner's entries whose names are `outdated`, and appends `entries`.
fn edit(
    text: &str,
    owner: &str,
    outdated: impl Fn(&str) -> bool,
    entries: &[Entry],
) -> Result<String> {
    let json = text.trim_start_matches('\u{feff}');
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let root = CstRootNode::parse(json, &options)?;
    let settings = root.object_value_or_create().context("it is not a JSON object")?;
    let list = settings.array_value_or_create("terminals").context("`terminals` is not a list")?;
    for node in list.elements() {
        let name = text_of(&node, "name").unwrap_or_default();
        if text_of(&node, OWNER).as_deref() == Some(owner) && outdated(&name) {
            node.remove();
        }
    }
    for Entry { name, icon, color, command } in entries {
        let fields = [
            ("name", &**name),
            ("icon", icon),
            ("color", color),
            ("command", command),
            (OWNER, owner),
        ];
        let fields = fields.map(|(key, value)| (key.into(), CstInputValue::String(value.into())));
        list.append(CstInputValue::Object(fields.into()));
    }
    Ok(format!("{}{root}", &text[..text.len() - json.len()]))
}

fn text_of(entry: &CstNode, key: &str) -> Option<String> {
    entry.as_object()?.get(key)?.value()?.as_string_lit()?.decoded_value().ok()
}
