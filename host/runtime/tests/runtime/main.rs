//! Tests of the runtime, with the real plugins.

mod coordination;
mod gates;
mod markers;
mod transcript;
