//! The end of an attempt: whether another follows, and if not, how the launch ends.

use super::{Step, Turn};
use crate::{AttemptEnd, Event, Failure, Outcome, OutcomeKind, RerunRequest, gates};

/// Who asks for the rerun that follows a recoverable last attempt.
pub(super) const RECOVERY: &str = "launcher-recovery";

impl Turn<'_> {
    /// Closes the open attempt, and the launch too unless another attempt should follow.
    pub(super) fn end_attempt(self, mut failures: Vec<Failure>) -> Step {
        let state = self.situation.state;
        let barriers = gates::needing_a_person(self.situation);
        let is_stuck = !barriers.is_empty() || failures.iter().any(|it| it.rerun.is_empty());
        for barrier in barriers {
            if !failures.contains(&barrier) {
                failures.push(barrier);
            }
        }
        let attempts = state.launch_attempts().len() as u32;
        let end = AttemptEnd { failures: failures.clone(), gates: gates::snapshot(self.situation) };
        let mut events = vec![Event::AttemptEnded(end)];
        let verdict = match failures.as_slice() {
            _ if state.rerun.is_some() => None,
            [] => Some(OutcomeKind::Completed),
            _ if is_stuck => Some(OutcomeKind::Blocked),
            _ if attempts <= self.launch.options.max_retries => None,
            all if all.iter().all(|failure| failure.recovery_reason.is_some()) => {
                events.push(Event::RerunRequested(Box::new(self.recovery(all))));
                Some(OutcomeKind::Blocked)
            }
            _ => Some(OutcomeKind::Failed),
        };
        events.extend(verdict.map(|kind| Event::LaunchEnded(Outcome { kind, attempts, failures })));
        Step::Conclude(events)
    }

    fn recovery(self, failures: &[Failure]) -> RerunRequest {
        let failed: Vec<String> = failures.iter().flat_map(|it| it.rerun.clone()).collect();
        let proven =
            self.situation.workers().filter(|it| gates::first_fault(self.situation, it).is_none());
        let reasons = failures.iter().map(|failure| failure.detail.as_str());
        RerunRequest {
            selected_agent_ids: failed.clone(),
            clear_reusable_agent_ids: failed,
            preserve_reusable_agent_ids: proven.map(|agent| agent.id.clone()).collect(),
            reason: Some(reasons.collect::<Vec<_>>().join("; ")),
            ..RerunRequest::new(self.situation.wave().number, RECOVERY, self.now)
        }
    }
}
