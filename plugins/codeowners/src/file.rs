//! Reads `CODEOWNERS` as GitHub does.

use wave_plugin_patterns::Pattern;
use wave_sdk::log;
use wave_sdk::workspace::{self, ReadError};

/// Where the file may be. The first that exists counts.
pub(crate) const PLACES: [&str; 3] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];

#[derive(Default)]
pub(crate) struct Rules(Vec<(Pattern, Vec<String>)>);

impl Rules {
    /// A repository without the file has no rules.
    pub(crate) fn read() -> Result<Self, String> {
        for place in PLACES {
            match workspace::read(place) {
                Ok(text) => return Ok(Self::parse(place, &text)),
                Err(ReadError::NotFound) => {}
                Err(ReadError::Unreadable(why)) => {
                    return Err(format!("Cannot read {place}: {why}."));
                }
            }
        }
        Ok(Self::default())
    }

    /// The owners on the last line that covers `path`, which may name none.
    pub(crate) fn owners(&self, path: &str) -> &[String] {
        self.0.iter().rfind(|(pattern, _)| pattern.covers(path)).map_or(&[], |(_, owners)| owners)
    }

    fn parse(place: &str, text: &str) -> Self {
        let (mut rules, mut skipped) = (Vec::new(), Vec::new());
        for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
            // A backslash keeps a space in a pattern.
            let line = line.replace("\\ ", "\0");
            let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
            let Some(pattern) = words.next() else { continue };
            let owners: Vec<String> = words.map(Into::into).collect();
            match Pattern::new(&pattern.replace('\0', " ")) {
                Some(pattern) if owners.iter().all(|it| it.contains('@')) => {
                    rules.push((pattern, owners))
                }
                _ => skipped.push(number.to_string()),
            }
        }
        if !skipped.is_empty() {
            log::warn(&format!(
                "{place} has invalid lines, which are skipped: {}",
                skipped.join(", ")
            ));
        }
        Self(rules)
    }
}
