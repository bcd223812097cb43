//! What can go wrong between here and the cluster.

use std::io;

/// The result of asking something of Nomad.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure to ask. How a job fared is told by its [`crate::Status`].
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An environment variable cannot be used.
    #[error("{variable} {problem}")]
    Setting {
        /// Its name.
        variable: &'static str,
        /// The rest of the sentence.
        problem: String,
    },
    /// The HTTP client could not be made, as when a key does not match its certificate.
    #[error("cannot set up a client for Nomad")]
    Setup(#[source] io::Error),
    /// No answer came.
    #[error("cannot reach Nomad at {address}: {cause}")]
    Unreachable {
        /// Where it was expected.
        address: String,
        /// The system's or the TLS library's reason.
        cause: String,
    },
    /// The answer was no.
    #[error("Nomad refused to {action}: {message} (HTTP {status}){}", hint(*status))]
    Refused {
        /// What was asked.
        action: &'static str,
        /// The HTTP status.
        status: u16,
        /// The start of Nomad's reply.
        message: String,
    },
    /// The answer was not one that Nomad gives.
    #[error("{address} does not answer as Nomad does")]
    Strange {
        /// Who answered.
        address: String,
        /// What was wrong with it.
        source: serde_json::Error,
    },
}

impl Error {
    pub(crate) fn setting(variable: &'static str, problem: impl Into<String>) -> Self {
        Self::Setting { variable, problem: problem.into() }
    }
}

fn hint(status: u16) -> &'static str {
    if status == 403 { "; check NOMAD_TOKEN, its policy and the namespace" } else { "" }
}
