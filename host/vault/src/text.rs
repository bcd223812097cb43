//! Anyone's text as a file name, a YAML scalar or a line of Markdown.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::secrets::MARKER;
use crate::{Error, Result};

const MAX_SLUG: usize = 240;
const MAX_FILE_BYTES: u64 = 8 << 20;

/// The last `/` segment, in lower-case ASCII letters, digits and single hyphens.
pub fn slug(text: &str) -> String {
    dashed(text.rsplit('/').next().unwrap_or_default(), MAX_SLUG)
}

pub(crate) fn dashed(text: &str, limit: usize) -> String {
    let text = text.to_lowercase();
    let words = text.split(|c: char| c.is_whitespace() || "._-".contains(c));
    let words = words.map(|word| word.replace(|c: char| !c.is_ascii_alphanumeric(), ""));
    let mut slug = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    slug.truncate(limit);
    slug.trim_end_matches('-').into()
}

/// Single spaces take the place of whitespace, and of whatever YAML or a reader cannot be shown.
pub(crate) fn one_line(text: &str) -> String {
    let is_gap = |c: char| {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        c.is_whitespace() || c.is_control() || reorders || "\u{feff}\u{fffe}\u{ffff}".contains(c)
    };
    text.split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

pub(crate) fn cut_at_word(line: &str, limit: usize) -> &str {
    match line.char_indices().nth(limit) {
        None => line,
        Some((end, ' ')) => &line[..end],
        Some((end, _)) => line[..end].rsplit_once(' ').map_or(&line[..end], |(words, _)| words),
    }
}

/// A scalar that YAML 1.1 and 1.2 both read as this string.
pub(crate) fn yaml(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let is_plain = text.starts_with(|c: char| c.is_ascii_lowercase())
        && text.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '/' | '@'))
        && !KEYWORDS.contains(&text);
    if is_plain { text.into() } else { serde_json::Value::from(one_line(text)).to_string() }
}

/// A line that starts no block and holds no link, image or HTML. Simple code spans stay.
pub(crate) fn markdown(line: &str) -> String {
    let has_spans = !line.contains("``") && line.matches('`').count().is_multiple_of(2);
    let (mut escaped, mut in_span) = (String::new(), false);
    for (at, c) in line.char_indices() {
        let is_special = match c {
            '`' if has_spans => {
                in_span = !in_span;
                false
            }
            _ if in_span => false,
            '[' => !line[at..].starts_with(MARKER),
            '(' | ':' => line[..at].ends_with(MARKER),
            '.' | ')' if matches!(line[at + 1..].chars().next(), None | Some(' ')) => {
                line[..at].bytes().all(|byte| byte.is_ascii_digit())
            }
            '\\' | '<' | '`' | '*' => true,
            _ => at == 0 && c.is_ascii_punctuation(),
        };
        escaped.extend(is_special.then_some('\\').into_iter().chain([c]));
    }
    escaped
}

/// Undoes [`markdown`], outside code spans.
pub(crate) fn unescaped(text: &str) -> String {
    text.split("\\\\").map(|piece| piece.replace('\\', "")).collect::<Vec<_>>().join("\\")
}

/// A file as an editor saved it, with plain line ends and no byte order mark.
pub(crate) fn read(path: &Path) -> Result<String> {
    // Opening a FIFO would wait for ever.
    if path.metadata().is_ok_and(|it| !it.is_file()) {
        return Err(Error::malformed(path.display(), "it is not a regular file"));
    }
    let mut text = String::new();
    match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text))
    {
        Ok(size) if size as u64 > MAX_FILE_BYTES => {
            Err(Error::malformed(path.display(), "it is larger than 8 MiB"))
        }
        Ok(_) => Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            Err(Error::malformed(path.display(), "it is not UTF-8 text"))
        }
        Err(error) => Err(Error::io("read", path)(error)),
    }
}
