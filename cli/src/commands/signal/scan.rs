//! `wave signal scan`: what closure would make of a log.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, ensure};
use strum::VariantArray;
use wave_engine::markers::{Claims, Kind};
use wave_runtime::transcript::{self, harmless};

use crate::Context;

/// For a prompt or a report. A prompt may hold a whole wave file, and its imports.
const MAX_TEXT_BYTES: usize = 16 << 20;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The agent's log
    log: PathBuf,
    /// The executor that wrote it, such as claude, codex, opencode or command
    #[arg(long, value_name = "ID")]
    executor: String,
    /// The agent's prompt, so that an echo of it is left out
    #[arg(long, value_name = "FILE")]
    prompt: Option<PathBuf>,
    /// The agent's report, for its `Verdict:` line
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Print the claims in the shape of an agent's summary
    #[arg(long)]
    json: bool,
}

pub(super) fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let (prompt, report) = (text(args.prompt.as_deref())?, text(args.report.as_deref())?);
    let log = File::open(&args.log).with_context(|| cannot_read(&args.log))?;
    let session = transcript::session(context.client()?.repo(), &args.executor)?;
    let claims = transcript::scan(log, session, &prompt, &report)
        .with_context(|| format!("cannot scan {}", args.log.display()))?;
    let mut out = io::stdout().lock();
    if args.json {
        writeln!(out, "{}", serde_json::to_string_pretty(&claims)?)?;
    } else {
        print(&mut out, &claims)?;
    }
    Ok(())
}

fn text(path: Option<&Path>) -> anyhow::Result<String> {
    let Some(path) = path else { return Ok(String::new()) };
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_TEXT_BYTES as u64 + 1).read_to_end(&mut bytes))
        .with_context(|| cannot_read(path))?;
    let limit = MAX_TEXT_BYTES >> 20;
    ensure!(bytes.len() <= MAX_TEXT_BYTES, "{} is over the limit of {limit} MiB", path.display());
    Ok(String::from_utf8_lossy(&bytes).into())
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

/// Each line starts with a label, so that an agent who runs this does not claim what it prints.
fn print(out: &mut impl Write, claims: &Claims) -> io::Result<()> {
    let mut row = |label: &str, text: &str| writeln!(out, "{label:9} {}", harmless(text));
    if claims.markers().next().is_none() {
        row("accepted", "nothing")?;
    }
    for marker in claims.markers() {
        row("accepted", &marker.to_string())?;
    }
    if let Some(phase) = &claims.phase {
        row("phase", phase)?;
    }
    for status in &claims.deploy_statuses {
        row("deploy", &format!("{}: {}", status.service, status.state))?;
    }
    for status in &claims.infra_statuses {
        row("infra", &format!("{} of {}: {}", status.kind, status.target, status.state))?;
    }
    for (_, rejection) in claims.diagnostics.rejections() {
        row("rejected", &rejection.line)?;
        row("  because", &rejection.reason)?;
    }
    let tallies = Kind::VARIANTS.iter().filter_map(|&kind| claims.diagnostics.tally(kind));
    let unshown: u64 =
        tallies.map(|tally| tally.rejected_count - tally.rejected_samples.len() as u64).sum();
    if unshown > 0 {
        row("rejected", &format!("{unshown} more"))?;
    }
    if claims.markers_omitted > 0 {
        row("omitted", &format!("{} gaps or components over the limit", claims.markers_omitted))?;
    }
    Ok(())
}
