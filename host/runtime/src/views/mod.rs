//! The pages that agents and people read: inboxes, the shared summary and the board.

mod lines;
mod page;

use lines::{fact, line};
pub use page::Page;
use page::{Line, Weight};
use wave_engine::status::phase;
use wave_engine::summaries::{IntegrationSummary, docs_owed_by};
use wave_engine::{Direction, Record, Situation, Time, current_executor};
use wave_plan::Agent;

/// The most characters of an inbox that go into a prompt.
pub const INBOX_LIMIT: usize = 8000;
/// The same for the shared summary.
pub const SUMMARY_LIMIT: usize = 4000;
/// How many new messages no backlog can crowd out of an inbox.
const NEWEST_MESSAGES: usize = 3;
/// How many agents' runtimes the shared summary lists, so that it does not grow with the wave.
const LISTED_RUNTIMES: usize = 12;

/// The integration summary, once there is a result in it. It costs as much as the whole wave, so
/// whoever writes many pages works it out once.
pub fn integration_so_far(situation: Situation<'_>) -> Option<IntegrationSummary> {
    let has_result = situation.workers().any(|agent| situation.result(agent).is_some());
    has_result.then(|| IntegrationSummary::of(situation))
}

/// The open work that concerns one agent.
pub fn inbox(
    situation: Situation<'_>,
    agent: &Agent,
    so_far: Option<&IntegrationSummary>,
    now: Time,
) -> Page {
    let inbox = situation.coordination.inbox(agent);
    let noted = |record: &&Record| {
        lines::open_record(record, lines::weight(record).min(Weight::Normal), now)
    };
    let relevant = |record: &&Record| match lines::weight(record) {
        Weight::Essential => lines::open_record(record, Weight::Essential, now),
        _ => noted(record),
    };
    let docs = docs_owed_by(situation, agent).into_iter();
    let tasks = agent.component_targets.iter().map(|(component, level)| {
        line(
            Weight::Normal,
            format!("Take {component} to {}", level.as_deref().unwrap_or("its next level")),
        )
    });
    let own_task = line(Weight::Normal, format!("{}:{}: {}", agent.role, agent.id, agent.title));

    let mut page = Page::new(format!("Wave {} Inbox for {}", situation.wave().number, agent.id));
    page.section("Response timing", lines::timing(situation.coordination, now));
    if !inbox.answered.is_empty() {
        page.section(
            "Answers to your questions",
            inbox.answered.into_iter().filter_map(lines::answer),
        );
    }
    page.section("Targeted open coordination", messages(situation, agent, &inbox.targeted, now));
    page.section("Your open coordination items", inbox.own.iter().map(noted));
    page.section("Clarifications", inbox.clarifications.iter().map(noted));
    page.section("Relevant open coordination", inbox.relevant.iter().map(relevant));
    page.section("Helper assignments", inbox.assignments.into_iter().map(lines::own_assignment));
    page.section("Cross-lane dependencies", inbox.dependencies.into_iter().map(lines::dependency));
    page.section("Ledger tasks", [own_task].into_iter().chain(tasks));
    page.section(
        "Documentation obligations",
        docs.map(|item| line(Weight::Blocking, item.summary)),
    );
    let is_judge = agent.role.is_closure();
    let from_records = (is_judge && so_far.is_none()).then(|| IntegrationSummary::of(situation));
    if let Some(summary) = so_far.or(from_records.as_ref()) {
        // It takes no room from a worker's own messages.
        let weight = if is_judge { Weight::Normal } else { Weight::Background };
        page.section("Integration note", integration_lines(summary, 3, weight));
    }
    page
}

/// The records addressed to an agent. Those that no prompt has delivered to it weigh more.
fn messages(situation: Situation<'_>, agent: &Agent, records: &[&Record], now: Time) -> Vec<Line> {
    let was_delivered = |record: &Record| {
        let runs = situation.state.runs_of(&agent.id).iter();
        let mut later = runs.filter(|run| run.started.at > record.updated_at);
        later.any(|run| {
            let delivered = run.result().map(|result| result.delivered_records.as_ref());
            delivered.is_some_and(|ids| ids.is_none_or(|ids| ids.contains(&record.id)))
        })
    };
    let message = |(index, record): (usize, &&Record)| {
        let weight = match lines::weight(record) {
            weight if was_delivered(record) => weight,
            Weight::Normal if index + NEWEST_MESSAGES >= records.len() => Weight::Pressing,
            Weight::Blocking => Weight::Pressing,
            Weight::Normal => Weight::Unseen,
            Weight::Low => Weight::UnseenAside,
            weight => weight,
        };
        lines::open_record(record, weight, now)
    };
    records.iter().enumerate().map(message).collect()
}

