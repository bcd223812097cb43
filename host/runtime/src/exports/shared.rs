//! What the lanes of a project share: the human queue and the tickets.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};
use wave_engine::{Dependency, Direction, Event, Record, RunPlan, clip};
use wave_plan::Lane;

use super::jsonl::catch_up;
use crate::api::Question;
use crate::desk::Desk;
use crate::transcript::harmless;
use crate::{Repo, files, now};

pub(crate) fn shared_dir(repo: &Repo, lane: &Lane) -> Result<PathBuf> {
    let folder = repo.path(&lane.paths.orchestrator_dir);
    files::create_ignored(&folder).map(|()| folder)
}

pub(crate) fn question(repo: &Repo, lane: &Lane, record: &Record) -> Result<()> {
    shared_dir(repo, lane)?;
    let question = Question::of(lane, record);
    files::replace_json(&repo.path(&question.file_path), &question)
}

pub(crate) fn ticket_log(desk: &Desk, owner_lane: &str) -> Result<()> {
    let path =
        shared_dir(&desk.repo, &desk.plan.lane)?.join(format!("dependencies/{owner_lane}.jsonl"));
    catch_up(&desk.store, &desk.ticket_scope(), &path, |entry| match entry.event()? {
        Event::RecordWritten(ticket) if ticket.owner_lane == owner_lane => Ok(vec![json!(ticket)]),
        _ => Ok(Vec::new()),
    })
}

pub(crate) fn dependency_snapshot(plan: &RunPlan, tickets: &[Dependency]) -> Value {
    let list = |direction, keep: fn(&Dependency) -> bool| {
        json!(tickets.iter().filter(|it| it.direction == direction && keep(it)).collect::<Vec<_>>())
    };
    json!({
        "schemaVersion": 1,
        "kind": "wave-dependency-snapshot",
        "lane": plan.lane.name,
        "wave": plan.wave.number,
        "generatedAt": now(),
        "inbound": list(Direction::Inbound, |_| true),
        "outbound": list(Direction::Outbound, |_| true),
        "openInbound": list(Direction::Inbound, |it| it.status.is_open()),
        "openOutbound": list(Direction::Outbound, |it| it.status.is_open()),
        "requiredInbound": list(Direction::Inbound, |it| it.blocking),
        "requiredOutbound": list(Direction::Outbound, |it| it.blocking),
        "unresolvedInboundAssignments": list(Direction::Inbound, |it| it.blocking && it.assigned_agent_id.is_none()),
    })
}

/// Writes `<stem>.json` and `<stem>.md`.
pub(crate) fn dependency_pages(stem: &Path, plan: &RunPlan, tickets: &[Dependency]) -> Result<()> {
    files::replace_json(&stem.with_extension("json"), &dependency_snapshot(plan, tickets))?;
    let mut page = format!("# Lane {} Wave {} Dependencies\n\n", plan.lane.name, plan.wave.number);
    for Dependency {
        direction, status, id, requester_lane, owner_lane, summary, required, ..
    } in tickets
    {
        let need = if *required { "required" } else { "optional" };
        let line = format!(
            "- [{need}] {direction}/{status} {requester_lane} -> {owner_lane} id={id}: {}",
            clip(summary, 160)
        );
        page += &format!("{}\n", harmless(&line));
    }
    files::replace(
        &stem.with_extension("md"),
        page + if tickets.is_empty() { "- None.\n" } else { "" },
    )
}
