//! Judging a receipt. Nothing here runs a program that the receipt or the repository names.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use wave_engine::CheckExit;
use wave_store::{Filter, Store};

use super::{Intact, Located, Receipt, Trusted, recheck, statement, tree};
use crate::Repo;

/// What the verifier asks for, besides an intact receipt and its tree at HEAD.
#[derive(Debug, Default)]
pub struct Demands {
    /// If there are any, one of these must have signed.
    pub signers: Vec<Trusted>,
    /// The checks must pass again.
    pub recheck: bool,
}

/// What was found.
#[derive(Debug, Serialize)]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Verification {
    pub ok: bool,
    pub path: PathBuf,
    pub findings: Vec<Finding>,
    /// `None` unless it is intact.
    pub receipt: Option<Receipt>,
}

/// The answer to one question about a receipt.
#[derive(Debug, Serialize)]
pub struct Finding {
    /// `receipt`, `signer`, `log`, `tree`, `setup` or `check`.
    pub about: &'static str,
    /// Whether it holds.
    pub verdict: Verdict,
    /// In a sentence.
    pub detail: String,
    /// The end of a failed command's output.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
}

/// Whether a [`Finding`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// It does.
    Ok,
    /// It does not, and so the receipt is not verified.
    Failed,
    /// It was not asked, or cannot be told here.
    Skipped,
}

impl Verdict {
    pub(super) fn about(self, about: &'static str, detail: impl Into<String>) -> Finding {
        Finding { about, verdict: self, detail: detail.into(), output: String::new() }
    }
}

/// Judges a receipt against the workspace. `show` is told each finding as it is made.
pub fn verify(
    repo: &Repo,
    located: &Located,
    demands: &Demands,
    show: &mut dyn FnMut(&Finding),
) -> Result<Verification> {
    let opened = statement::open(&statement::read(&located.path)?, located.sha256.as_deref());
    let mut findings = match &opened {
        Err(error) => vec![Verdict::Failed.about("receipt", format!("{error:#}"))],
        Ok(intact) => vec![
            closure(&intact.receipt),
            signer(intact, &demands.signers),
            against_log(repo, intact),
            tree::at_head(repo, &intact.receipt)?,
        ],
    };
    findings.iter().for_each(&mut *show);
    let holds = |findings: &[Finding]| findings.iter().all(|it| it.verdict != Verdict::Failed);
    let receipt = opened.ok().map(|intact| intact.receipt);
    // The commands come from the receipt, so one that is in doubt gets none of them run.
    if let Some(receipt) = receipt.as_ref().filter(|_| demands.recheck && holds(&findings)) {
        recheck::run(repo, receipt, &mut |finding| {
            show(&finding);
            findings.push(finding);
        })?;
    }
    Ok(Verification { ok: holds(&findings), path: located.path.clone(), findings, receipt })
}

fn closure(receipt: &Receipt) -> Finding {
    let blocked = receipt.gates.iter().find(|gate| gate.verdict == "block").map(|it| &it.gate);
    let unmet = receipt.checks.iter().find(|it| it.exit != Some(CheckExit::Code(0)));
    let Receipt { wave, lane, closed_at, checks, overrides, .. } = receipt;
    match blocked.or(unmet.map(|it| &it.check.command)) {
        Some(what) => {
            Verdict::Failed.about("receipt", format!("it says that `{what}` did not pass"))
        }
        None => {
            let counts = format!("{} check(s) and {} override(s)", checks.len(), overrides.len());
            let detail =
                format!("intact: wave {wave} of lane {lane} closed at {closed_at}, with {counts}");
            Verdict::Ok.about("receipt", detail)
        }
    }
}

fn signer(intact: &Intact, trusted: &[Trusted]) -> Finding {
    let known = intact.signers.iter().find(|key| trusted.iter().any(|it| it.includes(key)));
    let first = intact.signers.first().map(|key| key.fingerprint());
    let (verdict, detail) = match (known, first, trusted.is_empty()) {
        (Some(key), ..) => {
            (Verdict::Ok, format!("signed by {}, which you trust", key.fingerprint()))
        }
        (None, Some(key), true) => (
            Verdict::Skipped,
            format!("signed by {key}; name the keys that you trust with --signer"),
        ),
        (None, Some(key), false) => {
            (Verdict::Failed, format!("signed by {key}, which you do not trust"))
        }
        (None, None, true) => (Verdict::Skipped, "it is not signed".into()),
        (None, None, false) => (Verdict::Failed, "it is not signed".into()),
    };
    verdict.about("signer", detail)
}

fn against_log(repo: &Repo, intact: &Intact) -> Finding {
    let compared =
        repo.store_for_reading().and_then(|it| it.consistently(|it| compare(it, intact)));
    let (verdict, detail) =
        compared.unwrap_or_else(|error| (Verdict::Failed, format!("{error:#}")));
    verdict.about("log", detail)
}

fn compare(store: &Store, intact: &Intact) -> Result<(Verdict, String)> {
    let head = &intact.receipt.log;
    if store.identity()? != head.identity {
        return Ok((Verdict::Skipped, "the log that wrote it is not here".into()));
    }
    store.verify()?;
    let (mut has_head, mut has_receipt) = (false, false);
    let filter = Filter { after: head.seq.saturating_sub(1), ..Filter::default() };
    store.scan(&filter, |entry| -> Result<()> {
        has_head |= entry.moment.seq == head.seq && hex::encode(entry.hash) == head.hash;
        has_receipt |= super::logged(&entry)?.is_some_and(|it| it.sha256 == intact.sha256);
        Ok(())
    })?;
    Ok(match (has_head, has_receipt) {
        (false, _) => (Verdict::Failed, format!("event {} is not the one that it names", head.seq)),
        (true, false) => (Verdict::Failed, "the log has no record of this receipt".into()),
        (true, true) => {
            (Verdict::Ok, format!("the chain holds, and it follows event {}", head.seq))
        }
    })
}
