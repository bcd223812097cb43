//! Decides what a plugin may use. Every permission is settled here.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::fault::printable;
use crate::{Cause, Manifest, Settings};

/// Permissions, as a manifest declares them or a user approves them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Grants {
    /// Workspace files to read. An entry that ends in `/` covers everything in that folder,
    /// but for a `.git` or a `.wave/state`, which must be named.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<String>,
    /// Settings in which the user names a workspace file to read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub read_settings: Vec<String>,
    /// Programs that a launch plan may start.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<String>,
    /// Variables of the launcher's that a launch plan may refer to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<String>,
}

/// What the user lets one plugin do. The default approves nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// The grants that the user approved. Only those that the plugin also declares count.
    pub approved: Grants,
    /// The folder that granted reads are relative to. The empty path holds no files.
    pub workspace: PathBuf,
}

/// The grants in force for one call.
#[derive(Clone, Debug, Default)]
pub(crate) struct Permissions {
    pub(crate) workspace: PathBuf,
    files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    programs: Vec<String>,
    variables: Vec<String>,
}

impl Permissions {
    pub(crate) fn new(manifest: &Manifest, access: &Access, settings: &Settings) -> Self {
        let (declared, Access { approved, workspace }) = (&manifest.grants, access);
        // A default is the plugin's own word, so it allows nothing.
        let setting = |name: &str| {
            let default = &manifest.settings["properties"][name]["default"];
            settings.get(name).filter(|value| *value != default).and_then(Value::as_str)
        };
        let (folders, mut files): (Vec<_>, Vec<_>) =
            both(&declared.read, &approved.read).partition(|path| path.ends_with('/'));
        files.extend(both(&declared.read_settings, &approved.read_settings).filter_map(setting));
        let paths = |paths: Vec<&str>| paths.iter().filter_map(|p| inside(workspace, p)).collect();
        let programs = both(&declared.programs, &approved.programs).chain(setting("command"));
        Self {
            workspace: workspace.clone(),
            files: paths(files),
            folders: paths(folders),
            programs: programs.map(Into::into).collect(),
            variables: both(&declared.variables, &approved.variables).map(Into::into).collect(),
        }
    }

    /// Returns `path` relative to the workspace, if it may be read. Links are not looked at.
    pub(crate) fn read(&self, path: &str) -> Result<PathBuf, Cause> {
        let Some(relative) = inside(&self.workspace, path) else {
            return Err(ungranted(format!("read `{path}`, which leaves the workspace")));
        };
        if self.covers(&relative) { Ok(relative) } else { Err(ungranted(format!("read `{path}`"))) }
    }

    pub(crate) fn covers(&self, path: &Path) -> bool {
        let holds = |folder: &PathBuf| {
            path.starts_with(folder) && (is_private(folder) || !is_private(path))
        };
        self.files.iter().any(|file| file == path) || self.folders.iter().any(holds)
    }

    pub(crate) fn run(&self, program: &str) -> Result<(), Cause> {
        listed(&self.programs, "run the program", program)
    }

    pub(crate) fn refer_to(&self, variable: &str) -> Result<(), Cause> {
        listed(&self.variables, "use the variable", variable)
    }
}

/// git's folder may hold credentials and every deleted secret, and the state folder holds the log.
/// Whoever approves a folder around them does not mean those.
fn is_private(path: &Path) -> bool {
    let path = PathBuf::from(path.as_os_str().to_ascii_lowercase());
    path.ancestors().any(|it| it.ends_with(".git") || it.ends_with(".wave/state"))
}

pub(crate) fn ungranted(action: String) -> Cause {
    Cause::Ungranted(printable(&action))
}

fn listed(granted: &[String], action: &str, name: &str) -> Result<(), Cause> {
    let is_granted = granted.iter().any(|entry| entry == name);
    if is_granted { Ok(()) } else { Err(ungranted(format!("{action} `{name}`"))) }
}

fn both<'a>(declared: &'a [String], approved: &'a [String]) -> impl Iterator<Item = &'a str> {
    declared.iter().filter(|entry| approved.contains(entry)).map(String::as_str)
}

fn inside(workspace: &Path, path: &str) -> Option<PathBuf> {
    let path = Path::new(path);
    descending(path.strip_prefix(workspace).unwrap_or(path))
}

/// Returns `path` without its `.` parts, unless it is absolute or has a `..`.
pub(crate) fn descending(path: &Path) -> Option<PathBuf> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.map(|part| matches!(part, Component::Normal(_)).then_some(part)).collect()
}
