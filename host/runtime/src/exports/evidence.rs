//! The hashes that `run-state.json` gives for a launch's end.
//!
//! They are those of the trace bundles' files, which never change, so they can be checked long
//! after the live files have moved on. What a deleted bundle held is null.

use std::collections::HashMap;

use serde_json::{Value, json};
use wave_engine::{Outcome, RunPlan, WaveState};
use wave_store::Entry;

use crate::layout::Layout;
use crate::{Repo, digest};

/// Reads the lists of files of one wave's bundles, each at most once.
pub(super) struct Evidence<'a> {
    repo: &'a Repo,
    plan: Option<&'a RunPlan>,
    bundles: HashMap<u32, Bundle>,
}

#[derive(Default)]
struct Bundle {
    folder: Option<String>,
    wave_file_hash: Value,
    /// By path within the bundle.
    hashes: HashMap<String, Value>,
}

impl<'a> Evidence<'a> {
    pub(super) fn new(repo: &'a Repo, plan: Option<&'a RunPlan>) -> Self {
        Self { repo, plan, bundles: HashMap::new() }
    }

    /// For the launch that `entry` ended, when the wave stood at `state`.
    pub(super) fn of(&mut self, entry: &Entry, outcome: &Outcome, state: &WaveState) -> Value {
        let summaries = self.summaries(state);
        let attempt = state.attempts.last();
        let gates = self.plan.zip(attempt).and_then(|(plan, it)| super::gate_snapshot(plan, it));
        let none = Bundle::default();
        let bundle = attempt.map_or(&none, |attempt| self.bundle(attempt.number));
        let reasons = outcome
            .failures
            .iter()
            .map(|it| json!({ "code": it.status_code, "detail": it.detail }));
        json!({
            "eventSha256": hex::encode(entry.hash),
            "waveFileHash": bundle.wave_file_hash,
            "traceDir": bundle.folder,
            "statusFiles": [],
            "summaryFiles": summaries,
            "coordinationLogSha256": bundle.hashes.get("coordination.raw.jsonl"),
            "assignmentsSha256": bundle.hashes.get("capability-assignments.json"),
            "dependencySnapshotSha256": bundle.hashes.get("dependency-snapshot.json"),
            "gateSnapshotSha256": gates.map(|gates| digest::of(gates.to_string())),
            "blockedReasons": reasons.collect::<Vec<_>>(),
        })
    }

    /// A result that was reused has its summary in the bundle of the attempt that made it.
    fn summaries(&mut self, state: &WaveState) -> Vec<Value> {
        let agents = self.plan.into_iter().flat_map(|plan| &plan.wave.agents);
        let summaries = agents.filter_map(|agent| {
            let bundle = self.bundle(state.runs_of(&agent.id).last()?.start.attempt);
            let name = format!("summaries/{}.summary.json", agent.slug);
            let path = format!("{}/{name}", bundle.folder.as_ref()?);
            Some(json!({ "agentId": agent.id, "path": path, "sha256": bundle.hashes.get(&name) }))
        });
        summaries.collect()
    }

    fn bundle(&mut self, attempt: u32) -> &Bundle {
        self.bundles.entry(attempt).or_insert_with(|| {
            let Some(plan) = self.plan else { return Bundle::default() };
            let folder = Layout::of(plan).trace(attempt);
            let listing = std::fs::read(self.repo.path(&folder).join(crate::runs::TRACE_METADATA));
            let listing = listing.ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
            let listing: Value = listing.unwrap_or_default();
            let files = listing["artifacts"].as_array().into_iter().flatten();
            let hash = |file: &Value| Some((file["path"].as_str()?.into(), file["sha256"].clone()));
            Bundle {
                folder: Some(folder),
                wave_file_hash: listing["waveFileHash"].clone(),
                hashes: files.filter_map(hash).collect(),
            }
        })
    }
}
