//! The pure core of `wave`.

pub mod markers;
mod run;
mod time;

pub use run::*;
pub use time::*;
