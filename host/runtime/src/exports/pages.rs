//! Inboxes, summaries and the board, with the snapshots that scripts read beside them.

use anyhow::Result;
use serde_json::json;
use wave_engine::Situation;
use wave_engine::summaries::IntegrationSummary;
use wave_plan::Agent;

use crate::layout::Layout;
use crate::views::{self, INBOX_LIMIT, Page, SUMMARY_LIMIT};
use crate::{Repo, files, now};

/// What goes into every agent's prompt and inbox alike.
#[derive(Default)]
pub(crate) struct Shared {
    pub(crate) summary: String,
    integration: Option<IntegrationSummary>,
}

/// Writes what all of the wave's agents share.
pub(crate) fn shared_views(repo: &Repo, situation: Situation<'_>) -> Result<Shared> {
    let layout = Layout::of(situation.plan);
    files::create_ignored(&repo.path(&situation.plan.lane.paths.state_dir))?;
    files::replace(&repo.path(layout.board()), views::board(situation, now()).whole())?;
    let assignments: Vec<_> = situation.coordination.assignments().collect();
    let snapshot = super::stamped(
        situation,
        "wave-assignment-snapshot",
        now(),
        json!({ "assignments": assignments }),
    );
    files::replace_json(&repo.path(layout.file("assignments", ".json")), &snapshot)?;
    super::pending_human(repo, situation.plan, situation.coordination.records())?;
    let tickets = &situation.coordination.dependencies;
    super::dependency_pages(&repo.path(layout.file("dependencies", "")), situation.plan, tickets)?;
    shared_summary(repo, situation)
}

/// Writes only the shared summary.
pub(crate) fn shared_summary(repo: &Repo, situation: Situation<'_>) -> Result<Shared> {
    let integration = views::integration_so_far(situation);
    let page = views::shared_summary(situation, integration.as_ref(), now());
    let path = Layout::of(situation.plan).shared_summary();
    Ok(Shared { summary: limited(repo, &path, &page, SUMMARY_LIMIT)?, integration })
}

/// Writes an agent's inbox, and returns it. If it is cut, the ids of its records come with it.
pub(crate) fn inbox(
    repo: &Repo,
    situation: Situation<'_>,
    agent: &Agent,
    shared: &Shared,
) -> Result<(String, Option<Vec<String>>)> {
    let page = views::inbox(situation, agent, shared.integration.as_ref(), now());
    let path = Layout::of(situation.plan).inbox(agent);
    let text = limited(repo, &path, &page, INBOX_LIMIT)?;
    Ok((text, page.records_within(INBOX_LIMIT, &full_page(&path))))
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
