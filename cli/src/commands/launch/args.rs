//! The flags of `wave launch`, and the request that they make.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::Map;
use wave_engine::{LaunchOptions, RateLimitPolicy};
use wave_plan::{MaxTurns, SessionBackend, SessionProfile, SessionType, TurnChoice};
use wave_runtime::{Address, Board, LaunchRequest};

use crate::commands::values::{minutes, seconds, word};
use crate::context::LaneArgs;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The first wave. Complete waves in the range run again, except under `autonomous` [default: 0]
    #[arg(long, value_name = "N")]
    start_wave: Option<u32>,
    /// The last wave [default: the lane's last]
    #[arg(long, value_name = "N")]
    end_wave: Option<u32>,
    /// Start at the lowest wave that is not complete
    #[arg(long, conflicts_with = "start_wave")]
    auto_next: bool,
    /// Only write run-state.json again and remove finished tmux sessions
    #[arg(long)]
    pub(crate) reconcile_status: bool,
    /// An ad-hoc run, in place of the lane's own waves
    #[arg(long, value_name = "ID")]
    adhoc_run: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

/// The flags that hold whichever waves are launched.
#[derive(Debug, clap::Args)]
pub(crate) struct Flags {
    #[command(flatten)]
    lane: LaneArgs,
    /// Write the prompts and show each command, but start nothing
    #[arg(long)]
    dry_run: bool,
    /// Take the files as they are now, even for a wave that was interrupted
    #[arg(long)]
    replan: bool,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    screens: ScreenArgs,
    #[command(flatten)]
    files: FileArgs,
    #[command(flatten)]
    always: AlwaysTrue,
}

