//! Helps with runtimes that print JSON lines and take JSON configuration.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use serde::de::{IgnoredAny, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::Event;

/// A JSON object.
pub type Object = Map<String, Value>;

/// Parses a line of a JSON stream as a `T`. Other JSON is ignored, and any line that is not JSON
/// is added to `events` as the agent's plain text.
pub fn parse_line<'a, T: Deserialize<'a>>(line: &'a str, events: &mut Vec<Event>) -> Option<T> {
    if line.trim_ascii_start().starts_with('{')
        && let Ok(parsed) = serde_json::from_str(line)
    {
        return Some(parsed);
    }
    if !is_container(line) {
        events.push(Event::Line(line.into()));
    }
    None
}

/// Whether `line` is, by itself, a JSON object or array.
pub fn is_container(line: &str) -> bool {
    line.trim_ascii_start().starts_with(['{', '['])
        && serde_json::from_str::<IgnoredAny>(line).is_ok()
}

/// Parses a field whose shape varies, if it is there and has this one.
pub fn parse_raw<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

/// Merges `layer` into `base`. Objects merge; arrays and scalars replace.
pub fn merge(base: &mut Object, layer: Object) {
    for (key, value) in layer {
        match (base.get_mut(&key), value) {
            (Some(Value::Object(below)), Value::Object(above)) => merge(below, above),
            (_, value) => _ = base.insert(key, value),
        }
    }
}

/// The object under `key`, which is created if it is missing.
pub fn object_at<'a>(parent: &'a mut Object, key: &str) -> Result<&'a mut Object, String> {
    let value = parent.entry(key).or_insert(Object::new().into());
    value.as_object_mut().ok_or_else(|| format!("`{key}` must be an object"))
}

/// The list under `key`, which is created if it is missing.
pub fn list_at<'a>(parent: &'a mut Object, key: &str) -> Result<&'a mut Vec<Value>, String> {
    let value = parent.entry(key).or_insert(Value::Array(Vec::new()));
    value.as_array_mut().ok_or_else(|| format!("`{key}` must be a list"))
}

/// A JSON string, borrowed where it has no escapes.
///
/// Unlike `String`, it accepts null, and the half of a surrogate pair that JavaScript prints when it
/// cuts text short. Either would otherwise cost the whole event.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text<'a>(Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl From<Text<'_>> for String {
    fn from(text: Text<'_>) -> Self {
        text.0.into_owned()
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_option(TextVisitor)
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Text<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_none<E>(self) -> Result<Text<'de>, E> {
        Ok(Text::default())
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Text<'de>, D::Error> {
        deserializer.deserialize_bytes(self)
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Text<'de>, E> {
        Ok(Text(decode(bytes)))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text<'de>, E> {
        Ok(Text(decode(bytes).into_owned().into()))
    }
}

/// Strict validation goes a word at a time, and lossy conversion a byte at a time.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}
