//! Asks a chain of policies as a run does, and gives a record the outcome.

use anyhow::Result;
use wave_engine::{Record, Ruling};
use wave_sandbox::severity::{self, Decision};

use super::Verdict;
use super::asking::{Reply, Unsettled, Witness};
use super::report::time;

/// Each policy sees what the one before it decided. The earliest wish to be asked again holds.
pub(super) fn ask(
    policies: &[Witness],
    records: &[severity::Record],
    now: u64,
) -> Result<Reply<Vec<Decision>>, Unsettled> {
    let mut input = severity::Input { now, records: records.into(), ..Default::default() };
    for policy in policies {
        input.settings.clone_from(&policy.settings);
        let answers = match policy.ask(|plugin, access| plugin.decide(&input, access))? {
            Ok(answers) => answers,
            Err(fault) => return Ok(Err(fault)),
        };
        for (record, answer) in input.records.iter_mut().zip(answers) {
            let times = record.earlier.iter().chain([&answer]).filter_map(|it| it.ask_again_at);
            record.earlier = Some(Decision { ask_again_at: times.min(), ..answer });
        }
    }
    Ok(Ok(input.records.into_iter().filter_map(|record| record.earlier).collect()))
}

/// The record decides how much of the answer holds, as an operator's word outranks it.
pub(super) fn rule(record: &mut Record, reply: Reply<Decision>) -> Result<()> {
    match reply {
        Ok(Decision { severity, blocking, reason, ask_again_at, .. }) => {
            let ruling = Ruling { reason, review_at: ask_again_at.map(time), is_final: false };
            record.take_ruling(severity.to_string().parse()?, blocking, ruling);
        }
        Err(fault) => record.fail_closed(&fault),
    }
    Ok(())
}

/// How a record stands.
pub(super) fn standing(record: &Record) -> Result<Verdict> {
    Ok(Verdict::Severity(Decision {
        id: record.id.clone(),
        severity: record.blocker_severity.to_string().parse()?,
        blocking: record.blocking,
        reason: record.ruling.as_ref().map(|it| it.reason.clone()).unwrap_or_default(),
        ask_again_at: record.review_at().map(|at| at.millis().unsigned_abs()),
    }))
}
