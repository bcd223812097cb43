//! One marker: reading it from a line, and printing its canonical line.

use std::fmt::{self, Display};
use std::str::FromStr;

use indexmap::IndexMap;

use super::diagnostics::Rejection;
use super::fields::{Fields, Read, find_keys};
use super::kinds::{
    Component, Design, DocClosure, DocDelta, Eval, Gap, Gate, Integration, Proof, Security, Verdict,
};
use super::limits::{NAME_BYTES, SAMPLE_BYTES};
use super::line::{Candidate, clip, visible};
use super::states::Kind;
use super::verdict;

/// A well-formed marker. It parses from a line and displays as its canonical line.
///
/// ```
/// use wave_engine::markers::Marker;
///
/// let marker: Marker = "- `[wave-gap] detail=no alert KIND=Ops`".parse()?;
/// assert_eq!(marker.to_string(), "[wave-gap] kind=ops detail=no alert");
/// # Ok::<(), wave_engine::markers::ParseError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's type is documented")]
pub enum Marker {
    Proof(Proof),
    DocDelta(DocDelta),
    Component(Component),
    Gap(Gap),
    Design(Design),
    Eval(Eval),
    Security(Security),
    Integration(Integration),
    DocClosure(DocClosure),
    Gate(Gate),
    Verdict(Verdict),
}

/// Why a line is not a [`Marker`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    /// The line does not start with a known tag.
    #[error("the line does not start with a marker's tag, such as [wave-proof]")]
    NotAMarker,
    /// The line is an example, which is neither accepted nor rejected.
    #[error("a value that is wholly <...> makes the line a template, not a claim")]
    Template,
    /// The tag is known, but a value is missing or wrong.
    #[error("{}", .1.reason)]
    Rejected(Kind, Box<Rejection>),
}

impl FromStr for Marker {
    type Err = ParseError;

    fn from_str(line: &str) -> Result<Self, ParseError> {
        let line = visible(line);
        let candidate = Candidate::find(&line).ok_or(ParseError::NotAMarker)?;
        Self::read(&candidate).map(|(marker, _)| marker)
    }
}

impl Marker {
    /// Which kind of marker this is.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Proof(_) => Kind::Proof,
            Self::DocDelta(_) => Kind::DocDelta,
            Self::Component(_) => Kind::Component,
            Self::Gap(_) => Kind::Gap,
            Self::Design(_) => Kind::Design,
            Self::Eval(_) => Kind::Eval,
            Self::Security(_) => Kind::Security,
            Self::Integration(_) => Kind::Integration,
            Self::DocClosure(_) => Kind::DocClosure,
            Self::Gate(_) => Kind::Gate,
            Self::Verdict(_) => Kind::Verdict,
        }
    }

    /// The candidate's marker, and the keys in it that mean nothing.
    pub(super) fn read(candidate: &Candidate) -> Result<(Self, Vec<String>), ParseError> {
        let kind: Kind = candidate.tag.parse().map_err(|_| ParseError::NotAMarker)?;
        let fields = Fields::split(candidate.body, kind.keys());
        if fields.is_template || (kind == Kind::Verdict && candidate.body.starts_with('<')) {
            return Err(ParseError::Template);
        }
        match Self::from_fields(kind, &fields, candidate.body) {
            Ok(marker) => Ok((marker, fields.unknown)),
            Err(reason) => {
                let clipped = |&(key, value): &(&str, &str)| (key.into(), clip(value, NAME_BYTES));
                let raw_values: IndexMap<_, _> = fields.known.iter().map(clipped).collect();
                let line = clip(candidate.text, SAMPLE_BYTES);
                let rejection =
                    Rejection { line, reason, raw_values, unknown_keys: fields.unknown };
                Err(ParseError::Rejected(kind, Box::new(rejection)))
            }
        }
    }

    fn from_fields(kind: Kind, fields: &Fields, body: &str) -> Read<Self> {
        let detail = fields.detail();
        let ids =
            |key| Read::Ok(fields.list(key)?.iter().map(|id| id.to_ascii_lowercase()).collect());
        Ok(match kind {
            Kind::Proof => Self::Proof(Proof {
                completion: fields.word("completion")?,
                durability: fields.word("durability")?,
                proof: fields.word("proof")?,
                state: fields.word("state")?,
                detail,
            }),
            Kind::DocDelta => Self::DocDelta(DocDelta {
                state: fields.word("state")?,
                paths: fields.list("paths")?,
                detail,
            }),
            Kind::Component => Self::Component(Component {
                component_id: fields.id("component")?,
                level: fields.id("level")?.to_ascii_lowercase(),
                state: fields.word("state")?,
                detail,
            }),
            Kind::Gap => Self::Gap(Gap { kind: fields.word("kind")?, detail }),
            Kind::Design => Self::Design(Design {
                state: fields.word("state")?,
                decisions: fields.count("decisions")?,
                assumptions: fields.count("assumptions")?,
                open_questions: fields.count("open_questions")?,
                detail,
            }),
            Kind::Eval => Self::Eval(Eval {
                state: fields.word("state")?,
                targets: fields.count("targets")?,
                benchmarks: fields.count("benchmarks")?,
                regressions: fields.count("regressions")?,
                target_ids: ids("target_ids")?,
                benchmark_ids: ids("benchmark_ids")?,
                detail,
            }),
            Kind::Security => Self::Security(Security {
                state: fields.word("state")?,
                findings: fields.count("findings")?,
                approvals: fields.count("approvals")?,
                detail,
            }),
            Kind::Integration => Self::Integration(Integration {
                state: fields.word("state")?,
                claims: fields.count("claims")?,
                conflicts: fields.count("conflicts")?,
                blockers: fields.count("blockers")?,
                detail,
            }),
            Kind::DocClosure => Self::DocClosure(DocClosure {
                state: fields.word("state")?,
                paths: fields.list("paths")?,
                detail,
            }),
            Kind::Gate => Self::Gate(Gate {
                architecture: fields.word("architecture")?,
                integration: fields.word("integration")?,
                durability: fields.word("durability")?,
                live: fields.word("live")?,
                docs: fields.word("docs")?,
                detail,
            }),
            Kind::Verdict => Self::Verdict(verdict::read(body)?),
        })
    }
}

