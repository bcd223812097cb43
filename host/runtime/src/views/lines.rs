//! One line for each thing. Whatever an agent wrote is clipped to that line, so it cannot pose as
//! a heading or as another record.

use wave_engine::{Assignment, Coordination, Dependency, Priority, Record, Time, brief, clip};

use super::page::{Line, Weight};
use crate::transcript::harmless;

pub(super) fn line(weight: Weight, text: impl AsRef<str>) -> Line {
    Line { weight, text: harmless(&clip(text.as_ref(), 600)).into(), record: None }
}

pub(super) fn fact(label: &str, value: impl std::fmt::Display) -> Line {
    line(Weight::Essential, format!("{label}: {value}"))
}

pub(super) fn timing(coordination: &Coordination, now: Time) -> [Line; 4] {
    let timing = coordination.timing(now);
    let age = |age: Option<_>| age.map_or("none".into(), brief);
    [
        fact("Oldest open coordination age", age(timing.oldest_open)),
        fact("Oldest unacknowledged request age", age(timing.oldest_unacknowledged)),
        fact("Overdue acknowledgements", timing.overdue_acks.len()),
        fact("Overdue clarification chains", timing.stale_clarifications.len()),
    ]
}

pub(super) fn weight(record: &Record) -> Weight {
    match record.priority {
        Priority::Urgent => Weight::Essential,
        _ if record.is_seed() => Weight::Background,
        _ if record.blocks() => Weight::Blocking,
        Priority::Low => Weight::Low,
        _ => Weight::Normal,
    }
}

pub(super) fn open_record(record: &Record, weight: Weight, now: Time) -> Line {
    let Record { priority, kind, status, id, .. } = record;
    let tags = [
        record.blocks().then(|| format!("age={}", brief(now.since(record.created_at)))),
        record.is_ack_overdue(now).then(|| "overdue-ack".into()),
        record.is_answer_overdue(now).then(|| "stale-clarification".into()),
        (!record.blocks()).then(|| "non-blocking".into()),
        Some(format!("severity={}", record.blocker_severity)),
    ];
    let tags = tags.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let (author, targets, text) = (clip(&record.agent_id, 60), targets(record), text(record, 160));
    let artifacts = match record.artifact_refs.as_slice() {
        [] => String::new(),
        refs => format!(" [artifacts: {}]", clip(&refs.join(", "), 160)),
    };
    let text = format!(
        "[{priority}] {kind}/{status} {author}{targets} [{tags}] id={id}: {text}{artifacts}"
    );
    Line { record: Some(id.clone()), ..line(weight, text) }
}

pub(super) fn activity(record: &Record) -> Line {
    let Record { updated_at, agent_id, kind, status, .. } = record;
    let (targets, text) = (targets(record), text(record, 180));
    line(Weight::Normal, format!("{updated_at} | {agent_id} | {kind}/{status}{targets} | {text}"))
}

pub(super) fn routing(assignment: Assignment<'_>) -> Line {
    let Assignment { request, route } = assignment;
    let assignee = assignment.assignee().unwrap_or("unresolved");
    line(
        Weight::Blocking,
        format!("{}: {} -> {assignee} ({})", request.id, route.target, route.reason),
    )
}

pub(super) fn own_assignment(Assignment { request, route }: Assignment<'_>) -> Line {
    let what = if request.summary.is_empty() { &request.id } else { &request.summary };
    let text =
        format!("[{}] {} ({}; {})", request.priority, clip(what, 140), route.target, route.reason);
    line(Weight::Blocking, text)
}

pub(super) fn dependency(ticket: &Dependency) -> Line {
    let Dependency { direction, id, requester_lane, owner_lane, .. } = ticket;
    let (weight, need) =
        if ticket.blocking { (Weight::Blocking, "required") } else { (Weight::Normal, "optional") };
    line(
        weight,
        format!(
            "[{need}] {direction} {requester_lane} -> {owner_lane} id={id}: {}",
            clip(&ticket.summary, 160)
        ),
    )
}

/// A reply is an instruction that the agent waits for, so it is given whole.
pub(super) fn answer(question: &Record) -> Option<Line> {
    let answer = question.answer.as_ref()?;
    let text = format!(
        "id={}: {} | {} answered: {}",
        question.id,
        text(question, 160),
        answer.operator,
        answer.text
    );
    Some(Line {
        weight: Weight::Essential,
        text: harmless(&clip(&text, 4000)).into(),
        record: None,
    })
}

fn targets(record: &Record) -> String {
    match record.targets.as_slice() {
        [] => String::new(),
        targets => format!(" -> {}", clip(&targets.join(", "), 120)),
    }
}

fn text(record: &Record, limit: usize) -> String {
    Some(clip(record.title(), limit)).filter(|text| !text.is_empty()).unwrap_or("no summary".into())
}
