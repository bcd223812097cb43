//! The outside benchmarks that a workspace knows of.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use wave_plan::input::{Node, Object};
use wave_plan::suggest;

use super::PILOTS_DIR;
use super::files::{FOLDER, Files};

/// The adapters in `docs/evals/external-benchmarks.json`.
#[derive(Clone, Debug, Serialize)]
pub struct Registry {
    /// The format's version.
    pub version: u32,
    /// The file.
    pub path: String,
    /// Its entries.
    pub adapters: Vec<Adapter>,
}

/// One outside benchmark.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Adapter {
    pub id: String,
    pub title: String,
    pub mode: Mode,
    pub source_benchmark: Option<String>,
    pub split: Option<String>,
    pub pilot_manifest_path: Option<String>,
    pub official_docs_url: Option<String>,
    pub official_code_url: Option<String>,
    pub summary: Option<String>,
    pub command_template: Option<String>,
    pub metrics: Vec<String>,
    pub notes: Vec<String>,
}

/// How an adapter relates to its benchmark.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[derive(strum::Display, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Mode {
    /// It runs the benchmark's own tasks.
    Direct,
    /// It only describes local cases that are modelled on the benchmark.
    #[default]
    Adapted,
}

impl Registry {
    /// The registry of the workspace at `root`, or the embedded one.
    pub fn load(root: &Path) -> Result<Self> {
        Self::read(&mut Files::at(root))
    }

    /// The same, keeping the warnings in `files`.
    pub fn read(files: &mut Files) -> Result<Self> {
        files.read(&format!("{FOLDER}/external-benchmarks.json"), |file, path| {
            let mut seen = HashSet::new();
            let entries = file.require("adapters").map(|node| node.items()).unwrap_or_default();
            let adapters = entries.iter().filter_map(|node| adapter(&node.object()?, &mut seen));
            Self { version: 1, path, adapters: adapters.collect() }
        })
    }

    /// The adapter with this id, in any case.
    pub fn adapter(&self, id: &str) -> Result<&Adapter> {
        let found = self.adapters.iter().find(|it| it.id.eq_ignore_ascii_case(id.trim()));
        found.with_context(|| {
            let hint = suggest(id, self.adapters.iter().map(|adapter| &adapter.id));
            format!("{} has no adapter `{id}`; {hint}", self.path)
        })
    }
}

impl Adapter {
    /// The manifest of a run that names none.
    pub(crate) fn default_manifest(&self) -> String {
        let conventional = || format!("{PILOTS_DIR}/{}.json", self.id);
        self.pilot_manifest_path.clone().unwrap_or_else(conventional)
    }
}

fn adapter(entry: &Object<'_>, seen: &mut HashSet<String>) -> Option<Adapter> {
    let written = entry.require("id")?;
    let id = written.identifier()?;
    if !seen.insert(id.clone()) {
        return written.field.reject(&format!("repeats `{id}`"), "give each adapter its own id");
    }
    let adapter = Adapter {
        title: entry.text("title").unwrap_or_else(|| id.clone()),
        id,
        mode: entry.get("mode").and_then(|node| node.variant()).unwrap_or_default(),
        source_benchmark: entry.text("sourceBenchmark"),
        split: entry.text("split"),
        pilot_manifest_path: entry.text("pilotManifestPath"),
        official_docs_url: entry.text("officialDocsUrl"),
        official_code_url: entry.text("officialCodeUrl"),
        summary: entry.text("summary"),
        command_template: entry.text("commandTemplate"),
        metrics: entry.list("metrics", Node::text),
        notes: entry.list("notes", Node::text),
    };
    entry.finish();
    Some(adapter)
}
