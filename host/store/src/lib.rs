//! The event log of wave, on SQLite.
