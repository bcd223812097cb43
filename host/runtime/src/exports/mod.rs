//! The files that people, agents and scripts read. Each derives from the log, which never reads
//! them back.

mod control_plane;
mod jsonl;
mod pages;
mod results;
mod run_state;

pub(crate) use control_plane::control_plane_log;
pub(crate) use jsonl::coordination_log;
pub(crate) use pages::{inbox, shared_views, steward_views};
pub(crate) use results::result;
pub(crate) use run_state::run_state;
