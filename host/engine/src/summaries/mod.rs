//! What the builders' results and the records leave for the stewards to do.

mod docs;
mod integration;
mod runtimes;

pub use docs::{DocsItem, DocsKind, docs_owed_by, docs_queue};
pub use integration::IntegrationSummary;
pub use runtimes::{ExecutorMove, RuntimeAssignment};
