//! Everything that a report may hold in `metadata-only`. A field that is not listed here is dropped,
//! and so is a value that is not of its field's type.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wave_engine::{
    BundleState, Confidence, ConflictKind, ConflictSeverity, ConflictStatus, Cursor, Gate, Kind,
    Priority, RecoveryReason, Severity, Status, Time,
};

use self::Shape::{Agent, Digest, Each, Label, Object, Plain, Word};

/// An object's keys. Those of one row, separated by spaces, share a shape.
pub(super) type Fields = &'static [(&'static str, Shape)];

/// What a value must be.
pub(super) enum Shape {
    /// A number, a flag, a time or a variant of an enum: see [`plain`].
    Plain(fn(&Value) -> Option<Value>),
    /// One of these words, which are separated by spaces.
    Word(&'static str),
    /// A SHA-256.
    Digest,
    /// The name of a plugin or of a part of a benchmark.
    Label,
    /// An agent's id.
    Agent,
    /// A list, or an object whose keys are labels.
    Each(&'static Shape),
    Object(Fields),
}

/// The value after a round trip through a type that is `Copy`, and so cannot own any text.
fn plain<T: Copy + Serialize + DeserializeOwned>(value: &Value) -> Option<Value> {
    <T as Deserialize>::deserialize(value).ok().map(|typed| json!(typed))
}

const NUMBER: Shape = Plain(|value| plain::<i64>(value).or_else(|| plain::<f64>(value)));
const FLAG: Shape = Plain(plain::<bool>);
const TIME: Shape = Plain(plain::<Time>);
const GATE: Shape = Plain(plain::<Gate>);
const REASON: Shape = Plain(plain::<RecoveryReason>);
const SNAPSHOT: Shape =
    Object(&[("overall", Object(&[("ok", FLAG), ("gate", GATE), ("agentId", Agent)]))]);

const CATEGORY: Shape = Word(
    "solved unverified dry-run-plan timeout verifier-image blocked-proof setup-harness \
     rate-limited incorrect-patch",
);
const DISPOSITION: Shape = Word(
    "solved unverified dry-run timeout invalidated blocked-proof setup-failure scored-failure unknown",
);
const VALIDITY: Shape = Word(
    "comparison-valid review-only benchmark-invalid harness-setup-failure trustworthy-model-failure",
);
const VERIFICATION: Shape = Word("verified unverified canned not-reached");
const ARMS: Shape = Each(&Object(&[(
    "cases meanScore passRate tasks solved successRate totalCostUsd totalWallClockMs",
    NUMBER,
)]));

pub(super) const METRICS: Fields =
    &[("sequence inputTokens cachedInputTokens outputTokens costUsd", NUMBER)];

/// The `data` of each type of entity.
pub(super) const DATA: &[(&str, Fields)] = &[
    (
        "coordination_record",
        &[
            ("kind", Plain(plain::<Kind>)),
            ("status", Plain(plain::<Status>)),
            ("priority", Plain(plain::<Priority>)),
            ("blockerSeverity", Plain(plain::<Severity>)),
            ("confidence", Plain(plain::<Confidence>)),
            ("blocking required", FLAG),
            ("createdAt updatedAt", TIME),
        ],
    ),
    (
        "human_input",
        &[("status", Word("pending answered")), ("agentId", Agent), ("createdAt updatedAt", TIME)],
    ),
    (
        "wave_run",
        &[
            ("waveNumber attempts", NUMBER),
            ("agentIds", Each(&Agent)),
            ("recoverable", FLAG),
            ("gateSnapshot", SNAPSHOT),
            (
                "failures",
                Each(&Object(&[("gate", GATE), ("agentId", Agent), ("recoveryReason", REASON)])),
            ),
        ],
    ),
    (
        "attempt",
        &[
            ("attemptNumber", NUMBER),
            ("state", Word("running completed failed")),
            ("selectedAgentIds", Each(&Agent)),
        ],
    ),
    (
        "agent_run",
        &[
            ("agentId", Agent),
            ("executorId", Label),
            ("attemptNumber exitCode", NUMBER),
            ("startedAt completedAt", TIME),
        ],
    ),
    ("gate", &[("attemptNumber", NUMBER), ("gateSnapshot", SNAPSHOT), ("recoveryReason", REASON)]),
    (
        "rerun_request",
        &[
            ("state", Word("active applied cleared")),
            ("requestedBy", Agent),
            ("selectedAgentIds", Each(&Agent)),
            ("resumeCursor", Plain(plain::<Cursor>)),
        ],
    ),
    (
        "proof_bundle",
        &[("state", Plain(plain::<BundleState>)), ("agentId", Agent), ("authoritative", FLAG)],
    ),
    (
        "contradiction",
        &[
            ("kind", Plain(plain::<ConflictKind>)),
            ("status", Plain(plain::<ConflictStatus>)),
            ("severity", Plain(plain::<ConflictSeverity>)),
        ],
    ),
    (
        "verification",
        &[
            ("exitCode durationMs officialScore", NUMBER),
            ("onBase timedOut", FLAG),
            ("verification", VERIFICATION),
            ("reviewCategory", CATEGORY),
            ("reviewDisposition", DISPOSITION),
        ],
    ),
    (
        "benchmark_run",
        &[
            ("configHash", Digest),
            ("adapter manifest", Object(&[("id", Label)])),
            ("selectedArms", Each(&Label)),
            ("comparisonReady", FLAG),
            ("comparisonMode", Word("pairwise-comparison review-only")),
            ("overall", ARMS),
            ("summary", Object(&[("overall", ARMS)])),
            ("familySummary", Each(&Object(&[("familyId", Label), ("arms", ARMS)]))),
            (
                "comparisons",
                Each(&Object(&[
                    ("familyId baselineArm challengerArm", Label),
                    ("meanDelta", NUMBER),
                    ("confidenceInterval", Object(&[("low high", NUMBER)])),
                    ("statisticallyConfident", FLAG),
                ])),
            ),
        ],
    ),
    (
        "benchmark_item",
        &[
            ("id taskId familyId benchmarkId primaryMetric arm", Label),
            ("score alignedScore threshold teamSize wallClockMs totalCostUsd", NUMBER),
            ("passed success", FLAG),
            ("metrics", Each(&NUMBER)),
            ("reviewValidity", VALIDITY),
        ],
    ),
    (
        "review",
        &[
            ("reviewCategory", CATEGORY),
            ("reviewDisposition", DISPOSITION),
            ("reviewValidity", VALIDITY),
            ("comparisonReady", FLAG),
        ],
    ),
];

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn collect(shape: &Shape, keys: &mut BTreeSet<&'static str>) {
        match shape {
            Each(item) => collect(item, keys),
            Object(fields) => {
                for (names, shape) in *fields {
                    keys.extend(names.split(' '));
                    collect(shape, keys);
                }
            }
            _ => {}
        }
    }

    #[test]
    fn the_manual_lists_exactly_these_fields() {
        let manual = std::fs::read_to_string(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../docs/reference/formats.md"
        ));
        let manual = manual.unwrap();
        let table = manual.split_once("| `entityType` | Fields of `data` |").unwrap().1;
        for (entity, fields) in DATA {
            let row = table.lines().find_map(|line| line.strip_prefix(&format!("| `{entity}` |")));
            let mut keys = BTreeSet::new();
            collect(&Object(fields), &mut keys);
            assert_eq!(row.unwrap().split('`').skip(1).step_by(2).collect::<BTreeSet<_>>(), keys);
        }
    }
}
