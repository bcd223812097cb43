//! What has been run for a wave: its launches, attempts and jobs.

mod attempt;
mod contradiction;
mod job;
mod plan;
mod proof;
mod report;
mod rerun;
mod state;

pub use attempt::*;
pub use contradiction::*;
pub use job::*;
pub use plan::*;
pub use proof::*;
pub use report::*;
pub use rerun::*;
pub use state::*;
