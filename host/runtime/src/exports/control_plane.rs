//! The control-plane log: the wave's progress in Wave JS's entities and actions.

use anyhow::Result;
use serde_json::{Value, json};
use wave_engine::{Record, Time, WaveState};

use super::entities::{Change, Step};
use super::jsonl::Follower;
use crate::desk::{Desk, Snapshot};
use crate::now;
use crate::runs::Signal;

/// Brings the file up to date. Only the launcher starts agents, so its own `state` has them all.
pub(crate) fn control_plane_log(desk: &Desk, state: &WaveState) -> Result<()> {
    write(desk, state, u64::MAX, Vec::new())
}

/// Adds a line for each of these new versions, which were computed from `known`.
pub(crate) fn note_signals(desk: &Desk, known: &Snapshot, signals: &[Signal]) -> Result<()> {
    let wave = format!("wave-{}", desk.scope.wave);
    let changes = signals.iter().map(|signal| {
        let (entity, id) = match &signal.state.agent_id {
            Some(agent) => ("agent_signal", format!("{wave}-agent-{agent}")),
            None => ("wave_signal", wave.clone()),
        };
        Change { entity, id, action: "updated".into(), data: json!(signal) }
    });
    write(desk, &known.state, known.head, changes.collect())
}

/// Adds a line for each of these questions to a person, which have just been written.
pub(crate) fn note_questions(desk: &Desk, questions: &[&Record]) -> Result<()> {
    let changes = questions.iter().map(|question| {
        let answer = question.answer.as_ref();
        let (action, state) = match answer {
            _ if question.is_open() => ("requested", "pending"),
            Some(_) => ("answered", "answered"),
            None => ("resolved", "resolved"),
        };
        let data = json!({
            "humanInputId": question.id, "requestId": question.id, "state": state,
            "operator": answer.map(|it| &it.operator), "response": answer.map(|it| &it.text),
            "createdAt": question.created_at, "updatedAt": question.updated_at,
        });
        Change { entity: "human_input", id: question.id.clone(), action: action.into(), data }
    });
    let known = desk.snapshot(&[])?;
    write(desk, &known.state, known.head, changes.collect())
}

/// Appends the progress up to event `until`, and then `notes`, which no progress event stands for.
fn write(desk: &Desk, state: &WaveState, until: u64, notes: Vec<Change>) -> Result<()> {
    let path = desk.repo.path(desk.layout().file("control-plane", ".jsonl"));
    Follower::extend(&desk.store, &path, |file| {
        let progress = desk.store.progress_after(&desk.scope, file.reached)?;
        for entry in progress.iter().take_while(|entry| entry.moment.seq <= until) {
            file.follow(entry, |entry| {
                let attempt = state.attempts.partition_point(|it| it.started <= entry.moment);
                let tag = hex::encode(&entry.hash[..4]);
                let origin =
                    Origin { tag, actor: entry.actor.clone(), at: entry.moment.at, attempt };
                let changes = Step { desk, state, entry, attempt }.changes()?;
                Ok(changes.into_iter().map(|change| line(desk, &origin, change)).collect())
            })?;
        }
        notes.into_iter().try_for_each(|change| {
            let (tag, attempt) = (format!("{:08x}", fastrand::u32(..)), state.attempts.len());
            let origin = Origin { tag, actor: desk.caller.actor(), at: now(), attempt };
            file.append(line(desk, &origin, change))
        })
    })
}

/// Who made a change, and when.
struct Origin {
    /// Ends the line's id.
    tag: String,
    actor: String,
    at: Time,
    attempt: usize,
}

fn line(desk: &Desk, origin: &Origin, change: Change) -> Value {
    let lane = &desk.plan.lane;
    json!({
        "recordVersion": 1,
        "id": format!("ctrl-{}-{}", change.entity, origin.tag),
        "lane": lane.name,
        "wave": desk.scope.wave,
        "runKind": if lane.adhoc_run_id.is_some() { "adhoc" } else { "roadmap" },
        "runId": lane.adhoc_run_id,
        "entityType": change.entity,
        "entityId": change.id,
        "action": change.action,
        "source": origin.actor,
        "actor": origin.actor,
        "recordedAt": origin.at,
        "attempt": (origin.attempt > 0).then_some(origin.attempt),
        "data": change.data,
    })
}
