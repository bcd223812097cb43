//! Counts over all of a wave's records. The store keeps them current, so reading one is cheap.

use std::fmt;

use super::{Record, capability_of};

/// Something that records count towards.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tally {
    /// The tasks.
    Tasks,
    /// An agent's blocking assignments.
    Load {
        /// The assignee.
        agent: String,
    },
    /// The requests for a capability that an agent has seen through.
    Successes {
        /// The assignee.
        agent: String,
        /// What was asked for.
        capability: String,
    },
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tasks => write!(f, "tasks"),
            Self::Load { agent } => write!(f, "load {agent:?}"),
            Self::Successes { agent, capability } => {
                write!(f, "successes {agent:?} {capability:?}")
            }
        }
    }
}

impl Record {
    /// Each count to which this record adds one.
    pub fn tallies(&self) -> impl Iterator<Item = Tally> {
        let of_assignments = self.assignments().filter_map(|assignment| {
            let agent = assignment.assignee()?.to_owned();
            if assignment.blocks() {
                return Some(Tally::Load { agent });
            }
            let capability = capability_of(&assignment.route.target)?;
            assignment.succeeded().then_some(Tally::Successes { agent, capability })
        });
        of_assignments.chain(self.is_task().then_some(Tally::Tasks))
    }
}
