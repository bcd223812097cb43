//! The sandbox, tested through the real components.

mod cache;
mod decisions;
mod decoding;
mod grants;
mod hooks;
mod hostile;
mod launches;
mod loading;
mod scripted;
mod support;
mod transcripts;
mod wasi;
