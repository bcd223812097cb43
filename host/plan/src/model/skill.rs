use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Role;

/// A skill bundle: its `skill.json` and where its files are, relative to the workspace root.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Skill {
    /// The name of the bundle's folder.
    pub id: String,
    /// A name for people.
    pub title: String,
    /// What the catalog says that the skill is for.
    pub description: String,
    /// Free text.
    pub version: Option<String>,
    /// Free labels.
    pub tags: Vec<String>,
    /// Which agents the config may attach the skill to.
    pub activation: Activation,
    /// When the skill stops applying.
    pub termination: Option<Termination>,
    /// What the skill expects to use. Shown to the agent, never enforced.
    pub permissions: Permissions,
    /// Who vouches for the skill.
    pub trust: Option<Trust>,
    /// Self-tests of the activation.
    pub eval_cases: Vec<EvalCase>,
    /// The bundle comes from the `wave` binary, and must be written out before an agent starts.
    pub embedded: bool,
    /// The bundle's folder.
    pub bundle_path: String,
    /// Its `skill.json`.
    pub manifest_path: String,
    /// Its `SKILL.md`.
    pub skill_path: String,
    /// Extra instructions, by executor.
    pub adapter_paths: BTreeMap<String, String>,
    /// The files under `references/`, sorted.
    pub reference_paths: Vec<String>,
    /// All of the above files, sorted.
    pub source_files: Vec<String>,
    /// A hash of those files' names and contents.
    pub bundle_hash: String,
}

/// Which agents the config may attach a skill to. An empty list allows every value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Activation {
    /// Prose for the agent.
    pub when: String,
    /// The agent's role.
    pub roles: Vec<Role>,
    /// The agent's executor.
    pub runtimes: Vec<String>,
    /// The kind of the wave's default deploy environment.
    pub deploy_kinds: Vec<String>,
}

impl Activation {
    /// Whether an agent in this situation gets the skill.
    pub fn admits(&self, role: Role, runtime: &str, deploy_kind: Option<&str>) -> bool {
        let allows = |list: &[String], value| {
            list.is_empty() || list.iter().any(|item| Some(item.as_str()) == value)
        };
        (self.roles.is_empty() || self.roles.contains(&role))
            && allows(&self.runtimes, Some(runtime))
            && allows(&self.deploy_kinds, deploy_kind)
    }
}

/// When a skill stops applying.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Termination {
    /// Prose for the agent.
    pub when: String,
}

/// Who vouches for a skill.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trust {
    /// Any identifier, such as `repo-owned`.
    pub tier: String,
}

/// What a skill expects to use.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Permissions {
    /// Hosts.
    pub network: Vec<String>,
    /// Programs.
    pub shell: Vec<String>,
    /// MCP servers.
    pub mcp_servers: Vec<String>,
}

/// A situation, and whether a skill's activation should admit it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct EvalCase {
    /// The case's name.
    pub id: String,
    /// The agent's role.
    pub role: Role,
    /// The agent's executor.
    pub runtime: String,
    /// The kind of the wave's default deploy environment.
    pub deploy_kind: Option<String>,
    /// The right answer.
    pub expect_active: bool,
}
