//! Takes over a lane that Wave JS has worked in. This happens once, when the log has nothing of
//! the lane, and all in one transaction. Wave JS's files are left where they are.

mod control_plane;
mod lines;
mod results;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use lines::{list, read_json, read_lines};
use serde::Deserialize;
use wave_engine::{Coordination, Event, LaunchOptions, Outcome, OutcomeKind, Record, RunPlan};
use wave_plan::Lane;
use wave_store::{Scope, Store};

use crate::api::Question;
use crate::desk::Judge;
use crate::{Repo, now};

/// The actor of every imported event.
pub(crate) const IMPORT: &str = "import";

/// What Wave JS left of one lane.
#[derive(Default)]
pub(crate) struct Legacy {
    waves: BTreeMap<u32, LegacyWave>,
    tickets: Coordination,
}

#[derive(Default)]
struct LegacyWave {
    is_completed: bool,
    records: Coordination,
    control: Vec<Event>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RunState {
    #[serde(default)]
    completed_waves: Vec<u32>,
    /// Set in our own exports.
    wave_event: Option<String>,
}

impl RunState {
    /// Those that Wave JS completed.
    fn legacy_waves(self) -> Vec<u32> {
        if self.wave_event.is_none() { self.completed_waves } else { Vec::new() }
    }
}

/// Keeps a launch from overwriting a run state that Wave JS kept where no import looks.
pub(crate) fn refuse_legacy_run_state(path: &Path) -> Result<()> {
    let run_state = read_json::<RunState>(path).ok().flatten();
    ensure!(
        run_state.is_none_or(|it| it.legacy_waves().is_empty()),
        "{} has the waves that Wave JS completed, and would be overwritten. To import them, make it \
         the run-state.json of the lane's state folder before any other command, and launch once \
         without --state-file. Or name another file, and choose the wave with --start-wave",
        path.display()
    );
    Ok(())
}

impl Legacy {
    pub(crate) fn read(repo: &Repo, lane: &Lane) -> Result<Self> {
        let (state, shared) =
            (repo.path(&lane.paths.state_dir), repo.path(&lane.paths.orchestrator_dir));
        let mut legacy = Self::default();
        let run_state = read_json::<RunState>(&state.join("run-state.json"))?;
        for wave in run_state.into_iter().flat_map(RunState::legacy_waves) {
            legacy.wave(wave).is_completed = true;
        }
        for (wave, path) in by_wave(&state.join("coordination"), ".jsonl") {
            legacy.wave(wave).records.extend(read_records(&path)?);
        }
        for (wave, path) in by_wave(&state.join("control-plane"), ".jsonl") {
            legacy.wave(wave).control = control_plane::events(&path)?;
        }
        for (wave, path) in by_wave(&state.join("proof"), ".json") {
            let control = &mut legacy.wave(wave).control;
            if !control.iter().any(|event| matches!(event, Event::ProofChanged(_))) {
                control.extend(control_plane::registered(&path)?);
            }
        }
        if lane.adhoc_run_id.is_none() {
            legacy.read_questions(lane, &shared.join("feedback/requests"))?;
        }
        for (_, path) in list(&shared.join("dependencies"), ".jsonl") {
            legacy.tickets.extend(
                read_records(&path)?.into_iter().map(|ticket| complete_ticket(lane, ticket)),
            );
        }
        legacy.waves.retain(|_, it| {
            it.is_completed || !it.control.is_empty() || it.records.records().next().is_some()
        });
        Ok(legacy)
    }

    fn wave(&mut self, number: u32) -> &mut LegacyWave {
        self.waves.entry(number).or_default()
    }

