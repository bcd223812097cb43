//! What a plugin's author does, from an empty folder to a tested component. Nothing here prints.
//!
//! [`scaffold`] writes a Rust plugin with a copy of the SDK, and a [`Toolchain`] builds it. For a
//! component made in another language, [`write_wit`] gives the contract and [`pack`] adds the
//! manifest. A [`Subject`] is a loaded plugin under trial: it can be [run](Subject::run) on one
//! input, [tested](Subject::test) and [measured](Subject::measure).
//!
//! All that differs between worlds is in `worlds/` and `templates/`.

mod checks;
mod diff;
mod error;
mod json;
mod measure;
mod package;
mod scaffold;
mod subject;
mod toolchain;
mod worlds;

pub use checks::{Check, Problem, Suite};
pub use diff::Difference;
pub use error::Error;
pub use json::{Source, parse_settings};
pub use measure::Measurement;
pub use package::{load, pack, write_component};
pub use scaffold::{scaffold, write_wit};
pub use subject::Subject;
pub use toolchain::Toolchain;

type Result<T, E = Error> = std::result::Result<T, E>;
