//! Publishing a component that is known to load.

use std::path::Path;

use anyhow::{Context, Result};
use wave_registry::{Published, Signature, Source};
use wave_sandbox::Plugin;

use super::{Activity, Operator, naming};
use crate::Repo;

/// Compiles the component in `file`, signs it if there is a key, and publishes it.
pub fn publish(
    repo: &Repo,
    file: &Path,
    destination: &Source,
    key_file: Option<&Path>,
    operator: &dyn Operator,
) -> Result<(Plugin, Published)> {
    let component = wave_registry::read_component(file)?;
    let plugin = repo.sandbox.load(component.clone());
    let plugin = plugin.with_context(|| format!("cannot publish {}", file.display()))?;
    let manifest = plugin.manifest();
    operator.during(Activity::Compiling(&manifest.name), || plugin.compile())?;
    let push = || -> Result<_> {
        let signature = key_file.map(|key| Signature::make(key, &component)).transpose()?;
        let push = || wave_registry::publish(destination, manifest, &component, signature.as_ref());
        Ok(operator.during(Activity::Contacting(destination), push)?)
    };
    let published = naming(&manifest.name, push())?;
    Ok((plugin, published))
}
