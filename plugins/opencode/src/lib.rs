//! Runs agents in OpenCode, as `opencode run --format json`.

mod launch;
mod stream;
mod tools;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wave_sdk::Grants;
use wave_sdk::executor::json::Object;
use wave_sdk::executor::{Executor, LaunchPlan, LaunchRequest, ToolCall};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OpenCode {
    /// The program to start.
    #[serde(default = "program")]
    command: String,
    /// The name of the OpenCode agent to define and run; by default `wave-<agent id>`.
    agent: Option<String>,
    /// The model of agents that name none, as `provider/model`.
    #[schemars(extend("x-wave-scope" = "lane"))]
    model: Option<String>,
    /// How the log is written: `default` is readable, and `json` keeps OpenCode's JSON lines.
    #[serde(default)]
    format: Format,
    /// The URL of a running OpenCode server.
    attach: Option<String>,
    /// Files to attach to the prompt.
    #[serde(default)]
    files: Vec<String>,
    /// The number of steps after which OpenCode tells the model to stop.
    #[schemars(range(min = 1, max = u32::MAX), extend("x-wave-means" = "turns"))]
    steps: Option<u32>,
    /// The agent's permissions: rules by tool, or one action for all.
    #[schemars(extend("type" = ["object", "string"], "x-wave-means" = "permissions"))]
    permission: Option<Value>,
    /// Files of further instructions. An entry that is a sentence joins the agent's prompt.
    #[serde(default)]
    instructions: Vec<String>,
    /// OpenCode configuration, which wave adds its own to.
    config_json: Option<Object>,
}

#[derive(Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Format {
    #[default]
    Default,
    Json,
}

fn program() -> String {
    "opencode".into()
}

impl Executor for OpenCode {
    type Session = stream::Stream;

    const GRANTS: Grants = Grants { programs: &["opencode"], ..Grants::NONE };

    fn launch(&self, request: &LaunchRequest) -> Result<LaunchPlan, String> {
        launch::plan(self, request)
    }

    fn read_hook(payload: &str) -> Result<ToolCall, String> {
        tools::from_hook(payload)
    }
}

wave_sdk::export_executor!(OpenCode, name = "opencode");
