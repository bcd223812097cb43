//! What the launcher did about clarifications, and what it left to a person.

use anyhow::Result;
use serde_json::{Value, json};
use wave_engine::{Event, Kind, LAUNCHER, Record, Severity, Status};

use super::jsonl::catch_up;
use crate::desk::Desk;
use crate::layout::Layout;
use crate::transcript::harmless;
use crate::{Repo, files};

const FOLDER: &str = "feedback/triage";

/// Whether triage wrote the record.
pub(crate) fn is_from_triage(record: &Record) -> bool {
    let has_its_id =
        ["triage-", "route-", "escalation-"].iter().any(|it| record.id.starts_with(it));
    has_its_id && record.agent_id == LAUNCHER
}

/// Copies every version of triage's records.
pub(crate) fn triage_log(desk: &Desk) -> Result<()> {
    let path = desk.repo.path(desk.layout().file(FOLDER, ".jsonl"));
    catch_up(&desk.store, &desk.scope, &path, |entry| match entry.event()? {
        Event::RecordWritten(record) => Ok(triage_lines(&record)),
        _ => Ok(Vec::new()),
    })
}

/// What triage's log says of one version of a record.
pub(crate) fn triage_lines(record: &Record) -> Vec<Value> {
    if !is_from_triage(record) {
        return Vec::new();
    }
    [json!(record)].into_iter().chain(guidance(record).map(|it| json!(it))).collect()
}

/// The note that tells the asker where a new follow-up went. Only this file has it.
fn guidance(request: &Record) -> Option<Record> {
    let is_new = request.status == Status::Open && request.updated_at == request.created_at;
    let (question, number) =
        request.id.strip_prefix("route-").filter(|_| is_new)?.rsplit_once('-')?;
    let id = format!("triage-{question}-route-{number}");
    let kind = Kind::OrchestratorGuidance;
    Some(Record {
        status: Status::Resolved,
        blocker_severity: Severity::Advisory,
        targets: request.targets.clone(),
        depends_on: vec![question.into(), request.id.clone()],
        summary: format!("{question} goes to {}", request.targets.join(", ")),
        ..Record::new(id, kind, &request.lane, request.wave, request.created_at)
    })
}

/// Lists the open escalations among `records`.
pub(crate) fn pending_human<'a>(
    repo: &Repo,
    plan: &wave_engine::RunPlan,
    records: impl Iterator<Item = &'a Record>,
) -> Result<()> {
    let path = Layout::of(plan).file(FOLDER, "/pending-human.md");
    files::replace(&repo.path(path), pending_human_page(plan.wave.number, records))
}

pub(crate) fn pending_human_page<'a>(
    wave: u32,
    records: impl Iterator<Item = &'a Record>,
) -> String {
    let open = records.filter(|it| it.kind == Kind::HumanEscalation && it.is_open());
    let mut open: Vec<_> = open.collect();
    open.sort_by_key(|record| (record.created_at, &record.id));
    let mut page = format!("# Wave {wave} Pending Human Escalations\n\n");
    for record in &open {
        let line = wave_engine::clip(&format!("{}: {}", record.id, record.title()), 400);
        page += &format!("- {}\n", harmless(&line));
    }
    page + if open.is_empty() { "- None.\n" } else { "" }
}
