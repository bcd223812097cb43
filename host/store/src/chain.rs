//! Events as they are stored, each bound by a hash to all of those before it.

use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use wave_engine::{Event, Moment, Time};

use crate::{Error, Result, Scope, Store};

/// The version of every event's `data`.
const PAYLOAD: u32 = 1;

pub(crate) const COLUMNS: &str = "seq, at, actor, lane, wave, type, version, data, hash";

/// One stored event.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Its place in the log and its time.
    pub moment: Moment,
    /// Who caused it: `launcher`, `operator` or `agent:<id>`.
    pub actor: String,
    /// The wave that it belongs to.
    pub scope: Scope,
    /// Its type.
    pub name: String,
    /// The version of `data`.
    pub version: u32,
    /// Its payload, as JSON.
    pub data: String,
    /// The SHA-256 of the previous event's hash and of the fields above.
    pub hash: [u8; 32],
}

/// Which events to read. An unset field matches every event.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Only those after this sequence number.
    pub after: u64,
    /// Only this lane's.
    pub lane: Option<String>,
    /// Only this wave's.
    pub wave: Option<u32>,
}

impl Filter {
    /// The events of one wave that follow `after`.
    pub fn of(scope: &Scope, after: u64) -> Self {
        Self { after, lane: Some(scope.lane.clone()), wave: Some(scope.wave) }
    }
}

#[derive(Deserialize)]
struct Tagged<'a> {
    #[serde(rename = "type")]
    name: &'a str,
    #[serde(borrow)]
    data: &'a RawValue,
}

impl Entry {
    /// The entry that follows `previous` in the chain.
    pub(crate) fn following(
        previous: &Link,
        scope: &Scope,
        actor: &str,
        at: Time,
        event: &Event,
    ) -> Self {
        let json = serde_json::to_string(event).expect("events have only string keys");
        let tagged: Tagged<'_> = serde_json::from_str(&json).expect("events have a type and data");
        let mut entry = Self {
            moment: Moment { seq: previous.seq + 1, at },
            actor: actor.into(),
            scope: scope.clone(),
            name: tagged.name.into(),
            version: PAYLOAD,
            data: tagged.data.get().into(),
            hash: [0; 32],
        };
        entry.hash = entry.hash_after(previous);
        entry
    }

    /// Decodes the payload.
    pub fn event(&self) -> Result<Event> {
        let json = format!(r#"{{"type":{:?},"data":{}}}"#, self.name, self.data);
        decode(self.version, json.as_bytes(), || format!("event {}", self.moment.seq))
    }

    /// Each field is preceded by its length, so that no two events share an encoding.
    fn hash_after(&self, previous: &Link) -> [u8; 32] {
        let (Moment { seq, at }, Scope { lane, wave }) = (self.moment, &self.scope);
        let numbers = format!("{seq} {} {wave} {}", at.millis(), self.version);
        let mut hasher = Sha256::new_with_prefix(previous.hash);
        for field in [&numbers, &self.actor, lane, &self.name, &self.data] {
            hasher.update((field.len() as u64).to_be_bytes());
            hasher.update(field);
        }
        hasher.finalize().into()
    }

    pub(crate) fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            moment: Moment { seq: row.get(0)?, at: Time::from_millis(row.get(1)?) },
            actor: row.get(2)?,
            scope: Scope { lane: row.get(3)?, wave: row.get(4)? },
            name: row.get(5)?,
            version: row.get(6)?,
            data: row.get(7)?,
            hash: row.get(8)?,
        })
    }

    pub(crate) fn insert(&self, connection: &Connection) -> Result<Link> {
        let Self { moment, actor, scope, name, version, data, hash } = self;
        let values = params![
            moment.seq,
            moment.at.millis(),
            actor,
            scope.lane,
            scope.wave,
            name,
            version,
            data,
            hash
        ];
        connection
            .prepare_cached("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?
            .execute(values)?;
        Ok(Link { seq: moment.seq, hash: *hash })
    }
}

/// Decodes a payload, unless a later `wave` wrote it.
pub(crate) fn decode<T: DeserializeOwned>(
    version: u32,
    json: &[u8],
    what: impl Fn() -> String,
) -> Result<T> {
    if version > PAYLOAD {
        return Err(Error::TooNew { what: what(), found: version, known: PAYLOAD });
    }
    serde_json::from_slice(json).map_err(|cause| Error::Unreadable { what: what(), cause })
}

/// What the next event is chained to. The first is chained to zeroes.
#[derive(Default)]
pub(crate) struct Link {
    pub(crate) seq: u64,
    hash: [u8; 32],
}

impl Link {
    pub(crate) fn last(connection: &Connection) -> Result<Self> {
        let mut query =
            connection.prepare_cached("SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1")?;
        let last = query.query_row([], |row| Ok(Self { seq: row.get(0)?, hash: row.get(1)? }));
        Ok(last.optional()?.unwrap_or_default())
    }
}

pub(crate) fn scan<E: From<Error>>(
    connection: &Connection,
    filter: &Filter,
    mut visit: impl FnMut(Entry) -> Result<(), E>,
) -> Result<(), E> {
    let sql = format!(
        "SELECT {COLUMNS} FROM events
         WHERE seq > ?1 AND (?2 IS NULL OR lane = ?2) AND (?3 IS NULL OR wave = ?3) ORDER BY seq"
    );
    let mut query = connection.prepare_cached(&sql).map_err(Error::from)?;
    let rows = query.query_map(params![filter.after, filter.lane, filter.wave], Entry::from_row);
    rows.map_err(Error::from)?.try_for_each(|row| visit(row.map_err(Error::from)?))
}

impl Store {
    /// The sequence number of the newest event; zero if there is none.
    pub fn head(&self) -> Result<u64> {
        Ok(Link::last(&self.connection)?.seq)
    }

    /// Tells this log from any other: the start of its first event's hash.
    pub fn identity(&self) -> Result<String> {
        let sql = "SELECT lower(hex(substr(hash, 1, 4))) FROM events WHERE seq = 1";
        let first = self.connection.prepare_cached(sql)?.query_row([], |row| row.get(0));
        Ok(first.optional()?.unwrap_or_default())
    }

    /// Visits the matching events in order, holding one at a time.
    pub fn scan<E: From<Error>>(
        &self,
        filter: &Filter,
        visit: impl FnMut(Entry) -> Result<(), E>,
    ) -> Result<(), E> {
        scan(&self.connection, filter, visit)
    }

    /// Checks the whole hash chain, and returns how many events it has.
    pub fn verify(&self) -> Result<u64> {
        let mut previous = Link::default();
        let mut query =
            self.connection.prepare(&format!("SELECT {COLUMNS} FROM events ORDER BY seq"))?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let seq = previous.seq + 1;
            let follows = |it: &Entry| it.moment.seq == seq && it.hash == it.hash_after(&previous);
            let entry = Entry::from_row(row).ok().filter(follows).ok_or(Error::Altered { seq })?;
            previous = Link { seq, hash: entry.hash };
        }
        // A chain that has lost its end still holds, but the indexes remember what followed.
        let sql = "SELECT coalesce(max(seq), 0) > (SELECT coalesce(max(seq), 0) FROM events) FROM
            (SELECT seq FROM plans UNION ALL SELECT seq FROM progress UNION ALL SELECT seq FROM records)";
        let is_cut_short = self.connection.query_row(sql, [], |row| row.get(0))?;
        if is_cut_short { Err(Error::Altered { seq: previous.seq + 1 }) } else { Ok(previous.seq) }
    }
}
