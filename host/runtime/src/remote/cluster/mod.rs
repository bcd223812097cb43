//! Carries attempts to a Nomad cluster, each as one batch job.
//!
//! At home, a [`door`] listens for the attempt's node alone. A [`pass`] says where that door is and
//! opens it, and reaches the node as a Nomad Variable. There, [`run_node`] calls home over a
//! [`line`](mod@line). Only [`nomad`] and the first lines of [`node`] know which scheduler it is.

mod door;
mod leftovers;
mod line;
mod node;
mod nomad;
mod pass;

mod tls;

pub use node::run_node;
pub(super) use nomad::carrier;
pub(crate) use pass::passed_variables;
