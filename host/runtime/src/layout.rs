//! Where a wave's files are, as paths from the workspace root. The names are Wave JS's.

use wave_engine::{AgentRun, RunPlan, WaveState};
use wave_plan::Agent;

#[derive(Clone, Copy)]
pub(crate) struct Layout<'a> {
    state: &'a str,
    wave: u32,
}

impl<'a> Layout<'a> {
    pub(crate) fn of(plan: &'a RunPlan) -> Self {
        Self { state: &plan.lane.paths.state_dir, wave: plan.wave.number }
    }

    /// `<state>/<folder>/wave-<n><rest>`
    pub(crate) fn file(self, folder: &str, rest: &str) -> String {
        format!("{}/{folder}/wave-{}{rest}", self.state, self.wave)
    }

    pub(crate) fn prompt(self, agent: &Agent) -> String {
        self.file("prompts", &format!("-{}.prompt.md", agent.slug))
    }

    pub(crate) fn overlay(self, agent: &Agent) -> String {
        self.file("executors", &format!("/{}", agent.slug))
    }

    pub(crate) fn preview(self, agent: &Agent) -> String {
        format!("{}/launch-preview.json", self.overlay(agent))
    }

    /// The log of the agent's latest attempt.
    pub(crate) fn log(self, agent: &Agent) -> String {
        self.file("logs", &format!("-{}.log", agent.slug))
    }

    /// Where that log is moved to when the agent runs in a later attempt.
    pub(crate) fn earlier_log(self, agent: &Agent, attempt: u32) -> String {
        format!("{}/logs/{}.log", self.trace(attempt), agent.slug)
    }

    /// Where the output of this run is now.
    pub(crate) fn log_of(self, state: &WaveState, agent: &Agent, run: &AgentRun) -> String {
        match state.runs_of(&agent.id).last() {
            Some(last) if last.start.attempt != run.start.attempt => {
                self.earlier_log(agent, run.start.attempt)
            }
            _ => self.log(agent),
        }
    }

    pub(crate) fn check_log(self, job: &str) -> String {
        self.file("logs", &format!("-check-{job}.log"))
    }

    pub(crate) fn trace(self, attempt: u32) -> String {
        self.file("traces", &format!("/attempt-{attempt}"))
    }

    pub(crate) fn summary(self, agent: &Agent) -> String {
        self.file("status", &format!("-{}.summary.json", agent.slug))
    }

    pub(crate) fn envelope(self, agent: &Agent, attempt: u32) -> String {
        self.file("results", &format!("/attempt-{attempt}/{}.json", file_name(agent)))
    }

    pub(crate) fn inbox(self, agent: &Agent) -> String {
        self.file("inboxes", &format!("/{}.md", file_name(agent)))
    }

    pub(crate) fn shared_summary(self) -> String {
        self.file("inboxes", "/shared-summary.md")
    }

    pub(crate) fn board(self) -> String {
        self.file("messageboards", ".md")
    }
}

/// An id is free text, so one that could leave its folder, or take another file's name, gives way
/// to the slug.
pub(crate) fn file_name(agent: &Agent) -> &str {
    let id = &agent.id;
    let is_plain =
        !id.contains(['/', '\0']) && id.len() <= 100 && !id.starts_with("shared-summary");
    if is_plain { id } else { &agent.slug }
}
