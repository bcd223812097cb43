//! Writes a bundle from the log, so that doing it late, or twice, gives the same one.

use std::fs;
use std::io::BufReader;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use wave_engine::{AgentRun, Attempt, Coordination, Event, Situation, Time, WaveState};
use wave_plan::Agent;
use wave_store::Filter;

use super::ledger::ledger;
use super::quality::quality;
use super::{
    Artifact, DEPENDENCIES, EVENTS, Logged, METADATA, OUTCOME, PLAN, QUALITY, RECORDS, Records,
    Seal, metadata,
};
use crate::desk::Desk;
use crate::runs::security::SecuritySummary;
use crate::{exports, files, views};

/// Writes the bundle of the attempt that has just ended.
pub(in crate::runs) fn write_latest(desk: &Desk, state: &WaveState) -> Result<()> {
    state.attempts.last().map_or(Ok(()), |attempt| write(desk, state, attempt))
}

/// Writes the bundle that a launcher died over. Older ones that are gone were deleted on purpose.
pub(in crate::runs) fn write_missing(desk: &Desk, state: &WaveState) -> Result<()> {
    let Some(attempt) = state.launch_attempts().iter().rfind(|it| !it.is_open()) else {
        return Ok(());
    };
    let is_whole = desk.repo.path(desk.layout().trace(attempt.number)).join(METADATA).exists();
    if is_whole { Ok(()) } else { write(desk, state, attempt) }
}

fn write(desk: &Desk, latest: &WaveState, attempt: &Attempt) -> Result<()> {
    let history = History::until_end_of(desk, attempt)?;
    let situation =
        Situation { plan: &desk.plan, state: &history.state, coordination: &history.coordination };
    let folder = desk.repo.path(desk.layout().trace(attempt.number));
    let mut bundle = Bundle { desk, folder: folder.clone(), artifacts: Vec::new() };
    let mut fill = || -> Result<()> {
        fs::create_dir_all(folder.join("feedback"))?;
        bundle.put(EVENTS, &history.events)?;
        bundle.put("coordination.raw.jsonl", &history.records)?;
        bundle.put("feedback/triage.jsonl", &history.triage)?;
        bundle.put_views(situation, history.ended)?;
        let agents = situation.agents().map(|it| bundle.put_agent(situation, latest, it, attempt));
        let agents = agents.collect::<Result<Vec<_>>>()?;
        for check in history.state.checks.iter().filter(|check| check.started > attempt.started) {
            let job = &check.start.job;
            bundle.link(&format!("logs/check-{job}.log"), &desk.layout().check_log(job))?;
        }
        let gates = json!(exports::gate_snapshot(&desk.plan, attempt));
        let quality = quality(situation, history.ended);
        bundle.put_json(QUALITY, &quality)?;
        bundle.put_json(OUTCOME, &json!({ "gateSnapshot": gates, "quality": quality }))?;
        let mut metadata = metadata::of_attempt(situation, attempt, history.ended);
        metadata["gateSnapshot"] = gates;
        metadata["agents"] = agents.into();
        metadata["artifacts"] = json!(bundle.artifacts);
        files::replace_json(&folder.join(METADATA), &metadata)
    };
    fill().with_context(|| format!("cannot write the trace in {}", folder.display()))
}

/// A wave as it stood when one of its attempts ended.
#[derive(Default)]
struct History {
    state: WaveState,
    coordination: Coordination,
    ended: Time,
    /// The events of its progress, as JSON Lines.
    events: Vec<u8>,
    /// Every version of its records, as JSON Lines.
    records: Vec<u8>,
    /// Those that triage wrote.
    triage: Vec<u8>,
}

