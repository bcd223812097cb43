//! What can go wrong for an author.

use std::io;
use std::path::{Path, PathBuf};

use wave_sandbox::{Fault, LoadError};

/// Why a plugin could not be written, built, read or called.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message explains it")]
pub enum Error {
    #[error("cannot {action} {}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{} is not empty; choose a new folder", .0.display())]
    NotEmpty(PathBuf),
    #[error("`{0}` cannot name a plugin: start with a letter, then use a-z, 0-9 and `-`")]
    Name(String),
    #[error("cannot run {}; Rust plugins need a toolchain from https://rustup.rs", path.display())]
    NoRust { path: PathBuf, source: io::Error },
    #[error("{compiler} cannot build for WebAssembly yet; add the target with:\n  {command}")]
    NoTarget { compiler: String, command: String },
    #[error("{} holds no Rust library; `wave plugin new` writes one", .0.display())]
    NoCrate(PathBuf),
    #[error("`cargo {command}` failed in {}", dir.display())]
    Cargo { command: String, dir: PathBuf },
    #[error("{0} exports no plugin; call one of wave-sdk's `export_*!` macros")]
    NoExport(String),
    #[error("the component does not export `{0}`; was it built for another world?")]
    WrongWorld(String),
    #[error("{name}: {problem}")]
    Invalid { name: String, problem: String },
    #[error("cannot load {name}")]
    Load { name: String, source: LoadError },
    #[error(transparent)]
    Fault(#[from] Box<Fault>),
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.into(), source }
    }

    pub(crate) fn load(name: impl ToString) -> impl FnOnce(LoadError) -> Self {
        move |source| Self::Load { name: name.to_string(), source }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault.into())
    }
}
