//! Runs agents in Gemini CLI, as `gemini --output-format stream-json`.

mod launch;
mod stream;
mod tools;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wave_sdk::Grants;
use wave_sdk::executor::json::Object;
use wave_sdk::executor::{Executor, HookReply, LaunchPlan, LaunchRequest, ToolCall, Verdict};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Gemini {
    /// The program to start.
    #[serde(default = "program")]
    command: String,
    /// The model of agents that name none.
    #[schemars(extend("x-wave-scope" = "lane"))]
    model: Option<String>,
    /// What runs without `allowedTools`: reads with `default`, edits too with `auto_edit`, and
    /// every tool with `yolo`.
    #[serde(default)]
    #[schemars(extend("x-wave-means" = "permissions"))]
    approval_mode: ApprovalMode,
    /// Further tools that the agent may use, by name.
    #[serde(default = "shell")]
    #[schemars(extend("x-wave-merge" = "replace"))]
    allowed_tools: Vec<String>,
    /// The number of turns after which Gemini stops.
    #[schemars(range(min = 1, max = u32::MAX), extend("x-wave-means" = "turns"))]
    max_turns: Option<u32>,
    /// More folders that the agent's file tools may use.
    #[serde(default)]
    include_directories: Vec<String>,
    /// How the log is written: `text` is readable, and `stream-json` keeps Gemini's JSON lines.
    #[serde(default)]
    output_format: OutputFormat,
    /// Gemini settings, which are merged over the user's for this run.
    settings_json: Option<Object>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ApprovalMode {
    Default,
    #[default]
    AutoEdit,
    Yolo,
}

#[derive(Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum OutputFormat {
    #[default]
    Text,
    StreamJson,
}

fn program() -> String {
    "gemini".into()
}

fn shell() -> Vec<String> {
    vec![tools::SHELL.into()]
}

impl Executor for Gemini {
    type Session = stream::Stream;

    const GRANTS: Grants =
        Grants { programs: &["gemini"], variables: &launch::BORROWED, ..Grants::NONE };

    fn launch(&self, request: &LaunchRequest) -> Result<LaunchPlan, String> {
        launch::plan(self, request)
    }

    fn read_hook(payload: &str) -> Result<ToolCall, String> {
        tools::from_hook(payload)
    }

    fn answer_hook(verdict: Verdict) -> HookReply {
        tools::answer(verdict)
    }
}

wave_sdk::export_executor!(Gemini, name = "gemini");
