use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// What an agent runs on, and within what limits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Execution {
    /// The chosen executor, then the ones that a retry may fall back to.
    pub chain: Vec<Executor>,
    /// The fallbacks were named by the agent or its profile, not inherited from the lane.
    pub fallbacks_declared: bool,
    /// The agent's limits.
    pub budget: Budget,
}

/// One executor plugin, set up for one agent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Executor {
    /// The plugin's name.
    pub id: String,
    /// The model to ask for.
    pub model: Option<String>,
    /// The plugin's settings with every layer applied, under the names that its schema gives them.
    pub settings: Map<String, Value>,
}

/// An agent's limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Budget {
    /// Advice for the agent; never a limit.
    pub turns: Option<u32>,
    /// The deadline of each run.
    pub minutes: Option<u32>,
}
