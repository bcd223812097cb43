//! The lines in which agents state their results.
//!
//! A [`Marker`] is one such line, like `[wave-gap] kind=ops detail=no alert yet`. A [`Scanner`]
//! reads an agent's statements as they stream past and folds them into [`Claims`], which gates
//! judge. Lines that were meant as markers but are not valid end up in [`Diagnostics`], each with
//! a reason that a retry can show to the agent.

mod claims;
mod command;
mod diagnostics;
mod echo;
mod fences;
mod fields;
mod kinds;
mod limits;
mod line;
mod marker;
mod retraction;
mod scanner;
mod states;
mod status;
#[cfg(test)]
mod tests;
mod verdict;

pub use claims::Claims;
pub use command::is_signal_command;
pub use diagnostics::{Diagnostics, Normalized, Rejection, Tally};
pub use fields::first_key;
pub use kinds::{
    Component, Design, DocClosure, DocDelta, Eval, Gap, Gate, Integration, Proof, Security, Verdict,
};
pub use limits::DETAIL_BYTES;
pub use line::is_id;
pub use marker::{Marker, ParseError};
pub use scanner::Scanner;
pub use states::{
    DeployState, DesignState, DocClosureState, EvalState, GapKind, GateState, IntegrationState,
    Kind, ProofState, SecurityState, VerdictState,
};
pub use status::{DeployStatus, InfraStatus, phase_of};
