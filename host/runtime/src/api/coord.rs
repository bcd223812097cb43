//! Posting and reading coordination records.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use wave_engine::{Declared, Event, Kind, OPERATOR, Priority, Record, Status, tidy_list};
use wave_store::{Filter, Selection};

use super::Operation;
use crate::desk::{Caller, Desk, Mode};
use crate::{exports, files, now};

/// Posts a record. With the id of one of the caller's own, it replaces that record.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "the fields are the flags of `wave coord post`")]
pub struct Post {
    pub id: Option<String>,
    pub agent: Option<String>,
    pub kind: Kind,
    pub summary: String,
    pub detail: String,
    pub targets: Vec<String>,
    pub priority: Option<Priority>,
    pub status: Option<Status>,
    pub depends_on: Vec<String>,
    pub artifacts: Vec<String>,
    pub declared: Declared,
}

impl Operation for Post {
    const NAME: &'static str = "coord post";
    const MODE: Mode = Mode::Write;
    type Reply = Record;

    fn perform(self, desk: &mut Desk) -> Result<Record> {
        self.write(desk, "agent")
    }
}

/// Posts a record as the operator, whose word on its severity no policy can change.
#[derive(Debug, Serialize, Deserialize)]
pub struct CreateTask(pub Post);

impl Operation for CreateTask {
    const NAME: &'static str = "control task create";
    const MODE: Mode = Mode::Write;
    type Reply = Record;

    fn perform(self, desk: &mut Desk) -> Result<Record> {
        self.0.write(desk, OPERATOR)
    }
}

impl Post {
    fn write(self, desk: &mut Desk, source: &str) -> Result<Record> {
        let record = Record { source: source.into(), ..self.into_record(desk)? };
        if desk.caller == Caller::Operator {
            desk.seed()?;
        }
        let written = desk.write(|desk| Ok(vec![succeeding_earlier(desk, record.clone())?]))?;
        written.into_iter().next().context("nothing was written")
    }

    fn into_record(self, desk: &mut Desk) -> Result<Record> {
        ensure!(!self.summary.trim().is_empty(), "--summary must not be empty");
        let id = super::chosen_id(self.id)?.unwrap_or_else(|| super::fresh_id(self.kind));
        let blank = Record::new(id, self.kind, &desk.plan.lane.name, desk.scope.wave, now());
        Ok(Record {
            agent_id: desk.author(Self::NAME, self.agent.as_deref())?,
            targets: tidy_list(self.targets),
            status: self.status.unwrap_or(blank.status),
            priority: self.priority.unwrap_or(blank.priority),
            artifact_refs: tidy_list(self.artifacts),
            depends_on: tidy_list(self.depends_on),
            summary: self.summary.trim().into(),
            detail: self.detail.trim().into(),
            attempt: match desk.caller {
                Caller::Agent { attempt, .. } => Some(attempt),
                _ => None,
            },
            declared: self.declared,
            ..blank
        })
    }
}

/// A record that replaces another keeps its age and, for targets that stay, its routes.
fn succeeding_earlier(desk: &mut Desk, record: Record) -> Result<Record> {
    let Some(earlier) = desk.store.record(&desk.scope, &record.id)? else { return Ok(record) };
    if desk.caller != Caller::Operator && earlier.agent_id != record.agent_id {
        let reason = format!("it was written by {}, not by {}", earlier.agent_id, record.agent_id);
        return Err(desk.refuse(&format!("replacing {}", record.id), reason));
    }
    if desk.caller != Caller::Operator && earlier.source == OPERATOR {
        return Err(
            desk.refuse(&format!("replacing {}", record.id), "the operator has acted on it".into())
        );
    }
    let updated_at = record.updated_at.max(earlier.updated_at);
    Ok(Record { created_at: earlier.created_at, updated_at, routes: earlier.routes, ..record })
}

/// Reads the wave's records.
#[derive(Debug, Serialize, Deserialize)]
pub struct Show {
    /// Also read every earlier version.
    pub history: bool,
}

/// A wave's records.
#[derive(Debug, Serialize, Deserialize)]
pub struct Shown {
    /// The latest version of each, least recently changed first.
    pub latest: Vec<Record>,
    /// Every version, in the order written, if that was asked for.
    pub history: Vec<Record>,
}

impl Operation for Show {
    const NAME: &'static str = "coord show";
    const MODE: Mode = Mode::Read;
    type Reply = Shown;

    fn perform(self, desk: &mut Desk) -> Result<Shown> {
        let latest = desk.snapshot(&[Selection::All])?.coordination.records().cloned().collect();
        let mut history = Vec::new();
        if self.history {
            desk.store.scan(&Filter::of(&desk.scope, 0), |entry| -> Result<()> {
                if let Event::RecordWritten(record) = entry.event()? {
                    history.push(*record);
                }
                Ok(())
            })?;
        }
        Ok(Shown { latest, history })
    }
}

/// Writes the board, and answers with its path from the workspace root.
#[derive(Debug, Serialize, Deserialize)]
pub struct Render;

impl Operation for Render {
    const NAME: &'static str = "coord render";
    const MODE: Mode = Mode::Write;
    type Reply = String;

    fn perform(self, desk: &mut Desk) -> Result<String> {
        desk.seed()?;
        let snapshot = desk.snapshot(&[Selection::All])?;
        exports::shared_views(&desk.repo, snapshot.situation(&desk.plan))?;
        Ok(desk.layout().board())
    }
}

/// Writes the shared summary and one agent's inbox.
#[derive(Debug, Serialize, Deserialize)]
pub struct ReadInbox {
    /// Whose; by default the caller's.
    pub agent: Option<String>,
}

/// Where [`ReadInbox`] wrote.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InboxPaths {
    /// The shared summary.
    pub shared_path: PathBuf,
    /// The inbox.
    pub inbox_path: PathBuf,
}

impl Operation for ReadInbox {
    const NAME: &'static str = "coord inbox";
    const MODE: Mode = Mode::Write;
    type Reply = InboxPaths;

    fn perform(self, desk: &mut Desk) -> Result<InboxPaths> {
        ensure!(self.agent.is_some() || desk.caller != Caller::Operator, "--agent is required");
        let id = desk.author(Self::NAME, self.agent.as_deref())?;
        let agent = &desk.participant(&id)?.into_owned();
        desk.seed()?;
        let snapshot = desk.snapshot(&[Selection::All])?;
        let situation = snapshot.situation(&desk.plan);
        let shared = exports::shared_views(&desk.repo, situation)?;
        exports::inbox(&desk.repo, situation, agent, &shared)?;
        let paths = InboxPaths {
            shared_path: desk.repo.path(desk.layout().shared_summary()),
            inbox_path: desk.repo.path(desk.layout().inbox(agent)),
        };
        files::replace_json(&paths.inbox_path.with_extension("json"), &paths)?;
        Ok(paths)
    }
}
