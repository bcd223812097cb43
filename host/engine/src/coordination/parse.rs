//! Reads a record as people and other tools write it: partial, padded, in any case.

use std::str::FromStr;

use indexmap::IndexSet;
use serde_json::{Map, Value};
use strum::VariantNames;

use super::{Declared, Record};
use crate::Time;

/// A record has a key whose value cannot be understood.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{key} must be {expected}")]
pub struct InvalidRecord {
    /// The key, as it is spelt in JSON.
    pub key: &'static str,
    expected: String,
}

impl Record {
    /// Normalises one record, which has yet to be ruled on. Unknown keys are dropped.
    pub fn parse(json: &Map<String, Value>, now: Time) -> Result<Self, InvalidRecord> {
        let fields = Fields(json);
        let kind = fields.word("kind")?.ok_or_else(|| one_of::<super::Kind>("kind"))?;
        let wave = fields.number("wave")?.ok_or_else(|| invalid("wave", "given"))?;
        let created_at = fields.time("createdAt")?.unwrap_or(now);
        let blank = Self::new(fields.required("id")?, kind, &fields.required("lane")?, wave, now);
        Ok(Self {
            agent_id: fields.required("agentId")?,
            targets: fields.list("targets"),
            status: fields.word("status")?.unwrap_or(blank.status),
            priority: fields.word("priority")?.unwrap_or(blank.priority),
            declared: Declared {
                blocking: fields.switch("blocking")?,
                severity: fields.word("blockerSeverity")?,
            },
            artifact_refs: fields.list("artifactRefs"),
            depends_on: fields.list("dependsOn"),
            closure_condition: fields.text_or_empty("closureCondition"),
            created_at,
            updated_at: fields.time("updatedAt")?.unwrap_or(created_at),
            confidence: fields.word("confidence")?.unwrap_or(blank.confidence),
            summary: fields.text_or_empty("summary"),
            detail: fields.text_or_empty("detail"),
            attempt: fields.number("attempt")?,
            source: fields.text("source").unwrap_or_else(|| blank.source.clone()),
            executor_id: fields.text_or_empty("executorId"),
            project: fields.text_or_empty("project"),
            requester_lane: fields.text_or_empty("requesterLane"),
            owner_lane: fields.text_or_empty("ownerLane"),
            requester_project: fields.text_or_empty("requesterProject"),
            owner_project: fields.text_or_empty("ownerProject"),
            requester_wave: fields.number("requesterWave")?,
            owner_wave: fields.number("ownerWave")?,
            required: fields.switch("required")?.unwrap_or(false),
            ..blank
        })
    }
}

/// Reads yes or no in any of the ways that people write them.
pub fn parse_switch(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "1" | "true" | "yes" | "y" | "on" => Some(true),
        "0" | "false" | "no" | "n" | "off" => Some(false),
        _ => None,
    }
}

/// Trims each item, and drops blanks and repeats.
pub fn tidy_list(items: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let trimmed = items.into_iter().map(|item| item.as_ref().trim().to_owned());
    trimmed.filter(|item| !item.is_empty()).collect::<IndexSet<_>>().into_iter().collect()
}

struct Fields<'a>(&'a Map<String, Value>);

impl Fields<'_> {
    fn text(&self, key: &str) -> Option<String> {
        self.0.get(key).and_then(scalar)
    }

    fn text_or_empty(&self, key: &str) -> String {
        self.text(key).unwrap_or_default()
    }

    fn required(&self, key: &'static str) -> Result<String, InvalidRecord> {
        self.text(key).ok_or_else(|| invalid(key, "given"))
    }

    fn list(&self, key: &str) -> Vec<String> {
        let items = self.0.get(key).and_then(Value::as_array).into_iter().flatten();
        tidy_list(items.filter_map(scalar))
    }

    fn word<T: FromStr + VariantNames>(
        &self,
        key: &'static str,
    ) -> Result<Option<T>, InvalidRecord> {
        self.text(key).map(|text| text.parse().map_err(|_| one_of::<T>(key))).transpose()
    }

    fn number(&self, key: &'static str) -> Result<Option<u32>, InvalidRecord> {
        self.read(key, "a whole number", |text| text.parse().ok())
    }

    fn time(&self, key: &'static str) -> Result<Option<Time>, InvalidRecord> {
        self.read(key, "an ISO 8601 time", |text| text.parse().ok())
    }

    fn switch(&self, key: &'static str) -> Result<Option<bool>, InvalidRecord> {
        self.read(key, "true or false", parse_switch)
    }

    fn read<T>(
        &self,
        key: &'static str,
        expected: &str,
        parse: fn(&str) -> Option<T>,
    ) -> Result<Option<T>, InvalidRecord> {
        self.text(key).map(|text| parse(&text).ok_or_else(|| invalid(key, expected))).transpose()
    }
}

/// A value as trimmed text. Null and blank mean unset.
fn scalar(value: &Value) -> Option<String> {
    let text = match value {
        Value::Null => return None,
        Value::String(text) => text.trim().to_owned(),
        other => other.to_string(),
    };
    (!text.is_empty()).then_some(text)
}

fn invalid(key: &'static str, expected: &str) -> InvalidRecord {
    InvalidRecord { key, expected: expected.into() }
}

fn one_of<T: VariantNames>(key: &'static str) -> InvalidRecord {
    invalid(key, &format!("one of {}", T::VARIANTS.join(", ")))
}
