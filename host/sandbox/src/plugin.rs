//! Loads components, and compiles each at most once.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use etcetera::BaseStrategy;
use wasmtime::component::{Component, ComponentExportIndex, InstancePre, Linker};

use crate::cache::Cache;
use crate::engine::ENGINE;
use crate::fault::printable;
use crate::imports::{self, Host};
use crate::{Cause, Digest, Fault, FileRead, Limits, LoadError, Manifest, wasi};

/// Where compiled plugins are kept, and the limits that they run under. It is free to make.
#[derive(Clone, Debug)]
pub struct Sandbox {
    cache_dir: Option<PathBuf>,
    limits: Limits,
}

impl Sandbox {
    /// Caches in `wave/plugins` under `$XDG_CACHE_HOME` or `~/.cache`.
    pub fn for_user() -> Self {
        let home = etcetera::choose_base_strategy().ok();
        let cache_dir = home.map(|home| home.cache_dir().join("wave/plugins"));
        Self { cache_dir, limits: Limits::default() }
    }

    /// Caches in `dir`, which must not be a folder that agents are given.
    pub fn with_cache(dir: impl Into<PathBuf>) -> Self {
        Self { cache_dir: Some(dir.into()), limits: Limits::default() }
    }

    /// The folder of the compiled plugins. Any file in it may be deleted at any time.
    pub fn cache_dir(&self) -> Option<&Path> {
        self.cache_dir.as_deref()
    }

    /// Replaces the default limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Reads a component's manifest. Hashing and compiling wait until they are needed.
    pub fn load(&self, component: impl Into<Cow<'static, [u8]>>) -> Result<Plugin, LoadError> {
        self.plugin(component.into(), OnceLock::new())
    }

    /// [`load`](Self::load) for a component inside this program, whose digest its build worked out.
    pub fn load_embedded(
        &self,
        component: &'static [u8],
        digest: Digest,
    ) -> Result<Plugin, LoadError> {
        self.plugin(component.into(), digest.into())
    }

    fn plugin(
        &self,
        source: Cow<'static, [u8]>,
        digest: OnceLock<Digest>,
    ) -> Result<Plugin, LoadError> {
        let manifest = Manifest::read(&source)?;
        let (sandbox, linked) = (self.clone(), OnceLock::new());
        let loaded = Arc::new(Loaded { sandbox, source, manifest, digest, linked });
        Ok(Plugin { loaded, files: Arc::default(), seed: 0 })
    }

    fn cache(&self) -> Option<Cache<'_>> {
        let dir = self.cache_dir.as_deref()?;
        self.tolerate(Cache::open(dir))
    }

    /// A cache that does not work only costs time.
    fn tolerate<T>(&self, result: std::io::Result<T>) -> Option<T> {
        let dir = self.cache_dir.as_deref()?.display();
        result.inspect_err(|error| tracing::warn!("cannot cache plugins in {dir}: {error}")).ok()
    }
}

/// A loaded plugin. Clones share its compiled code, and can be called from any thread.
#[derive(Clone)]
pub struct Plugin {
    loaded: Arc<Loaded>,
    pub(crate) files: Arc<[FileRead]>,
    pub(crate) seed: u32,
}

struct Loaded {
    sandbox: Sandbox,
    source: Cow<'static, [u8]>,
    manifest: Manifest,
    digest: OnceLock<Digest>,
    linked: OnceLock<Result<Linked, Cause>>,
}

/// Compiled code with its imports resolved.
pub(crate) struct Linked {
    pub(crate) template: InstancePre<Host>,
    /// The interface of the plugin's world.
    pub(crate) interface: ComponentExportIndex,
}

impl Plugin {
    /// What the plugin says about itself.
    pub fn manifest(&self) -> &Manifest {
        &self.loaded.manifest
    }

    /// The digest of its code and manifest.
    pub fn digest(&self) -> &Digest {
        self.loaded.digest.get_or_init(|| Digest::of(&self.loaded.source))
    }

    /// The component.
    pub fn bytes(&self) -> &[u8] {
        &self.loaded.source
    }

    /// The same plugin, which finds these files in place of the workspace's. Grants still apply.
    #[must_use]
    pub fn with_files(&self, files: impl IntoIterator<Item = FileRead>) -> Self {
        Self { files: files.into_iter().collect(), ..self.clone() }
    }

    /// The same plugin under another WASI clock and random stream. A run's seed is always 0.
    #[must_use]
    pub fn with_seed(&self, seed: u32) -> Self {
        Self { seed, ..self.clone() }
    }

    /// Compiles now instead of at the first call.
    pub fn compile(&self) -> Result<(), Fault> {
        self.linked().map(drop).map_err(|cause| self.fault(cause))
    }

    pub(crate) fn limits(&self) -> Limits {
        self.loaded.sandbox.limits
    }

    pub(crate) fn fault(&self, cause: Cause) -> Fault {
        let Manifest { name, version, .. } = self.manifest();
        let (plugin, version, digest) = (name.clone(), version.to_string(), self.digest().clone());
        Fault { plugin, version, digest, cause }
    }

    pub(crate) fn linked(&self) -> Result<&Linked, Cause> {
        self.loaded
            .linked
            .get_or_init(|| self.link().map_err(unusable))
            .as_ref()
            .map_err(Cause::clone)
    }

    fn link(&self) -> wasmtime::Result<Linked> {
        let component = self.component()?;
        let name = self.manifest().world.interface();
        let Some(interface) = component.get_export_index(None, name.as_str()) else {
            wasmtime::bail!("it does not export `{name}`");
        };
        let mut linker = Linker::new(&ENGINE);
        imports::define(&mut linker)?;
        wasi::define(&mut linker, &component)?;
        Ok(Linked { template: linker.instantiate_pre(&component)?, interface })
    }

    fn component(&self) -> wasmtime::Result<Component> {
        let Loaded { sandbox, source, .. } = &*self.loaded;
        let Some(cache) = sandbox.cache() else {
            return Component::from_binary(&ENGINE, source);
        };
        let digest = self.digest();
        if let Some(component) = cache.compiled(digest) {
            return Ok(component);
        }
        let lock = sandbox.tolerate(cache.lock(digest));
        // Whoever held the lock has probably done the work.
        if let Some(component) = cache.compiled(digest) {
            return Ok(component);
        }
        tracing::debug!("compiling plugin {}", self.manifest().name);
        let component = Component::from_binary(&ENGINE, source)?;
        if lock.is_some() {
            sandbox.tolerate(cache.keep_compiled(digest, &component));
        }
        Ok(component)
    }
}

pub(crate) fn unusable(error: wasmtime::Error) -> Cause {
    Cause::Unusable(printable(&format!("{error:#}")))
}

impl fmt::Debug for Plugin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Manifest { name, version, .. } = self.manifest();
        write!(formatter, "Plugin({name} {version})")
    }
}
