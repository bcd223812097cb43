//! What a plugin says about itself. The export macros fill it in.

use serde::Serialize;
use serde_json::json;

use crate::{Settings, schema};

/// The version of the WIT worlds that this SDK was made from.
const CONTRACT: &str = "0.1.0";

/// What a plugin asks to be allowed. Each entry counts only once the user approves it.
///
/// ```
/// # use wave_sdk::Grants;
/// const GRANTS: Grants = Grants { read: &["CODEOWNERS"], ..Grants::NONE };
/// ```
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Grants {
    /// Workspace files to read. An entry that ends in `/` covers everything in that folder.
    pub read: &'static [&'static str],
    /// Settings in which the user names a workspace file to read.
    pub read_settings: &'static [&'static str],
    /// Programs that a launch plan may start, besides the one in the user's `command` setting.
    pub programs: &'static [&'static str],
    /// Variables of the launcher's that a launch plan may refer to.
    pub variables: &'static [&'static str],
}

impl Grants {
    /// Asks for nothing.
    pub const NONE: Self = Self { read: &[], read_settings: &[], programs: &[], variables: &[] };
}

/// The parts of a manifest that do not come from the settings' type.
#[derive(Clone, Copy, Debug)]
pub struct Manifest {
    /// Of `a-z`, `0-9` and `-`.
    pub name: &'static str,
    /// A semantic version.
    pub version: &'static str,
    /// One line about the plugin.
    pub description: &'static str,
    /// The world that it implements.
    pub world: &'static str,
    /// What it asks to be allowed.
    pub grants: Grants,
}

impl Manifest {
    /// The JSON of the component's `wave-manifest` section, for a plugin with settings `S`.
    pub fn to_json<S: Settings>(&self) -> String {
        json!({
            "name": self.name,
            "version": self.version,
            "description": self.description,
            "world": self.world,
            "contract": CONTRACT,
            "settings": schema::of::<S>(),
            "grants": self.grants,
        })
        .to_string()
    }
}
