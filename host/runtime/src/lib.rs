//! Runs waves, and answers questions about them. It knows nothing of terminals or HTTP.
//!
//! A [`Repo`] is a workspace, and an [`Address`] names one of its waves. [`launch`] drives the
//! engine: it performs each step with the supervisor, the sandbox and git, and logs what came of
//! it. Everything else that can be asked of a wave is an [`api::Operation`], which an
//! [`api::Client`] performs for the operator or relays for an agent. [`watch`] is the other end:
//! the process that stays with each agent and check.

pub mod adhoc;
pub mod api;
mod checkpoint;
pub mod clean;
pub mod consult;
mod context7;
pub mod cost;
mod desk;
mod digest;
mod environment;
mod exports;
mod files;
pub mod guard;
pub mod hindsight;
pub mod history;
mod import;
mod init;
mod launch;
mod layout;
pub mod memory;
pub mod overview;
mod planning;
pub mod plugins;
mod prompt;
pub mod reaper;
pub mod receipt;
pub mod remote;
pub mod replay;
mod repo;
pub mod resources;
mod review;
pub mod runs;
pub mod screens;
mod supplied;
pub mod telemetry;
pub mod transcript;
pub mod upkeep;
pub mod vault;
pub mod views;
mod watch;

pub use context7::{PlannerDocs, planner_briefing};
pub use desk::{Desk, Judge, Mode, Panel};
pub use exports::Completions;
pub use files::{own_program, replace, replace_json, replace_with, sha256};
pub use init::{Initialised, init};
pub use launch::{
    Board, Interrupt, LaunchEnd, LaunchRequest, Leg, MCP_TOOLS, Preview, Progress, Reporter,
    StandIn, launch, reconcile, stand_in,
};
pub use repo::{Address, Repo, now};
pub use watch::{WATCH_COMMAND, watch};
