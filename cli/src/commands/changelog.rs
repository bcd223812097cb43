use std::io::Write;

use anyhow::Result;
use serde_json::json;
use wave_runtime::upkeep::{Release, changelog};

use crate::terminal::{print_json, print_line, stdout};
use crate::{Context, Exit};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Only the releases since the version that the workspace records
    #[arg(long)]
    since_installed: bool,
    /// Print the releases as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(context: &Context, args: Args) -> Result<Exit> {
    let client = args.since_installed.then(|| context.client()).transpose()?;
    let changelog = changelog(client.as_ref().map(|client| client.repo()))?;
    let notes: Vec<_> = changelog.releases.iter().map(Release::to_markdown).collect();
    if args.json {
        let mut json = json!(changelog);
        json["markdown"] = notes.join("\n").into();
        return print_json(&json);
    }
    match (&changelog.releases[..], &changelog.installed_version) {
        ([], Some(installed)) => print_line(format!("no release is newer than {installed}"))?,
        _ => write!(stdout(), "{}", notes.join("\n"))?,
    }
    Ok(Exit::Success)
}
