//! What still matters in a control-plane log: proof bundles, contradictions and a rerun request.

use std::path::Path;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use wave_engine::Event;

use super::lines::{read_json, read_lines};

pub(super) fn events(path: &Path) -> Result<Vec<Event>> {
    let mut entities: IndexMap<(String, String), Map<String, Value>> = IndexMap::new();
    for mut line in read_lines(path, Ok)? {
        let word = |key: &str| line.get(key).and_then(Value::as_str).unwrap_or_default().to_owned();
        let (kind, id, action) = (word("entityType"), word("entityId"), word("action"));
        let Some(Value::Object(data)) = line.remove("data") else { continue };
        let entity = entities.entry((kind, id)).or_default();
        entity.extend(data);
        if matches!(action.as_str(), "superseded" | "revoked" | "cleared") {
            entity.insert("state".into(), action.into());
        }
    }
    let convert = |((kind, id), mut data): ((String, String), Map<String, Value>)| {
        let event = match kind.as_str() {
            "proof_bundle" => decode(&mut data, "proofBundleId", &id).map(Event::ProofChanged),
            "contradiction" => {
                decode(&mut data, "contradictionId", &id).map(Event::ContradictionChanged)
            }
            "rerun_request" if data.get("state").is_none_or(|state| state == "active") => {
                decode(&mut data, "requestId", &id).map(Event::RerunRequested)
            }
            _ => return None,
        };
        Some(event.with_context(|| format!("{}: {kind} {id}", path.display())))
    };
    entities.into_iter().filter_map(convert).collect()
}

/// The bundles of a proof registry. Early versions kept them nowhere else.
pub(super) fn registered(path: &Path) -> Result<Vec<Event>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Registry {
        #[serde(default)]
        entries: Vec<Map<String, Value>>,
        /// Set in our own exports.
        wave_event: Option<String>,
    }
    let registry = read_json::<Registry>(path)?.filter(|it| it.wave_event.is_none());
    let convert = |mut entry: Map<String, Value>| {
        let id = entry.get("id").and_then(Value::as_str).unwrap_or_default().to_owned();
        let bundle = decode(&mut entry, "proofBundleId", &id).map(Event::ProofChanged);
        bundle.with_context(|| format!("{}: bundle {id}", path.display()))
    };
    registry.into_iter().flat_map(|registry| registry.entries).map(convert).collect()
}

/// Wave JS writes null for what we leave out.
fn decode<T: DeserializeOwned>(
    data: &mut Map<String, Value>,
    id_key: &str,
    id: &str,
) -> serde_json::Result<T> {
    fn drop_nulls(json: &mut Value) {
        match json {
            Value::Array(items) => items.iter_mut().for_each(drop_nulls),
            Value::Object(fields) => {
                fields.retain(|_, value| !value.is_null());
                fields.values_mut().for_each(drop_nulls);
            }
            _ => {}
        }
    }
    data.remove("id");
    data.insert(id_key.into(), id.into());
    let mut json = Value::Object(std::mem::take(data));
    drop_nulls(&mut json);
    serde_json::from_value(json)
}
