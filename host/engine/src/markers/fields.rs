//! Splits a marker's body into `key=value` pairs and reads typed values from them.

use std::str::FromStr;

use strum::VariantNames;

use super::limits::{DETAIL_BYTES, NAME_BYTES, NAMES, VALUE_BYTES};
use super::line::{clip, is_id, is_placeholder, split_while};

/// A value, or the reason for rejecting its line, worded for the agent that wrote it.
pub(super) type Read<T> = Result<T, String>;

/// The pairs of one line. A repeated key holds its last value.
#[derive(Default)]
pub(super) struct Fields<'a> {
    pub(super) known: Vec<(&'static str, &'a str)>,
    pub(super) unknown: Vec<String>,
    pub(super) is_template: bool,
}

impl<'a> Fields<'a> {
    /// Splits `body` for a line that takes `keys` and `detail`.
    pub(super) fn split(body: &'a str, keys: &[&'static str]) -> Self {
        let mut fields = Self::default();
        let mut open: Option<(&str, usize)> = None;
        for (at, key) in find_keys(body) {
            if let Some((previous, start)) = open {
                // A detail is prose, so only a key that is still wanted can end it.
                let wanted = || find(keys, key).is_some_and(|key| fields.get(key).is_none());
                if previous.eq_ignore_ascii_case("detail") && !wanted() {
                    continue;
                }
                fields.set(keys, previous, &body[start..at]);
            }
            open = Some((key, at + key.len() + 1));
        }
        if let Some((key, start)) = open {
            fields.set(keys, key, &body[start..]);
        }
        fields
    }

    fn set(&mut self, keys: &[&'static str], key: &str, value: &'a str) {
        let value = value.trim();
        self.is_template |= is_placeholder(value);
        if let Some(key) = find(keys, key).or_else(|| find(&["detail"], key)) {
            self.known.retain(|(name, _)| *name != key);
            self.known.push((key, value));
        } else if self.unknown.len() < NAMES {
            let key = clip(key, NAME_BYTES).to_ascii_lowercase();
            if !self.unknown.contains(&key) {
                self.unknown.push(key);
            }
        }
    }

    pub(super) fn get(&self, key: &str) -> Option<&'a str> {
        self.known.iter().find(|(name, _)| *name == key).map(|(_, value)| *value)
    }

    fn required(&self, key: &str, expected: impl Fn() -> String) -> Read<&'a str> {
        let value = self.get(key).filter(|value| !value.is_empty());
        value.ok_or_else(|| format!("`{key}` is missing; it must be {}", expected()))
    }

    /// Reads a required value with `parse`, which accepts what `expected` describes.
    fn read<T>(
        &self,
        key: &str,
        expected: impl Fn() -> String,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Read<T> {
        let value = self.required(key, &expected)?;
        parse(value).ok_or_else(|| {
            format!("`{key}` must be {}, not `{}`", expected(), clip(value, NAME_BYTES))
        })
    }

    pub(super) fn word<T: FromStr + VariantNames>(&self, key: &str) -> Read<T> {
        self.read(key, one_of::<T>, |value| value.to_ascii_lowercase().parse().ok())
    }

    pub(super) fn count(&self, key: &str) -> Read<u64> {
        let leading_digits = |value: &str| match split_while(value, |c| c.is_ascii_digit()) {
            ("", _) => None,
            (digits, _) => Some(digits.parse().unwrap_or(u64::MAX)),
        };
        self.read(key, || "a number".into(), leading_digits)
    }

    pub(super) fn id(&self, key: &str) -> Read<String> {
        let expected = || format!("up to {NAME_BYTES} letters, digits, `.`, `_` and `-`");
        self.read(key, expected, |id| (id.len() <= NAME_BYTES && is_id(id)).then(|| id.into()))
    }

    pub(super) fn list(&self, key: &str) -> Read<Vec<String>> {
        let value = self.get(key).unwrap_or_default();
        if value.len() > VALUE_BYTES {
            return Err(format!("`{key}` is longer than {VALUE_BYTES} bytes"));
        }
        Ok(value.split(',').map(str::trim).filter(|s| !s.is_empty()).map(String::from).collect())
    }

    pub(super) fn detail(&self) -> String {
        clip(self.get("detail").unwrap_or_default(), DETAIL_BYTES)
    }
}

pub(super) fn one_of<T: VariantNames>() -> String {
    format!("one of {}", T::VARIANTS.join(", "))
}

fn find(keys: &[&'static str], key: &str) -> Option<&'static str> {
    keys.iter().copied().find(|known| known.eq_ignore_ascii_case(key))
}

/// Each `word=` that starts the text or follows whitespace, with its offset.
pub(super) fn find_keys(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split_inclusive(char::is_whitespace);
    let placed =
        words.scan(0, |next, word| Some((std::mem::replace(next, *next + word.len()), word)));
    placed.filter_map(|(at, word)| {
        let (key, rest) = split_while(word, |c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
        let is_key = rest.starts_with('=') && key.starts_with(|c: char| c.is_ascii_alphabetic());
        is_key.then_some((at, key))
    })
}

/// The first word of `text` that a marker would read as a key, without its `=`.
pub fn first_key(text: &str) -> Option<&str> {
    find_keys(text).next().map(|(_, key)| key)
}
