//! The two ways of working on a task that a run compares.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde::Serialize;
use wave_plan::input::{Node, Object};

use super::files::Files;

/// Who works on a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[derive(strum::Display, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Arm {
    /// The baseline.
    SingleAgent,
    /// Builders, and the closure agents after them.
    FullWave,
}

impl Arm {
    /// Both, the baseline first.
    pub const BOTH: [Self; 2] = [Self::SingleAgent, Self::FullWave];
}

/// An arm's description. It is recorded with the results, and only `traces_required` acts.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct ArmTemplate {
    pub arm_id: Arm,
    pub title: String,
    pub roles: Vec<String>,
    pub include_cont_eval: bool,
    pub include_integration_steward: bool,
    pub include_documentation_steward: bool,
    pub traces_required: bool,
    pub notes: Vec<String>,
    pub path: String,
}

impl ArmTemplate {
    /// One for each arm, from `docs/evals/arm-templates/`.
    pub fn read_all(files: &mut Files) -> Result<BTreeMap<Arm, Self>> {
        let mut templates = BTreeMap::new();
        for path in files.list("arm-templates")? {
            let Some(template) = files.read(&path, Self::read)? else { continue };
            if let Some(Self { arm_id, path: other, .. }) =
                templates.insert(template.arm_id, template)
            {
                bail!("{other} and {path} both describe {arm_id}; name its file {arm_id}.json");
            }
        }
        Ok(templates)
    }

    fn read(file: &Object<'_>, path: String) -> Option<Self> {
        let arm_id: Arm = file.require("armId")?.variant()?;
        let switch = |key| file.get(key).and_then(|node| node.bool());
        Some(Self {
            arm_id,
            title: file.text("title").unwrap_or_else(|| arm_id.to_string()),
            roles: file.list("roles", Node::text),
            include_cont_eval: switch("includeContEval").unwrap_or(false),
            include_integration_steward: switch("includeIntegrationSteward").unwrap_or(false),
            include_documentation_steward: switch("includeDocumentationSteward").unwrap_or(false),
            traces_required: switch("tracesRequired").unwrap_or(arm_id == Arm::FullWave),
            notes: file.list("notes", Node::text),
            path,
        })
    }
}
