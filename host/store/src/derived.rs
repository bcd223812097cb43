//! The tables of current state. They point into `events`, so each payload is stored once.

use rusqlite::{Connection, params};
use wave_engine::{Event, Record};

use crate::chain::{self, Filter};
use crate::{Result, Scope, read};

/// Raise this with any change to the tables or to what fills them; they are then made again.
const VERSION: u32 = 2;

const TABLES: &str = "
    DROP TABLE IF EXISTS plans;
    DROP TABLE IF EXISTS progress;
    DROP TABLE IF EXISTS records;
    DROP TABLE IF EXISTS tallies;
    CREATE TABLE plans (lane, wave, seq, PRIMARY KEY (lane, wave)) WITHOUT ROWID;
    CREATE TABLE progress (lane, wave, seq, PRIMARY KEY (lane, wave, seq)) WITHOUT ROWID;
    CREATE TABLE tallies (lane, wave, name, count, PRIMARY KEY (lane, wave, name)) WITHOUT ROWID;
    CREATE TABLE records (
        lane, wave, id, seq, created_at, open, blocking, task, human, PRIMARY KEY (lane, wave, id)
    ) WITHOUT ROWID;
    CREATE INDEX open_records ON records (lane, wave) WHERE open;
    CREATE INDEX blocking_records ON records (lane, wave) WHERE blocking;
    CREATE INDEX human_records ON records (lane, wave) WHERE human;
    CREATE INDEX other_tasks ON records (lane, wave, created_at) WHERE task AND NOT blocking;";

pub(crate) fn are_current(connection: &Connection) -> Result<bool> {
    let version: u32 = connection.query_row("SELECT version FROM derived", [], |row| row.get(0))?;
    Ok(version == VERSION)
}

pub(crate) fn rebuild(connection: &Connection) -> Result<()> {
    connection.execute_batch(TABLES)?;
    connection.execute("UPDATE derived SET version = ?", [VERSION])?;
    chain::scan(connection, &Filter::default(), |entry| {
        apply(connection, &entry.scope, entry.moment.seq, &entry.event()?)
    })
}

pub(crate) fn apply(connection: &Connection, scope: &Scope, seq: u64, event: &Event) -> Result<()> {
    let sql = match event {
        Event::RecordWritten(record) => return put_record(connection, scope, seq, record),
        Event::PlanRecorded(_) => "REPLACE INTO plans VALUES (?, ?, ?)",
        _ if event.is_progress() => "INSERT INTO progress VALUES (?, ?, ?)",
        _ => return Ok(()),
    };
    connection.prepare_cached(sql)?.execute(params![scope.lane, scope.wave, seq])?;
    Ok(())
}

fn put_record(connection: &Connection, scope: &Scope, seq: u64, record: &Record) -> Result<()> {
    let earlier = read::record(connection, scope, &record.id)?;
    let mut count = connection.prepare_cached(
        "INSERT INTO tallies VALUES (?, ?, ?, ?4) ON CONFLICT DO UPDATE SET count = count + ?4",
    )?;
    let taken_back = earlier.iter().flat_map(Record::tallies).map(|tally| (tally, -1));
    for (tally, change) in taken_back.chain(record.tallies().map(|tally| (tally, 1))) {
        count.execute(params![scope.lane, scope.wave, tally.to_string(), change])?;
    }
    connection.prepare_cached("REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(
        params![
            scope.lane,
            scope.wave,
            record.id,
            seq,
            earlier.as_ref().unwrap_or(record).created_at.millis(),
            record.is_open(),
            record.blocks(),
            record.is_task(),
            record.kind.is_human(),
        ],
    )?;
    Ok(())
}
