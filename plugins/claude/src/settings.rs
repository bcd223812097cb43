//! The `claude.*` settings. Their doc comments are the descriptions that users see.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wave_sdk::executor::json::Object;

pub(crate) const BYPASS_PERMISSIONS: &str = "bypassPermissions";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Claude {
    /// The program to start.
    #[serde(default = "program")]
    pub(crate) command: String,
    /// How the log is written: `text` is readable, and the others keep Claude's JSON lines.
    #[serde(default)]
    pub(crate) output_format: OutputFormat,
    /// The model of agents that name none.
    #[schemars(extend("x-wave-scope" = "lane"))]
    pub(crate) model: Option<String>,
    /// The Claude Code agent definition to run as.
    pub(crate) agent: Option<String>,
    /// Claude's permission mode, such as `acceptEdits` or `plan`.
    #[serde(default = "permission_mode")]
    #[schemars(extend("x-wave-means" = "permissions"))]
    pub(crate) permission_mode: String,
    /// The MCP tool that answers permission prompts.
    pub(crate) permission_prompt_tool: Option<String>,
    /// How hard the model thinks.
    #[schemars(extend("enum" = ["low", "medium", "high", "xhigh", "max"], "x-wave-means" = "effort"))]
    pub(crate) effort: Option<String>,
    /// The number of turns after which Claude stops.
    #[schemars(range(min = 1, max = u32::MAX), extend("x-wave-means" = "turns"))]
    pub(crate) max_turns: Option<u32>,
    /// Files that define MCP servers.
    #[serde(default)]
    pub(crate) mcp_config: Vec<String>,
    /// A Claude settings file.
    pub(crate) settings: Option<String>,
    /// Claude settings, merged over that file.
    pub(crate) settings_json: Option<Object>,
    /// The `hooks` of Claude's settings.
    pub(crate) hooks_json: Option<Object>,
    /// The URLs that HTTP hooks may call.
    #[serde(default)]
    pub(crate) allowed_http_hook_urls: Vec<String>,
    /// Tools that run without asking.
    #[serde(default)]
    pub(crate) allowed_tools: Vec<String>,
    /// Tools that the agent may not use.
    #[serde(default)]
    pub(crate) disallowed_tools: Vec<String>,
    /// Ignore the MCP servers of Claude's own configuration.
    #[serde(default)]
    #[schemars(extend("x-wave-scope" = "config"))]
    pub(crate) strict_mcp_config: bool,
    /// Whether wave's system prompt is added to Claude's own, or replaces it.
    #[serde(default)]
    #[schemars(extend("x-wave-scope" = "lane"))]
    pub(crate) append_system_prompt_mode: SystemPromptMode,
}

#[derive(Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum OutputFormat {
    #[default]
    Text,
    Json,
    StreamJson,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SystemPromptMode {
    #[default]
    Append,
    Replace,
}

fn program() -> String {
    "claude".into()
}

fn permission_mode() -> String {
    BYPASS_PERMISSIONS.into()
}
