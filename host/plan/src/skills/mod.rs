//! Skill bundles: reading them, and telling an agent about them.

mod bundle;
mod manifest;
mod set;

pub(crate) use bundle::read;
pub use set::{SkillBundle, SkillSet};
