//! The `severity-policy` world.

use serde_json::{Value, json};
use strum::VariantNames;
use wave_engine::Kind;
use wave_sandbox::severity::{Decision, Input, Priority, Record, Severity, Status};
use wave_sandbox::{Answer, Fault, Settings};

use super::{AWKWARD, Kit, Rule, as_json};
use crate::diff::differences;
use crate::{Difference, Subject};

const NOW: u64 = 1_800_000_000_000;
const MINUTE: u64 = 60_000;
const YEAR: u64 = 365 * 24 * 60 * MINUTE;
/// As many records as a run puts in one call.
const BATCH: usize = 256;
/// How many records of an input are also asked about alone.
const SINGLED_OUT: usize = 12;
const KINDS: [&str; 7] = [
    "blocker",
    "request",
    "clarification-request",
    "human-escalation",
    "human-feedback",
    "claim",
    "a-future-kind",
];

impl Kit for Input {
    const RULES: &[Rule<Self>] = &[
        Rule { name: "judges a record the same alone as in a batch", check: ignores_batching },
        Rule { name: "keeps an answer until the time that it gave", check: announces_changes },
    ];

    fn samples() -> Vec<(&'static str, Self)> {
        let kinds = || KINDS.into_iter().map(usual);
        let critical = [Severity::ProofCritical, Severity::ClosureCritical].into_iter();
        let critical = critical.flat_map(|severity| {
            kinds().map(move |it| Record { declared_severity: Some(severity), age_ms: YEAR, ..it })
        });
        let chained = kinds().map(|it| Record { earlier: Some(Decision::default()), ..it });
        let closed = kinds().map(|it| Record { status: Status::Resolved, ..it });
        let awkward = Record {
            summary: AWKWARD.into(),
            artifact_refs: vec![String::new(), "/".into(), AWKWARD.into()],
            priority: Priority::Urgent,
            attributes: vec![("a-future-fact".into(), AWKWARD.into())],
            ..usual("blocker")
        };
        vec![
            ("a record of each kind", input(kinds())),
            ("no records", input([])),
            ("records declared critical", input(critical)),
            ("records that another policy judged", input(chained)),
            ("resolved records", input(closed)),
            ("empty and awkward text", input([Record::default(), awkward])),
            ("a full batch", input(kinds().cycle().take(BATCH))),
        ]
    }

    fn settings(&mut self) -> &mut Settings {
        &mut self.settings
    }

    fn complete(&mut self) -> Result<(), String> {
        for (index, record) in self.records.iter_mut().enumerate() {
            let kind = match record.kind.trim() {
                "" => Kind::Blocker,
                kind => kind.parse().map_err(|_| {
                    let kinds = Kind::VARIANTS.join(", ");
                    format!("`records[{index}].kind`: there is no `{kind}`; there are {kinds}")
                })?,
            };
            record.kind = kind.to_string();
        }
        give_ids(&mut self.records);
        Ok(())
    }

    fn ask(&self, subject: &Subject) -> Result<Answer<Value>, Fault> {
        subject.plugin.decide(self, &subject.access).map(as_json)
    }
}

fn usual(kind: &str) -> Record {
    Record {
        kind: kind.into(),
        author: "A1".into(),
        source: "agent".into(),
        targets: vec!["agent:A2".into()],
        artifact_refs: vec!["src/parser.rs".into()],
        summary: "The parser needs a new token".into(),
        age_ms: MINUTE,
        ..Record::default()
    }
}

fn input(records: impl IntoIterator<Item = Record>) -> Input {
    let mut records = Vec::from_iter(records);
    give_ids(&mut records);
    Input { now: NOW, records, ..Input::default() }
}

fn give_ids(records: &mut [Record]) {
    for (record, number) in records.iter_mut().zip(1..) {
        if record.id.is_empty() {
            record.id = format!("record-{number}");
        }
        if let Some(earlier) = record.earlier.as_mut().filter(|it| it.id.is_empty()) {
            earlier.id.clone_from(&record.id);
        }
    }
}

/// The host batches records as they happen to come.
fn ignores_batching(input: &Input, subject: &Subject) -> Result<Vec<Difference>, Fault> {
    compare_alone(input, subject, |_| 0, |decision| json!(decision))
}

/// The host does not ask again before `ask-again-at`, so an earlier change would go unseen.
fn announces_changes(input: &Input, subject: &Subject) -> Result<Vec<Difference>, Fault> {
    let wait = |decision: &Decision| decision.ask_again_at.map_or(YEAR, |at| at - input.now - 1);
    compare_alone(
        input,
        subject,
        wait,
        |it| json!({"severity": it.severity, "blocking": it.blocking}),
    )
}

/// Asks about the batch, then about records one at a time after a `wait`, and compares a `part`.
fn compare_alone(
    input: &Input,
    subject: &Subject,
    wait: impl Fn(&Decision) -> u64,
    part: fn(&Decision) -> Value,
) -> Result<Vec<Difference>, Fault> {
    let decide = |input: &Input| Ok(subject.plugin.decide(input, &subject.access)?.value);
    let (mut together, mut alone) = (Vec::new(), Vec::new());
    for (record, decision) in input.records.iter().zip(decide(input)?).take(SINGLED_OUT) {
        let wait = wait(&decision);
        let record = Record { age_ms: record.age_ms.saturating_add(wait), ..record.clone() };
        let (settings, now) = (input.settings.clone(), input.now.saturating_add(wait));
        alone.extend(decide(&Input { settings, now, records: vec![record] })?.iter().map(part));
        together.push(part(&decision));
    }
    Ok(differences(&together.into(), &alone.into()))
}
