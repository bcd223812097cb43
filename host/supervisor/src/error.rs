use std::io;
use std::path::{Path, PathBuf};

/// Whatever went wrong in code that the caller supplied.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// The result of supervising something.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of supervision itself. How a program fared is told by its [`crate::ExitRecord`].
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
    /// The watcher ended or hung before it claimed its job.
    #[error("the watcher of {} did not start: {detail}", job.display())]
    WatcherFailed {
        /// The job's folder.
        job: PathBuf,
        /// What is known of the reason.
        detail: String,
    },
    /// A job that nobody started has no end to wait for.
    #[error("the job in {} was never started", .0.display())]
    NotStarted(PathBuf),
    /// tmux is missing, hung or refused a command.
    #[error("tmux failed: {0}")]
    Tmux(String),
    /// The session's name is taken by another job that is still running.
    #[error("tmux session {session} belongs to the running job in {}", job.display())]
    SessionBusy {
        /// The contested name.
        session: String,
        /// The folder of the job that has it.
        job: PathBuf,
    },
}

/// Names the operation and the object in a system error.
pub(crate) trait Context<T> {
    fn context(self, action: &'static str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> Context<T> for Result<T, E> {
    fn context(self, action: &'static str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::Io {
            action,
            path: path.as_ref().into(),
            source: source.into(),
        })
    }
}

/// An error and its causes on one line.
pub(crate) fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
