//! Reads and writes components, and adds a manifest to one made in any language.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wave_sandbox::{Grants, Interfaces, MAX_COMPONENT_BYTES, Manifest, Plugin, Sandbox, World};

use crate::{Error, Result, Source};

/// A manifest as an author writes it.
#[derive(Serialize, Deserialize)]
struct Written {
    name: String,
    version: Version,
    #[serde(default)]
    description: String,
    world: World,
    contract: Option<Version>,
    settings: Option<Value>,
    /// It refuses unknown fields itself, and leaves out empty ones.
    #[serde(default, serialize_with = "as_null")]
    grants: Grants,
}

fn as_null<S: serde::Serializer>(_: &Grants, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_none()
}

/// Returns the component or core module at `path` as a plugin with this manifest.
pub fn pack(path: &Path, manifest: &Source) -> Result<Vec<u8>> {
    let Written { name, version, description, world, contract, settings, grants } =
        manifest.parse()?;
    let contract = contract.unwrap_or_else(|| world.contract());
    let no_settings = || json!({"type": "object", "additionalProperties": false});
    let settings = settings.unwrap_or_else(no_settings);
    let complete = Manifest { name, version, description, world, contract, settings, grants };
    complete.check().map_err(|error| manifest.invalid(error.to_string()))?;
    complete
        .check_schema()
        .map_err(|problem| manifest.invalid(format!("`settings`: {problem}")))?;

    let packed = wave_sandbox::pack(&read_component(path)?, &complete);
    let packed = packed.map_err(Error::load(path.display()))?;
    let exports = Interfaces::of(&packed).map_err(Error::load(path.display()))?.exports;
    match exports.contains(&world.interface()) {
        true => Ok(packed),
        false => Err(Error::WrongWorld(world.interface())),
    }
}

/// Loads the component at `path`, or else the built-in plugin of that name.
pub fn load(sandbox: &Sandbox, path: &Path) -> Result<Plugin> {
    let built_in = path.to_str().and_then(wave_plugins::component).filter(|_| !path.is_file());
    let plugin = match built_in {
        Some(component) => sandbox.load(component),
        None => sandbox.load(read_component(path)?),
    };
    plugin.map_err(Error::load(path.display()))
}

/// Reads a file, or just enough of a huge one for the sandbox to refuse it.
pub(crate) fn read_component(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let limit = MAX_COMPONENT_BYTES as u64 + 1;
    let read = File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes));
    read.map_err(Error::io("read", path))?;
    Ok(bytes)
}

/// Replaces the file at `path` in one step, and makes its folder if need be.
pub fn write_component(path: &Path, component: &[u8]) -> Result<()> {
    let write = || {
        let dir = path.parent().unwrap_or(path);
        fs::create_dir_all(dir)?;
        let readable = Permissions::from_mode(0o666);
        let mut file = tempfile::Builder::new().permissions(readable).tempfile_in(dir)?;
        file.write_all(component)?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(Error::io("write", path))
}
