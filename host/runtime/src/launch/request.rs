//! What a launch is asked to do, what it reports on the way, and how it ends.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use wave_engine::{Event, LaunchOptions, Outcome, RunPlan, Situation};
use wave_plan::{Diagnostics, SessionBackend, TurnChoice};

use super::Interrupt;
use crate::Address;
use crate::api::{Explanation, Question};

/// What a launch is asked to do.
#[derive(Clone, Debug, Default)]
pub struct LaunchRequest {
    /// The lane. With `dry_run` set, nothing is started.
    pub address: Address,
    /// The first wave, or `None` for the lowest that is not complete.
    pub start_wave: Option<u32>,
    /// The last wave, or `None` for the lane's last.
    pub end_wave: Option<u32>,
    /// Limits and retries. An empty orchestrator id stands for `<lane>-orch-<pid>`.
    pub options: LaunchOptions,
    /// The executor of agents that choose none.
    pub default_executor: Option<String>,
    /// The executor of every agent.
    pub forced_executor: Option<String>,
    /// Settings from the command line, by executor.
    pub settings: BTreeMap<String, Map<String, Value>>,
    /// The turn budget, in place of the config's.
    pub turns: TurnChoice,
    /// Where agents run, in place of the config's choice.
    pub backend: Option<SessionBackend>,
    /// Take the files as they are now, even for a wave that is under way.
    pub replan: bool,
    /// Leave finished agents' tmux sessions open.
    pub keep_sessions: bool,
    /// Fetch nothing from Context7.
    pub no_context7: bool,
    /// Open dashboard sessions beside the agents', if those are in tmux.
    pub dashboards: bool,
    /// Whether to list the agents among VS Code's terminals. `None` if the user has not said.
    pub editor_terminals: Option<bool>,
    /// Leave those entries when the launch ends.
    pub keep_terminals: bool,
    /// Give each wave a resident orchestrator.
    pub resident: bool,
    /// Report nothing of this launch, now or later.
    pub no_telemetry: bool,
    /// Where `run-state.json` goes.
    pub state_file: Option<PathBuf>,
    /// Where the manifest goes.
    pub manifest_out: Option<PathBuf>,
    /// Where the orchestrator board goes.
    pub board: Board,
    /// A note for that board.
    pub note: Option<String>,
    /// Set if this is one of several launches that make up a run.
    pub leg: Option<Leg>,
    /// The id of a run whose last verdict is logged. Only what follows that is done.
    pub concludes: Option<String>,
}

/// A launch's place in its run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Leg {
    /// Follows the lane's name in the run's id.
    pub run_stamp: String,
    /// Whether the run closes with it.
    pub is_last: bool,
}

impl Leg {
    /// The only launch of a new run.
    pub fn of_new_run() -> Self {
        let started = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
        Self { run_stamp: format!("{started}-{:04x}", fastrand::u16(..)), is_last: true }
    }
}

/// Where the orchestrator board goes.
#[derive(Clone, Debug, Default)]
pub enum Board {
    /// In the project's orchestrator folder.
    #[default]
    Shared,
    /// In this file.
    At(PathBuf),
    /// Nowhere.
    Off,
}

/// Shows a launch to whoever started it.
pub trait Reporter {
    /// Takes the next piece of news.
    fn report(&mut self, progress: Progress<'_>);
}

/// News of a launch.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each variant's own comment covers its fields")]
pub enum Progress<'a> {
    /// The plan is valid, and these are its warnings.
    Planned { warnings: &'a Diagnostics },
    /// A dry run has written this wave's files. `resources` is what the resource gate says.
    Previewed { plan: &'a RunPlan, previews: &'a [Preview], resources: &'a str },
    /// A wave is being taken up. `attach` is the command that shows its first agent's pane.
    WaveBegan { plan: &'a RunPlan, resumed: bool, attach: Option<&'a [String]> },
    /// The resource gate has limited or placed the wave's agents, or has something to mention.
    Assessed { summary: &'a str },
    /// This was logged, and `situation` includes it.
    Event { situation: Situation<'a>, event: &'a Event },
    /// The launch waits until this question, of the lane at `address`, is answered.
    Asking { address: &'a Address, question: &'a Question },
    /// The agents are being stopped.
    Stopping,
    /// A wave has closed. `completed` lists the lane's complete waves, as `state_file` now does.
    WaveClosed { state_file: &'a std::path::Path, completed: &'a [u32] },
    /// The run has closed, and the vault is up to date.
    Mirrored { summary: &'a str },
}

/// How a dry run would start one agent.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    /// The agent, which may be the resident orchestrator.
    pub agent_id: String,
    /// Its title.
    pub title: String,
    /// The exact command, quoted for a shell.
    pub command_line: String,
    /// The compiled prompt, from the workspace root.
    pub prompt_path: String,
    /// How the guard's rules reach it: `enforced`, `on-request`, `instructions-only` or `off`.
    pub guard: String,
    /// What the executor wants the user to know.
    pub notes: Vec<String>,
}

/// How a launch ended.
#[derive(Debug)]
pub enum LaunchEnd {
    /// Every selected wave closed, or was previewed.
    Finished,
    /// Every wave was complete already.
    NothingToDo,
    /// A wave did not close.
    Stopped(Outcome, Explanation),
    /// An earlier wave has a hard blocker open, so nothing was started.
    HeldBack(Explanation),
    /// The operator stopped the launcher during this wave.
    Interrupted(Interrupt, Explanation),
    /// The waves so far have closed, but a review was interrupted or is not passed. This says why.
    Unreviewed(Option<Interrupt>, String),
    /// Another launcher has the lane. This says which.
    Locked(String),
}

impl LaunchEnd {
    /// Whether the run went on to its last wave's verdict, good or bad, or was previewed.
    pub fn closes_the_run(&self) -> bool {
        matches!(self, Self::Finished | Self::Stopped(..))
    }

    /// The exit code of `wave launch`.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Finished | Self::NothingToDo => 0,
            Self::Stopped(outcome, _) => outcome.exit_code(),
            Self::HeldBack(_) | Self::Unreviewed(None, _) => 43,
            Self::Interrupted(interrupt, _) | Self::Unreviewed(Some(interrupt), _) => {
                interrupt.exit_code()
            }
            Self::Locked(_) => 32,
        }
    }
}
