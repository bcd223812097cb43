//! A garbled line that says something else than the claim before it takes that claim back.
//!
//! `[wave-security] state=blocked findings=1` lacks a key, so it is no claim. But the agent has
//! plainly changed its mind, and its earlier `state=clear` must not close the wave.

use super::claims::Claims;
use super::diagnostics::Rejection;
use super::fields::Fields;
use super::line::{Candidate, split_while, strip_prefix_any_case};
use super::marker::Marker;
use super::states::Kind;

/// The keys that say how things stand.
const STANCES: [&str; 3] = ["state", "findings", "regressions"];
/// How a line without keys begins when it objects.
const OBJECTIONS: [&str; 8] =
    ["blocked", "concern", "fail", "gap", "hold", "needs", "pass-", "reject"];

impl Claims {
    /// Drops the claim that `rejection` disagrees with, if there is one.
    pub(super) fn retract(&mut self, kind: Kind, rejection: &Rejection) {
        let component = rejection.raw_values.get("component");
        let is_meant = |marker: &Marker| match marker {
            Marker::Component(held) => Some(&held.component_id) == component,
            _ => true,
        };
        if !self.markers().any(|it| it.kind() == kind && is_meant(&it) && disagrees(rejection, &it))
        {
            return;
        }
        match kind {
            Kind::Proof => self.proof = None,
            Kind::DocDelta => self.doc_delta = None,
            Kind::Component => self.components.retain(|it| Some(&it.component_id) != component),
            Kind::Design => self.design = None,
            Kind::Eval => self.eval = None,
            Kind::Security => self.security = None,
            Kind::Integration => self.integration = None,
            Kind::DocClosure => self.doc_closure = None,
            Kind::Gate => self.gate = None,
            Kind::Verdict => self.verdict = None,
            Kind::Gap => {}
        }
    }
}

/// A line that only leaves something out, or is a loose recap, agrees.
fn disagrees(rejection: &Rejection, marker: &Marker) -> bool {
    let (kind, canonical) = (marker.kind(), marker.to_string());
    let (claimed, garbled) = (body(&canonical), body(&rejection.line));
    let unkeyed = ["state=", "verdict="].iter().find_map(|key| strip_prefix_any_case(garbled, key));
    let opening = first_word(unkeyed.filter(|_| kind == Kind::Verdict).unwrap_or(garbled));
    let is_objection = OBJECTIONS.iter().any(|stem| opening.starts_with(stem));
    if is_objection && !is_same(&opening, &first_word(claimed)) {
        return true;
    }
    let stances = if kind == Kind::Gate { kind.keys() } else { &STANCES };
    let held = Fields::split(claimed, kind.keys()).known;
    held.into_iter().filter(|(key, _)| stances.contains(key)).any(|(key, value)| {
        rejection.raw_values.get(key).is_some_and(|said| !is_same(&first_word(said), value))
    })
}

/// `ready` is short for `ready-for-doc-closure`, and `passed` is `pass`.
fn is_same(said: &str, held: &str) -> bool {
    held.starts_with(said)
        || matches!(said.strip_prefix(held), Some("d" | "ed"))
        || (said, held) == ("complete", "met")
}

fn body(line: &str) -> &str {
    Candidate::find(line).map_or("", |candidate| candidate.body)
}

fn first_word(text: &str) -> String {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    split_while(text, |c| c.is_alphanumeric() || c == '-').0.to_lowercase()
}
