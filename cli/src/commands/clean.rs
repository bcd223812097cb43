use std::io::Write;

use anstyle::Style;
use anyhow::Result;
use indicatif::HumanBytes;
use wave_runtime::clean::{self, Age, Item, Report, Request};

use crate::terminal::{BAD, FAINT, GOOD, harmless, print_json, stdout};
use crate::{Context, Exit};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Say what would be freed, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Only the waves that closed this long ago, such as 12h or 2w; 0s means all closed waves
    #[arg(long, value_name = "AGE", default_value = "7d")]
    older_than: Age,
    /// Only this project [default: all]
    #[arg(long, value_name = "ID")]
    project: Option<String>,
    /// Only this lane [default: all]
    #[arg(long, value_name = "NAME")]
    lane: Option<String>,
    /// Also free the copies of your ignored files that those waves replaced
    #[arg(long)]
    replaced: bool,
    /// Also free the compiled and downloaded plugins that none of your workspaces has used for as long
    #[arg(long)]
    plugins: bool,
    /// Print what was freed and kept as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(context: &Context, args: Args) -> Result<Exit> {
    let Args { dry_run, older_than, project, lane, replaced, plugins, json } = args;
    let request = Request { project, lane, older_than, replaced, plugins, dry_run };
    let report = clean::clean(&context.as_operator("clean")?, &request)?;
    let shown = if json { print_json(&report).map(drop) } else { show(&report) };
    // A reader that has gone away must not turn a failure into a success.
    if report.failed.is_empty() { shown.map(|()| Exit::Success) } else { Ok(Exit::Failure) }
}

fn show(Report { dry_run, freed_bytes, freed, kept, failed }: &Report) -> Result<()> {
    let [free, keep] = if *dry_run { ["free", "keep"] } else { ["freed", "kept"] };
    for (verb, style, items) in [(free, GOOD, freed), (keep, FAINT, kept), ("failed", BAD, failed)]
    {
        items.iter().try_for_each(|item| show_item(verb, style, item))?;
    }
    let size = HumanBytes(*freed_bytes);
    let total = match (freed.is_empty(), dry_run) {
        (true, _) => "Nothing to free.".into(),
        (false, true) => format!("This would free {size}. Nothing was changed."),
        (false, false) => format!("Freed {size}."),
    };
    Ok(writeln!(stdout(), "{total}")?)
}

fn show_item(verb: &str, style: Style, Item { kind, name, bytes, reason }: &Item) -> Result<()> {
    let size = bytes.map(|bytes| format!(" ({})", HumanBytes(bytes))).unwrap_or_default();
    let reason = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    let text = format!("{name}{size}{reason}");
    Ok(writeln!(stdout(), "{style}{verb:<6}{style:#}  {kind:<8}  {}", harmless(&text))?)
}
