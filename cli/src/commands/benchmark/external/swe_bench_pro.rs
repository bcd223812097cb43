//! `wave benchmark swe-bench-pro`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::value_parser;
use serde_json::json;
use wave_bench::external::Arm;
use wave_bench::external::swe_bench_pro::{
    Checkout, DATASET_URL, Harness, Row, Team, Verifier, broken,
};

use crate::commands::values::{minutes, word};
use crate::context::AlwaysJson;
use crate::{Context, Exit};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Prepare, solve and verify one task, and print the outcome
    Run {
        #[command(flatten)]
        task: TaskArgs,
        #[command(flatten)]
        team: TeamArgs,
        #[command(flatten)]
        verifier: VerifierArgs,
        /// Where the task gets a new working folder
        #[arg(long, value_name = "DIR", default_value = ".tmp/wave-benchmarks/swe-bench-pro-live")]
        output_root: PathBuf,
        #[command(flatten)]
        json: AlwaysJson,
    },
    /// Check out a task's repository, without the history that came after it
    Prepare {
        #[command(flatten)]
        folder: Folder,
        #[command(flatten)]
        task: TaskArgs,
        /// Fail now if the verifier is not installed, before an arm is paid for
        #[arg(long)]
        require_verifier: bool,
        #[command(flatten)]
        verifier: VerifierArgs,
    },
    /// Have an arm work on a prepared task
    Solve {
        #[command(flatten)]
        folder: Folder,
        #[command(flatten)]
        team: TeamArgs,
        #[command(flatten)]
        json: AlwaysJson,
    },
    /// Give an arm's patch to the official verifier
    Verify {
        #[command(flatten)]
        folder: Folder,
        /// The arm that made the patch
        #[arg(long, value_name = "ARM", value_parser = word::<Arm>())]
        arm: Arm,
        #[command(flatten)]
        verifier: VerifierArgs,
        #[command(flatten)]
        json: AlwaysJson,
    },
}

#[derive(Debug, clap::Args)]
pub(crate) struct Folder {
    /// The task's working folder
    #[arg(long, value_name = "DIR")]
    work_dir: PathBuf,
}

#[derive(Debug, clap::Args)]
pub(crate) struct TaskArgs {
    /// The task's instance_id
    #[arg(long, value_name = "ID")]
    instance: String,
    /// A JSONL file of the data set's rows, in place of fetching them
    #[arg(long, value_name = "PATH")]
    rows: Option<PathBuf>,
    /// Where to fetch the rows
    #[arg(long, value_name = "URL", default_value = DATASET_URL, conflicts_with = "rows")]
    dataset_url: String,
    /// What OWNER/NAME follows when cloning: a URL, or a folder of mirrors
    #[arg(long, value_name = "URL", default_value = "https://github.com")]
    git_base_url: String,
    /// Keep the real fix's tests from the agents, as the official protocol does
    #[arg(long)]
    hide_tests: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct TeamArgs {
    /// Who works on the task
    #[arg(long, value_name = "ARM", value_parser = word::<Arm>())]
    arm: Arm,
    /// The model of every agent
    #[arg(long, value_name = "ID")]
    model: String,
    /// Their executor
    #[arg(long, value_name = "ID", default_value = "codex")]
    executor: String,
    /// Its program [default: the executor's own]
    #[arg(long, value_name = "COMMAND")]
    executor_command: Option<String>,
    /// The executor's permission mode or sandbox, or a JSON object of its settings
    #[arg(long, value_name = "TEXT", default_value = "default")]
    tool_permissions: String,
    /// For an executor that has such a setting; `default` leaves it alone
    #[arg(long, value_name = "TEXT", default_value = "high")]
    reasoning_effort: String,
    /// The arm's time
    #[arg(long, value_name = "N", default_value = "45", value_parser = minutes)]
    max_wall_clock_minutes: Duration,
    /// The turns that the arm's agents share in one attempt
    #[arg(long, value_name = "N", default_value_t = 250, value_parser = value_parser!(u32).range(1..))]
    max_turns: u32,
    /// Attempts after the first
    #[arg(long, value_name = "N", default_value_t = 0)]
    retry_limit: u32,
}

#[derive(Debug, clap::Args)]
pub(crate) struct VerifierArgs {
    /// A checkout of scaleapi/SWE-bench_Pro-os
    #[arg(long, value_name = "DIR", default_value = ".tmp/bench-tools/SWE-bench_Pro-os")]
    swe_bench_root: PathBuf,
    /// The Python that has its requirements
    #[arg(
        long,
        value_name = "PATH",
        default_value = ".tmp/bench-tools/swe-bench-pro-venv/bin/python"
    )]
    python_bin: String,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Exit> {
        let repo = context.as_operator("benchmark swe-bench-pro")?;
        let (root, wave) = (repo.root(), std::env::current_exe()?);
        let harness = |folder: &Path| Harness::at(root, folder, &wave);
        let outcome = match self {
            Self::Run { task, team, verifier, output_root, .. } => {
                let (row, checkout) = task.load(root)?;
                let harness = harness(&output_root.join(Harness::new_folder(&row, team.arm)))?;
                harness.run(&row, &checkout, &team.into(), &verifier.into())?
            }
            Self::Prepare { folder, task, require_verifier, verifier } => {
                if require_verifier {
                    Verifier::from(verifier).require(root)?;
                }
                let (row, checkout) = task.load(root)?;
                return harness(&folder.work_dir)?.prepare(&row, &checkout).map(|()| Exit::Success);
            }
            Self::Solve { folder, team, .. } => {
                json!(harness(&folder.work_dir)?.solve(&team.into()).or_else(broken)?)
            }
            Self::Verify { folder, arm, verifier, .. } => {
                json!(harness(&folder.work_dir)?.verify(arm, &verifier.into()).or_else(broken)?)
            }
        };
        writeln!(io::stdout(), "{outcome}")?;
        Ok(Exit::Success)
    }
}

impl TaskArgs {
    fn load(self, root: &Path) -> Result<(Row, Checkout)> {
        let row = match self.rows {
            Some(path) => Row::from_file(&root.join(path), &self.instance)?,
            None => Row::fetch(&self.dataset_url, &self.instance)?,
        };
        Ok((row, Checkout { base_url: self.git_base_url, hide_tests: self.hide_tests }))
    }
}

impl From<TeamArgs> for Team {
    fn from(args: TeamArgs) -> Self {
        Self {
            arm: args.arm,
            model: args.model,
            executor: args.executor.to_lowercase(),
            command: args.executor_command,
            tool_permissions: args.tool_permissions,
            reasoning_effort: args.reasoning_effort,
            time_limit: args.max_wall_clock_minutes,
            max_turns: args.max_turns,
            retry_limit: args.retry_limit,
        }
    }
}

impl From<VerifierArgs> for Verifier {
    fn from(args: VerifierArgs) -> Self {
        Self { root: args.swe_bench_root, python: args.python_bin }
    }
}
