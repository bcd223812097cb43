//! The verdict, which is a bare word in both its marker and the reviewer's report.

use super::fields::{Read, one_of};
use super::kinds::Verdict;
use super::limits::DETAIL_BYTES;
use super::line::{clip, split_while, strip_prefix_any_case, visible};
use super::states::VerdictState;

impl Verdict {
    /// The first `Verdict: <word>` line in column 0 of a report. A pass counts only if no other
    /// line objects, since reviewers add their latest at either end.
    pub(crate) fn from_report(report: &str) -> Option<Self> {
        let mut verdicts = report.lines().filter_map(|line| {
            let line = visible(line);
            read(strip_prefix_any_case(&line, "verdict:")?).ok()
        });
        let is_pass = |it: &Self| it.verdict == VerdictState::Pass;
        verdicts.next().filter(|first| !is_pass(first) || verdicts.all(|it| is_pass(&it)))
    }
}

/// Reads `<word>`, then an optional `-` or `:`, then the detail.
pub(super) fn read(text: &str) -> Read<Verdict> {
    // `pass|blocked` lists the choices without making one.
    let is_list = |rest: &str| {
        let next = rest.strip_prefix(['|', '/']).or_else(|| strip_prefix_any_case(rest, "or "));
        next.and_then(leading_word).is_some()
    };
    let (verdict, rest) = leading_word(text)
        .filter(|(_, rest)| !is_list(rest))
        .ok_or_else(|| format!("the tag must be followed by {}", one_of::<VerdictState>()))?;
    let rest = rest.strip_prefix(['-', ':']).unwrap_or(rest).trim_start();
    let detail = strip_prefix_any_case(rest, "detail=").unwrap_or(rest).trim();
    Ok(Verdict { verdict, detail: clip(detail, DETAIL_BYTES) })
}

fn leading_word(text: &str) -> Option<(VerdictState, &str)> {
    let (word, rest) = split_while(text.trim_start(), |c| c.is_alphanumeric() || c == '_');
    let verdict = word.to_ascii_lowercase().parse().ok()?;
    // `pass-with-concerns` is another word.
    let goes_on = rest.strip_prefix('-').is_some_and(|it| it.starts_with(char::is_alphabetic));
    (verdict != VerdictState::Pass || !goes_on).then_some((verdict, rest.trim_start()))
}
