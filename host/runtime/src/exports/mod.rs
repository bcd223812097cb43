//! The files that people, agents and scripts read. Each derives from the log, which never reads
//! them back.

mod control_plane;
mod entities;
mod evidence;
mod gates;
mod jsonl;
mod pages;
mod results;
mod run_state;
mod shared;
mod summaries;
mod triage;

pub(crate) use control_plane::{control_plane_log, note_questions, note_signals};
pub(crate) use entities::{Change, Step};
pub(crate) use gates::gate_snapshot;
pub(crate) use jsonl::{MARK, coordination_log, coordination_preview, mark};
pub(crate) use pages::{Shared, inbox, shared_summary, shared_views};
pub(crate) use results::{adjudication_path, adjudications, result};
pub use run_state::Completions;
pub(crate) use run_state::write_run_state;
pub(crate) use shared::{dependency_pages, dependency_snapshot, question, shared_dir, ticket_log};
pub(crate) use summaries::{Summaries, final_views, stamped, steward_views};
pub(crate) use triage::{
    is_from_triage, pending_human, pending_human_page, triage_lines, triage_log,
};