    /// The queue has the answers, and the questions that no launcher had picked up.
    fn read_questions(&mut self, lane: &Lane, folder: &Path) -> Result<()> {
        for (_, path) in list(folder, ".json") {
            let is_legacy = |it: &Question| it.lane == lane.name && it.file_path.is_empty();
            let Some(question) = read_json::<Question>(&path)?.filter(is_legacy) else { continue };
            let records = &mut self.wave(question.wave).records;
            let queued = question.into_record();
            records.insert(match records.get(&queued.id) {
                Some(logged) if queued.is_open() => logged.clone(),
                Some(logged) => Record {
                    answer: queued.answer,
                    ..logged.moved_to(queued.status, queued.updated_at)
                },
                None => queued,
            });
        }
        Ok(())
    }

    /// Whether there is anything that the log lacks, given that it has nothing of the lane.
    pub(crate) fn has_news(&self, store: &Store) -> Result<bool> {
        Ok(!self.waves.is_empty() || !self.new_tickets(store)?.is_empty())
    }

    fn new_tickets(&self, store: &Store) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        for ticket in self.tickets.records() {
            if store.record(&Scope::tickets(false), &ticket.id)?.is_none() {
                events.push(Event::RecordWritten(Box::new(ticket.clone())));
            }
        }
        Ok(events)
    }

    /// Logs it all under the lane's key, unless another process has got there first.
    pub(crate) fn adopt(
        self,
        repo: &Repo,
        store: &mut Store,
        key: &str,
        plan_of: impl Fn(&Store, u32) -> Result<RunPlan>,
    ) -> Result<()> {
        let mut batches = vec![(Scope::tickets(false), self.new_tickets(store)?)];
        let completed = self.waves.values().filter(|wave| wave.is_completed).count();
        let records: usize = self.waves.values().map(|wave| wave.records.records().count()).sum();
        for (number, wave) in self.waves {
            let events = wave.into_events(repo, || plan_of(store, number))?;
            batches.push((Scope { lane: key.into(), wave: number }, events));
        }
        if store.append_to_new_lane(key, IMPORT, now(), &batches)? == wave_store::Appended::Yes {
            tracing::info!(
                "imported {completed} completed wave(s) and {records} record(s) from Wave JS"
            );
        }
        Ok(())
    }
}

impl LegacyWave {
    fn into_events(
        self,
        repo: &Repo,
        plan: impl FnOnce() -> Result<RunPlan>,
    ) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        let mut records: Vec<_> = self.records.records().cloned().collect();
        if !records.is_empty() {
            let plan = plan()?;
            let mut judge = Judge::new(repo, &plan);
            judge.one_pass(&mut records, &|_| Ok(0), now())?;
            events = judge.into_events();
            if !self.is_completed {
                events.extend(results::events(repo, &plan));
            }
        }
        events.extend(records.into_iter().map(|record| Event::RecordWritten(Box::new(record))));
        // A request that was left over from before the wave closed must not open it again.
        let is_current =
            |event: &Event| !(self.is_completed && matches!(event, Event::RerunRequested(_)));
        events.extend(self.control.into_iter().filter(is_current));
        if self.is_completed {
            let outcome =
                Outcome { kind: OutcomeKind::Completed, attempts: 0, failures: Vec::new() };
            events.extend([
                Event::LaunchStarted(LaunchOptions::default()),
                Event::LaunchEnded(outcome),
            ]);
        }
        Ok(events)
    }
}

fn by_wave(folder: &Path, suffix: &str) -> impl Iterator<Item = (u32, std::path::PathBuf)> {
    let files = list(folder, suffix).into_iter();
    files.filter_map(|(name, path)| Some((name.strip_prefix("wave-")?.parse().ok()?, path)))
}

fn read_records(path: &Path) -> Result<Vec<Record>> {
    read_lines(path, |json| Ok(Record::parse(&json, now())?))
}

/// Older tickets leave out the owner and the projects.
fn complete_ticket(lane: &Lane, mut ticket: Record) -> Record {
    let defaults = [
        (&mut ticket.owner_lane, &ticket.lane),
        (&mut ticket.owner_project, &lane.project),
        (&mut ticket.requester_project, &lane.project),
    ];
    for (field, default) in defaults.into_iter().filter(|(field, _)| field.is_empty()) {
        field.clone_from(default);
    }
    ticket
}
