//! `wave.config.json`: the root's settings, then a project's, then a lane's.

mod attachments;
mod cluster;
mod delivery;
mod env;
mod executors;
mod explain;
mod guard;
pub(crate) mod keys;
mod lane;
mod learning;
mod lenient;
mod limits;
mod machines;
mod planner;
mod plugins;
mod resolved;
mod review;
mod services;
mod settings;
mod telemetry;
mod validation;

use std::path::{Path, PathBuf};

pub use attachments::SkillAudit;
pub use env::local_env;
pub use explain::{Layer, Setting};
pub use planner::PlannerSettings;
pub use plugins::{Level, PluginChoice, PluginPin, PluginPins, Written};
pub(crate) use settings::Settings;
pub use telemetry::{ReportMode, WaveControl};
pub(crate) use validation::reached;

use crate::input::{Field, Node, Object, Source, read_json};
use crate::{Diagnostic, Diagnostics, Executors, Lane, text};

/// The config's path in the workspace.
pub const CONFIG_FILE: &str = "wave.config.json";

/// The folder of the ad-hoc runs, from the workspace root.
pub const ADHOC_DIR: &str = ".wave/adhoc";

/// The project of a config that names none.
const DEFAULT_PROJECT: &str = "default";

/// The folder that holds an ad-hoc run's wave, from the workspace root.
pub fn adhoc_run_dir(project: &str, run: &str) -> String {
    format!("{ADHOC_DIR}/{project}/runs/{run}")
}

/// A workspace's `wave.config.json`. A missing file is an empty config.
#[derive(Clone, Debug)]
pub struct Config {
    root: PathBuf,
    text: String,
    is_checked: bool,
}

/// Which lane a command is about, and which of its state folders.
#[derive(Clone, Debug, Default)]
pub struct LaneChoice {
    /// The project, if not `defaultProject`.
    pub project: Option<String>,
    /// The lane, if not `defaultLane`. It need not be configured.
    pub lane: Option<String>,
    /// An ad-hoc run, which has its own wave and state.
    pub adhoc_run_id: Option<String>,
    /// Use the state folder of dry runs.
    pub dry_run: bool,
}

impl Config {
    /// Reads the config of the workspace at `root`. Its content is checked when it is used.
    pub fn load(root: &Path) -> Result<Self, Diagnostics> {
        let text = match root.join(CONFIG_FILE).symlink_metadata() {
            Ok(_) => Source::read(root, CONFIG_FILE, "C1")?.text,
            Err(_) => "{}".into(),
        };
        Ok(Self::of(root, text))
    }

    /// The config that a lane runs under. That is the workspace's, unless the lane is an ad-hoc run
    /// which was given its own because the workspace had none.
    pub fn for_lane(root: &Path, choice: &LaneChoice) -> Result<Self, Diagnostics> {
        check_choice(choice)?;
        let folder = choice.adhoc_run_id.as_ref().map(|run| adhoc_run_dir(DEFAULT_PROJECT, run));
        match folder.map(|it| format!("{it}/{CONFIG_FILE}")).filter(|it| root.join(it).exists()) {
            Some(own) => Ok(Self::of(root, Source::read(root, &own, "C1")?.text)),
            None => Self::load(root),
        }
    }

    /// The config as it would be if the file held `text`.
    pub fn with_text(&self, text: &str) -> Self {
        Self::of(&self.root, text.to_owned())
    }

    fn of(root: &Path, text: String) -> Self {
        Self { root: root.to_owned(), text, is_checked: false }
    }

    /// From now on, using a lane does not check the other lanes' entries again. This is for whoever
    /// goes through every lane, once the first has passed.
    pub fn assume_checked(&mut self) {
        self.is_checked = true;
    }

    /// The workspace's root.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The lane's settings. This reads no other file and leaves the `executors` blocks unchecked.
    pub fn lane(&self, choice: &LaneChoice) -> Result<Lane, Diagnostics> {
        self.resolve(choice, None).map(|(settings, _warnings)| settings.lane)
    }

    /// Checks every layer, whether chosen or not, and applies the chosen ones.
    pub(crate) fn resolve(
        &self,
        choice: &LaneChoice,
        executors: Option<&Executors>,
    ) -> Result<(Settings, Diagnostics), Diagnostics> {
        check_choice(choice)?;
        read_json(self.source(), "C1", |root| {
            if !self.is_checked {
                check_unchosen(root, executors);
            }
            let Some(layers) = Layers::select(root, choice) else {
                Settings::default().apply_root(root, executors);
                return Settings::default();
            };
            Settings::layered(self, &layers, &layers.stack(root), choice, executors)
        })
    }

    pub(crate) fn source(&self) -> Source {
        Source::new(CONFIG_FILE, &self.text)
    }
}

