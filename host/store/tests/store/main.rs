//! Tests of the event log, on real databases.

mod chain;
mod files;
mod guards;
mod support;
mod tables;
