//! The git operations of wave. It does not know what agents said, only what is on disk.
//!
//! [`snapshot`] names the present state of a working tree with a [`TreeId`], and [`changes()`] and
//! [`diff()`] compare two. [`export`] writes such a tree out into a folder, and [`overlay`] copies
//! chosen paths of another on top, which is how a new test is tried against old code.
//!
//! A [`Repository`] keeps agents apart. Each gets a [`Worktree`]. [`Repository::capture`] turns what
//! it left into a commit, [`Repository::select`] keeps the part that it owns, and
//! [`Repository::land`] adds that to a branch. [`Repository::fast_forward`] hands the result to the
//! user. Each step can be repeated after a crash. [`Repository::ship`] and [`Repository::unload`]
//! carry a worktree to another machine and back.
//!
//! All but [`tracked_along`] runs the `git` program, 2.39 or later, on indexes of its own, without hooks and
//! without the stash. Only the fast-forward changes the user's index and files, and only
//! [`Repository::commit_files`] makes a commit there as the user would, with their hooks.

mod borrow;
mod capture;
mod changes;
mod checkout;
mod commit;
mod create;
mod diff;
mod error;
mod export;
mod files;
mod forward;
mod git;
mod history;
mod id;
mod index;
mod mending;
mod merge;
mod refs;
mod repository;
mod search;
mod snapshot;
mod submodules;
mod transfer;
mod version;
mod worktree;

pub use capture::Capture;
pub use changes::{Change, Status, changes};
pub use commit::Committed;
pub use create::create_repository;
pub use diff::{FileDiff, diff};
pub use error::{Error, Result};
pub use export::{export, overlay};
pub use forward::Unsafe;
pub use git::INHERITED_FROM_GIT;
pub use history::Excerpt;
pub use id::{CommitId, TreeId};
pub use index::{Tracked, checkout_around, tracked_along};
pub use merge::Merge;
pub use repository::{Head, Repository, tracked_files};
pub use search::anchored_path;
pub use snapshot::snapshot;
pub use transfer::{Berth, Shipment};
pub use version::{OLDEST_GIT, git_version, is_git_too_old};
pub use worktree::Worktree;
