//! Runs an agent's attempt on another machine.
//!
//! To the launcher it is a job like any other, whose program is a [`relay`]. So panes, stopping and
//! adoption need nothing new. The relay has a [`Carrier`] start [`attend`] over there, by ssh or on
//! a cluster. That side fetches the attempt, starts a real watcher, and keeps calling the relay's
//! [`Home`] with its log, its agent's requests and at last its files. Every call is safe to repeat,
//! so a carrier has only to get messages through in the end.
//!
//! Home unloads those files into the agent's local worktree before the relay exits. From there on,
//! nothing tells the run from a local one.

mod carrier;
mod cluster;
mod errand;
mod exchange;
mod far;
mod home;
mod outbox;
mod parcel;
mod relay;
mod ssh;

pub use carrier::{Attempt, Carrier, Line, MAX_MESSAGE, Standing};
pub(crate) use cluster::passed_variables;
pub use cluster::run_node;
pub(crate) use errand::{Cargo, Destination, Errand};
pub use far::{abandon, attend};
pub use home::Home;
pub use outbox::Queued;
pub(crate) use outbox::{Outbox, refusal};
pub use relay::relay;
pub(crate) use relay::{Echo, exit_of};
pub use ssh::{attend_over_stdio, is_ready, probe};

/// The hidden subcommand of `wave` whose own subcommands call [`relay`], [`probe`], [`run_node`] and
/// [`attend_over_stdio`].
pub(crate) const REMOTE_COMMAND: &str = "__remote";
