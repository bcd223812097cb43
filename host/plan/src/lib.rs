//! Reads `wave.config.json`, the wave files and the skills into a validated [`Plan`].

mod model;

pub use model::*;
