//! `run-state.json`: which of a lane's waves are complete, and how each got there.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use wave_engine::{Event, Outcome};
use wave_store::{Scope, Store};

use crate::{files, now};

/// How many of each wave's transitions are listed.
const HISTORY: usize = 20;

/// Writes the file for the lane with this key, and returns the completed waves.
pub(crate) fn run_state(store: &Store, lane: &str, path: &Path) -> Result<Vec<u32>> {
    let (mut completed, mut waves, mut history) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
    for wave in store.waves(lane)? {
        let scope = Scope { lane: lane.into(), wave };
        let mut transitions: Vec<(u64, Value)> = Vec::new();
        for entry in store.progress(&scope)? {
            let Event::LaunchEnded(outcome) = entry.event()? else { continue };
            let mut transition = transition(&outcome);
            transition["seq"] = entry.moment.seq.into();
            transition["at"] = json!(entry.moment.at);
            transition["wave"] = wave.into();
            transition["fromState"] = json!(transitions.last().map(|(_, last)| &last["toState"]));
            transitions.push((entry.moment.seq, transition));
        }
        let Some((_, last)) = transitions.last() else { continue };
        completed.extend(store.state(&scope)?.is_completed().then_some(wave));
        let standing = json!({
            "wave": wave,
            "currentState": last["toState"],
            "lastTransitionAt": last["at"],
            "lastSource": last["source"],
            "lastReasonCode": last["reasonCode"],
            "lastDetail": last["detail"],
            "lastEvidence": last["evidence"],
        });
        waves.insert(wave, standing);
        history.extend(transitions.into_iter().rev().take(HISTORY));
    }
    let json = json!({
        "schemaVersion": 2,
        "kind": "wave-run-state",
        "completedWaves": completed,
        "lastUpdatedAt": now(),
        "waves": waves,
        "history": history.into_values().collect::<Vec<_>>(),
        super::jsonl::MARK: format!("{}:{}", store.identity()?, store.head()?),
    });
    files::replace_json(path, &json)?;
    Ok(completed)
}

fn transition(outcome: &Outcome) -> Value {
    let first = outcome.failures.first();
    let reasons =
        outcome.failures.iter().map(|it| json!({ "code": it.status_code, "detail": it.detail }));
    json!({
        "toState": if outcome.is_completed() { "completed" } else { "blocked" },
        "source": "live-launcher",
        "reasonCode": first.map_or("wave-complete", |failure| &failure.status_code),
        "detail": first.map_or("Every gate passed.", |failure| &failure.detail),
        "evidence": { "blockedReasons": reasons.collect::<Vec<_>>() },
    })
}
