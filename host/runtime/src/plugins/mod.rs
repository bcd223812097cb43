//! Which plugins a run uses, and finding exactly those builds again.
//!
//! A name means the repository's pin if there is one, else what the user has installed, else the
//! plugin that is built in. Planning reads only manifests and needs no network. A [`Manager`] is
//! what changes the pins, and the only part that downloads.

mod catalog;
mod choice;
mod manage;
mod pinned;

pub(crate) use catalog::Catalog;
pub use catalog::Origin;
pub use manage::{
    Activity, AddRequest, Approval, Change, Listed, Manager, Operator, Shelf, Verified, list,
    publish,
};
pub(crate) use pinned::{Executors, Pinned, by_digest, keep};
