//! Reads the JSON that authors write. Fields may be left out, but not misspelt.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wave_sandbox::Settings;

use crate::{Error, Result};

const MAX_BYTES: u64 = 64 << 20;

/// Some JSON, and the name under which errors report it.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    pub(crate) value: Value,
}

impl Source {
    /// Reads a file.
    pub fn file(path: &Path) -> Result<Self> {
        Self::read(&path.to_string_lossy(), File::open(path).map_err(Error::io("read", path))?)
    }

    /// Reads a stream to its end.
    pub fn read(name: &str, reader: impl Read) -> Result<Self> {
        let text = io::read_to_string(reader.take(MAX_BYTES + 1));
        let text = text.map_err(Error::io("read", name.as_ref()))?;
        let empty = Self { name: name.into(), value: Value::Null };
        if text.len() as u64 > MAX_BYTES {
            return Err(empty.invalid(format!("it is over the limit of {} MiB", MAX_BYTES >> 20)));
        }
        match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
            Ok(value) => Ok(Self { value, ..empty }),
            Err(error) => Err(empty.invalid(format!("it is not valid JSON: {error}"))),
        }
    }

    /// Converts it to a type that serialises every field it knows.
    pub(crate) fn parse<T: Serialize + DeserializeOwned>(&self) -> Result<T> {
        if !self.value.is_object() {
            return Err(self.invalid("it must be a JSON object".into()));
        }
        let parsed: T = serde_path_to_error::deserialize(&self.value).map_err(|error| {
            self.invalid(match error.path().iter().next() {
                Some(_) => format!("`{}`: {}", error.path(), error.inner()),
                None => error.inner().to_string(),
            })
        })?;
        match unknown_field(&self.value, &json!(parsed), "") {
            Some(problem) => Err(self.invalid(problem)),
            None => Ok(parsed),
        }
    }

    pub(crate) fn invalid(&self, problem: String) -> Error {
        Error::Invalid { name: self.name.clone(), problem }
    }
}

/// Reads settings given on a command line: a JSON object, or the path of a file that holds one.
pub fn parse_settings(text: &str) -> Result<Settings> {
    match text.trim_start().starts_with(['{', '[']) {
        true => Source::read("--settings", text.as_bytes())?.parse(),
        false => Source::file(text.as_ref())?.parse(),
    }
}

/// The path of `key` in the object at `parent`.
pub(crate) fn child(parent: &str, key: &str) -> String {
    if parent.is_empty() { key.into() } else { format!("{parent}.{key}") }
}

fn unknown_field(written: &Value, understood: &Value, path: &str) -> Option<String> {
    match (written, understood) {
        (Value::Object(written), Value::Object(known)) => {
            written.iter().find_map(|(key, value)| {
                let path = child(path, key);
                if let Some(understood) = known.get(key) {
                    return unknown_field(value, understood, &path);
                }
                let known: Vec<_> = known.keys().map(String::as_str).collect();
                Some(format!("there is no field `{path}`; there are {}", known.join(", ")))
            })
        }
        (Value::Array(written), Value::Array(known)) => {
            let mut pairs = written.iter().zip(known).enumerate();
            pairs.find_map(|(at, (item, known))| {
                unknown_field(item, known, &format!("{path}[{at}]"))
            })
        }
        _ => None,
    }
}

/// Turns each `"attributes": {"owns": ["a", "b"]}` into the contract's list of pairs.
pub(crate) fn spell_out_attributes(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            for (key, value) in fields {
                match (key.as_str(), &*value) {
                    ("settings" | "files", _) => {}
                    ("attributes", Value::Object(named)) => {
                        *value = named.iter().flat_map(pairs).collect();
                    }
                    _ => spell_out_attributes(value),
                }
            }
        }
        Value::Array(items) => items.iter_mut().for_each(spell_out_attributes),
        _ => {}
    }
}

fn pairs((name, value): (&String, &Value)) -> impl Iterator<Item = Value> {
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    values.iter().map(move |value| json!([name, value]))
}
