//! Compiles a plugin so that nothing about this machine gets into it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

/// Any other compiler gives other bytes.
const RUST_VERSION: &str = "1.96.0";
const TARGET: &str = "wasm32-unknown-unknown";
const PROFILE: &str = "plugin";
/// The Cargo and Rust variables that say where things are, and not how they are compiled.
const KEPT_VARIABLES: [&str; 6] =
    ["CARGO_HOME", "CARGO_HTTP_", "CARGO_NET_", "CARGO_REGISTR", "CARGO_TERM_", "RUSTUP_"];

pub(crate) struct Toolchain {
    cargo: PathBuf,
    rustc: PathBuf,
    root: PathBuf,
    flags: Vec<String>,
}

impl Toolchain {
    /// Uses the tools in `dir`, or else those on `PATH`, for the workspace at `root`.
    pub(crate) fn find(dir: Option<&Path>, root: &Path) -> Result<Self> {
        let dir = dir.map(std::path::absolute).transpose()?.unwrap_or_default();
        let (cargo, rustc) = (dir.join("cargo"), dir.join("rustc"));
        let ask = |args: &[&str]| -> Result<String> {
            let output = Command::new(&rustc).args(args).output();
            let output = output.with_context(|| format!("cannot run {}", rustc.display()))?;
            Ok(String::from_utf8(output.stdout)?.trim().into())
        };
        let version = ask(&["--version"])?;
        let has_target = Path::new(&ask(&["--print=target-libdir", "--target", TARGET])?).is_dir();
        ensure!(
            version.starts_with(&format!("rustc {RUST_VERSION} ")) && has_target,
            "the plugins need Rust {RUST_VERSION} with the {TARGET} target (found {version}); \
             put it on PATH, or name its bin folder in WAVE_PLUGIN_TOOLCHAIN"
        );
        Ok(Self { cargo, rustc, root: root.into(), flags: remappings(root)? })
    }

    /// Returns the package's core module.
    pub(crate) fn compile(&self, package: &str) -> Result<Vec<u8>> {
        let target_dir = self.root.join("target/plugins");
        let mut cargo = Command::new(&self.cargo);
        for (name, _) in env::vars_os().filter(|(name, _)| shapes_builds(&name.to_string_lossy())) {
            cargo.env_remove(name);
        }
        cargo
            .current_dir(&self.root)
            .env("RUSTC", &self.rustc)
            .env("CARGO_ENCODED_RUSTFLAGS", self.flags.join("\x1f"))
            .args(["rustc", "--quiet", "--locked", "--crate-type=cdylib", "--package", package])
            .args(["--target", TARGET, "--profile", PROFILE, "--target-dir"])
            .arg(&target_dir);
        ensure!(
            cargo.status().context("cannot run cargo")?.success(),
            "{package} does not compile"
        );
        let module = format!("{TARGET}/{PROFILE}/{}.wasm", package.replace('-', "_"));
        Ok(fs::read(target_dir.join(module))?)
    }
}

fn shapes_builds(variable: &str) -> bool {
    (variable.starts_with("CARGO") || variable.starts_with("RUST"))
        && !KEPT_VARIABLES.iter().any(|kept| variable.starts_with(kept))
}

/// Panic messages hold source paths. A registry's folder is named after the mirror that it came from.
fn remappings(root: &Path) -> Result<Vec<String>> {
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let cargo_home = cargo_home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    let registries = cargo_home.context("cannot find Cargo's home")?.join("registry/src");
    let remap = |from: &Path, to| format!("--remap-path-prefix={}={to}", from.display());
    let mut flags = vec![remap(root, "wave")];
    for registry in fs::read_dir(&registries).context("cannot list Cargo's registries")? {
        flags.push(remap(&registry?.path(), "registry"));
    }
    Ok(flags)
}
