//! Tests of the `wave` binary.

mod authoring;
mod coordination;
mod launching;
mod peers;
mod pinning;
mod runs;
mod signal;
mod support;
