//! A [`World`] with a wave to run, and ways to make and pin plugins in it.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use ssh_key::private::Ed25519Keypair;
use ssh_key::{LineEnding, PrivateKey};
pub(super) use wave_plugins::testing::{EXECUTOR, ROUTER, SEVERITY};
use wave_sandbox::{Digest, Manifest};

pub(super) use crate::support::world::{Background, Run, STATE, World};

pub(super) const CONFIG: &str = "wave.config.json";
pub(super) const LOCK: &str = "wave.lock";

/// A script line that raises a blocker which the built-in policy lets pass.
pub(super) const SOFT_BLOCKER: &str =
    "wave coord post --kind blocker --severity soft --summary 'security review is late'";

/// The component with an edited manifest.
pub(super) fn rebuilt(component: &[u8], edit: impl FnOnce(&mut Manifest)) -> Vec<u8> {
    let mut manifest = Manifest::read(component).unwrap();
    edit(&mut manifest);
    wave_sandbox::pack(component, &manifest).unwrap()
}

/// `test-router` at this version.
pub(super) fn router_at(version: &str) -> Vec<u8> {
    rebuilt(ROUTER, |manifest| manifest.version = version.parse().unwrap())
}

/// Still a plugin, but not the same one.
pub(super) fn with_a_changed_byte(component: &[u8]) -> Vec<u8> {
    let at = component.windows(10).rposition(|it| it == b"misbehaves").unwrap();
    [&component[..at], b"M", &component[at + 1..]].concat()
}

pub(super) fn digest(component: &[u8]) -> String {
    Digest::of(component).to_string()
}

pub(super) struct Team(World);

impl Deref for Team {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

impl Team {
    /// Wave 0 has one agent, which does nothing.
    pub(super) fn new() -> Self {
        Self::running("true")
    }

    pub(super) fn running(script: &str) -> Self {
        let world = World::new();
        world.wave_file(0, &["true"], &[world.agent("A1", script, "")]);
        Self(world)
    }

    /// A clone of this repository on another machine.
    pub(super) fn cloned(&self) -> Self {
        let git = |world: &World, args: &[&str]| {
            let who = ["-c", "user.name=test", "-c", "user.email=test@localhost"];
            Run::of(world.program("git").args(who).args(args)).exits(0);
        };
        git(self, &["add", "."]);
        git(self, &["commit", "-qm", "Pin", "--allow-empty"]);
        let clone = World::empty();
        fs::remove_dir_all(clone.path(".git")).unwrap();
        git(&clone, &["clone", "-q", self.path("").to_str().unwrap(), "."]);
        Self(clone)
    }

    /// Makes wave 0's agent run on `test-executor`, with these further `### Executor` keys.
    pub(super) fn on_test_executor(&self, keys: &[&str]) {
        let keys: String = keys.iter().map(|key| format!("- test-executor.{key}\n")).collect();
        let agent = self.agent("A1", "", "");
        let agent = agent
            .replace("- command.args: agents/A1.sh\n", &format!("- id: test-executor\n{keys}"));
        self.wave_file(0, &["true"], &[agent]);
    }

    pub(super) fn put(&self, file: &str, bytes: &[u8]) {
        fs::write(self.path(file), bytes).unwrap();
    }

    /// Saves a component as `<name>.wasm`, and adds it with these further flags.
    #[track_caller]
    pub(super) fn pin(&self, component: &[u8], flags: &str) -> Run {
        let file = format!("{}.wasm", Manifest::read(component).unwrap().name);
        self.put(&file, component);
        self.plugin(&format!("add {file} --yes {flags}")).exits(0)
    }

    pub(super) fn plugin(&self, args: &str) -> Run {
        Run::of(
            self.command(&format!("plugin {args}")).env("SSL_CERT_FILE", self.outside("ca.pem")),
        )
    }

    /// Asserts that a command fails with one error, which has these words, and changes neither file.
    #[track_caller]
    pub(super) fn refuses(&self, args: &str, words: &[&str]) -> Run {
        let files = || [CONFIG, LOCK].map(|file| fs::read(self.path(file)).ok());
        let before = files();
        let run = Run::of(self.command(args).env("SSL_CERT_FILE", self.outside("ca.pem"))).exits(1);
        assert!(files() == before, "`{args}` changed the config or the lockfile");
        let starts = |prefix| run.stderr.lines().filter(|line| line.starts_with(prefix)).count();
        let errors = starts("[wave]") - starts("[wave] warning");
        assert!(errors == 1 && starts("error[") <= 1, "not one error:\n{}", run.stderr);
        let start = ["error[", "[wave]"].iter().find_map(|mark| run.stderr.find(mark)).unwrap();
        for word in words {
            assert!(run.stderr[start..].contains(word), "{word:?} is not in:\n{}", run.stderr);
        }
        run
    }

    /// Sets the value under these keys of a JSON file, as an editor would.
    pub(super) fn set(&self, file: &str, keys: &str, value: Value) {
        let mut whole = self.read_json(file);
        *keys.split('.').fold(&mut whole, |at, key| &mut at[key]) = value;
        self.write(file, &format!("{whole:#}\n"));
    }

    pub(super) fn locked(&self, plugin: &str) -> Value {
        self.read_json(LOCK)["plugins"][plugin].take()
    }

    /// Posts a record as the operator.
    pub(super) fn post(&self, args: &str) -> Value {
        self.wave(&format!("coord post --summary words {args}")).json()
    }

    pub(super) fn user_store(&self) -> PathBuf {
        self.outside("home/.local/share/wave/plugins")
    }

    /// Writes `../<name>` and `../<name>.pub`, and returns the public key.
    pub(super) fn make_key(&self, name: &str) -> String {
        let key = PrivateKey::from(Ed25519Keypair::from_seed(&[name.as_bytes()[0]; 32]));
        let public = key.public_key().to_openssh().unwrap();
        self.write(&format!("../{name}"), &key.to_openssh(LineEnding::LF).unwrap());
        self.write(&format!("../{name}.pub"), &format!("{public}\n"));
        public
    }

    /// Does what `docker login` does.
    pub(super) fn log_in(&self, registry: &str, login: Value) {
        self.write(
            "../home/.docker/config.json",
            &json!({ "auths": { registry: login } }).to_string(),
        );
    }

    #[track_caller]
    pub(super) fn assert_log_is_intact(&self) {
        let events = wave_store::Store::open(&self.path(".wave/state")).unwrap().verify().unwrap();
        assert!(events > 0);
    }
}

/// Changes the middle byte of each file in the folder that has this extension.
pub(super) fn damage(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths: Vec<_> =
        paths.filter(|it| it.extension().is_some_and(|it| it == extension)).collect();
    assert!(!paths.is_empty(), "{} has no .{extension}", folder.display());
    for path in &paths {
        let mut bytes = fs::read(path).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 0xff;
        fs::write(path, bytes).unwrap();
    }
    paths
}