impl Display for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.kind();
        write!(f, "[wave-{kind}]")?;
        if let Self::Verdict(m) = self {
            write!(f, " {}", m.verdict)?;
        }
        // `values` are in the order of the kind's keys. An empty one is left out, unless the detail
        // has its key, which would then be read in its place.
        let mut pairs = |values: &[&dyn Display], detail: &str| {
            let is_in_detail =
                |key: &str| find_keys(detail).any(|(_, it)| it.eq_ignore_ascii_case(key));
            let prose: &dyn Display = &detail;
            let pairs = kind.keys().iter().zip(values).chain([(&"detail", &prose)]);
            pairs
                .map(|(key, value)| (key, value.to_string()))
                .filter(|(key, value)| !value.is_empty() || is_in_detail(key))
                .try_for_each(|(key, value)| write!(f, " {key}={value}"))
        };
        match self {
            Self::Proof(m) => pairs(&[&m.completion, &m.durability, &m.proof, &m.state], &m.detail),
            Self::DocDelta(m) => pairs(&[&m.state, &m.paths.join(",")], &m.detail),
            Self::Component(m) => pairs(&[&m.component_id, &m.level, &m.state], &m.detail),
            Self::Gap(m) => pairs(&[&m.kind], &m.detail),
            Self::Design(m) => {
                pairs(&[&m.state, &m.decisions, &m.assumptions, &m.open_questions], &m.detail)
            }
            Self::Eval(m) => {
                let (targets, benchmarks) = (m.target_ids.join(","), m.benchmark_ids.join(","));
                let values: [&dyn Display; 6] =
                    [&m.state, &m.targets, &m.benchmarks, &m.regressions, &targets, &benchmarks];
                pairs(&values, &m.detail)
            }
            Self::Security(m) => pairs(&[&m.state, &m.findings, &m.approvals], &m.detail),
            Self::Integration(m) => {
                pairs(&[&m.state, &m.claims, &m.conflicts, &m.blockers], &m.detail)
            }
            Self::DocClosure(m) => pairs(&[&m.state, &m.paths.join(",")], &m.detail),
            Self::Gate(m) => pairs(
                &[&m.architecture, &m.integration, &m.durability, &m.live, &m.docs],
                &m.detail,
            ),
            Self::Verdict(m) => pairs(&[], &m.detail),
        }
    }
}
