//! What a run is fixed to when it starts. Editing the files afterwards changes none of it.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use wave_plan::{Lane, Wave};

/// One wave, its lane's settings and the plugins that decide for it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunPlan {
    /// The lane's settings.
    pub lane: Lane,
    /// The wave.
    pub wave: Wave,
    /// The plugins.
    pub plugins: PluginSet,
}

/// The plugins of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PluginSet {
    /// Asked in this order; each sees the answer of the one before.
    pub severity_policies: Vec<Pin>,
    /// Assigns requests.
    pub router: Pin,
    /// Judge agents' tool calls. The strongest verdict wins.
    #[serde(default)]
    pub guards: Vec<Pin>,
    /// Closure rules, after the built-in gates.
    #[serde(default)]
    pub gates: Vec<Pin>,
    /// By executor id.
    pub executors: BTreeMap<String, Pin>,
}

/// Exactly one build of a plugin, and what it is given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    /// The name in its manifest.
    pub name: String,
    /// The version in its manifest.
    pub version: String,
    /// `sha256:` and the hash of the component.
    pub digest: String,
    /// Its settings. An executor's are each agent's own.
    pub settings: Value,
    /// What it has been allowed to do.
    pub grants: Value,
}

impl Pin {
    /// Its settings, in the form that a plugin takes.
    pub fn settings_map(&self) -> Map<String, Value> {
        self.settings.as_object().cloned().unwrap_or_default()
    }
}

/// What one `wave launch` was told, and what it found on its machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct LaunchOptions {
    /// Names the launcher in records and prompts.
    pub orchestrator_id: String,
    /// Names this one `wave launch`, in each of the waves that it runs.
    pub run_id: String,
    /// The command as it was typed, quoted for a shell, less its choice of the first wave.
    pub command: Option<String>,
    /// The longest that any agent may run.
    pub timeout: Duration,
    /// The longest that any agent may be silent.
    pub idle_limit: Option<Duration>,
    /// Attempts after the first.
    pub max_retries: u32,
    /// What to do when a provider refuses requests.
    pub rate_limit: RateLimitPolicy,
    /// The pause between starts of parallel agents.
    pub stagger: Duration,
    /// For each agent, the executors of its chain whose program is not installed.
    pub uninstalled: BTreeMap<String, BTreeSet<String>>,
    /// The destructive-command guard is switched off.
    pub guard_off: bool,
    /// The hooks that the launcher's environment switches off.
    pub disabled_hooks: Vec<String>,
    /// Where the agents run, and how many at once.
    pub capacity: Capacity,
    /// Telemetry is on. What is logged during any other launch is never reported.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_reported: bool,
    /// What holds the agents: `tmux` or `process`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_backend: Option<String>,
}

impl Default for LaunchOptions {
    fn default() -> Self {
        Self {
            orchestrator_id: String::new(),
            run_id: String::new(),
            command: None,
            timeout: Duration::from_secs(240 * 60),
            idle_limit: None,
            max_retries: 1,
            rate_limit: RateLimitPolicy::default(),
            stagger: Duration::from_millis(1200),
            uninstalled: BTreeMap::new(),
            guard_off: false,
            disabled_hooks: Vec::new(),
            capacity: Capacity::default(),
            is_reported: false,
            session_backend: None,
        }
    }
}

/// Where a wave's agents run, and how many at once. Those over a limit wait their turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Capacity {
    /// The most agents at work on this machine.
    pub local: Option<NonZeroUsize>,
    /// The most agents at work anywhere.
    pub total: Option<NonZeroUsize>,
    /// The agents that run on another machine.
    pub places: BTreeMap<String, Place>,
}

/// Another machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    /// The host with this ssh alias.
    Ssh(String),
    /// Whichever node the cluster's scheduler picks.
    Cluster,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Ssh(alias) => write!(f, "ssh:{alias}"),
            Self::Cluster => f.write_str("cluster"),
        }
    }
}

/// How a rate-limited agent is started again within its attempt.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct RateLimitPolicy {
    /// How many times.
    pub retries: u32,
    /// The first pause; each later one is twice as long.
    pub base_delay: Duration,
    /// The longest pause.
    pub max_delay: Duration,
    /// When the provider says when its limit resets, wait until then, without using a retry.
    pub park: bool,
}

impl Default for RateLimitPolicy {
    fn default() -> Self {
        let seconds = Duration::from_secs;
        Self { retries: 2, base_delay: seconds(20), max_delay: seconds(180), park: true }
    }
}
