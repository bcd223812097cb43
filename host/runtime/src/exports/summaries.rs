//! The integration summary and the docs queue.

use anyhow::Result;
use serde_json::{Value, json};
use wave_engine::summaries::{DocsKind, IntegrationSummary, RuntimeAssignment, docs_queue};
use wave_engine::{LAUNCHER, Situation, Time};
use wave_plan::Agent;

use crate::launch::owed_files;
use crate::layout::Layout;
use crate::runs::SecuritySummary;
use crate::{Repo, files, now, views};

/// The contents of the files.
pub(crate) struct Summaries {
    pub(crate) integration_page: String,
    pub(crate) integration: Value,
    pub(crate) docs_queue: Value,
}

impl Summaries {
    pub(crate) fn of(situation: Situation<'_>, at: Time) -> Self {
        let runtimes = situation.agents().map(|agent| RuntimeAssignment::of(situation, agent));
        let runtimes = json!(runtimes.collect::<Vec<_>>());
        let summary = IntegrationSummary::of(situation);
        let (author, detail) = match &summary.stated {
            Some((steward, claim)) => (steward.as_str(), claim.detail.as_str()),
            None => (LAUNCHER, "Inferred from the results and the records so far."),
        };
        let mut integration = stamped(situation, "wave-integration-summary", at, json!(summary));
        integration["agentId"] = author.into();
        integration["recommendation"] = json!(summary.recommendation());
        integration["detail"] = detail.into();
        integration["securityState"] = json!(SecuritySummary::of(situation).overall_state);
        integration["runtimeAssignments"] = runtimes.clone();
        let items = docs_queue(situation);
        let queue = json!({
            "releaseNotesRequired": items.iter().any(|item| item.kind == DocsKind::SharedPlan),
            "runtimeAssignments": runtimes,
            "items": items,
        });
        Self {
            integration_page: views::integration(situation.wave().number, &summary).whole(),
            integration,
            docs_queue: stamped(situation, "wave-docs-queue", at, queue),
        }
    }
}

/// Writes what the stewards start from.
pub(crate) fn steward_views(repo: &Repo, situation: Situation<'_>) -> Result<()> {
    write(repo, situation, |_| true)
}

/// Writes the same once an attempt has ended. Wave files often give these paths to the integration
/// steward, and then they keep what it wrote. A builder that owns `**` has not been given them.
pub(crate) fn final_views(repo: &Repo, situation: Situation<'_>) -> Result<()> {
    write(repo, situation, |path| {
        let is_given = |agent: &Agent| {
            (agent.role.is_closure() && agent.owns(path)) || owed_files(agent).any(|it| it == path)
        };
        !situation.agents().any(is_given)
    })
}

fn write(repo: &Repo, situation: Situation<'_>, is_ours: impl Fn(&str) -> bool) -> Result<()> {
    let Summaries { integration_page, integration, docs_queue } = Summaries::of(situation, now());
    for (folder, ending, content) in [
        ("integration", ".md", integration_page),
        ("integration", ".json", format!("{integration:#}\n")),
        ("docs-queue", ".json", format!("{docs_queue:#}\n")),
    ] {
        let path = Layout::of(situation.plan).file(folder, ending);
        if is_ours(&path) {
            files::replace(&repo.path(path), content)?;
        }
    }
    Ok(())
}

/// An object, under the keys with which each of a wave's snapshots begins.
pub(crate) fn stamped(situation: Situation<'_>, kind: &str, at: Time, content: Value) -> Value {
    let mut json = json!({
        "schemaVersion": 1,
        "kind": kind,
        "lane": situation.plan.lane.name,
        "wave": situation.wave().number,
        "attempt": situation.state.attempts.last().map_or(0, |attempt| attempt.number),
        "generatedAt": at,
        "createdAt": at,
        "updatedAt": at,
    });
    if let (Value::Object(json), Value::Object(content)) = (&mut json, content) {
        json.extend(content);
    }
    json
}
