//! A scratch workspace to load plans from.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Value, json};
use tempfile::TempDir;
use wave_plan::{Agent, Config, Diagnostics, Executors, LaneChoice, Options, Plan, Wave};
use wave_sandbox::{Manifest, World};

pub(crate) const WAVE: &str = "docs/plans/waves/wave-0.md";

static SHIPPED: LazyLock<Executors> = LazyLock::new(|| {
    let manifests = wave_plugins::ALL.iter().map(|(_, bytes)| Manifest::read(bytes).unwrap());
    let executors = manifests.filter(|manifest| manifest.world == World::Executor);
    executors.map(|manifest| (manifest.name, manifest.settings)).collect()
});

pub(crate) fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/authoring")
}

/// An agent that owns one file, with more sections.
pub(crate) fn agent(id: &str, sections: &str) -> String {
    format!(
        "## Agent {id}: Work\n{sections}\n### Prompt\n```\nDo it.\nFile ownership:\n- {id}.rs\n```\n"
    )
}

pub(crate) struct Workspace {
    dir: TempDir,
    pub(crate) choice: LaneChoice,
    pub(crate) options: Options,
}

impl Workspace {
    pub(crate) fn empty() -> Self {
        let options = Options { executors: SHIPPED.clone(), ..Options::default() };
        Self { dir: TempDir::new().unwrap(), choice: LaneChoice::default(), options }
    }

    /// What `wave init` leaves.
    pub(crate) fn starter() -> Self {
        let workspace = Self::empty();
        for (path, text) in wave_skills::starter_files() {
            workspace.write(path, text);
        }
        workspace
    }

    /// The starter with another wave, and a check that lets any wave close.
    pub(crate) fn with_wave(text: &str) -> Self {
        let workspace = Self::starter();
        workspace.configure(json!({ "validation": { "testCommand": "true" } })).write(WAVE, text);
        workspace
    }

    /// The workspace that the golden data was recorded in.
    pub(crate) fn larder() -> Self {
        let (workspace, repo) = (Self::empty(), fixtures().join("repo"));
        for entry in walkdir::WalkDir::new(&repo).into_iter().map(Result::unwrap) {
            if entry.file_type().is_file() {
                let path = entry.path().strip_prefix(&repo).unwrap().to_str().unwrap();
                workspace.write(path, fs::read(entry.path()).unwrap());
            }
        }
        workspace
    }

    pub(crate) fn root(&self) -> &Path {
        self.dir.path()
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root().join(path)).unwrap()
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub(crate) fn replace(&self, path: &str, find: &str, replacement: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(find), "{path} has no {find:?}");
        self.write(path, text.replacen(find, replacement, 1))
    }

    /// Applies a JSON Merge Patch.
    pub(crate) fn merge(&self, path: &str, patch: Value) -> &Self {
        let text = fs::read_to_string(self.root().join(path)).unwrap_or_else(|_| "{}".into());
        let mut value = serde_json::from_str(&text).unwrap();
        merge(&mut value, patch);
        self.write(path, format!("{value:#}"))
    }

    pub(crate) fn configure(&self, patch: Value) -> &Self {
        self.merge(wave_plan::CONFIG_FILE, patch)
    }

    pub(crate) fn config(&self) -> Config {
        Config::load(self.root()).unwrap()
    }

    pub(crate) fn load(&self) -> Result<(Plan, Diagnostics), Diagnostics> {
        wave_plan::load(&Config::load(self.root())?, &self.choice, &self.options)
    }

    #[track_caller]
    pub(crate) fn plan(&self) -> Plan {
        self.load().unwrap_or_else(|problems| panic!("{problems}")).0
    }

    /// The first wave of a plan that has nothing to warn about.
    #[track_caller]
    pub(crate) fn wave(&self) -> Wave {
        assert!(self.problems().is_empty(), "{}", self.problems());
        self.plan().waves.remove(0)
    }

    #[track_caller]
    pub(crate) fn agent(&self) -> Agent {
        self.wave().agents.remove(0)
    }

    pub(crate) fn problems(&self) -> Diagnostics {
        self.load().map_or_else(|problems| problems, |(_, warnings)| warnings)
    }

    /// Asserts every problem, each as its severity and rule, and a part of its rendering.
    #[track_caller]
    pub(crate) fn expect(&self, expected: &[(&str, &str)]) {
        let problems = self.problems();
        let found: Vec<_> = problems.iter().map(|problem| problem.render(false)).collect();
        let fits = |(found, (head, part)): (&String, &(&str, &str))| {
            found.starts_with(head) && found.contains(part)
        };
        let all_fit = found.len() == expected.len() && found.iter().zip(expected).all(fits);
        assert!(all_fit, "expected {expected:?}, found:\n{problems}");
    }
}

fn merge(target: &mut Value, patch: Value) {
    let Value::Object(patch) = patch else { return *target = patch };
    if !target.is_object() {
        *target = json!({});
    }
    for (key, value) in patch {
        match value {
            Value::Null => drop(target.as_object_mut().unwrap().shift_remove(&key)),
            value => merge(&mut target[key], value),
        }
    }
}
