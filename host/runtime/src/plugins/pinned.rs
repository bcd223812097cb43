//! Opening the builds that a run is fixed to, whatever has happened to the config since.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde_json::Value;
use wave_engine::{Pin, PluginSet};
use wave_registry::{Lock, Locked, Source, Store};
use wave_sandbox::executor::{self, LaunchPlan};
use wave_sandbox::{Access, Digest, Grants, Plugin};

use crate::repo::STATE_DIR;
use crate::{Repo, files};

/// A pinned plugin, ready to be called.
pub struct Pinned {
    /// The build.
    pub plugin: Plugin,
    /// What it is allowed.
    pub access: Access,
}

impl Pinned {
    /// Finds the build that has the pin's digest.
    pub fn open(repo: &Repo, pin: &Pin) -> Result<Self> {
        let opened = || -> Result<Self> {
            let approved = Grants::deserialize(&pin.grants)?;
            let access = Access { approved, workspace: repo.root().into() };
            let plugin = built_in(repo, &pin.name).transpose()?;
            let wanted = digest(&pin.digest)?;
            let plugin = plugin.filter(|it| *it.digest() == wanted);
            Ok(Self { plugin: plugin.map_or_else(|| by_digest(repo, &pin.digest), Ok)?, access })
        };
        opened().with_context(|| cannot_load(pin))
    }
}

/// The plugin of this name that `wave` carries. It need not be hashed, as the build did that.
pub(crate) fn built_in(repo: &Repo, name: &str) -> Option<Result<Plugin>> {
    let (component, known) = wave_plugins::component(name).zip(wave_plugins::digest(name))?;
    Some(digest(known).and_then(|digest| Ok(repo.sandbox.load_embedded(component, digest)?)))
}

/// The plugin with this digest: one that a run has kept, the user has synced or `wave` has built in.
pub(crate) fn by_digest(repo: &Repo, text: &str) -> Result<Plugin> {
    let digest = digest(text)?;
    if let Some(plugin) = repo.on_trial.iter().find(|it| *it.digest() == digest) {
        return Ok(plugin.clone());
    }
    let kept = fs::read(kept(repo, &digest)).ok().and_then(|it| with_digest(repo, it, &digest));
    kept.map_or_else(|| Ok(repo.sandbox.load(original(&digest)?)?), Ok)
}

/// Copies a run's plugins into the state folder, where they outlast an update of the pins, a
/// cleared store and an upgrade of `wave`.
pub(crate) fn keep(repo: &Repo, plugins: &PluginSet) -> Result<()> {
    let lock = Lock::read(repo.root()).unwrap_or_default();
    let pins = plugins.severity_policies.iter().chain([&plugins.router]);
    for pin in pins.chain(&plugins.guards).chain(&plugins.gates).chain(plugins.executors.values()) {
        let digest = digest(&pin.digest)?;
        if lock.plugins.get(&pin.name).is_some_and(|it| it.digest == digest && is_rebuilt(repo, it))
        {
            let name = &pin.name;
            tracing::warn!(
                "the file of plugin {name} has changed, and this run uses the locked build; \
                 `wave plugin update {name}` takes the new one"
            );
        }
        let path = kept(repo, &digest);
        if !fs::read(&path).is_ok_and(|kept| Digest::of(&kept) == digest) {
            files::replace(&path, original(&digest).with_context(|| cannot_load(pin))?)?;
        }
    }
    Ok(())
}

fn is_rebuilt(repo: &Repo, locked: &Locked) -> bool {
    let Source::File(path) = &locked.source else { return false };
    files::sha256(&repo.path(path)).is_some_and(|found| found != locked.digest.hex())
}

fn original(digest: &Digest) -> Result<Vec<u8>> {
    Store::for_user().and_then(|store| store.component(digest)).or_else(|error| {
        let text = digest.to_string();
        let found =
            wave_plugins::ALL.iter().find(|(name, _)| wave_plugins::digest(name) == Some(&text));
        found
            .map(|(_, component)| component.to_vec())
            .ok_or_else(|| anyhow!("{error}; `wave plugin sync` fetches it again"))
    })
}

fn with_digest(repo: &Repo, component: Vec<u8>, digest: &Digest) -> Option<Plugin> {
    repo.sandbox.load(component).ok().filter(|plugin| plugin.digest() == digest)
}

fn digest(text: &str) -> Result<Digest> {
    text.parse().map_err(anyhow::Error::msg)
}

/// Where [`keep`] puts a build.
pub(crate) fn kept(repo: &Repo, digest: &Digest) -> PathBuf {
    repo.path(STATE_DIR).join("plugins").join(format!("sha256-{}.wasm", digest.hex()))
}

fn cannot_load(pin: &Pin) -> String {
    format!("cannot load plugin {} {}", pin.name, pin.version)
}

/// A run's executors. Each is loaded once, when it is first needed.
pub(crate) struct Executors {
    repo: Repo,
    plugins: BTreeMap<String, (Pin, OnceLock<Pinned>)>,
    are_guards_compiled: AtomicBool,
    /// The answers of [`Self::ask_once`].
    answers: Mutex<HashMap<String, bool>>,
}

impl Executors {
    pub(crate) fn new(repo: &Repo, plugins: &PluginSet) -> Self {
        let unloaded =
            plugins.executors.iter().map(|(id, pin)| (id.clone(), (pin.clone(), OnceLock::new())));
        Self {
            repo: repo.clone(),
            plugins: unloaded.collect(),
            are_guards_compiled: AtomicBool::default(),
            answers: Mutex::default(),
        }
    }

    /// Puts the native code of the run's guards where watchers find it.
    pub(crate) fn compile_guards(&self, guards: &[Pin]) -> Result<()> {
        if !self.are_guards_compiled.load(Ordering::Relaxed) {
            for pin in guards {
                Pinned::open(&self.repo, pin)?.plugin.compile()?;
            }
            self.are_guards_compiled.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Remembers what a trial launch has shown, for the many agents that are set up alike.
    pub(crate) fn ask_once(
        &self,
        question: &Value,
        ask: impl FnOnce() -> Result<bool>,
    ) -> Result<bool> {
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(match answers.entry(question.to_string()) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(unknown) => *unknown.insert(ask()?),
        })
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