/// The project and lane that a choice names, with their entries in the config.
struct Layers<'s> {
    project_id: String,
    lane_name: String,
    default_lane: String,
    project: Option<Object<'s>>,
    lane: Option<Object<'s>>,
}

impl<'s> Layers<'s> {
    fn select(root: &Object<'s>, choice: &LaneChoice) -> Option<Self> {
        let configured = |key, default: &str| {
            let named = root.get(key).and_then(|node| name(&node.field, &node.text()?));
            named.unwrap_or_else(|| default.to_owned())
        };
        let default_project = configured("defaultProject", DEFAULT_PROJECT);
        let default_lane = configured("defaultLane", "main");
        let chosen = |given: &Option<String>, default: &String| {
            given.as_deref().map_or_else(|| default.clone(), tidy_name)
        };
        let project_id = chosen(&choice.project, &default_project);
        let lane_name = chosen(&choice.lane, &default_lane);

        let projects = named(root, "projects");
        let mut known: Vec<_> = projects.iter().map(|(id, _)| id).collect();
        if known.is_empty() {
            known.push(&default_project);
        }
        if let Some(id) = [&default_project, &project_id].into_iter().find(|id| !known.contains(id))
        {
            let at = root.get("projects").map_or("", |node| node.key().at);
            let what = if *id == default_project { "the default project" } else { "project" };
            let message = format!("{what} `{id}` is not in `projects`");
            root.node.field.source.error("C6", at, &message, &text::suggest(id, known));
            return None;
        }
        let project = find(projects, &project_id);
        let lane = project.as_ref().and_then(|project| find(named(project, "lanes"), &lane_name));
        let lane = lane.or_else(|| find(named(root, "lanes"), &lane_name));
        Some(Self { project_id, lane_name, default_lane, project, lane })
    }

    /// The layers that apply, the weakest first.
    fn stack<'l>(&'l self, root: &'l Object<'s>) -> Vec<(Layer, &'l Object<'s>)> {
        let levels = [Layer::Root, Layer::Project, Layer::Lane].into_iter();
        let layers = levels.zip([Some(root), self.project.as_ref(), self.lane.as_ref()]);
        layers.filter_map(|(level, layer)| Some((level, layer?))).collect()
    }
}

fn check_unchosen(root: &Object<'_>, executors: Option<&Executors>) {
    let mut lanes = named(root, "lanes");
    for project in named(root, "projects").iter().filter_map(|(_, node)| node.object()) {
        Settings::default().apply_project(&project, executors);
        lanes.extend(named(&project, "lanes"));
    }
    for lane in lanes.iter().filter_map(|(_, node)| node.object()) {
        Settings::default().apply_lane(&lane, executors);
    }
}

fn check_choice(choice: &LaneChoice) -> Result<(), Diagnostics> {
    let refuse =
        |message: String, hint| Err(Diagnostic::error("C1", CONFIG_FILE, &message, hint).into());
    for (what, given) in [("project", &choice.project), ("lane", &choice.lane)] {
        if let Some(given) = given.as_ref().filter(|given| !text::is_identifier(&tidy_name(given)))
        {
            return refuse(format!("`{given}` cannot be the name of a {what}"), NAME_HINT);
        }
    }
    match &choice.adhoc_run_id {
        Some(id) if !text::is_identifier(id) => {
            refuse(format!("`{id}` cannot be the id of an ad-hoc run"), NAME_HINT)
        }
        _ => Ok(()),
    }
}

const NAME_HINT: &str =
    "use lower-case letters, digits, `_` and `-`, starting with a letter or digit";

fn tidy_name(written: &str) -> String {
    text::dashed(written, "_-")
}

fn name(field: &Field<'_>, written: &str) -> Option<String> {
    let name = Some(tidy_name(written)).filter(|name| text::is_identifier(name));
    name.or_else(|| field.reject("is not a usable name", NAME_HINT))
}

/// The entries of `lanes` or `projects`, under their tidied names.
fn named<'s>(layer: &Object<'s>, key: &str) -> Vec<(String, Node<'s>)> {
    let entries = layer.members_of(key).into_iter();
    entries.filter_map(|(key, node)| Some((name(&node.key(), &key)?, node))).collect()
}

fn find<'s>(entries: Vec<(String, Node<'s>)>, name: &str) -> Option<Object<'s>> {
    entries.into_iter().rfind(|(key, _)| key == name)?.1.object()
}

/// The value at a path of keys, in the strongest layer that has one.
fn last<'s>(layers: &[&Object<'s>], keys: &[&str]) -> Option<Node<'s>> {
    layers.iter().rev().find_map(|layer| {
        keys[1..].iter().try_fold(layer.get(keys[0])?, |node, key| node.object()?.get(key))
    })
}

/// Overwrites a setting if the layer gives it.
fn set<T>(setting: &mut T, given: Option<T>) {
    if let Some(given) = given {
        *setting = given;
    }
}
