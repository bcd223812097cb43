use serde::{Deserialize, Serialize};
use strum::Display;

/// One `Context7` or `Context7 defaults` section.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Context7Request {
    /// A bundle of the index.
    pub bundle: Option<String>,
    /// What to ask about.
    pub query: Option<String>,
}

/// The outside documentation that an agent may use.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Context7 {
    /// The bundle; `none` has no libraries.
    pub bundle_id: String,
    /// The bundle's description.
    pub description: Option<String>,
    /// The bundle's libraries.
    pub libraries: Vec<Context7Library>,
    /// What to ask about.
    pub query: String,
    /// Who chose the bundle.
    pub bundle_source: Context7Source,
    /// Who wrote the query.
    pub query_source: Context7Source,
    /// The SHA-256 of the index file.
    pub index_hash: String,
}

/// A library of a Context7 bundle. It has an id, a name or both.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Context7Library {
    /// Context7's id for it.
    pub library_id: Option<String>,
    /// A name to search for.
    pub library_name: Option<String>,
    /// Added to the query.
    pub query_hint: Option<String>,
}

/// Where a Context7 bundle or query came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Context7Source {
    /// There is none.
    #[default]
    None,
    /// The agent's section.
    Agent,
    /// The wave's defaults.
    Wave,
    /// The index's default for the lane.
    Lane,
    /// The index's default.
    Default,
    /// The start of the agent's prompt, which a fetch would send to an outside service.
    Derived,
}
