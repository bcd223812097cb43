use anyhow::Result;
use serde_json::json;
use wave_runtime::Address;
use wave_runtime::telemetry::Telemetry;

use crate::context::{AlwaysJson, LaneArgs};
use crate::terminal::print_json;
use crate::{Context, Exit};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Print what waits, what was sent and the last error; nothing is sent
    Status(Args),
    /// Send everything that waits; a failure is printed as `error`, and the exit code is still 0
    Flush(Args),
}

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    json: AlwaysJson,
    #[command(flatten)]
    lane: LaneArgs,
    /// An ad-hoc run, in place of the lane's own waves
    #[arg(long, value_name = "ID")]
    run: Option<String>,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Exit> {
        let (Self::Status(args) | Self::Flush(args)) = &self;
        let address = Address { run: args.run.clone(), ..args.lane.address() };
        let repo = context.as_operator("control telemetry")?;
        let telemetry = Telemetry::open(&repo, &address.located(&repo)?)?;
        if let Self::Status(_) = self {
            return print_json(&telemetry.status()?);
        }
        let mut flushed = json!(telemetry.flush());
        if !telemetry.is_on() {
            flushed["disabled"] = true.into();
        }
        print_json(&flushed)
    }
}
