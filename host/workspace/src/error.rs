use std::io;
use std::path::{Path, PathBuf};

/// The result of a git operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a git operation failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system refused an operation.
    #[error("cannot {action} {}", path.display())]
    Io {
        /// What was tried.
        action: &'static str,
        /// What it was tried on.
        path: PathBuf,
        /// The system's answer.
        source: io::Error,
    },
    /// git ran and failed.
    #[error("`git {command}` failed in {}: {message}", dir.display())]
    Git {
        /// The subcommand.
        command: String,
        /// Where it ran.
        dir: PathBuf,
        /// What it said.
        message: String,
    },
    /// The text is not the hash of a git object.
    #[error("{0:?} is not a tree hash")]
    BadTreeId(String),
    /// A path to overlay matches nothing in the tree it should come from.
    #[error("{} is not in tree {tree}", path.display())]
    NotInTree {
        /// The path as it was given.
        path: PathBuf,
        /// That tree.
        tree: crate::TreeId,
    },
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.into(), source }
    }
}
