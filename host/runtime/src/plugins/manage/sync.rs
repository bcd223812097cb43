//! Bringing the lockfile and this machine into line with the config, and checking that they are.

use anyhow::{Result, anyhow, bail, ensure};
use semver::VersionReq;
use serde::Serialize;
use wave_registry::{Error, LOCK_FILE, Locked, Release, Source, Wanted, exactly, grants};
use wave_sandbox::{Digest, Grants, Plugin};

use super::{Activity, Change, Manager, Shelf, naming};
use crate::plugins::Catalog;
use crate::plugins::catalog::synced;

/// What checking one plugin found.
#[derive(Clone, Debug, Serialize)]
pub struct Verified {
    /// The plugin.
    pub name: String,
    /// Its entry in the lockfile.
    pub locked: Option<Locked>,
    /// What is wrong, if anything.
    pub problem: Option<String>,
}

impl Manager<'_> {
    /// Fetches what is locked, and locks what is not. With `locked`, the files must not change.
    pub fn sync(mut self, locked: bool) -> Result<Vec<Change>> {
        let pins = self.pins()?.wanted;
        let unpinned = self.edit.lock.plugins.extract_if(.., |name, _| !pins.contains_key(name));
        let unpinned: Vec<_> = unpinned.collect();
        if locked {
            let hint = format!("run {} without `--locked`", self.command("sync"));
            if let Some((name, _)) = unpinned.first() {
                bail!("plugin {name} is in {LOCK_FILE}, but not in the config; {hint}");
            }
            for (name, wanted) in &pins {
                let outdated =
                    |why| wanted.place.error("C10", &format!("plugin {name} {why}"), &hint);
                wanted.locked(&self.edit.lock).map_err(outdated)?;
            }
        }
        let mut changes = Vec::new();
        for (name, wanted) in &pins {
            let change = match wanted.locked(&self.edit.lock) {
                Ok(locked) => self.restore(wanted, locked),
                Err(_) => self.relock(wanted),
            };
            changes.push(naming(name, change)?);
        }
        changes.extend(unpinned.into_iter().map(|(name, before)| {
            let (before, granted) = (Some(before), Grants::default());
            Change { name, before, after: None, granted, newly_synced: false }
        }));
        self.save(changes)
    }

    /// Moves these plugins, or all of them, to the newest build that their pins allow.
    pub fn update(mut self, names: &[String]) -> Result<Vec<Change>> {
        let pins: Vec<_> = match names {
            [] => self.pins()?.wanted.into_values().collect(),
            _ => names.iter().map(|name| self.wanted(name)).collect::<Result<_>>()?,
        };
        let mut changes = Vec::new();
        for wanted in &pins {
            let release = self.newest(wanted, wanted.version.as_ref());
            let change = release.and_then(|release| self.accept(wanted, release));
            changes.push(naming(&wanted.name, change)?);
        }
        self.save(changes)
    }

    /// Hashes every stored component and file source again, with no network, and changes nothing.
    pub fn verify(self) -> Result<Vec<Verified>> {
        let (pins, lock) = (self.pins()?.wanted, &self.edit.lock);
        let verify = |wanted: &Wanted| -> Result<()> {
            let remedy = self.command("sync");
            let (locked, _) = synced(wanted, lock, &self.store)
                .map_err(|why| anyhow!("it {why}; run {remedy}"))?;
            let stored = self.store.component(&locked.digest);
            self.as_locked(locked, stored.map_err(|error| anyhow!("{error}; run {remedy}"))?)?;
            if matches!(locked.source, Source::File(_)) {
                self.fetch(&wanted.name, locked)?;
            }
            Ok(())
        };
        let verified = |name: &String, problem| Verified {
            name: name.clone(),
            locked: lock.plugins.get(name).cloned(),
            problem,
        };
        let problem = |wanted| verify(wanted).err().map(|error| format!("{error:#}"));
        let mut found: Vec<_> = pins.iter().map(|(name, it)| verified(name, problem(it))).collect();
        found.extend(lock.plugins.keys().filter(|name| !pins.contains_key(*name)).map(|name| {
            verified(name, Some(format!("it is not in the config; run {}", self.command("sync"))))
        }));
        if self.shelf == Shelf::Repository && found.iter().all(|it| it.problem.is_none()) {
            for level in self.saved.levels()? {
                Catalog::load(self.repo, &self.saved, &level.choice)?;
            }
        }
        Ok(found)
    }

    /// Puts the locked build on this machine. A file is read even if the store has it, since a
    /// clone would have nothing else.
    fn restore(&self, wanted: &Wanted, locked: &Locked) -> Result<Change> {
        let name = wanted.name.clone();
        let stored = self.store.component(&locked.digest).ok();
        let newly_synced = stored.is_none() || self.store.synced(&name, locked).is_none();
        let component = stored.filter(|_| !matches!(locked.source, Source::File(_)));
        let component = component.map_or_else(|| self.fetch(&name, locked), Ok)?;
        let plugin = self.as_locked(locked, component.clone())?;
        self.check_fit(wanted, &plugin)?;
        self.store.put(locked, plugin.manifest(), &component)?;
        let (entry, granted) = (Some(locked.clone()), wanted.granted(locked));
        Ok(Change { name, before: entry.clone(), after: entry, granted, newly_synced })
    }

    /// Locks a pin that is new or has been edited. It keeps its build, if that will still do.
    fn relock(&mut self, wanted: &Wanted) -> Result<Change> {
        let kept = self.edit.lock.plugins.get(&wanted.name);
        let kept = kept.filter(|it| it.source == wanted.source && wanted.allows(&it.version));
        let requirement = kept.map(|it| exactly(&it.version)).or(wanted.version.clone());
        let release = self.newest(wanted, requirement.as_ref())?;
        ensure!(
            kept.is_none_or(|kept| kept.digest == Digest::of(&release.component)),
            "{} has changed since it was locked; {} takes the new build",
            wanted.source,
            self.command(&format!("update {}", wanted.name))
        );
        self.accept(wanted, release)
    }

    fn newest(&self, wanted: &Wanted, requirement: Option<&VersionReq>) -> Result<Release> {
        let fetch = || wanted.source.newest(requirement, self.saved.root(), &self.on_progress());
        Ok(self.operator.during(Activity::Contacting(&wanted.source), fetch)?)
    }

    fn fetch(&self, name: &str, locked: &Locked) -> Result<Vec<u8>> {
        let fetch = || locked.fetch(self.saved.root(), &self.on_progress());
        self.operator.during(Activity::Contacting(&locked.source), fetch).map_err(|error| {
            match error {
                Error::Changed { .. } if !matches!(locked.source, Source::Oci(_)) => {
                    let update = self.command(&format!("update {name}"));
                    anyhow!("{error}; if it was meant to change, run {update}")
                }
                _ => error.into(),
            }
        })
    }

    /// Loads a component that has the locked digest, if the rest of its entry is true of it.
    fn as_locked(&self, locked: &Locked, component: Vec<u8>) -> Result<Plugin> {
        locked.signature.iter().try_for_each(|signature| signature.check(&component))?;
        let plugin = self.repo.sandbox.load(component)?;
        let manifest = plugin.manifest();
        let untrue = [
            ("version", manifest.version != locked.version),
            ("world", manifest.world != locked.world),
            ("grants", grants::beyond(&locked.grants, &manifest.grants).is_some()),
        ];
        if let Some((key, _)) = untrue.iter().find(|(_, is_untrue)| *is_untrue) {
            let update = self.command(&format!("update {}", manifest.name));
            bail!("{LOCK_FILE} is wrong about its {key}; restore that file, or run {update}");
        }
        Ok(plugin)
    }
}
