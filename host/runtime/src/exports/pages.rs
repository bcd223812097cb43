//! Inboxes, summaries and the board, with the snapshots that scripts read beside them.

use anyhow::Result;
use serde_json::{Value, json};
use wave_engine::summaries::{DocsKind, IntegrationSummary, docs_queue};
use wave_engine::{LAUNCHER, Situation, current_executor};
use wave_plan::Agent;

use crate::layout::Layout;
use crate::runs::SecuritySummary;
use crate::views::{self, INBOX_LIMIT, Page, SUMMARY_LIMIT};
use crate::{Repo, files, now};

/// Writes what all of the wave's agents share, and returns the shared summary.
pub(crate) fn shared_views(repo: &Repo, situation: Situation<'_>) -> Result<String> {
    let layout = Layout::of(situation.plan);
    files::create_ignored(&repo.path(&situation.plan.lane.paths.state_dir))?;
    files::replace(&repo.path(layout.board()), views::board(situation, now()).whole())?;
    let assignments: Vec<_> = situation.coordination.assignments().collect();
    let snapshot =
        stamped(situation, "wave-assignment-snapshot", json!({ "assignments": assignments }));
    files::replace_json(&repo.path(layout.file("assignments", ".json")), &snapshot)?;
    super::pending_human(repo, situation.plan, situation.coordination.records())?;
    let tickets = &situation.coordination.dependencies;
    super::dependency_pages(&repo.path(layout.file("dependencies", "")), situation.plan, tickets)?;
    shared_summary(repo, situation)
}

/// Writes only the shared summary, and returns it.
pub(crate) fn shared_summary(repo: &Repo, situation: Situation<'_>) -> Result<String> {
    let page = views::shared_summary(situation, now());
    limited(repo, &Layout::of(situation.plan).shared_summary(), &page, SUMMARY_LIMIT)
}

/// Writes an agent's inbox, and returns it. If it is cut, the ids of its records come with it.
pub(crate) fn inbox(
    repo: &Repo,
    situation: Situation<'_>,
    agent: &Agent,
) -> Result<(String, Option<Vec<String>>)> {
    let (page, path) =
        (views::inbox(situation, agent, now()), Layout::of(situation.plan).inbox(agent));
    let text = limited(repo, &path, &page, INBOX_LIMIT)?;
    Ok((text, page.records_within(INBOX_LIMIT, &full_page(&path))))
}

/// Writes what the stewards start from. Wave files often give these paths to the integration
/// steward, so they are written only before it runs.
pub(crate) fn steward_views(repo: &Repo, situation: Situation<'_>) -> Result<()> {
    let layout = Layout::of(situation.plan);
    let summary = IntegrationSummary::of(situation);
    let page = views::integration(situation.wave().number, &summary);
    files::replace(&repo.path(layout.file("integration", ".md")), page.whole())?;
    let mut json = stamped(situation, "wave-integration-summary", json!(summary));
    // It is written before any steward has spoken, so the judgement is the launcher's.
    json["agentId"] = LAUNCHER.into();
    json["recommendation"] = json!(summary.recommendation());
    json["detail"] = "Inferred from the results and the records so far.".into();
    json["securityState"] = json!(SecuritySummary::of(situation).overall_state);
    json["runtimeAssignments"] = runtime_assignments(situation);
    files::replace_json(&repo.path(layout.file("integration", ".json")), &json)?;
    let items = docs_queue(situation);
    let needs_notes = items.iter().any(|item| item.kind == DocsKind::SharedPlan);
    let queue = stamped(
        situation,
        "wave-docs-queue",
        json!({ "releaseNotesRequired": needs_notes, "runtimeAssignments": runtime_assignments(situation), "items": items }),
    );
    files::replace_json(&repo.path(layout.file("docs-queue", ".json")), &queue)
}

fn runtime_assignments(situation: Situation<'_>) -> Value {
    let describe = |agent: &Agent| {
        let first = agent.execution.chain.first().map(|executor| &executor.id);
        let current = current_executor(situation, agent).map(|executor| &executor.id);
        json!({
            "agentId": agent.id,
            "role": agent.role,
            "initialExecutorId": first,
            "executorId": current,
            "profile": agent.execution.profile,
            "selectedBy": agent.execution.selected_by,
            "fallbacks": agent.execution.fallbacks,
            "fallbackUsed": current != first,
        })
    };
    situation.agents().map(describe).collect()
}

/// Writes a page within its limit. If anything is left out, the whole page is written beside it.
fn limited(repo: &Repo, path: &str, page: &Page, limit: usize) -> Result<String> {
    let full = full_page(path);
    let text = match page.shortened(limit, &full) {
        Some(short) => files::replace(&repo.path(&full), page.whole()).map(|()| short)?,
        None => page.whole(),
    };
    files::replace(&repo.path(path), &text)?;
    Ok(text)
}

fn full_page(path: &str) -> String {
    format!("{}.full.md", path.trim_end_matches(".md"))
}

fn stamped(situation: Situation<'_>, kind: &str, content: Value) -> Value {
    let mut json = json!({
        "schemaVersion": 1,
        "kind": kind,
        "lane": situation.plan.lane.name,
        "wave": situation.wave().number,
        "attempt": situation.state.attempts.last().map_or(0, |attempt| attempt.number),
        "generatedAt": now(),
        "createdAt": now(),
        "updatedAt": now(),
    });
    if let (Value::Object(json), Value::Object(content)) = (&mut json, content) {
        json.extend(content);
    }
    json
}
