//! Which executor each agent is on, and how it got there.

use serde::Serialize;
use serde_json::{Value, json};
use wave_plan::{Agent, Budget, RetryPolicy, Role};

use crate::next::installed;
use crate::{Situation, current_executor};

/// An agent's executor in the latest launch. The next launch starts its chain again.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct RuntimeAssignment<'a> {
    pub agent_id: &'a str,
    pub role: Role,
    pub initial_executor_id: Option<&'a str>,
    pub executor_id: Option<&'a str>,
    pub model: Option<&'a str>,
    pub budget: Budget,
    pub profile: Option<&'a str>,
    pub selected_by: Value,
    pub retry_policy: RetryPolicy,
    pub allow_fallback_on_retry: bool,
    pub fallbacks: &'a [String],
    pub fallback_used: bool,
    pub fallback_reason: Option<String>,
    pub executor_history: Vec<ExecutorMove<'a>>,
}

/// One step along an agent's chain of executors.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ExecutorMove<'a> {
    /// The attempt in which it was taken; zero if that was before the launch's first.
    pub attempt: u32,
    /// Where it led.
    pub executor_id: &'a str,
    /// `initial`, `not-installed`, or `retry:` and the status code of the failure.
    pub reason: String,
}

impl<'a> RuntimeAssignment<'a> {
    /// Where this agent stands.
    pub fn of(situation: Situation<'a>, agent: &'a Agent) -> Self {
        let (execution, history) = (&agent.execution, history(situation, agent));
        let latest = history.iter().skip(1).next_back();
        let executor = current_executor(situation, agent);
        Self {
            agent_id: &agent.id,
            role: agent.role,
            initial_executor_id: history.first().map(|step| step.executor_id),
            executor_id: executor.map(|executor| &*executor.id),
            model: executor.and_then(|executor| executor.model.as_deref()),
            budget: execution.budget,
            profile: execution.profile.as_deref(),
            selected_by: match latest.is_some_and(|step| step.attempt > 0) {
                true => json!("retry-fallback"),
                false => json!(execution.selected_by),
            },
            retry_policy: execution.retry_policy,
            allow_fallback_on_retry: execution.allow_fallback_on_retry,
            fallbacks: &execution.fallbacks,
            fallback_used: latest.is_some(),
            fallback_reason: latest.map(|step| step.reason.clone()),
            executor_history: history,
        }
    }
}

fn history<'a>(situation: Situation<'a>, agent: &'a Agent) -> Vec<ExecutorMove<'a>> {
    let Some(first) = agent.execution.chain.first() else { return Vec::new() };
    let step =
        |attempt, executor_id: &'a String, reason| ExecutorMove { attempt, executor_id, reason };
    let stand_in = installed(situation, agent).next().filter(|it| it.id != first.id);
    let retries = situation.state.launch_attempts().iter().filter_map(|attempt| {
        let mut own = attempt.selected.iter().filter(|it| it.agent_id == agent.id);
        let (id, cause) = own.find_map(|it| it.fallback.as_ref().zip(it.causes.first()))?;
        Some(step(attempt.number, id, format!("retry:{}", cause.status_code)))
    });
    [step(0, &first.id, "initial".into())]
        .into_iter()
        .chain(stand_in.map(|it| step(0, &it.id, "not-installed".into())))
        .chain(retries)
        .collect()
}
