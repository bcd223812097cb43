//! The tables of current state, against a plain fold of the same events.

use fastrand::Rng;
use wave_engine::{
    Coordination, Event, Kind, LaunchOptions, Moment, Record, Route, RunPlan, Severity, Status,
    Tally, Time, WaveState,
};
use wave_store::{Appended, Guard, Scope, Selection, Store};

use crate::support::{Log, blocker, try_append, wave, written};

/// One wave, as its events alone describe it.
#[derive(Default)]
struct Model {
    plan: Option<RunPlan>,
    state: WaveState,
    coordination: Coordination,
}

impl Model {
    fn apply(&mut self, seq: u64, event: Event) {
        match event {
            Event::PlanRecorded(plan) => self.plan = Some(*plan),
            Event::RecordWritten(record) => self.coordination.insert(*record),
            event => self.state.apply(Moment { seq, at: Time::from_millis(1) }, event),
        }
    }

    fn check(&self, store: &Store, scope: &Scope, seed: u64) {
        assert_eq!(store.plan(scope).unwrap(), self.plan, "seed {seed}");
        assert_eq!(store.state(scope).unwrap(), self.state, "seed {seed}");
        for (selection, expected) in self.selections() {
            let mut found = store.records(scope, selection).unwrap();
            found.sort_by_key(|record| record.created_at);
            assert_eq!(Vec::from_iter(&found), expected, "seed {seed}, {selection:?}");
        }
        let successes = Tally::Successes { agent: "A1".into(), capability: "sql".into() };
        for tally in [Tally::Tasks, Tally::Load { agent: "A1".into() }, successes] {
            let all = self.coordination.records().flat_map(Record::tallies);
            let expected = all.filter(|counted| *counted == tally).count();
            assert_eq!(
                store.tally(scope, &tally).unwrap() as usize,
                expected,
                "seed {seed}, {tally}"
            );
        }
    }

    /// What each selection should hold, oldest first.
    fn selections(&self) -> [(Selection, Vec<&Record>); 6] {
        let those = |belongs: fn(&Record) -> bool| {
            let mut records: Vec<_> =
                self.coordination.records().filter(|it| belongs(it)).collect();
            records.sort_by_key(|record| record.created_at);
            records
        };
        let others = those(|record| record.is_task() && !record.blocks());
        [
            (Selection::All, those(|_| true)),
            (Selection::Open, those(Record::is_open)),
            (Selection::Blocking, those(Record::blocks)),
            (Selection::Human, those(|record| record.kind.is_human())),
            (Selection::OtherTasks(2), others[others.len().saturating_sub(2)..].to_vec()),
            (Selection::OtherTasks(usize::MAX), others),
        ]
    }
}

fn random_event(rng: &mut Rng, seq: u64) -> Event {
    match rng.u8(..8) {
        0 => {
            let mut plan = RunPlan::default();
            plan.wave.file_hash = seq.to_string();
            Event::PlanRecorded(Box::new(plan))
        }
        1 => Event::LaunchStarted(LaunchOptions { max_retries: rng.u32(..), ..Default::default() }),
        2 => Event::RequestRefused { request: "post".into(), reason: "no".into() },
        _ => written(random_record(rng, Time::from_millis(seq as i64))),
    }
}

fn random_record(rng: &mut Rng, now: Time) -> Record {
    let kind = rng.choice([Kind::Request, Kind::Blocker, Kind::HumanFeedback, Kind::Ack]).unwrap();
    let route = Route {
        target: "capability:sql".into(),
        assignee: rng.choice(["A1", "A2"]).map(String::from),
        reason: "least-busy".into(),
        detail: String::new(),
        closed_by: None,
    };
    Record {
        kind,
        status: rng.choice([Status::Open, Status::Resolved, Status::Cancelled]).unwrap(),
        blocker_severity: rng.choice([Severity::Advisory, Severity::Soft]).unwrap(),
        routes: Vec::from_iter((kind == Kind::Request).then_some(route)),
        created_at: now,
        updated_at: now,
        ..blocker(&format!("record-{}", rng.u8(..8)))
    }
}

#[test]
fn kept_and_rebuilt_tables_both_equal_the_fold() {
    for seed in 0..40 {
        let (mut rng, mut store) = (Rng::with_seed(seed), Store::in_memory().unwrap());
        let scopes = [wave(0), wave(1), Scope { lane: "default/other".into(), wave: 0 }];
        let mut waves = scopes.map(|scope| (scope, Model::default()));
        for seq in 1..=60 {
            let (scope, model) = rng.choice(&mut waves).unwrap();
            let event = random_event(&mut rng, seq);
            model.apply(seq, event.clone());
            assert_eq!(try_append(&mut store, scope, &[event], Guard::None), Appended::Yes);
        }
        waves.iter().for_each(|(scope, model)| model.check(&store, scope, seed));
        store.rebuild().unwrap();
        waves.iter().for_each(|(scope, model)| model.check(&store, scope, seed));
    }
}

#[test]
fn tables_of_another_version_are_rebuilt_on_opening() {
    let log = Log::of(&["a"]);
    log.tamper("UPDATE derived SET version = 0; DROP TABLE records");
    assert_eq!(log.open().records(&wave(0), Selection::Blocking).unwrap(), [blocker("a")]);
}
