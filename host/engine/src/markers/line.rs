//! Recognises a marker's line under the decoration that agents put on it.

use std::borrow::Cow;

/// A line that starts with `[wave-<tag>]`, whether or not the tag is known.
pub(super) struct Candidate<'a> {
    /// The line without list prefix and backticks.
    pub(super) text: &'a str,
    pub(super) tag: &'a str,
    pub(super) body: &'a str,
}

impl<'a> Candidate<'a> {
    pub(super) fn find(line: &'a str) -> Option<Self> {
        let text = without_backticks(without_list_prefix(line.trim()));
        let rest = strip_prefix_any_case(text, "[wave-")?;
        let (tag, body) = split_while(rest, |c| c.is_ascii_alphanumeric() || c == '-');
        let body = body.strip_prefix(']').filter(|_| !tag.is_empty())?;
        Some(Self { text, tag, body: body.trim_start() })
    }
}

fn without_list_prefix(line: &str) -> &str {
    let rest = match split_while(line, |c| c.is_ascii_digit()) {
        ("", _) => line.strip_prefix(['-', '*', '+']),
        (_, rest) => rest.strip_prefix('.'),
    };
    rest.filter(|rest| rest.starts_with(char::is_whitespace)).map_or(line, str::trim_start)
}

fn without_backticks(text: &str) -> &str {
    let inner = text.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
    inner.filter(|inner| !inner.contains('`')).map_or(text, str::trim)
}

/// The line as a terminal would show it: no byte-order mark, escape sequence or trailing space.
pub(super) fn visible(line: &str) -> Cow<'_, str> {
    let line = line.trim_start_matches('\u{feff}').trim_end();
    if memchr::memchr(0x1b, line.as_bytes()).is_none() {
        return line.into();
    }
    // Stripping drops tabs too, and they may be all that separates two keys.
    strip_ansi_escapes::strip_str(line.replace('\t', " ")).trim_end().to_owned().into()
}

pub(super) fn strip_prefix_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}

pub(super) fn split_while(text: &str, keep: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !keep(c)).unwrap_or(text.len()))
}

/// Whether `text` can be a component id, a level or a name in a status line.
pub fn is_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b))
}

/// Whether `value` is wholly `<...>`, as in a prompt's example.
pub(super) fn is_placeholder(value: &str) -> bool {
    let inner = value.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    inner.is_some_and(|inner| !inner.contains('>'))
}

/// At most `limit` bytes of `text`, with an ellipsis where it was cut.
pub(super) fn clip(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(limit - '…'.len_utf8())])
}
