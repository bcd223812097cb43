//! Asks a chain of policies as a run does, and gives a record the outcome.

use anyhow::Result;
use wave_engine::Record;
use wave_sandbox::severity::{self, Decision};

use super::Verdict;
use super::asking::{Reply, Unsettled, Witness};
use crate::desk::{adopt, pass_on};

/// The last policy's answers, or the first fault.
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
        pass_on(&mut input.records, answers);
    }
    Ok(Ok(input.records.into_iter().filter_map(|record| record.earlier).collect()))
}

/// The record decides how much of the answer holds, as an operator's word outranks it.
pub(super) fn rule(record: &mut Record, reply: Reply<Decision>) {
    match reply {
        Ok(answer) => adopt(record, answer),
        Err(fault) => record.fail_closed(&fault),
    }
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
