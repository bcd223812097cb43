//! The flags that describe a new run, and `wave adhoc plan`.

use anyhow::Result;
use wave_author::adhoc::{Checking, Choice, Kind, Order, Run};
use wave_runtime::Repo;

use super::{brief, ending};
use crate::Exit;
use crate::commands::values::word;
use crate::context::LaneArgs;
use crate::terminal::{print_json, stdout};

/// The flags of [`OrderArgs`] that take a value.
pub(super) const WITH_VALUES: [&str; 4] = ["--task", "--check", "--kind", "--own"];

#[derive(Debug, clap::Args)]
pub(super) struct OrderArgs {
    /// What to do, in your own words. Repeat it for more agents
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    task: Vec<String>,
    /// A shell command that must pass; may be repeated [default: the project's test command]
    #[arg(long, value_name = "COMMAND")]
    check: Vec<String>,
    /// Run no test command, and have a second agent review the work
    #[arg(long, conflicts_with = "check")]
    no_check: bool,
    /// What the agents may change, from the workspace root; may be repeated [default: the paths in the task, or any file]
    #[arg(long, value_name = "PATH")]
    own: Vec<String>,
    /// The kind of every task [default: what its words suggest]
    #[arg(long, value_name = "KIND", value_parser = word::<Kind>())]
    kind: Option<Kind>,
}

impl OrderArgs {
    pub(super) fn into_order(self, launcher_args: Vec<String>) -> Order {
        let is_given = self.no_check || !self.check.is_empty();
        Order {
            tasks: self.task,
            kind: self.kind,
            owned: self.own,
            checking: if is_given { Checking::Given(self.check) } else { Checking::Found },
            launcher_args,
        }
    }
}

#[derive(Debug, clap::Args)]
#[command(mut_arg("task", |task| task.required(true)))]
pub(super) struct PlanArgs {
    #[command(flatten)]
    order: OrderArgs,
    /// Print the plan as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    lane: LaneArgs,
}

pub(super) fn plan(repo: &Repo, args: PlanArgs) -> Result<Exit> {
    let run = Run::plan(repo, &args.lane.address(), &args.order.into_order(Vec::new()))?;
    let plan = run.brief(Choice::default())?;
    if args.json {
        return print_json(&brief::as_json(&run, &plan));
    }
    let out = &mut stdout();
    brief::show(out, &run, &plan)?;
    brief::warn_of_uncommitted(out, &plan)?;
    ending::unlaunched(out, &run)?;
    Ok(Exit::Success)
}
