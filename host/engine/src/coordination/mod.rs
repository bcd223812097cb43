//! What agents, the operator and the launcher have told each other about one wave.

mod actions;
mod assignment;
mod dependency;
mod inbox;
mod notices;
mod parse;
mod record;
mod tally;
mod timers;

use std::collections::{BTreeMap, HashMap};

pub use actions::*;
pub use assignment::*;
pub use dependency::*;
pub use inbox::*;
pub use notices::*;
pub use parse::*;
pub use record::*;
pub use tally::*;
pub use timers::*;

use crate::{Event, Time};

/// The latest version of some or all of a wave's records.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Coordination {
    in_order: BTreeMap<(Time, String), Record>,
    updated_at: HashMap<String, Time>,
    /// The tickets between this wave and other lanes.
    pub dependencies: Vec<Dependency>,
}

impl Coordination {
    /// Takes one of the wave's events into account.
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::RecordWritten(record) => self.insert((**record).clone()),
            Event::DependenciesSeen(tickets) => self.dependencies.clone_from(tickets),
            _ => {}
        }
    }

    /// Adds a record. It replaces an earlier one with its id whole, except for `createdAt`.
    pub fn insert(&mut self, mut record: Record) {
        let id = record.id.clone();
        if let Some(updated_at) = self.updated_at.insert(id.clone(), record.updated_at)
            && let Some(earlier) = self.in_order.remove(&(updated_at, id.clone()))
        {
            record.created_at = earlier.created_at;
        }
        self.in_order.insert((record.updated_at, id), record);
    }

    /// The record with this id.
    pub fn get(&self, id: &str) -> Option<&Record> {
        self.in_order.get(&(*self.updated_at.get(id)?, id.to_owned()))
    }

    /// Every record, least recently changed first.
    pub fn records(&self) -> impl DoubleEndedIterator<Item = &Record> + Clone {
        self.in_order.values()
    }

    /// The open records.
    pub fn open(&self) -> impl Iterator<Item = &Record> + Clone {
        self.records().filter(|record| record.is_open())
    }

    /// The records of one kind that stand in the wave's way.
    pub fn blocking(&self, kind: Kind) -> impl Iterator<Item = &Record> {
        self.records().filter(move |record| record.kind == kind && record.blocks())
    }

    /// Every assignment, in the order of the requests and then of their targets.
    pub fn assignments(&self) -> impl Iterator<Item = Assignment<'_>> {
        self.records().flat_map(Record::assignments)
    }

    /// The assignments that stand in the wave's way.
    pub fn blocking_assignments(&self) -> impl Iterator<Item = Assignment<'_>> {
        self.assignments().filter(|assignment| assignment.blocks())
    }

    /// The open tickets.
    pub fn open_dependencies(&self) -> impl Iterator<Item = &Dependency> + Clone {
        self.dependencies.iter().filter(|ticket| ticket.status.is_open())
    }

    /// Whether this request follows up a clarification that exists.
    pub fn is_follow_up(&self, request: &Record) -> bool {
        let named = request.awaited_clarification().into_iter();
        let mut ids = named.chain(request.depends_on.iter().map(String::as_str));
        let is_clarification =
            |id| self.get(id).is_some_and(|it| it.kind == Kind::ClarificationRequest);
        request.kind == Kind::Request
            && ids.any(|id| request.is_linked_to(id) && is_clarification(id))
    }
}

impl Extend<Record> for Coordination {
    fn extend<I: IntoIterator<Item = Record>>(&mut self, records: I) {
        records.into_iter().for_each(|record| self.insert(record));
    }
}

impl FromIterator<Record> for Coordination {
    fn from_iter<I: IntoIterator<Item = Record>>(records: I) -> Self {
        let mut coordination = Self::default();
        coordination.extend(records);
        coordination
    }
}
