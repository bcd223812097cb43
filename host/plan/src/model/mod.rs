//! The resolved plan. The rest of `wave` trusts these values and never reads the user's files again.
//!
//! A run stores its [`Lane`] and [`Wave`] in the event log, so a new field needs a serde default.

mod agent;
mod executor;
mod lane;
mod scales;
mod wave;

pub use agent::*;
pub use executor::*;
pub use lane::*;
pub use scales::*;
pub use wave::*;

/// One lane's settings and its waves.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The settings after every config layer has been applied.
    pub lane: Lane,
    /// The waves, by ascending number.
    pub waves: Vec<Wave>,
}
