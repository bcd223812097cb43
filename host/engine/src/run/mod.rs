//! What has been run for a wave: its launches, attempts and jobs.

mod attempt;
mod job;
mod plan;
mod report;
mod rerun;
mod state;

pub use attempt::*;
pub use job::*;
pub use plan::*;
pub use report::*;
pub use rerun::*;
pub use state::*;
