//! Runs agents in Codex, as `codex exec --json`.

mod hook;
mod launch;
mod stream;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wave_sdk::Grants;
use wave_sdk::executor::{Executor, HookReply, LaunchPlan, LaunchRequest, ToolCall, Verdict};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Codex {
    /// The program to start.
    #[serde(default = "program")]
    command: String,
    /// What the agent's commands may write.
    #[serde(default)]
    #[schemars(extend("x-wave-means" = "permissions"))]
    sandbox: Sandbox,
    /// How hard the model thinks, such as `low` or `high`.
    #[schemars(extend("x-wave-means" = "effort"))]
    effort: Option<String>,
    /// The Codex profile to use, which is the file `$CODEX_HOME/<name>.config.toml`.
    profile_name: Option<String>,
    /// Overrides of Codex's configuration, each as `key=value`.
    #[serde(default)]
    config: Vec<String>,
    /// Images to attach to the prompt.
    #[serde(default)]
    images: Vec<String>,
    /// More folders that the agent may write.
    #[serde(default)]
    add_dirs: Vec<String>,
    /// Keep Codex's JSON lines in the log, in place of readable text.
    #[serde(default)]
    json: bool,
    /// Store no session, so that none can be resumed.
    #[serde(default)]
    ephemeral: bool,
    /// Let the agent search the web.
    #[serde(default)]
    search: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Sandbox {
    ReadOnly,
    WorkspaceWrite,
    #[default]
    DangerFullAccess,
}

fn program() -> String {
    "codex".into()
}

impl Executor for Codex {
    type Session = stream::Stream;

    const GRANTS: Grants = Grants { programs: &["codex"], ..Grants::NONE };

    fn launch(&self, request: &LaunchRequest) -> Result<LaunchPlan, String> {
        launch::plan(self, request)
    }

    fn read_hook(payload: &str) -> Result<ToolCall, String> {
        hook::read(payload)
    }

    fn answer_hook(verdict: Verdict) -> HookReply {
        hook::answer(verdict)
    }
}

wave_sdk::export_executor!(Codex, name = "codex");
