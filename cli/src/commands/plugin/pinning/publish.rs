use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use wave_registry::Source;
use wave_runtime::{Repo, plugins};
use wave_sandbox::Manifest;

use super::console::Console;
use crate::Exit;
use crate::terminal::{print_json, print_line};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The .wasm file
    component: PathBuf,
    /// oci://REGISTRY/NAME, where its version becomes the tag; or a folder or file
    destination: String,
    /// Sign it with this SSH key. For one that an agent holds, name the .pub file
    #[arg(long, value_name = "KEY")]
    sign: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(repo: &Repo, args: Args) -> Result<Exit> {
    let (destination, key): (Source, _) = (args.destination.parse()?, args.sign.as_deref());
    let (plugin, published) =
        plugins::publish(repo, &args.component, &destination, key, &Console::default())?;
    let (Manifest { name, version, .. }, source) = (plugin.manifest(), published.source);
    if args.json {
        return print_json(&json!({
            "name": name,
            "version": version,
            "digest": plugin.digest(),
            "source": source,
            "changed": published.is_new,
        }));
    }
    let done = if published.is_new { "published" } else { "already published" };
    print_line(format!("{done} {name} {version} ({}) at {source}", plugin.digest().short()))?;
    Ok(Exit::Success)
}
