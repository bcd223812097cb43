//! What the config asks of each pinned plugin, and whether the lockfile meets it.

use std::collections::BTreeMap;
use std::fmt::Display;

use semver::{Version, VersionReq};
use serde::Deserialize;
use wave_plan::{Config, Diagnostics, Place, PluginPin, Written};
use wave_sandbox::Grants;

use crate::{Key, LOCK_FILE, Lock, Locked, Signature, Source, grants};

/// A config's pins, checked.
#[derive(Clone, Debug, Default)]
pub struct Pins {
    /// By name.
    pub wanted: BTreeMap<String, Wanted>,
    /// Who must have signed a plugin that has no signers of its own.
    pub required_signers: Signers,
    /// Everyone whose key the config gives.
    pub known_signers: Signers,
}

/// One pin.
#[derive(Clone, Debug)]
pub struct Wanted {
    /// The name that its manifest must have.
    pub name: String,
    /// Where the config has it.
    pub place: Place,
    /// Where it comes from.
    pub source: Source,
    /// The versions that will do.
    pub version: Option<VersionReq>,
    /// What the config allows it. Nothing, if the key is left out.
    pub grants: Option<Grants>,
    /// Who must have signed it.
    pub signers: Signers,
    /// Whether it may take the place of the built-in plugin of its name.
    pub replaces_built_in: bool,
}

/// Public keys, by the names that the config gives them.
#[derive(Clone, Debug, Default)]
pub struct Signers(BTreeMap<String, Key>);

impl Pins {
    /// Reads `plugins.pins` and the signers, and reports every problem.
    pub fn read(config: &Config) -> Result<Self, Diagnostics> {
        let written = config.plugin_pins()?;
        let mut problems = Diagnostics::default();
        let key = |(name, key): (&String, &Written<String>)| {
            let hint = "paste the one line of the signer's .pub file";
            let key = parsed(key.value.parse(), &key.place, name, hint, &mut problems)?;
            Some((name.clone(), key))
        };
        let known_signers = Signers(written.signers.iter().filter_map(key).collect());
        let required_signers = known_signers.only(&written.required_signers);
        let pin = |(name, pin): (String, PluginPin)| {
            let signers =
                known_signers.only(&narrowed(&pin, &written.required_signers, &mut problems));
            Some((name.clone(), Wanted::read(name, pin, signers, &mut problems)?))
        };
        let wanted = written.pins.into_iter().filter_map(pin).collect();
        Ok(problems.guard(Self { wanted, required_signers, known_signers })?.0)
    }
}

/// A pin's own signers can narrow the required ones, but not add to them.
fn narrowed(pin: &PluginPin, required: &[String], problems: &mut Diagnostics) -> Vec<String> {
    let outsider = pin.signers.iter().find(|it| !required.is_empty() && !required.contains(it));
    if let Some(name) = outsider {
        let hint = "add them to `plugins.requireSigners`, or take them out of this pin";
        let message = format!("signer {name} is not one of those that `requireSigners` allows");
        problems.extend(pin.place.error("C10", &message, hint));
    }
    if pin.signers.is_empty() { required.into() } else { pin.signers.clone() }
}

impl Wanted {
    fn read(
        name: String,
        pin: PluginPin,
        signers: Signers,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        let what = format!("plugin {name}");
        let version = pin.version.and_then(|Written { value, place }| {
            let hint = "write a requirement such as `^1.2`, `=1.2.3` or `>=1, <3`";
            parsed(value.parse(), &place, &what, hint, problems)
        });
        let grants = pin.grants.and_then(|Written { value, place }| {
            let hint = "write lists, as in { \"read\": [\"CODEOWNERS\"] }";
            parsed(Grants::deserialize(value), &place, &what, hint, problems)
        });
        let hint = "write a path, https://<host>/<file> or oci://<registry>/<name>";
        let source = parsed(pin.source.value.parse(), &pin.source.place, &what, hint, problems)?;
        let PluginPin { place, replaces_built_in, .. } = pin;
        Some(Self { name, place, source, version, grants, signers, replaces_built_in })
    }

    /// Whether the requirement allows this version.
    pub fn allows(&self, version: &Version) -> bool {
        self.version.as_ref().is_none_or(|requirement| requirement.matches(version))
    }

    /// What it is allowed at run time: what the config lists and the lockfile approves.
    pub fn granted(&self, locked: &Locked) -> Grants {
        self.grants.as_ref().map(|it| grants::common(it, &locked.grants)).unwrap_or_default()
    }

    /// Its entry in the lockfile, or else why that will not do, to follow the plugin's name.
    pub fn locked<'l>(&self, lock: &'l Lock) -> Result<&'l Locked, String> {
        let locked = lock.plugins.get(&self.name).ok_or(format!("is not in {LOCK_FILE}"))?;
        if locked.source != self.source {
            return Err(format!("is locked to another source, {}", locked.source));
        }
        if !self.allows(&locked.version) {
            return Err(format!("is locked to {}, which its `version` rules out", locked.version));
        }
        if let Some(more) = self.grants.as_ref().and_then(|it| grants::beyond(it, &locked.grants)) {
            let more = grants::phrases(&more).join(" and ");
            return Err(format!("is granted more than {LOCK_FILE} approves: to {more}"));
        }
        self.signers.admit(locked.signature.as_ref()).map(|()| locked)
    }
}

impl Signers {
    /// Passes if nobody is required, or the signature claims to be from one of them. The error
    /// follows the plugin's name.
    pub fn admit(&self, signature: Option<&Signature>) -> Result<(), String> {
        let key = signature.map(Signature::key);
        if self.0.is_empty() || self.0.values().any(|known| Some(known) == key.as_ref()) {
            return Ok(());
        }
        let names = self.0.keys().map(String::as_str).collect::<Vec<_>>().join(" or ");
        Err(match key {
            Some(key) => {
                format!("must be signed by {names}, but is signed by {}", key.fingerprint())
            }
            None => format!("must be signed by {names}, but is not signed"),
        })
    }

    /// The signer's fingerprint, after their name if they are one of these.
    pub fn describe(&self, signature: &Signature) -> String {
        let key = signature.key();
        match self.0.iter().find(|(_, known)| **known == key) {
            Some((name, _)) => format!("{name} ({})", key.fingerprint()),
            None => key.fingerprint(),
        }
    }

    /// The key that goes by this name.
    pub fn get(&self, name: &str) -> Option<&Key> {
        self.0.get(name)
    }

    fn only(&self, names: &[String]) -> Self {
        let mut keys = self.0.clone();
        keys.retain(|name, _| names.contains(name));
        Self(keys)
    }
}

fn parsed<T>(
    result: Result<T, impl Display>,
    place: &Place,
    what: &str,
    hint: &str,
    problems: &mut Diagnostics,
) -> Option<T> {
    let report = |error| problems.extend(place.error("C1", &format!("{what}: {error}"), hint));
    result.map_err(report).ok()
}
