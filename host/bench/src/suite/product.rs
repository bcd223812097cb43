//! The full arm: a fixture put through the code that a real wave uses.

use std::collections::BTreeMap;

use anyhow::Result;
use indexmap::IndexSet;
use wave_engine::{
    Coordination, Event, Kind, PluginSet, Record, RunPlan, Situation, Tally, WaveState,
};
use wave_plan::{Lane, Wave};
use wave_runtime::views::{self, INBOX_LIMIT, Page, SUMMARY_LIMIT};
use wave_runtime::{Judge, Panel, Repo};

use super::arms::inboxes;
use super::{Artifacts, Fixture};

/// One set of plugins, which is loaded once for all fixtures.
pub(super) struct Product<'a> {
    repo: &'a Repo,
    plugins: &'a PluginSet,
    panel: Panel,
}

/// A fixture, once the policies have ruled and the router has routed.
pub(super) struct Judged {
    plan: RunPlan,
    /// Every version of every record.
    pub(super) log: Vec<Record>,
    pub(super) coordination: Coordination,
    faults: IndexSet<String>,
}

impl<'a> Product<'a> {
    pub(super) fn new(repo: &'a Repo, plugins: &'a PluginSet) -> Self {
        Self { repo, plugins, panel: Panel::default() }
    }

    pub(super) fn play(&self, fixture: &Fixture) -> Result<(Artifacts, Vec<String>)> {
        let Judged { plan, coordination, faults, .. } = &self.judge(fixture)?;
        let (situation, now) =
            (Situation { plan, state: &WaveState::default(), coordination }, fixture.now);
        let requests = coordination.records().filter(|record| !record.routes.is_empty());
        let artifacts = Artifacts {
            shared_summary: within(SUMMARY_LIMIT, &views::shared_summary(situation, None, now)),
            inboxes: inboxes(fixture, |it| {
                within(INBOX_LIMIT, &views::inbox(situation, it, None, now))
            }),
            requests: requests.cloned().collect(),
            blocking_guard: coordination
                .blocking(Kind::Request)
                .any(|it| coordination.is_follow_up(it)),
        };
        Ok((artifacts, faults.iter().cloned().collect()))
    }

    /// Each record of the history is a pass of its own, as a post is. The rest are one pass.
    pub(super) fn judge(&self, fixture: &Fixture) -> Result<Judged> {
        let plan = self.plan(fixture);
        let mut judge = Judge::with_panel(self.repo, &plan, self.panel.clone());
        let (mut log, mut board) = (Vec::new(), Board::default());
        for pass in fixture.history.chunks(1).chain([fixture.records.as_slice()]) {
            let mut pass: Vec<_> = pass.iter().map(|record| board.with_routes(record)).collect();
            let count = |tally: &Tally| Ok(board.tallies.get(tally).copied().unwrap_or(0));
            judge.one_pass(&mut pass, &count, fixture.now)?;
            for policy in pass.iter().filter(|record| record.kind == Kind::ResolvedByPolicy) {
                board.close_by_policy(policy);
            }
            pass.iter().for_each(|record| board.insert(record.clone()));
            log.extend(pass);
        }
        let faults = judge.into_events().into_iter().filter_map(|event| match event {
            Event::PluginAnswered(decision) => decision.output.err(),
            _ => None,
        });
        Ok(Judged { faults: faults.collect(), plan, log, coordination: board.coordination })
    }

    fn plan(&self, fixture: &Fixture) -> RunPlan {
        let (name, preferred_agents) = (fixture.lane.clone(), fixture.preferred_agents.clone());
        let (number, agents) = (fixture.wave_number, fixture.agents.clone());
        RunPlan {
            lane: Lane { name, preferred_agents, ..Lane::default() },
            wave: Wave { number, agents, ..Wave::default() },
            plugins: self.plugins.clone(),
        }
    }
}

/// What the store would hold: the latest records, and the counts that a router is shown.
#[derive(Default)]
struct Board {
    coordination: Coordination,
    tallies: BTreeMap<Tally, u32>,
}

impl Board {
    fn insert(&mut self, record: Record) {
        for tally in self.coordination.get(&record.id).into_iter().flat_map(Record::tallies) {
            self.tallies.entry(tally).and_modify(|count| *count -= 1);
        }
        record.tallies().for_each(|tally| *self.tallies.entry(tally).or_default() += 1);
        self.coordination.insert(record);
    }

    /// An assignment is made once, and outlasts any update of its request.
    fn with_routes(&self, record: &Record) -> Record {
        let routes = self.coordination.get(&record.id).map(|earlier| earlier.routes.clone());
        Record { routes: routes.unwrap_or_default(), ..record.clone() }
    }

    fn close_by_policy(&mut self, policy: &Record) {
        let requests = self.coordination.open().filter(|record| !record.routes.is_empty());
        for mut request in requests.cloned().collect::<Vec<_>>() {
            request.close_by_policy(policy);
            self.insert(request);
        }
    }
}

/// The part of a page that goes into a prompt.
fn within(limit: usize, page: &Page) -> String {
    page.shortened(limit, "the full page").unwrap_or_else(|| page.whole())
}
