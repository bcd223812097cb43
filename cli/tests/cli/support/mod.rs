//! What the tests share.

mod dialect;
pub(crate) mod model;
pub(crate) mod vendors;
pub(crate) mod world;
