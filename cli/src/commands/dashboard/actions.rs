//! What the operator can do to a wave from the dashboard.

use anyhow::{Context, Result, ensure};
use wave_engine::{Action, OPERATOR, RerunRequest};
use wave_runtime::api::{Act, Client, GetRerun, RequestRerun};
use wave_runtime::runs::AgentOutput;
use wave_runtime::screens::Screen;
use wave_runtime::{Address, now};

use super::tty::{self, Tty};

#[derive(Debug)]
pub(super) enum Deed {
    Act(Address, Box<Act>),
    Rerun(Address, Vec<String>),
    Attach(Address, String),
}

pub(super) struct Hands {
    pub(super) client: Client,
    /// The launcher's tmux session that this dashboard is in, and that launcher's lane.
    pub(super) session: Option<(Screen, Address)>,
}

impl Hands {
    /// Returns what to tell the operator.
    pub(super) fn perform(&self, deed: Deed, tty: &mut Tty) -> Result<String> {
        if let Some((screen, lane)) = &self.session {
            let is_operator = screen.has_operator(self.client.repo(), lane)?;
            ensure!(is_operator, "refused: only an operator who is attached may act here");
        }
        match deed {
            Deed::Act(address, act) => {
                let action = act.action;
                let written = self.client.call(&address, *act)?;
                let title = written.first().map_or("", |record| record.title());
                let done = if action == Action::Answer { "Answered" } else { "Done" };
                Ok(format!("{done}: {title}"))
            }
            Deed::Rerun(address, agents) => self.rerun(&address, &agents),
            Deed::Attach(address, agent) => self.attach(&address, &agent, tty),
        }
    }

    /// A request replaces the one before it, so this one starts from that.
    fn rerun(&self, address: &Address, agents: &[String]) -> Result<String> {
        let standing = self.client.call(address, GetRerun)?;
        let mut request = (standing.rerun_request.map(|active| active.request))
            .unwrap_or_else(|| RerunRequest::new(standing.wave, OPERATOR, now()));
        agents.iter().for_each(|agent| request.include(agent));
        let standing = self.client.call(address, RequestRerun(request))?;
        Ok(format!(
            "To run in the next attempt: {}",
            standing.effective_selected_agent_ids.join(", ")
        ))
    }

    fn attach(&self, address: &Address, agent: &str, tty: &mut Tty) -> Result<String> {
        let missing = || format!("{agent} has no tmux session; Enter shows its whole transcript");
        let output = AgentOutput::find(self.client.repo(), address, agent)?;
        let command = output.attach_command.with_context(missing)?;
        ensure!(tty.lend(|| tty::join(&command))?, missing());
        Ok(format!("Back from the session of {agent}."))
    }
}
