//! What both arms of a run share.

use std::time::Duration;

use serde::Serialize;

use crate::stats::Figure;

/// The model and the budget. There is one set for a run, so the arms cannot differ in any of it.
///
/// Only a dry run may leave a setting out.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/cli.md describes each one")]
pub struct Settings {
    pub model_id: Option<String>,
    pub executor_id: Option<String>,
    pub executor_command: Option<String>,
    pub tool_permissions: Option<String>,
    pub temperature: Option<String>,
    pub reasoning_effort: Option<String>,
    pub max_wall_clock_minutes: Option<Figure>,
    pub max_turns: Option<u32>,
    pub retry_limit: Option<u32>,
    pub verification_harness: Option<String>,
    pub dataset_version: Option<String>,
}

impl Settings {
    /// Each one's text, under the name that templates know it by.
    pub(super) fn variables(&self) -> [(&'static str, Option<String>); 11] {
        [
            ("model_id", self.model_id.clone()),
            ("executor_id", self.executor_id.clone()),
            ("executor_command", self.executor_command.clone()),
            ("tool_permissions", self.tool_permissions.clone()),
            ("temperature", self.temperature.clone()),
            ("reasoning_effort", self.reasoning_effort.clone()),
            ("max_wall_clock_minutes", self.max_wall_clock_minutes.map(|it| it.to_string())),
            ("max_turns", self.max_turns.map(|it| it.to_string())),
            ("retry_limit", self.retry_limit.map(|it| it.to_string())),
            ("verification_harness", self.verification_harness.clone()),
            ("dataset_version", self.dataset_version.clone()),
        ]
    }

    /// The flags of those that are not set.
    pub(super) fn missing(&self) -> Vec<String> {
        let unset = self.variables().into_iter().filter(|(_, value)| value.is_none());
        unset.map(|(name, _)| format!("--{}", name.replace('_', "-"))).collect()
    }

    /// How long an arm may work on one task.
    pub(super) fn time_limit(&self) -> Duration {
        let minutes = self.max_wall_clock_minutes.map_or(0.0, |minutes| minutes.0);
        Duration::try_from_secs_f64(minutes * 60.0).unwrap_or_default()
    }
}
