//! Which check runs now. They run one at a time, since they share build folders.

use wave_plan::{Agent, Check};

use super::{Step, Turn};
use crate::gates::{self, CheckStanding};
use crate::{CheckStart, Event, Pass};

impl Turn<'_> {
    /// Runs each check that has no result on the workspace as it is.
    pub(super) fn run_checks<'a>(
        self,
        checks: impl IntoIterator<Item = &'a Check>,
    ) -> Result<(), Step> {
        let state = self.situation.state;
        for check in checks {
            if let CheckStanding::Due { on_base } = gates::check_standing(state, check) {
                return Err(Step::Record(vec![Event::CheckStarted(CheckStart {
                    job: self.job_name(0),
                    check: check.clone(),
                    on_base,
                    base_tree: state.base_tree.clone(),
                    tree: state.observation.tree.clone(),
                })]));
            }
        }
        Ok(())
    }

    /// Runs an agent's checks, unless its process has failed it already.
    pub(super) fn run_checks_of(self, agent: &Agent) -> Result<(), Step> {
        match gates::process(self.situation, agent, Pass::last(agent)) {
            None => self.run_checks(&agent.checks),
            Some(_) => Ok(()),
        }
    }
}