/// How agents are run.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Agents")]
pub(crate) struct RunArgs {
    /// The executor of agents that choose none [default: the config's]
    #[arg(long, value_name = "ID")]
    executor: Option<String>,
    /// The executor of every agent, with no fallback; `local` needs no model
    #[arg(long, value_name = "ID", conflicts_with = "executor")]
    force_executor: Option<String>,
    /// The sandbox of codex agents that choose none: read-only, workspace-write or danger-full-access
    #[arg(long, value_name = "MODE")]
    codex_sandbox: Option<String>,
    /// The turns that agents are advised to take, or `auto` [default: the config's, or auto]
    #[arg(long, value_name = "N")]
    max_turns: Option<MaxTurns>,
    /// Gives the turns under `auto` [default: the config's, or feature]
    #[arg(long, value_name = "TYPE", value_parser = word::<SessionType>())]
    session_type: Option<SessionType>,
    /// Gives the turns by each wave's role
    #[arg(long, value_name = "NAME", value_parser = word::<SessionProfile>())]
    session_profile: Option<SessionProfile>,
    /// The longest that an agent may run
    #[arg(long, value_name = "N", default_value = "240", value_parser = minutes)]
    timeout_minutes: Duration,
    /// The longest that an agent may print nothing [default: no limit]
    #[arg(long, value_name = "N", value_parser = minutes)]
    idle_minutes: Option<Duration>,
    /// Attempts after the first
    #[arg(long, value_name = "N", default_value_t = 1)]
    max_retries_per_wave: u32,
    /// How often a rate-limited agent is started again within an attempt
    #[arg(long, value_name = "N", default_value_t = 2)]
    agent_rate_limit_retries: u32,
    /// The first pause after a rate limit; each later one is twice as long
    #[arg(long, value_name = "N", default_value = "20", value_parser = seconds)]
    agent_rate_limit_base_delay_seconds: Duration,
    /// The longest such pause
    #[arg(long, value_name = "N", default_value = "180", value_parser = seconds)]
    agent_rate_limit_max_delay_seconds: Duration,
    /// Do not wait for a usage limit to reset; treat it as any other rate limit
    #[arg(long)]
    no_park: bool,
    /// The pause between starts of parallel agents
    #[arg(long, value_name = "N", default_value_t = 1200)]
    agent_launch_stagger_ms: u64,
    /// Where agents run [default: the config's, or auto]
    #[arg(long, value_name = "KIND", value_parser = word::<SessionBackend>())]
    session_backend: Option<SessionBackend>,
    /// Leave finished agents' tmux sessions open
    #[arg(long, overrides_with = "cleanup_sessions")]
    keep_sessions: bool,
    /// Remove them after each wave, which is the default
    #[arg(long)]
    cleanup_sessions: bool,
    /// Add an agent, ORCH, that watches each wave and answers what it can
    #[arg(long)]
    resident_orchestrator: bool,
    /// Fetch nothing from Context7
    #[arg(long)]
    no_context7: bool,
    /// Report nothing of this launch to the config's waveControl.endpoint, now or later
    #[arg(long)]
    no_telemetry: bool,
    /// Names this launcher in records and on the board [default: LANE-orch-PID]
    #[arg(long, value_name = "ID")]
    orchestrator_id: Option<String>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Watching")]
struct ScreenArgs {
    /// Open no dashboard sessions in tmux
    #[arg(long)]
    no_dashboard: bool,
    /// `vscode` also lists the agents among VS Code's terminals; `none` is for dry runs
    /// [default: the project profile's, or tmux]
    #[arg(long, value_name = "KIND", value_parser = ["vscode", "tmux", "none"])]
    terminal_surface: Option<String>,
    /// Leave those entries when the launch ends
    #[arg(long)]
    keep_terminals: bool,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Files")]
struct FileArgs {
    /// Where to write run-state.json
    #[arg(long, value_name = "PATH")]
    state_file: Option<PathBuf>,
    /// Where to write the manifest
    #[arg(long, value_name = "PATH")]
    manifest_out: Option<PathBuf>,
    /// Where to keep the journal that lanes share
    #[arg(long, value_name = "PATH")]
    orchestrator_board: Option<PathBuf>,
    /// Keep no such journal
    #[arg(long, conflicts_with_all = ["orchestrator_board", "coordination_note"])]
    no_orchestrator_board: bool,
    /// A note for that journal
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    coordination_note: Option<String>,
}

/// Flags of Wave JS that ask for what `wave` does anyway.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Always so")]
struct AlwaysTrue {
    /// Go on from the last launch's failures
    #[arg(long)]
    resume_control_state: bool,
}

impl Args {
    pub(crate) fn into_request(self) -> Result<LaunchRequest> {
        let request = self.flags.into_request()?;
        Ok(LaunchRequest {
            address: Address { run: self.adhoc_run, ..request.address },
            start_wave: (!self.auto_next).then(|| self.start_wave.unwrap_or(0)),
            end_wave: self.end_wave,
            ..request
        })
    }
}

impl Flags {
    /// The request for every wave that is not complete.
    pub(crate) fn into_request(self) -> Result<LaunchRequest> {
        let Self { run, screens, files, .. } = self;
        let is_unseen = screens.terminal_surface.as_deref() == Some("none");
        ensure!(self.dry_run || !is_unseen, "--terminal-surface none needs --dry-run");
        let sandbox =
            run.codex_sandbox.clone().map(|mode| Map::from_iter([("sandbox".into(), mode.into())]));
        Ok(LaunchRequest {
            address: Address { dry_run: self.dry_run, ..self.lane.address() },
            start_wave: None,
            end_wave: None,
            options: run.options()?,
            default_executor: run.executor,
            forced_executor: run.force_executor,
            settings: BTreeMap::from_iter(sandbox.map(|settings| ("codex".into(), settings))),
            turns: TurnChoice {
                max_turns: run.max_turns,
                session_type: run.session_type,
                session_profile: run.session_profile,
            },
            backend: run.session_backend,
            replan: self.replan,
            keep_sessions: run.keep_sessions,
            no_context7: run.no_context7,
            dashboards: !screens.no_dashboard,
            editor_terminals: screens.terminal_surface.map(|surface| surface == "vscode"),
            keep_terminals: screens.keep_terminals,
            resident: run.resident_orchestrator,
            no_telemetry: run.no_telemetry,
            state_file: files.state_file,
            manifest_out: files.manifest_out,
            board: match files.orchestrator_board {
                Some(path) => Board::At(path),
                None if files.no_orchestrator_board => Board::Off,
                None => Board::Shared,
            },
            note: files.coordination_note,
            leg: None,
            concludes: None,
        })
    }
}

impl RunArgs {
    fn options(&self) -> Result<LaunchOptions> {
        let rate_limit = RateLimitPolicy {
            retries: self.agent_rate_limit_retries,
            base_delay: self.agent_rate_limit_base_delay_seconds,
            max_delay: self.agent_rate_limit_max_delay_seconds,
            park: !self.no_park,
        };
        ensure!(
            rate_limit.max_delay >= rate_limit.base_delay,
            "--agent-rate-limit-max-delay-seconds must not be less than the base delay"
        );
        let in_name =
            |c: char| if c.is_ascii_alphanumeric() || matches!(c, '.' | '_') { c } else { '-' };
        Ok(LaunchOptions {
            orchestrator_id: self
                .orchestrator_id
                .iter()
                .flat_map(|id| id.chars())
                .map(in_name)
                .take(64)
                .collect(),
            timeout: self.timeout_minutes,
            idle_limit: self.idle_minutes,
            max_retries: self.max_retries_per_wave,
            rate_limit,
            stagger: Duration::from_millis(self.agent_launch_stagger_ms),
            ..LaunchOptions::default()
        })
    }
}