/// What every agent of the wave is shown.
pub fn shared_summary(
    situation: Situation<'_>,
    so_far: Option<&IntegrationSummary>,
    now: Time,
) -> Page {
    let coordination = situation.coordination;
    let summary = coordination.summary();
    let tickets =
        |direction| coordination.open_dependencies().filter(|it| it.direction == direction).count();
    let counts = [
        fact("Open requests", summary.open_requests),
        fact("Open blockers", summary.blockers.len()),
        fact("Open clarifications", summary.clarifications.len()),
        fact("Open human escalations", summary.open_escalations),
        fact("Open coordination items", summary.open_items),
        fact("Open helper assignments", summary.assignments.len()),
        fact("Open inbound dependencies", tickets(Direction::Inbound)),
        fact("Open outbound dependencies", tickets(Direction::Outbound)),
    ];
    let standing = lines::timing(coordination, now)
        .into_iter()
        .chain([fact("Ledger phase", phase(situation, true))]);
    let open = |record: &&Record| lines::open_record(record, lines::weight(record), now);

    let mut page = Page::new(format!("Wave {} Shared Summary", situation.wave().number));
    page.section("", counts.into_iter().chain(standing));
    page.section("Current blockers", summary.blockers.iter().map(open));
    page.section("Current clarifications", summary.clarifications.iter().map(open));
    page.section("Helper assignments", summary.assignments.into_iter().map(lines::routing));
    page.section(
        "Cross-lane dependencies",
        coordination.open_dependencies().map(lines::dependency),
    );
    page.section("Current decisions", summary.decisions.into_iter().map(lines::activity));
    if let Some(summary) = so_far {
        page.section("Integration", integration_lines(summary, 4, Weight::Normal));
        page.section("Runtime assignments", runtimes(situation));
    }
    page
}

fn runtimes(situation: Situation<'_>) -> impl Iterator<Item = Line> {
    let listed = situation.agents().take(LISTED_RUNTIMES).filter_map(move |agent| {
        let (executor, profile) = (current_executor(situation, agent)?, &agent.execution.profile);
        let profile = profile.as_ref().map(|name| format!(" profile={name}")).unwrap_or_default();
        Some(format!("{}: {} ({}){profile}", agent.id, executor.id, agent.role))
    });
    let others = situation.wave().agents.len().saturating_sub(LISTED_RUNTIMES);
    let rest =
        (others > 0).then(|| format!("And {others} more, which `wave control status` lists"));
    listed.chain(rest).map(|text| line(Weight::Background, text))
}

pub(crate) fn board(situation: Situation<'_>, now: Time) -> Page {
    let coordination = situation.coordination;
    let open = coordination.open().map(|record| lines::open_record(record, Weight::Normal, now));
    let mut page = Page::new(format!("Wave {} Message Board", situation.wave().number));
    page.section("", lines::timing(coordination, now));
    page.section("Open Coordination State", open);
    page.section("Helper Assignments", coordination.blocking_assignments().map(lines::routing));
    page.section(
        "Cross-Lane Dependencies",
        coordination.open_dependencies().map(lines::dependency),
    );
    page.section("Activity Feed", coordination.records().map(lines::activity));
    page
}

/// The whole integration summary.
pub(crate) fn integration(wave: u32, summary: &IntegrationSummary) -> Page {
    let mut page = Page::new(format!("Wave {wave} Integration Summary"));
    page.section("", [fact("Recommendation", summary.recommendation())]);
    for (heading, items) in summary.lists() {
        page.section(heading, items.iter().map(|item| line(Weight::Normal, item)));
    }
    page
}

fn integration_lines(summary: &IntegrationSummary, each: usize, weight: Weight) -> Vec<Line> {
    let lists = summary.lists().into_iter().filter(|(_, items)| !items.is_empty());
    let lists = lists.map(|(heading, items)| {
        let shown = items[..items.len().min(each)].join("; ");
        line(weight, format!("{heading} ({}): {shown}", items.len()))
    });
    [fact("Recommendation", summary.recommendation())].into_iter().chain(lists).collect()
}
