use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use wave_sandbox::Limits;
use wave_toolkit::{Measurement, Subject};

use super::{Surroundings, Target};
use crate::Exit;
use crate::terminal::{print_json, print_line};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    target: Target,
    /// A JSON file, or - for standard input [default: a typical input of its world]
    input: Option<PathBuf>,
    #[command(flatten)]
    surroundings: Surroundings,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(Args { target, input, surroundings, json }: Args) -> Result<Exit> {
    let input = input.as_deref().map(super::read_input).transpose()?;
    let settings = surroundings.settings()?;
    let subject = Subject::new(target.load()?, surroundings.workspace);
    let Measurement { compile, load, call, slowest_call, calls, cost } =
        super::spinning("measuring".into(), || subject.measure(input.as_ref(), &settings))?;
    if json {
        return print_json(&json!({
            "compileSeconds": compile.as_secs_f64(),
            "loadSeconds": load.as_secs_f64(),
            "callSeconds": call.as_secs_f64(),
            "slowestCallSeconds": slowest_call.as_secs_f64(),
            "calls": calls,
            "fuel": cost.fuel,
            "memoryBytes": cost.memory,
        }));
    }
    let limits = Limits::default();
    let share = |used: f64, limit: f64| format!("{:.2}%", used / limit * 100.0);
    let fuel = share(cost.fuel as f64, limits.fuel as f64);
    let memory = share(cost.memory as f64, limits.memory as f64);
    for (what, figure, note) in [
        ("compile", format!("{compile:.1?}"), "once, then cached".into()),
        ("load", format!("{load:.1?}"), "from the cache".into()),
        (
            "call",
            format!("{call:.1?}"),
            format!("median of {calls}; the slowest took {slowest_call:.1?}"),
        ),
        ("fuel", cost.fuel.to_string(), format!("{fuel} of what the smallest input gets")),
        ("memory", format!("{} KiB", cost.memory >> 10), format!("{memory} of the limit")),
    ] {
        print_line(format!("{what:<8}{figure:>12}  {note}"))?;
    }
    Ok(Exit::Success)
}
