//! Runs agents in Claude Code, as `claude -p` with its JSON stream.

mod launch;
mod settings;
mod stream;
mod tools;

use serde_json::json;
use wave_sdk::Grants;
use wave_sdk::executor::{Executor, HookReply, LaunchPlan, LaunchRequest, ToolCall, Verdict};

use crate::settings::Claude;

impl Executor for Claude {
    type Session = stream::Stream;

    const GRANTS: Grants =
        Grants { programs: &["claude"], read_settings: &["settings"], ..Grants::NONE };

    fn launch(&self, request: &LaunchRequest) -> Result<LaunchPlan, String> {
        launch::plan(self, request)
    }

    fn read_hook(payload: &str) -> Result<ToolCall, String> {
        tools::from_hook(payload)
    }

    fn answer_hook(verdict: Verdict) -> HookReply {
        let Verdict::Warn(warning) = verdict else { return verdict.into() };
        // Without a decision, the user's own permission rules still apply to the call.
        let output = json!({"hookEventName": "PreToolUse", "additionalContext": warning});
        let stdout = json!({"hookSpecificOutput": output}).to_string();
        HookReply { stdout, stderr: String::new(), exit_code: 0 }
    }
}

wave_sdk::export_executor!(Claude, name = "claude");
