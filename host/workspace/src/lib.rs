//! The git operations of wave. It does not know what agents said, only what is on disk.
//!
//! [`snapshot`] names the present state of a working tree with a [`TreeId`]. [`export`] writes such
//! a tree out into a folder, and [`overlay`] copies chosen paths of another on top, which is how a
//! new test is tried against old code.
//!
//! All of it runs the `git` program on an index of its own. The repository gains objects and
//! nothing else: its index, refs and stash stay as they are, and its hooks do not run.
//! Only [`create_repository`] commits, in a repository that it has just made.

mod create;
mod error;
mod export;
mod git;
mod snapshot;

pub use create::create_repository;
pub use error::{Error, Result};
pub use export::{export, overlay};
pub use snapshot::{TreeId, snapshot};
