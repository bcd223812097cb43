//! When an agent that its provider refused is started again.

use std::time::Duration;

use wave_plan::Agent;

use crate::{AgentRun, Ending, RateLimitPolicy, Situation, Time};

/// When an agent whose provider refused it in the open attempt will be started again.
pub fn resumes_at(situation: Situation<'_>, agent: &Agent) -> Option<Time> {
    let policy = situation.state.launch.as_ref()?.options.rate_limit;
    let attempt = situation.state.open_attempt()?.number;
    let runs = situation.state.runs_of(&agent.id).iter().rev();
    let refusals = runs.take_while(|run| run.start.attempt == attempt && run.was_refused());
    let last = refusals.clone().next()?;
    parked_until(policy, last).or_else(|| {
        let tries = refusals.filter(|run| parked_until(policy, run).is_none()).count();
        let tries = u32::try_from(tries).ok().filter(|tries| *tries <= policy.retries)?;
        let ended = last.ended()?;
        let delay = policy.base_delay.saturating_mul(2_u32.saturating_pow(tries - 1));
        let delay = delay.min(policy.max_delay);
        // Agents that were refused together should not all come back together.
        let spread = (delay / 5).min(Duration::from_secs(4));
        let backed_off = ended.at + delay + spread * (ended.seq % 8) as u32 / 8;
        Some(
            last.resets_at()
                .map_or(backed_off, |reset| reset.min(ended.at + policy.max_delay).max(backed_off)),
        )
    })
}

/// Waiting for a usage limit to reset uses up no try. A reset within the longest ordinary pause is
/// only a rate limit, and counts, or a provider that always names one would be asked for ever.
fn parked_until(policy: RateLimitPolicy, run: &AgentRun) -> Option<Time> {
    let ended = run.ended()?;
    run.resets_at().filter(|reset| policy.park && *reset > ended.at + policy.max_delay)
}

impl AgentRun {
    pub(super) fn was_refused(&self) -> bool {
        matches!(self.ending(), Some(Ending::RateLimited { .. }))
    }

    fn resets_at(&self) -> Option<Time> {
        let Ending::RateLimited { resets_at } = self.ending()? else { return None };
        *resets_at
    }
}
