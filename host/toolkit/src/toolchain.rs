//! Compiles a Rust plugin so that nothing about this machine gets into it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde::Deserialize;
use wave_sandbox::{LoadError, Manifest};

use crate::package::read_component;
use crate::{Error, Result};

const TARGET: &str = "wasm32-unknown-unknown";
const PROFILE: &str = "plugin";
/// Lets a crate do without a `[profile.plugin]`.
const DEFAULT_PROFILE: &str = "--config=profile.plugin.inherits='release'";
/// The Cargo and Rust variables that say where things are, and not how they are compiled.
const KEPT_VARIABLES: [&str; 7] = [
    "CARGO_HOME",
    "CARGO_HTTP_",
    "CARGO_NET_",
    "CARGO_REGISTR",
    "CARGO_TARGET_DIR",
    "CARGO_TERM_",
    "RUSTUP_",
];

/// A Rust compiler with the WebAssembly target, and the folder that it is used in.
#[derive(Debug)]
pub struct Toolchain {
    bin: PathBuf,
    dir: PathBuf,
    version: String,
    workspace: Workspace,
}

/// The parts of `cargo metadata` that are used.
#[derive(Debug, Default, Deserialize)]
struct Workspace {
    target_directory: PathBuf,
    packages: Vec<Package>,
}

#[derive(Debug, Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    targets: Vec<Target>,
}

#[derive(Debug, Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

impl Toolchain {
    /// Uses the tools in `bin`, or else those on `PATH`, for the crate or workspace in `dir`.
    pub fn find(bin: Option<&Path>, dir: &Path) -> Result<Self> {
        if !dir.join("Cargo.toml").is_file() {
            return Err(Error::NoCrate(dir.into()));
        }
        let resolve = |path: &Path| path.canonicalize().map_err(Error::io("find", path));
        let (bin, dir) = (bin.map(resolve).transpose()?.unwrap_or_default(), resolve(dir)?);
        let mut found = Self { bin, dir, version: String::new(), workspace: Workspace::default() };
        found.version = found.ask_rustc(&["--version"])?;
        found.require_target()?;
        let metadata = found.cargo(&["metadata", "--no-deps", "--format-version=1"], &[])?;
        found.workspace = serde_json::from_slice(&metadata).map_err(|error| Error::Invalid {
            name: "cargo metadata".into(),
            problem: error.to_string(),
        })?;
        Ok(found)
    }

    /// What `rustc --version` prints. Another compiler gives other bytes.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// Builds the crate in this toolchain's folder: once for its manifest, and once for its code,
    /// which so carries nothing of the schema generator.
    pub fn build(&self) -> Result<Vec<u8>> {
        let is_here = |package: &&Package| package.manifest_path.parent() == Some(&self.dir);
        let package = self.workspace.packages.iter().find(is_here);
        let name = &package.ok_or_else(|| Error::NoCrate(self.dir.clone()))?.name;
        // Only a registry that has been fetched from can be left out of paths.
        self.cargo(&["fetch", "--target", TARGET], &[])?;
        let describer = self.compile(name, &["--", "--cfg=wave_manifest", "--cap-lints=allow"])?;
        let manifest = Manifest::described_by(&describer).map_err(|error| match error {
            LoadError::NoManifest => Error::NoExport(name.clone()),
            error => Error::load(name)(error),
        })?;
        self.build_package(name, &manifest, &[])
    }

    /// Builds a package of the workspace whose manifest is known, with further flags for Cargo.
    pub fn build_package(
        &self,
        name: &str,
        manifest: &Manifest,
        flags: &[&str],
    ) -> Result<Vec<u8>> {
        wave_sandbox::pack(&self.compile(name, flags)?, manifest).map_err(Error::load(name))
    }

    fn compile(&self, package: &str, flags: &[&str]) -> Result<Vec<u8>> {
        let packages = self.workspace.packages.iter().filter(|it| it.name == package);
        let is_library = |target: &&Target| target.kind.iter().any(|kind| kind.ends_with("lib"));
        let library = packages.flat_map(|it| &it.targets).find(is_library);
        let library = library.ok_or_else(|| Error::NoCrate(self.dir.clone()))?;

        // A folder of its own, so that these flags do not undo the author's other builds.
        let target_dir = self.workspace.target_directory.join("plugins");
        let place = format!("--target-dir={}", target_dir.display());
        let what = ["rustc", "--lib", "--crate-type=cdylib", "--package", package];
        let how = ["--target", TARGET, "--profile", PROFILE, DEFAULT_PROFILE, &place];
        self.cargo(&[&what[..], &how, flags].concat(), &remappings())?;
        read_component(&target_dir.join(format!("{TARGET}/{PROFILE}/{}.wasm", library.name)))
    }

    fn require_target(&self) -> Result<()> {
        if Path::new(&self.ask_rustc(&["--print=target-libdir", "--target", TARGET])?).is_dir() {
            return Ok(());
        }
        let sysroot = PathBuf::from(self.ask_rustc(&["--print=sysroot"])?);
        let command = if sysroot.join("conda-meta").is_dir() {
            let release = self.version.split(' ').nth(1).unwrap_or_default();
            let prefix = sysroot.display();
            format!("conda install -p '{prefix}' -c conda-forge rust-std-{TARGET}={release}")
        } else if sysroot.parent().is_some_and(|parent| parent.ends_with("toolchains")) {
            let toolchain = sysroot.file_name().unwrap_or_default().display();
            format!("rustup target add {TARGET} --toolchain {toolchain}")
        } else {
            format!("rustup target add {TARGET}")
        };
        Err(Error::NoTarget { compiler: self.version.clone(), command })
    }

    fn ask_rustc(&self, args: &[&str]) -> Result<String> {
        let path = self.bin.join("rustc");
        let output = Command::new(&path).args(args).current_dir(&self.dir).output();
        let output = output.and_then(|output| match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).trim().into()),
            false => Err(std::io::Error::other(String::from_utf8_lossy(&output.stderr).trim())),
        });
        output.map_err(|source| Error::NoRust { path, source })
    }

    /// Returns Cargo's output. Its progress and the compiler's messages go to the user.
    fn cargo(&self, args: &[&str], rust_flags: &[String]) -> Result<Vec<u8>> {
        let path = self.bin.join("cargo");
        let mut cargo = Command::new(&path);
        for (name, _) in env::vars_os().filter(|(name, _)| shapes_builds(&name.to_string_lossy())) {
            cargo.env_remove(name);
        }
        cargo.args(args).current_dir(&self.dir).stderr(Stdio::inherit());
        cargo.env("RUSTC", self.bin.join("rustc"));
        cargo.env("CARGO_ENCODED_RUSTFLAGS", rust_flags.join("\x1f"));
        let output = cargo.output().map_err(|source| Error::NoRust { path, source })?;
        match output.status.success() {
            true => Ok(output.stdout),
            false => Err(Error::Cargo { command: args[0].into(), dir: self.dir.clone() }),
        }
    }
}

/// Panic messages hold source paths. The workspace's own are relative, but a dependency's start in
/// the user's home, in a folder named after the registry's mirror.
fn remappings() -> Vec<String> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo"))).unwrap_or_default();
    let registries = fs::read_dir(home.join("registry/src")).into_iter().flatten().flatten();
    registries.map(|it| format!("--remap-path-prefix={}=registry", it.path().display())).collect()
}

fn shapes_builds(variable: &str) -> bool {
    (variable.starts_with("CARGO") || variable.starts_with("RUST"))
        && !KEPT_VARIABLES.iter().any(|kept| variable.starts_with(kept))
}
