//! The commands of a plugin's author. None needs a workspace.

mod bench;
mod build;
mod inspect;
mod new;
mod pack;
mod run;
mod test;
mod wit;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use indicatif::ProgressBar;
use serde_json::json;
use wave_sandbox::{Digest, Manifest, Plugin, Sandbox, Settings};
use wave_toolkit::Source;

use crate::terminal::{print_json, print_line};
use crate::{Context, Exit};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Write a small, working, tested Rust plugin
    New(new::Args),
    /// Compile a Rust plugin into a component
    Build(build::Args),
    /// Write a world's WIT files, for a plugin in another language
    Wit(wit::Args),
    /// Add a manifest to a component made in any language
    Pack(pack::Args),
    /// Run the world's conformance checks and the plugin's own cases
    Test(test::Args),
    /// Call a plugin once, and print its answer
    Run(run::Args),
    /// Show a plugin's manifest, settings, imports and digest, without running it
    Inspect(inspect::Args),
    /// Measure a plugin's time, fuel and memory
    Bench(bench::Args),
}

impl Command {
    pub(super) fn run(self, _: &Context) -> Result<Exit> {
        match self {
            Self::New(args) => new::run(args),
            Self::Build(args) => build::run(args),
            Self::Wit(args) => wit::run(args),
            Self::Pack(args) => pack::run(args),
            Self::Test(args) => test::run(args),
            Self::Run(args) => run::run(args),
            Self::Inspect(args) => inspect::run(args),
            Self::Bench(args) => bench::run(args),
        }
    }
}

/// The plugin that a command is about.
#[derive(Debug, clap::Args)]
struct Target {
    /// A .wasm file, or the name of a built-in plugin
    component: PathBuf,
}

impl Target {
    fn load(&self) -> Result<Plugin> {
        Ok(wave_toolkit::load(&Sandbox::for_user(), &self.component)?)
    }

    fn compile(&self) -> Result<Plugin> {
        let plugin = self.load()?;
        spinning(format!("compiling {}", plugin.manifest().name), || plugin.compile())?;
        Ok(plugin)
    }
}

/// What a single call is given besides its input.
#[derive(Debug, clap::Args)]
struct Surroundings {
    /// Settings to put over the input's: a JSON object, or a file that holds one
    #[arg(long, value_name = "JSON")]
    settings: Option<String>,
    /// Read granted files from this folder, where the input's `files` lacks them
    #[arg(long, value_name = "DIR", value_parser = folder)]
    workspace: Option<PathBuf>,
}

impl Surroundings {
    fn settings(&self) -> Result<Settings> {
        let given = self.settings.as_deref().map(wave_toolkit::parse_settings);
        Ok(given.transpose()?.unwrap_or_default())
    }
}

fn folder(path: &str) -> Result<PathBuf, &'static str> {
    Path::new(path).is_dir().then(|| path.into()).ok_or("it must be a folder")
}

fn read_input(path: &Path) -> Result<Source> {
    Ok(match path == "-" {
        true => Source::read("standard input", std::io::stdin())?,
        false => Source::file(path)?,
    })
}

/// An interpreter takes a while to compile. Only a terminal sees the spinner.
fn spinning<T>(message: String, work: impl FnOnce() -> T) -> T {
    let spinner = ProgressBar::new_spinner().with_message(message);
    spinner.enable_steady_tick(Duration::from_millis(100));
    let result = work();
    spinner.finish_and_clear();
    result
}

/// Writes a component to `out`, or else under its name in `dir`.
fn save(component: &[u8], out: Option<PathBuf>, dir: &Path, as_json: bool) -> Result<Exit> {
    let Manifest { name, version, world, .. } = Manifest::read(component)?;
    let out = out.unwrap_or_else(|| dir.join(format!("{name}.wasm")));
    wave_toolkit::write_component(&out, component)?;
    let (size, digest) = (component.len().div_ceil(1000), Digest::of(component));
    if as_json {
        return print_json(&json!({
            "name": name,
            "version": version,
            "world": world,
            "path": out.to_string_lossy(),
            "bytes": component.len(),
            "digest": digest.to_string(),
        }));
    }
    print_line(format!("Wrote {}: {world} {name} {version}, {size} kB", out.display()))?;
    print_line(digest.to_string())?;
    Ok(Exit::Success)
}
