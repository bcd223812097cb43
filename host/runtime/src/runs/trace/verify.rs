//! Replays a bundle. It reads only the bundle's folder, and writes nothing.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Component, Path};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wave_engine::{
    AttemptEnd, Coordination, Dependency, Event, Moment, Record, RunPlan, Situation, WaveState,
    gates,
};

use super::quality::quality;
use super::{
    Artifact, DEPENDENCIES, EVENTS, Logged, METADATA, OUTCOME, PLAN, QUALITY, RECORDS, Records,
    Seal,
};
use crate::{exports, files};

/// What replaying a bundle found.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verification {
    /// Whether everything is as it was recorded.
    pub ok: bool,
    /// How many files were checked.
    pub files: usize,
    /// The files that are missing, changed or unreadable.
    pub errors: Vec<String>,
    /// Whether the gates come out as they are stored.
    pub matches_stored_gate_snapshot: bool,
    /// Whether the quality does.
    pub matches_stored_quality: bool,
    /// Each value that came out otherwise.
    pub differences: Vec<String>,
    /// The gates, as computed now.
    pub gate_snapshot: Value,
    /// The quality, as computed now.
    pub quality: Value,
}

/// Checks the files of the bundle in `folder`, and computes its gates and quality again.
pub fn verify_trace(folder: &Path) -> Result<Verification> {
    let metadata: Value = read(folder, METADATA)
        .with_context(|| format!("{} is not a trace bundle", folder.display()))?;
    ensure!(
        !metadata["artifacts"].is_object(),
        "{} is a bundle of Wave JS, which lacks the events that a replay needs",
        folder.display()
    );
    let artifacts = Vec::<Artifact>::deserialize(&metadata["artifacts"])
        .with_context(|| format!("cannot read the artifacts in {METADATA}"))?;
    let mut found = Verification { files: artifacts.len(), ..Verification::default() };
    for needed in [PLAN, EVENTS, RECORDS, DEPENDENCIES, QUALITY, OUTCOME] {
        if !artifacts.iter().any(|it| it.path == needed && it.required) {
            found.errors.push(format!("{needed} is not listed in {METADATA}"));
        }
    }
    found.errors.extend(artifacts.iter().filter_map(|artifact| fault(folder, artifact)));
    if let Err(error) = replay(folder, &metadata, &mut found) {
        found.errors.push(format!("the attempt cannot be replayed: {error:#}"));
    }
    found.ok = found.errors.is_empty() && found.differences.is_empty();
    Ok(found)
}

fn fault(folder: &Path, Artifact { path, required, present, seal }: &Artifact) -> Option<String> {
    if !Path::new(path).components().all(|part| matches!(part, Component::Normal(_))) {
        return Some(format!("{path} is outside the bundle"));
    }
    match Seal::of_file(&folder.join(path), *required) {
        None => (*present || *required).then(|| format!("{path} is missing")),
        Some(found) => (found != *seal).then(|| format!("{path} has changed")),
    }
}

fn replay(folder: &Path, metadata: &Value, found: &mut Verification) -> Result<()> {
    let plan: RunPlan = read(folder, PLAN)?;
    let mut coordination: Coordination =
        read::<Records<Record>>(folder, RECORDS)?.latest_records.into_iter().collect();
    coordination.dependencies = read::<Tickets>(folder, DEPENDENCIES)?.in_order();
    let lines = content(folder, EVENTS)?;
    let events = serde_json::Deserializer::from_slice(&lines).into_iter::<Logged>();
    let mut events =
        events.collect::<Result<Vec<_>, _>>().with_context(|| format!("cannot read {EVENTS}"))?;
    let Some(Logged { seq, at, event: Event::AttemptEnded(stored) }) = events.pop() else {
        anyhow::bail!("{EVENTS} stops before the attempt's end");
    };
    let mut state = WaveState::default();
    events.into_iter().for_each(|it| state.apply(Moment { seq: it.seq, at: it.at }, it.event));
    let gates =
        gates::snapshot(Situation { plan: &plan, state: &state, coordination: &coordination });
    // Which failure ended the attempt is a fact of the log. Each gate's verdict is computed anew.
    let end = AttemptEnd { gates, ..stored };
    state.apply(Moment { seq, at }, Event::AttemptEnded(end));
    found.gate_snapshot =
        json!(state.attempts.last().and_then(|it| exports::gate_snapshot(&plan, it)));
    found.quality =
        quality(Situation { plan: &plan, state: &state, coordination: &coordination }, at);

    let outcome: Value = read(folder, OUTCOME)?;
    let against = |stored: [&Value; 2], name, computed| -> BTreeSet<_> {
        stored.into_iter().flat_map(|stored| differences(name, stored, computed)).collect()
    };
    let stored_gates = [&outcome["gateSnapshot"], &metadata["gateSnapshot"]];
    let of_gates = against(stored_gates, "gateSnapshot", &found.gate_snapshot);
    let of_quality =
        against([&outcome["quality"], &read(folder, QUALITY)?], "quality", &found.quality);
    found.matches_stored_gate_snapshot = of_gates.is_empty();
    found.matches_stored_quality = of_quality.is_empty();
    found.differences = of_gates.into_iter().chain(of_quality).collect();
    Ok(())
}

/// The part of a dependency snapshot from which the rest follows.
#[derive(Deserialize)]
struct Tickets {
    inbound: Vec<Dependency>,
    outbound: Vec<Dependency>,
}

impl Tickets {
    /// As the launcher had them, since a gate names the first that it meets.
    fn in_order(self) -> Vec<Dependency> {
        let mut all = [self.inbound, self.outbound].concat();
        all.sort_by(|a, b| (a.updated_at, &a.id).cmp(&(b.updated_at, &b.id)));
        all
    }
}

fn differences(name: &str, stored: &Value, computed: &Value) -> Vec<String> {
    match (stored, computed) {
        _ if stored == computed => Vec::new(),
        (Value::Object(before), Value::Object(after)) => {
            let keys: BTreeSet<_> = before.keys().chain(after.keys()).collect();
            let of_key = |key| differences(&format!("{name}.{key}"), &stored[key], &computed[key]);
            keys.into_iter().flat_map(of_key).collect()
        }
        _ => vec![format!("{name} is stored as {stored}, and replays as {computed}")],
    }
}

/// Whole, as the log's events are: a reader would compile each of their decoders a second time.
fn content(folder: &Path, name: &str) -> Result<Vec<u8>> {
    let file = files::open_regular(&folder.join(name));
    let mut bytes = Vec::new();
    file.with_context(|| format!("cannot open {name}"))?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn read<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<T> {
    serde_json::from_slice(&content(folder, name)?).with_context(|| format!("cannot read {name}"))
}
