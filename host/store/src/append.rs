//! Writing. Callers decide outside the write lock, and say what their decision rested on.

use rusqlite::{Connection, TransactionBehavior, params};
use wave_engine::{Event, Time};

use crate::chain::{Entry, Link};
use crate::{Result, Scope, Store, derived, read};

/// What must still be true for an append to go ahead.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Guard {
    /// Nothing.
    None,
    /// No record that is being written has changed after this event.
    RecordsUnchangedSince(u64),
    /// Nothing at all has been logged for the wave after this event.
    WaveUnchangedSince(u64),
}

/// Whether an append went ahead.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub enum Appended {
    /// The events are durable.
    Yes,
    /// The guard did not hold, so nothing was written. Read again and decide again.
    Overtaken,
}

impl Store {
    /// Appends all of the events or none of them.
    pub fn append(
        &mut self,
        scope: &Scope,
        actor: &str,
        at: Time,
        events: &[Event],
        guard: Guard,
    ) -> Result<Appended> {
        self.append_unless(actor, at, [(scope, events)], |log| {
            is_overtaken(log, scope, events, guard)
        })
    }

    /// Appends events to several waves at once, unless the log has anything of `lane` by then.
    pub fn append_to_new_lane(
        &mut self,
        lane: &str,
        actor: &str,
        at: Time,
        batches: &[(Scope, Vec<Event>)],
    ) -> Result<Appended> {
        let batches = batches.iter().map(|(scope, events)| (scope, events.as_slice()));
        self.append_unless(actor, at, batches, |log| read::knows_lane(log, lane))
    }

    fn append_unless<'a>(
        &mut self,
        actor: &str,
        at: Time,
        batches: impl IntoIterator<Item = (&'a Scope, &'a [Event])>,
        is_overtaken: impl FnOnce(&Connection) -> Result<bool>,
    ) -> Result<Appended> {
        let transaction =
            self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if is_overtaken(&transaction)? {
            return Ok(Appended::Overtaken);
        }
        let mut last = Link::last(&transaction)?;
        for (scope, events) in batches {
            for event in events {
                last = Entry::following(&last, scope, actor, at, event).insert(&transaction)?;
                derived::apply(&transaction, scope, last.seq, event)?;
            }
        }
        transaction.commit()?;
        self.shorten_wal()?;
        Ok(Appended::Yes)
    }
}

fn is_overtaken(
    connection: &Connection,
    scope: &Scope,
    events: &[Event],
    guard: Guard,
) -> Result<bool> {
    match guard {
        Guard::None => Ok(false),
        Guard::WaveUnchangedSince(seq) => {
            let sql = "SELECT 1 FROM events WHERE seq > ? AND lane = ? AND wave = ?";
            Ok(connection.prepare_cached(sql)?.exists(params![seq, scope.lane, scope.wave])?)
        }
        Guard::RecordsUnchangedSince(seq) => {
            let sql = "SELECT 1 FROM records WHERE lane = ? AND wave = ? AND id = ? AND seq > ?";
            let mut changed = connection.prepare_cached(sql)?;
            for event in events {
                if let Event::RecordWritten(record) = event
                    && changed.exists(params![scope.lane, scope.wave, record.id, seq])?
                {
                    return Ok(true);
                }
            }
            Ok(false)
        }
    }
}
