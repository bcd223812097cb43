//! `wave signal`: prints one valid marker, or shows the markers in a log.

mod claim;
mod scan;
mod values;

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use serde_json::json;
use wave_engine::markers::Marker;
use wave_runtime::Address;
use wave_runtime::api::Claim;

use crate::{Context, Exit};

/// Print a marker that states your result, or scan a log for markers
#[derive(Debug, clap::Args)]
#[command(mut_subcommands = |command| command.allow_negative_numbers(true))]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    #[command(flatten)]
    Claim(claim::Claim),
    /// Show the markers that closure would accept from a log, and the lines that it rejects
    Scan(scan::Args),
}

#[derive(Debug, clap::Args)]
struct Common {
    /// A one-line note
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = values::detail)]
    detail: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Common {
    fn with(self, marker: impl FnOnce(String) -> Marker) -> (Marker, Output) {
        (marker(self.detail.unwrap_or_default()), self.output)
    }
}

#[derive(Debug, clap::Args)]
struct Output {
    /// Also append the line to this file
    #[arg(long, value_name = "PATH")]
    append_file: Option<PathBuf>,
    /// Print {kind, line, appendFile}
    #[arg(long)]
    json: bool,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<Exit> {
    match args.command {
        Some(Command::Claim(claim)) => state(context, claim)?,
        Some(Command::Scan(args)) => scan::run(context, args)?,
        None => {
            <Args as clap::Args>::augment_args(clap::Command::new("wave signal")).print_help()?
        }
    }
    Ok(Exit::Success)
}

fn state(context: &Context, claim: claim::Claim) -> anyhow::Result<()> {
    let (marker, Output { append_file, json }) = claim.into_marker();
    let line = marker.to_string();
    // Closure has the last word, for example on a detail that is only a `<placeholder>`.
    let marker: Marker = line.parse().context("closure would not accept this marker")?;
    if let Some(path) = &append_file {
        append(path, &line).with_context(|| format!("cannot append to {}", path.display()))?;
    }
    let client = context.client()?;
    if client.is_agent() {
        client.call(&Address::default(), Claim { line: line.clone() })?;
    }
    if json {
        let printed =
            json!({"kind": marker.kind().to_string(), "line": line, "appendFile": append_file});
        writeln!(io::stdout(), "{printed:#}")?;
    } else {
        writeln!(io::stdout(), "{line}")?;
    }
    Ok(())
}

/// A marker must start its line, so a last line that was left open is ended first.
fn append(path: &Path, line: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = File::options().create(true).read(true).append(true).open(path)?;
    let mut last = [b'\n'];
    if let Some(offset) = file.metadata()?.len().checked_sub(1) {
        file.read_exact_at(&mut last, offset)?;
    }
    let gap = if last == [b'\n'] { "" } else { "\n" };
    file.write_all(format!("{gap}{line}\n").as_bytes())
}
