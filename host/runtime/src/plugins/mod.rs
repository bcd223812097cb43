//! Which plugins a run uses, and finding exactly those builds again.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use wave_engine::{Pin, PluginSet};
use wave_plan::Wave;
use wave_sandbox::executor::{self, LaunchPlan};
use wave_sandbox::{Access, Digest, Grants, Plugin, World};

use crate::repo::STATE_DIR;
use crate::{Repo, files};

/// The plugins that a workspace can choose from.
pub(crate) struct Catalog {
    plugins: Vec<Plugin>,
}

impl Catalog {
    pub(crate) fn load(repo: &Repo) -> Result<Self> {
        let embedded = wave_plugins::ALL.iter().map(|(_, component)| repo.sandbox.load(*component));
        Ok(Self { plugins: embedded.collect::<Result<_, _>>()? })
    }

    /// The JSON Schema of each executor's settings.
    pub(crate) fn executor_schemas(&self) -> BTreeMap<String, Value> {
        let manifests = self.serving(World::Executor).map(Plugin::manifest);
        manifests.map(|manifest| (manifest.name.clone(), manifest.settings.clone())).collect()
    }

    pub(crate) fn executor(&self, id: &str) -> Result<&Plugin> {
        self.serving(World::Executor).find(|plugin| plugin.manifest().name == id).ok_or_else(|| {
            let known: Vec<_> = self.executor_schemas().into_keys().collect();
            anyhow!("there is no executor {id:?}; there are {}", known.join(", "))
        })
    }

    /// The builds that this wave would run with.
    pub(crate) fn pin(&self, wave: &Wave) -> Result<PluginSet> {
        let mut executors = BTreeMap::new();
        for executor in wave.agents.iter().flat_map(|agent| &agent.execution.chain) {
            if !executors.contains_key(&executor.id) {
                executors.insert(executor.id.clone(), pin(self.executor(&executor.id)?));
            }
        }
        Ok(PluginSet {
            severity_policies: self.serving(World::SeverityPolicy).map(pin).collect(),
            router: self.serving(World::Router).map(pin).next().context("there is no router")?,
            executors,
        })
    }

    fn serving(&self, world: World) -> impl Iterator<Item = &Plugin> {
        self.plugins.iter().filter(move |plugin| plugin.manifest().world == world)
    }
}

/// Installing `wave` approves what its own plugins declare.
fn pin(plugin: &Plugin) -> Pin {
    let manifest = plugin.manifest();
    Pin {
        name: manifest.name.clone(),
        version: manifest.version.to_string(),
        digest: plugin.digest().to_string(),
        settings: json!({}),
        grants: json!(manifest.grants),
    }
}

/// A pinned plugin, ready to be called.
pub(crate) struct Pinned {
    pub(crate) plugin: Plugin,
    pub(crate) access: Access,
}

impl Pinned {
    pub(crate) fn open(repo: &Repo, pin: &Pin) -> Result<Self> {
        let opened = || -> Result<Self> {
            let approved = Grants::deserialize(&pin.grants)?;
            Ok(Self {
                plugin: find(repo, pin)?,
                access: Access { approved, workspace: repo.root().into() },
            })
        };
        opened().with_context(|| {
            format!("cannot load plugin {} {} ({})", pin.name, pin.version, pin.digest)
        })
    }
}

fn find(repo: &Repo, pin: &Pin) -> Result<Plugin> {
    let digest: Digest = pin.digest.parse().map_err(|error| anyhow!("{error}"))?;
    if let Some(component) = wave_plugins::component(&pin.name) {
        let plugin = repo.sandbox.load(component)?;
        if *plugin.digest() == digest {
            return Ok(plugin);
        }
    }
    let path = kept(repo, pin);
    let plugin = repo.sandbox.load(fs::read(&path).with_context(|| path.display().to_string())?)?;
    ensure!(*plugin.digest() == digest, "{} has been changed", path.display());
    Ok(plugin)
}

/// Copies a run's plugins into the state folder, where they outlast an upgrade of `wave`.
pub(crate) fn keep(repo: &Repo, plugins: &PluginSet) -> Result<()> {
    let pins = plugins.severity_policies.iter().chain([&plugins.router]);
    for pin in pins.chain(plugins.executors.values()) {
        if let Some(component) = wave_plugins::component(&pin.name) {
            files::replace(&kept(repo, pin), component)?;
        }
    }
    Ok(())
}

fn kept(repo: &Repo, pin: &Pin) -> PathBuf {
    repo.path(STATE_DIR).join("plugins").join(format!("{}.wasm", pin.digest.replace(':', "-")))
}

/// A run's executors. Each is loaded once, when it is first needed.
pub(crate) struct Executors {
    repo: Repo,
    plugins: BTreeMap<String, (Pin, OnceCell<Pinned>)>,
}

impl Executors {
    pub(crate) fn new(repo: &Repo, plugins: &PluginSet) -> Self {
        let unloaded =
            plugins.executors.iter().map(|(id, pin)| (id.clone(), (pin.clone(), OnceCell::new())));
        Self { repo: repo.clone(), plugins: unloaded.collect() }
    }

    /// Asks an executor how to start an agent. Its fault is a [`wave_sandbox::Fault`].
    pub(crate) fn launch(&self, id: &str, input: &executor::Input) -> Result<LaunchPlan> {
        let (pin, loaded) =
            self.plugins.get(id).with_context(|| format!("the run has no executor {id}"))?;
        let Pinned { plugin, access } = match loaded.get() {
            Some(pinned) => pinned,
            None => Pinned::open(&self.repo, pin).map(|pinned| loaded.get_or_init(|| pinned))?,
        };
        Ok(plugin.launch(input, access)?.value)
    }
}
