use std::path::Path;

use crate::input::Source;
use crate::{Diagnostics, text};

const FILE: &str = ".env.local";
const NAMES: [&str; 5] = [
    "CONTEXT7_API_KEY",
    "CORRIDOR_API_TOKEN",
    "CORRIDOR_API_KEY",
    "WAVE_API_TOKEN",
    "WAVE_CONTROL_AUTH_TOKEN",
];

/// The service keys in the workspace's `.env.local`, for variables that are unset or empty.
///
/// The file belongs to the user's application, so its other lines are neither read nor judged.
pub fn local_env(root: &Path) -> Result<Vec<(String, String)>, Diagnostics> {
    if !root.join(FILE).is_file() {
        return Ok(Vec::new());
    }
    Ok(Source::read(root, FILE, "C1")?.text.lines().filter_map(assignment).collect())
}

fn assignment(line: &str) -> Option<(String, String)> {
    let line = line.trim();
    let (name, value) = text::after_words(line, "export").unwrap_or(line).split_once('=')?;
    let (name, value) = (name.trim(), value.trim());
    let quoted = ['"', '\''].iter().find_map(|&quote| value.strip_prefix(quote)?.split_once(quote));
    let (value, _comment) = quoted.or_else(|| value.split_once(" #")).unwrap_or((value, ""));
    NAMES.contains(&name).then(|| (name.to_owned(), value.trim().to_owned()))
}