impl History {
    fn until_end_of(desk: &Desk, attempt: &Attempt) -> Result<Self> {
        let (mut history, mut has_ended) = (Self::default(), false);
        desk.store.scan(&Filter::of(&desk.scope, 0), |entry| -> Result<()> {
            if has_ended {
                return Ok(());
            }
            let event = entry.event()?;
            history.coordination.apply(&event);
            match event {
                Event::RecordWritten(record) => {
                    append_line(&mut history.records, &record)?;
                    for line in exports::triage_lines(&record) {
                        append_line(&mut history.triage, &line)?;
                    }
                }
                event if event.is_progress() => {
                    let moment = entry.moment;
                    has_ended = moment > attempt.started && matches!(event, Event::AttemptEnded(_));
                    let logged = Logged { seq: moment.seq, at: moment.at, event };
                    append_line(&mut history.events, &logged)?;
                    history.state.apply(moment, logged.event);
                    history.ended = moment.at;
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(history)
    }
}

fn append_line(lines: &mut Vec<u8>, value: &impl Serialize) -> Result<()> {
    serde_json::to_writer(&mut *lines, value)?;
    lines.push(b'\n');
    Ok(())
}

/// An agent's claims, with the last of each kind of status line.
fn signals(situation: Situation<'_>, agent: &Agent) -> Value {
    let claims = situation.claims(agent).cloned().unwrap_or_default();
    let mut json = json!(claims);
    json["deployment"] = json!(claims.deploy_statuses.last());
    json["infra"] = json!(claims.infra_statuses.last());
    json
}

#[derive(Deserialize)]
struct Preview {
    context7: Map<String, Value>,
}

struct Bundle<'a> {
    desk: &'a Desk,
    folder: PathBuf,
    artifacts: Vec<Artifact>,
}

impl Bundle<'_> {
    fn put_views(&mut self, situation: Situation<'_>, at: Time) -> Result<()> {
        let coordination = situation.coordination;
        self.put_json(PLAN, situation.plan)?;
        self.put_json(RECORDS, &Records { latest_records: coordination.records().collect() })?;
        let mut tickets = exports::dependency_snapshot(situation.plan, &coordination.dependencies);
        tickets["generatedAt"] = json!(at);
        self.put_json(DEPENDENCIES, &tickets)?;
        self.put_json(
            "capability-assignments.json",
            &coordination.assignments().collect::<Vec<_>>(),
        )?;
        self.put_json("ledger.json", &ledger(situation, tickets, at))?;
        let summaries = exports::Summaries::of(situation, at);
        self.put_json("docs-queue.json", &summaries.docs_queue)?;
        self.put_json("integration.json", &summaries.integration)?;
        self.put("integration.md", summaries.integration_page.as_bytes())?;
        self.put_json("security.json", &SecuritySummary::of(situation).to_json(situation, at))?;
        let signals = situation.agents().map(|it| (it.id.clone(), signals(situation, it)));
        self.put_json("structured-signals.json", &signals.collect::<Map<_, _>>())?;
        if !situation.state.bundles.is_empty() {
            let entries: Vec<_> = situation.state.bundles.values().collect();
            self.put_json("proof-registry.json", &json!({ "entries": entries }))?;
        }
        if !situation.wave().component_promotions.is_empty() {
            let levels = &situation.state.observation.levels;
            let components =
                levels.iter().map(|(id, it)| (id.clone(), json!({ "currentLevel": it })));
            let matrix = json!({ "components": components.collect::<Map<_, _>>() });
            self.put_json("component-cutover-matrix.json", &matrix)?;
        }
        let pending = exports::pending_human_page(situation.wave().number, coordination.records());
        self.put("feedback/pending-human.md", pending.as_bytes())?;
        let so_far = views::integration_so_far(situation);
        let summary = views::shared_summary(situation, so_far.as_ref(), at);
        self.put("shared-summary.md", summary.whole().as_bytes())
    }

    /// Adds the files of an agent that ran in the attempt, and describes any agent.
    fn put_agent(
        &mut self,
        situation: Situation<'_>,
        latest: &WaveState,
        agent: &Agent,
        attempt: &Attempt,
    ) -> Result<Value> {
        let (layout, slug) = (self.desk.layout(), &agent.slug);
        let mut described = metadata::of_agent(situation, agent, attempt);
        let run = situation.state.runs_of(&agent.id).last();
        // Once the agent has started again, all but the log are about that later run.
        let is_latest = |run: &&AgentRun| {
            latest.runs_of(&agent.id).last().is_some_and(|last| last.started == run.started)
        };
        described["context7"] = self.context7(agent, run.filter(is_latest).is_some());
        let run = run.filter(|run| run.start.attempt == attempt.number);
        let live = |path| run.filter(is_latest).map(|_| path);
        for (key, name, source) in [
            ("logPath", format!("logs/{slug}.log"), run.map(|it| layout.log_of(latest, agent, it))),
            ("promptPath", format!("prompts/{slug}.prompt.md"), live(layout.prompt(agent))),
            ("summaryPath", format!("summaries/{slug}.summary.json"), live(layout.summary(agent))),
            ("inboxPath", format!("inboxes/{slug}.md"), live(layout.inbox(agent))),
        ] {
            source.iter().try_for_each(|source| self.link(&name, source))?;
            described[key] = json!(source.map(|_| name));
        }
        Ok(described)
    }

    /// What the agent asked for and, if its launch preview is still that run's, what it was given.
    fn context7(&self, agent: &Agent, has_preview: bool) -> Value {
        let path = has_preview.then(|| self.desk.repo.path(self.desk.layout().preview(agent)));
        let preview = path.and_then(|path| files::open_regular(&path)).map(BufReader::new);
        let preview: Option<Preview> = preview.and_then(|it| serde_json::from_reader(it).ok());
        let mut json = Value::from(preview.map(|it| it.context7).unwrap_or_default());
        json["selection"] = json!(agent.context7);
        json
    }

    fn put_json(&mut self, name: &str, value: &impl Serialize) -> Result<()> {
        self.put(name, (serde_json::to_string_pretty(value)? + "\n").as_bytes())
    }

    fn put(&mut self, name: &str, content: &[u8]) -> Result<()> {
        fs::write(self.folder.join(name), content)?;
        let seal = Seal::of_bytes(content);
        self.artifacts.push(Artifact { path: name.into(), required: true, present: true, seal });
        Ok(())
    }

    /// Gives a file a second name in the bundle, so that it is stored once. The launcher replaces
    /// these files and never rewrites them, which leaves the bundle with the old content.
    fn link(&mut self, name: &str, source: &str) -> Result<()> {
        let (source, target) = (self.desk.repo.path(source), self.folder.join(name));
        if source != target && source.is_file() {
            files::create_parent(&target)?;
            if target.symlink_metadata().is_ok() {
                fs::remove_file(&target)?;
            }
            fs::hard_link(&source, &target).or_else(|_| fs::copy(&source, &target).map(drop))?;
        }
        let seal = Seal::of_file(&target, false);
        let (present, seal) = (seal.is_some(), seal.unwrap_or_default());
        self.artifacts.push(Artifact { path: name.into(), required: false, present, seal });
        Ok(())
    }
}
