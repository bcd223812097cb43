//! The ways in which loading or calling a plugin fails.

use serde::{Deserialize, Serialize};

use crate::{Digest, MAX_COMPONENT_BYTES, World};

/// Bytes that are not a plugin which this `wave` can run.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// The component is over [`MAX_COMPONENT_BYTES`].
    #[error("the component is over the limit of {} MiB", MAX_COMPONENT_BYTES >> 20)]
    TooLarge,
    /// The bytes are not a whole component.
    #[error("not a valid WebAssembly component: {0}")]
    Malformed(String),
    /// The bytes are WebAssembly, but not a component.
    #[error("this is a core WebAssembly module, which must be packed into a component first")]
    CoreModule,
    /// The component has no manifest section.
    #[error("the component has no wave manifest")]
    NoManifest,
    /// The manifest cannot be understood.
    #[error("the component's manifest is invalid: {0}")]
    Manifest(String),
    /// The plugin was built for another version of its world.
    #[error(
        "plugin {plugin} needs version {contract} of the {world} contract, and this wave has {}",
        world.contract()
    )]
    Contract {
        /// The plugin's name and version.
        plugin: String,
        /// Its world.
        world: World,
        /// The version that it was built for.
        contract: semver::Version,
    },
}

/// A call that gave no usable answer, and the plugin that is to blame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("plugin {plugin} {version} ({}) {cause}", digest.short())]
pub struct Fault {
    /// The plugin's name.
    pub plugin: String,
    /// Its version.
    pub version: String,
    /// Its digest.
    pub digest: Digest,
    /// What went wrong.
    pub cause: Cause,
}

/// What a plugin did wrong. Each reads as the rest of a sentence that starts with its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "kebab-case", tag = "kind", content = "detail")]
pub enum Cause {
    /// It used up its fuel.
    #[error("ran out of fuel, so it is probably in a loop")]
    Loop,
    /// It outlasted the wall-clock backstop.
    #[error("ran out of time")]
    Timeout,
    /// It asked for more memory than it may have.
    #[error("went over its memory limit")]
    Memory,
    /// It panicked or trapped, with this message.
    #[error("crashed: {0}")]
    Trap(String),
    /// It returned or logged too much.
    #[error("went over its output limit")]
    Flood,
    /// Its answer broke the contract.
    #[error("gave an invalid answer: {0}")]
    Nonsense(String),
    /// It named a program, variable or file that it may not use.
    #[error("has no grant to {0}")]
    Ungranted(String),
    /// It declined the request, for this reason.
    #[error("refused: {0}")]
    Refused(String),
    /// The settings do not fit its schema.
    #[error("cannot take these settings: {}", .0.join("; "))]
    Settings(Vec<String>),
    /// It does not compile, or its imports or exports are not those of the world asked for.
    #[error("cannot be used: {0}")]
    Unusable(String),
}

/// Makes a plugin's words short, and safe to print on one line of a terminal.
pub(crate) fn printable(text: &str) -> String {
    const MAX_CHARS: usize = 1000;
    text.chars().take(MAX_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// Fails with [`Cause::Nonsense`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Cause::Nonsense($crate::fault::printable(&format!($($message)+))));
        }
    };
}

pub(crate) use require;
