//! Offers `wave mcp` to an agent's runtime.

use std::path::Path;

use anyhow::Result;
use serde_json::json;
use wave_sandbox::executor::{Command, Input, LaunchPlan, Stdin};

use super::invocation::Invocation;
use crate::review::panel::persona_of;
use crate::{files, guard};

/// What `wave mcp` offers to an agent.
pub const MCP_TOOLS: [&str; 5] = ["inbox", "post", "ask", "claim", "propose"];

const MAILBOX_FLAG: &str = "--mailbox";

impl Invocation<'_> {
    /// The server's command, if the agent is to have the tools and its executor passes them on.
    /// `input` must have no prompt yet, since a plan may hold that and it may mention anything.
    pub(super) fn mcp_server(&self, input: &Input) -> Result<Option<Command>> {
        // A persona may only read, and each of the tools writes.
        if !self.situation.plan.lane.mcp_tools || persona_of(&self.agent.slug).is_some() {
            return Ok(None);
        }
        let (id, request) = (&self.start.executor, &input.request);
        let server = command(self.repo.root(), self.mailbox)?;
        let set_up = json!([id, request.model, request.agent.role, input.settings]);
        let is_passed_on = self.executors.ask_once(&set_up, || {
            let mut trial = input.clone();
            trial.request.mcp = Some(server.clone());
            Ok(names_server(&self.executors.launch(id, &trial)?))
        })?;
        Ok(is_passed_on.then_some(server))
    }
}

fn names_server(plan: &LaunchPlan) -> bool {
    // A two-way protocol names its servers in what it sends.
    let is_sent = plan.handover.contains(MAILBOX_FLAG)
        || matches!(&plan.stdin, Stdin::Open(it) if String::from_utf8_lossy(it).contains(MAILBOX_FLAG));
    is_sent || guard::names(plan, MAILBOX_FLAG)
}

/// The arguments say everything, since a runtime may clear a server's environment. Each path is
/// a word of its own, so that it can be changed for another machine's.
fn command(root: &Path, mailbox: &Path) -> Result<Command> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let args = ["--repo-root".into(), text(root), "mcp".into(), MAILBOX_FLAG.into(), text(mailbox)];
    // Not the link on the agent's `PATH`: a runtime starts its servers outside its sandbox.
    Ok(Command { program: text(&files::own_program()?), args: args.into() })
}
