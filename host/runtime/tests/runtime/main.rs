//! Tests of the runtime, with the real plugins.

mod markers;
mod transcript;
