//! `run-state.json`: which of a lane's waves are complete, and how each got there.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use wave_engine::{Event, Outcome, RunPlan, WaveState};
use wave_plan::input::read_as_saved;
use wave_store::{Entry, Scope, Store};

use super::evidence::Evidence;
use crate::{Repo, digest, files, now};

/// How many of each wave's transitions are listed.
const HISTORY: usize = 20;
const DRIFT: &str = "Its file has changed since it was launched.";

/// The waves of a lane that are complete.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Completions {
    /// All of them.
    pub completed_waves: Vec<u32>,
    /// Those whose file is no longer the one that they ran to.
    pub drifted_waves: Vec<u32>,
}

/// Writes the file for the lane with this key.
pub(crate) fn write_run_state(
    repo: &Repo,
    store: &Store,
    lane: &str,
    path: &Path,
) -> Result<Completions> {
    let (mut done, mut waves, mut history) =
        (Completions::default(), BTreeMap::new(), BTreeMap::new());
    for wave in store.waves(lane)? {
        let scope = Scope { lane: lane.into(), wave };
        let plan = store.plan(&scope)?;
        let mut evidence = Evidence::new(repo, plan.as_ref());
        let (mut state, mut transitions) = (WaveState::default(), Vec::<(u64, Value)>::new());
        for entry in store.progress(&scope)? {
            let event = entry.event()?;
            if let Event::LaunchEnded(outcome) = &event {
                let mut transition = transition(&entry, outcome);
                transition["fromState"] = json!(transitions.last().map(|(_, it)| &it["toState"]));
                transition["evidence"] = evidence.of(&entry, outcome, &state);
                transitions.push((entry.moment.seq, transition));
            }
            state.apply(entry.moment, event);
        }
        let Some((_, last)) = transitions.last() else { continue };
        done.completed_waves.extend(state.is_completed().then_some(wave));
        let mut standing = json!({
            "wave": wave,
            "currentState": last["toState"],
            "lastTransitionAt": last["at"],
            "lastSource": last["source"],
            "lastReasonCode": last["reasonCode"],
            "lastDetail": last["detail"],
            "lastEvidence": last["evidence"],
        });
        if state.is_completed() && plan.as_ref().is_some_and(|plan| has_drifted(repo, plan)) {
            done.drifted_waves.push(wave);
            standing["currentState"] = "completed_with_drift".into();
            standing["lastSource"] = "status-reconcile".into();
            standing["lastReasonCode"] = "status-reconcile-completed-with-drift".into();
            standing["lastDetail"] = DRIFT.into();
            standing["lastEvidence"]["preservedCompletion"] = json!({
                "preserved": true,
                "preservedFromState": last["toState"],
                "preservedFromSource": last["source"],
                "preservedFromReasonCode": last["reasonCode"],
                "driftReasons": [{ "code": "wave-file-hash-mismatch", "detail": DRIFT }],
                "previousEvidence": last["evidence"],
            });
        }
        waves.insert(wave, standing);
        history.extend(transitions.into_iter().rev().take(HISTORY));
    }
    let json = json!({
        "schemaVersion": 2,
        "kind": "wave-run-state",
        "completedWaves": done.completed_waves,
        "lastUpdatedAt": now(),
        "waves": waves,
        "history": history.into_values().collect::<Vec<_>>(),
        super::MARK: super::mark(store)?,
    });
    files::replace_json(path, &json)?;
    Ok(done)
}

fn has_drifted(repo: &Repo, RunPlan { wave, .. }: &RunPlan) -> bool {
    read_as_saved(&repo.path(&wave.file)).is_ok_and(|text| digest::of(text) != wave.file_hash)
}

fn transition(entry: &Entry, outcome: &Outcome) -> Value {
    let first = outcome.failures.first();
    json!({
        "seq": entry.moment.seq,
        "at": entry.moment.at,
        "wave": entry.scope.wave,
        "toState": if outcome.is_completed() { "completed" } else { "blocked" },
        "source": if entry.actor == crate::import::IMPORT { "legacy-run-state" } else { "live-launcher" },
        "reasonCode": first.map_or("wave-complete", |failure| &failure.status_code),
        "detail": first.map_or("Every gate passed.", |failure| &failure.detail),
    })
}
