//! The `executor` world: how to start an agent, and what its output means.
//!
//! [`Plugin::launch`] turns an [`Input`] into a [`LaunchPlan`]. While the program runs, a
//! [`Session`] turns its output into [`Event`]s, and its [`Exit`] into an [`Outcome`]. Times are
//! Unix milliseconds.
//!
//! [`Plugin::launch`]: crate::Plugin::launch

mod event;
mod hook;
mod lines;
mod plan;
mod request;
mod session;

pub use event::{Channel, Ending, Event, Exit, Outcome, OutcomeKind, ToolCall, ToolResult, Usage};
pub use hook::{HookReply, Verdict};
pub use plan::{Confinement, EnvValue, EnvVar, LaunchPlan, Limits, LogFormat, OverlayFile, Stdin};
pub use request::{
    Agent, Budget, Command, ComponentTarget, EvalTarget, ExitContract, Input, LaunchRequest,
    Resume, Skills,
};
pub use session::Session;
