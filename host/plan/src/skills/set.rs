use std::path::Path;

use serde_json::{Value, json};

use crate::input::files;
use crate::{Agent, Executor, Role, Skill, Wave, text};

const CATALOG_FILE: &str = "skills.resolved.md";
const EXPANDED_FILE: &str = "skills.expanded.md";
const METADATA_FILE: &str = "skills.metadata.json";

/// The skills of one agent on one executor, and the texts that tell it about them.
#[derive(Clone, Debug)]
pub struct SkillSet<'w> {
    skills: Vec<&'w Skill>,
    role: Role,
    runtime: &'w str,
    deploy_kind: Option<&'w str>,
}

/// What an executor may hand to its runtime, relative to the workspace root.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SkillBundle<'w> {
    /// The skill.
    pub id: &'w str,
    /// Its folder.
    pub dir: &'w str,
    /// Its manifest, its `SKILL.md`, this executor's adapter and the references.
    pub files: Vec<&'w str>,
}

impl<'w> SkillSet<'w> {
    /// The skills for one entry of the agent's chain.
    pub fn new(wave: &'w Wave, agent: &Agent, executor: &'w Executor) -> Self {
        let find = |id| wave.skills.iter().find(|skill| &skill.id == id);
        Self {
            skills: executor.skills.iter().filter_map(find).collect(),
            role: agent.role,
            runtime: &executor.id,
            deploy_kind: wave.deploy_kind(),
        }
    }

    /// What the prompt says about the skills: where they are and when to open them. Empty without skills.
    pub fn catalog(&self) -> String {
        if self.skills.is_empty() {
            return String::new();
        }
        let mut lines = vec![
            "Skills only add guidance: the source, your role prompts and your file ownership win over them. \
             Open a skill's files when the step at hand needs them."
                .to_owned(),
        ];
        for skill in &self.skills {
            lines.push(format!("\n- {}: {}", skill.id, text::collapse(&skill.description)));
            let facts = self.facts(skill).into_iter().filter(|(_, fact)| !fact.is_empty());
            lines.extend(
                facts.map(|(label, fact)| format!("  - {label}: {}", text::collapse(&fact))),
            );
        }
        lines.join("\n")
    }

    /// Each skill's folder and files.
    pub fn bundles(&self) -> Vec<SkillBundle<'w>> {
        let bundle = |&skill: &&'w Skill| {
            let files =
                [&skill.manifest_path, &skill.skill_path].into_iter().chain(self.adapter(skill));
            let files = files.chain(&skill.reference_paths).map(String::as_str).collect();
            SkillBundle { id: &skill.id, dir: &skill.bundle_path, files }
        };
        self.skills.iter().map(bundle).collect()
    }

    /// The files of embedded skills, by workspace path. They must be written before the agent starts.
    pub fn embedded_files(&self) -> Vec<(String, &'static str)> {
        self.skills.iter().flat_map(|skill| embedded_files(skill)).collect()
    }

    /// The files for the agent's overlay folder, by name. There are none without skills.
    ///
    /// `overlay_dir` is that folder as `skills.metadata.json` should name it.
    pub fn overlay_files(&self, root: &Path, overlay_dir: &str) -> Vec<(String, String)> {
        if self.skills.is_empty() {
            return Vec::new();
        }
        let list = self.skills.iter().map(|skill| {
            let adapter = self.adapter(skill).map_or("none", String::as_str);
            format!("- {}: adapter={adapter} manifest={}\n", skill.id, skill.manifest_path)
        });
        vec![
            (CATALOG_FILE.into(), self.catalog() + "\n"),
            (EXPANDED_FILE.into(), self.expanded(root)),
            (self.list_file(), list.collect()),
            (METADATA_FILE.into(), format!("{:#}\n", self.metadata(overlay_dir))),
        ]
    }

    /// The content of `skills.metadata.json`.
    pub fn metadata(&self, overlay_dir: &str) -> Value {
        let path = |name: &str| format!("{overlay_dir}/{name}");
        let mut metadata = self.summary();
        metadata["artifacts"] = json!({
            "promptPath": path(CATALOG_FILE),
            "expandedPromptPath": path(EXPANDED_FILE),
            "metadataPath": path(METADATA_FILE),
            "runtimePromptPath": path(&self.list_file()),
        });
        metadata
    }

    /// The manifest's `skillsResolved`.
    pub fn summary(&self) -> Value {
        let bundle = |skill: &&Skill| {
            let mut bundle = json!(skill);
            bundle["adapterPath"] = json!(self.adapter(skill));
            bundle
        };
        json!({
            "ids": self.skills.iter().map(|skill| &skill.id).collect::<Vec<_>>(),
            "role": self.role,
            "runtime": self.runtime,
            "deployKind": self.deploy_kind,
            "promptHash": files::sha256(self.catalog()),
            "bundles": self.skills.iter().map(bundle).collect::<Vec<_>>(),
        })
    }

    fn facts(&self, skill: &Skill) -> [(&'static str, String); 14] {
        let (activation, permissions) = (&skill.activation, &skill.permissions);
        let roles: Vec<_> = activation.roles.iter().map(Role::to_string).collect();
        [
            ("Use", activation.when.clone()),
            ("Until", skill.termination.iter().map(|end| end.when.as_str()).collect()),
            ("Instructions", skill.skill_path.clone()),
            ("For this runtime", self.adapter(skill).cloned().unwrap_or_default()),
            ("References", skill.reference_paths.join(", ")),
            ("Bundle", skill.bundle_path.clone()),
            ("Manifest", skill.manifest_path.clone()),
            ("Roles", roles.join(", ")),
            ("Runtimes", activation.runtimes.join(", ")),
            ("Deploy kinds", activation.deploy_kinds.join(", ")),
            ("Trust", skill.trust.iter().map(|trust| trust.tier.as_str()).collect()),
            ("Hosts it uses", permissions.network.join(", ")),
            ("Programs it uses", permissions.shell.join(", ")),
            ("MCP servers it uses", permissions.mcp_servers.join(", ")),
        ]
    }

    /// The bodies and adapters in one text. It is for people, so a file that has gone is only noted.
    fn expanded(&self, root: &Path) -> String {
        let mut expanded = String::new();
        for skill in &self.skills {
            let embedded = embedded_files(skill);
            for path in [&skill.skill_path].into_iter().chain(self.adapter(skill)) {
                let body = match embedded.iter().find(|(name, _)| name == path) {
                    Some((_, body)) => (*body).to_owned(),
                    None => crate::input::read_text(&root.join(path))
                        .unwrap_or_else(|error| format!("This file cannot be read: {error}")),
                };
                expanded += &format!("<!-- {path} -->\n\n{}\n\n", body.trim());
            }
        }
        expanded
    }

    fn adapter<'a>(&self, skill: &'a Skill) -> Option<&'a String> {
        skill.adapter_paths.get(self.runtime)
    }

    fn list_file(&self) -> String {
        format!("{}-skills.txt", self.runtime)
    }
}

fn embedded_files(skill: &Skill) -> Vec<(String, &'static str)> {
    let files = wave_skills::bundle(&skill.id).filter(|_| skill.embedded).into_iter().flatten();
    files.map(|(name, text)| (format!("{}/{name}", skill.bundle_path), text)).collect()
}
