//! Ownership patterns: what one covers, and whether two can cover the same file.

use crate::paths::comparable;

/// Whether an ownership pattern covers a path.
///
/// `dir/` covers all that is under it, `*` stays within a segment, `**` crosses segments and `**/`
/// may match nothing. All else is literal, and case matters.
pub fn covers(pattern: &str, path: &str) -> bool {
    matches(&comparable(pattern), &comparable(path))
}

/// [`covers`] for text that is already comparable.
pub(crate) fn matches(pattern: &str, path: &str) -> bool {
    let is_folder = pattern.ends_with('/');
    let head = head(pattern);
    let Some(rest) = path.strip_prefix(head) else { return false };
    if head.len() == pattern.len() {
        return is_folder || rest.is_empty();
    }
    if !path.ends_with(ending(pattern)) {
        return false;
    }
    let ends = ends_of_matches(&pattern.as_bytes()[head.len()..], rest.as_bytes());
    if is_folder { ends.contains(&true) } else { ends[rest.len()] }
}

/// For each length, whether the pattern matches that much of the path. Nothing backtracks.
fn ends_of_matches(mut pattern: &[u8], path: &[u8]) -> Vec<bool> {
    let mut ends = vec![false; path.len() + 1];
    ends[0] = true;
    while let Some(first) = ends.iter().position(|&end| end) {
        let later = first + 1..ends.len();
        pattern = match pattern {
            [] => break,
            [b'*', b'*', b'/', rest @ ..] => {
                later.for_each(|end| ends[end] |= path[end - 1] == b'/');
                rest
            }
            [b'*', b'*', rest @ ..] => {
                ends[later].fill(true);
                rest
            }
            [b'*', rest @ ..] => {
                later.for_each(|end| ends[end] |= ends[end - 1] && path[end - 1] != b'/');
                rest
            }
            [byte, rest @ ..] => {
                later.rev().for_each(|end| ends[end] = ends[end - 1] && path[end - 1] == *byte);
                ends[first] = false;
                rest
            }
        };
    }
    ends
}

/// Whether two entries can be seen to collide without looking at any file.
pub(crate) fn collide(one: &str, other: &str) -> bool {
    let (one, other) = (comparable(one), comparable(other));
    collide_concretely(&one, &other) || collide_by_prefix(&one, &other)
}

/// The entries are equal, or one covers the file or folder that the other names.
pub(crate) fn collide_concretely(one: &str, other: &str) -> bool {
    let covers_literal = |pattern, literal: &str| !is_glob(literal) && matches(pattern, literal);
    one == other || covers_literal(one, other) || covers_literal(other, one)
}

/// One pattern reaches into the other's folder, and no literal part tells them apart.
fn collide_by_prefix(one: &str, other: &str) -> bool {
    let either = |test: fn(&str, &str) -> bool| test(one, other) || test(other, one);
    either(|long, short| head(long).starts_with(head(short)))
        && is_pattern(one)
        && is_pattern(other)
        && (is_recursive(one) || is_recursive(other))
        && either(|long, short| ending(long).ends_with(ending(short)))
        && !either(has_foreign_segment)
}

/// Whether, above any `**`, a literal segment of `one` does not fit the other's at that depth.
fn has_foreign_segment(one: &str, other: &str) -> bool {
    let pairs = one.split_terminator('/').zip(other.split_terminator('/'));
    pairs
        .take_while(|(ours, theirs)| !ours.contains("**") && !theirs.contains("**"))
        .any(|(ours, theirs)| !is_glob(ours) && !matches(theirs, ours))
}

pub(crate) fn is_glob(entry: &str) -> bool {
    entry.contains('*')
}

/// Whether the entry can cover more than one file.
pub(crate) fn is_pattern(entry: &str) -> bool {
    is_glob(entry) || entry.ends_with('/')
}

/// Whether the entry covers files at any depth.
pub(crate) fn is_recursive(entry: &str) -> bool {
    entry.ends_with('/') || entry.contains("**")
}

/// The text before the first `*`, with which every covered path starts.
pub(crate) fn head(entry: &str) -> &str {
    entry.split_once('*').map_or(entry, |(head, _)| head)
}

/// The text with which every path that a pattern covers ends.
fn ending(pattern: &str) -> &str {
    match pattern.rsplit_once('*') {
        Some((_, ending)) if !pattern.ends_with('/') => ending.trim_start_matches('/'),
        _ => "",
    }
}
