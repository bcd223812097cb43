//! Rebuilds `plugins/dist/`. The same sources and toolchain give the same bytes in any folder.
//!
//! Each plugin is linked in natively, for its manifest, and compiled for WebAssembly, for its code.

mod toolchain;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use wave_sandbox::Manifest;

use crate::toolchain::Toolchain;

/// A plugin's package, without `wave-plugin-`, and the function that gives its manifest.
type Source = (&'static str, fn() -> String);

const PLUGINS: [Source; 10] = [
    ("claude", wave_plugin_claude::manifest),
    ("codex", wave_plugin_codex::manifest),
    ("command", wave_plugin_command::manifest),
    ("local", wave_plugin_local::manifest),
    ("opencode", wave_plugin_opencode::manifest),
    ("router", wave_plugin_router::manifest),
    ("severity", wave_plugin_severity::manifest),
    ("testing-executor", wave_plugin_testing_executor::manifest),
    ("testing-router", wave_plugin_testing_router::manifest),
    ("testing-severity", wave_plugin_testing_severity::manifest),
];

/// Rebuilds the components in plugins/dist
#[derive(Parser)]
struct Options {
    /// Write nothing, and fail if any component differs from its sources
    #[arg(long)]
    check: bool,
    /// The folder with the `cargo` and `rustc` to use, if they are not the ones on PATH
    #[arg(long, env = "WAVE_PLUGIN_TOOLCHAIN", value_name = "DIR")]
    toolchain: Option<PathBuf>,
    /// The checkout to build
    #[arg(long, value_name = "DIR", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))]
    root: PathBuf,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let root = options.root.canonicalize().context("cannot find the checkout")?;
    let toolchain = Toolchain::find(options.toolchain.as_deref(), &root)?;
    let mut stale = Vec::new();
    for (package, manifest) in PLUGINS {
        let manifest: Manifest = serde_json::from_str(&manifest())?;
        let module = toolchain.compile(&format!("wave-plugin-{package}"))?;
        let component = wave_sandbox::pack(&module, &manifest).context(package)?;
        let folder =
            if package.starts_with("testing-") { "plugins/dist/testing" } else { "plugins/dist" };
        let path = format!("{folder}/{}.wasm", manifest.name);
        println!("{:>4} kB  {path}", component.len() / 1000);
        if fs::read(root.join(&path)).is_ok_and(|committed| committed == component) {
            continue;
        }
        if options.check { stale.push(path) } else { write(&root.join(path), &component)? }
    }
    let hint = "run `cargo run -p wave-plugin-build` and commit the result";
    ensure!(stale.is_empty(), "out of date: {}; {hint}", stale.join(", "));
    Ok(())
}

fn write(path: &Path, component: &[u8]) -> Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, component).with_context(|| format!("cannot write {}", path.display()))
}
