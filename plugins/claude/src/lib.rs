//! Runs agents in Claude Code, as `claude -p` with its JSON stream.

mod hook;
mod launch;
mod settings;
mod stream;
mod tools;
mod usage;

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
        hook::answer(verdict)
    }
}

wave_sdk::export_executor!(Claude, name = "claude");
