//! Checks on flag values, so that the printed line reads back as what was meant.

use wave_engine::markers::{DETAIL_BYTES, first_key, is_id};

pub(super) fn count(value: &str) -> Result<u64, String> {
    value.trim().parse().map_err(|_| "it must be a whole number, 0 or more".into())
}

pub(super) fn id(value: &str) -> Result<String, String> {
    let id = value.trim();
    if !is_id(id) || id.contains(|c: char| c.is_ascii_uppercase()) {
        return Err("it may hold only lower-case letters, digits, `.`, `_` and `-`".into());
    }
    Ok(id.into())
}

pub(super) fn level(value: &str) -> Result<String, String> {
    id(&value.to_ascii_lowercase())
}

pub(super) fn detail(value: &str) -> Result<String, String> {
    if value.trim().len() > DETAIL_BYTES {
        return Err(format!("it is longer than the limit of {DETAIL_BYTES} bytes"));
    }
    text(value)
}

/// One item of a comma-separated list.
pub(super) fn item(value: &str) -> Result<String, String> {
    match text(value)? {
        item if item.is_empty() => Err("it is empty".into()),
        item if item.contains(',') => Err("it has a comma; repeat the flag for each item".into()),
        item => Ok(item),
    }
}

pub(super) fn eval_id(value: &str) -> Result<String, String> {
    item(&value.to_lowercase())
}

fn text(value: &str) -> Result<String, String> {
    let text = value.trim();
    if text.contains(|c: char| c.is_control() && c != '\t') {
        return Err("it must be one line, with no control characters".into());
    }
    match first_key(text) {
        Some(key) => Err(format!("`{key}=` would be read as a key; reword it")),
        None => Ok(text.into()),
    }
}
