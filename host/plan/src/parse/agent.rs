//! One agent's sections.

use std::collections::HashSet;

use indexmap::IndexMap;
use strum::VariantNames;

use super::list::{self, Entry};
use super::outline::{AgentOutline, AgentPart, Parts};
use super::{checks, context7, executor, prompt};
use crate::input::Source;
use crate::{Agent, Executors, ExitContract, Maturity, ProofArtifact, paths, pattern, text};

const MAX_SLUG_CHARS: usize = 48;

/// Where an agent was written, for the rules that are checked later.
#[derive(Debug)]
pub(crate) struct AgentText<'s> {
    pub(crate) parts: Parts<'s, AgentPart>,
    /// Each owned path with its bullet.
    pub(crate) owned: IndexMap<String, &'s str>,
    /// Without a prompt, complaints about what it lacks would be noise.
    pub(crate) has_prompt: bool,
}

pub(super) fn agent<'s>(
    source: &'s Source,
    wave: u32,
    outline: AgentOutline<'s>,
    executors: &Executors,
) -> (Agent, AgentText<'s>) {
    let owner = format!("agent {}", text::clip(outline.id, MAX_SLUG_CHARS));
    let entries = |part| list::entries(source, &owner, outline.parts.sections.get(&part));
    let identifiers = |part, tidy: fn(&str) -> String| {
        list::unique(
            &entries(part),
            |entry| entry.with_rule("P5").identifier(&tidy(entry.at)),
            |id| id,
        )
    };

    let overlay = prompt::overlay(source, &outline);
    let mut bullets = prompt::owned_in(source, overlay.unwrap_or_default());
    bullets.extend(entries(AgentPart::Ownership).iter().map(|entry| entry.at));
    let mut owned = IndexMap::new();
    for bullet in bullets {
        owned.entry(text::delete_quotes(bullet)).or_insert(bullet);
    }
    let files = OwnedFiles::new(&owned, overlay.is_some());
    let deliverable = |entry: &Entry<'_>| files.check(entry, entry.at);
    let imports =
        entries(AgentPart::RolePrompts).into_iter().map(|entry| text::delete_quotes(entry.at));

    let awaited = entries(AgentPart::DependsOn);
    let (exit_contract, allow_no_change) = exit_contract(&entries(AgentPart::ExitContract));

    let mut slug = text::dashed(&format!("{wave}-{}", outline.id), "");
    slug.truncate(MAX_SLUG_CHARS);
    let agent = Agent {
        id: outline.id.to_owned(),
        title: outline.title.to_owned(),
        slug,
        prompt_overlay: prompt::tidy(overlay.unwrap_or_default()),
        role_prompt_paths: text::distinct(imports),
        owned_paths: owned.keys().cloned().collect(),
        skills: identifiers(AgentPart::Skills, |id| text::delete_quotes(id).to_lowercase()),
        components: identifiers(AgentPart::Components, str::to_owned),
        capabilities: identifiers(AgentPart::Capabilities, str::to_owned),
        deliverables: list::unique(&entries(AgentPart::Deliverables), deliverable, |path| path),
        proof_artifacts: list::unique(
            &entries(AgentPart::ProofArtifacts),
            |entry| proof_artifact(entry, &files),
            |artifact| &artifact.path,
        ),
        exit_contract,
        allow_no_change,
        depends_on: text::distinct(awaited.iter().flat_map(|entry| list::split_list(entry.at))),
        checks: entries(AgentPart::Checks).iter().filter_map(checks::check).collect(),
        context7_config: context7(&entries(AgentPart::Context7)),
        executor_config: executor::executor(&entries(AgentPart::Executor), executors),
        ..Agent::default()
    };
    (agent, AgentText { parts: outline.parts, owned, has_prompt: overlay.is_some() })
}

/// What an agent owns.
struct OwnedFiles {
    literal: HashSet<String>,
    globs: HashSet<String>,
    /// Without a prompt, nobody can tell what else it owns.
    is_complete: bool,
}

impl OwnedFiles {
    fn new(owned: &IndexMap<String, &str>, is_complete: bool) -> Self {
        let entries = owned.keys().map(|path| paths::comparable(path).into_owned());
        let (globs, literal) = entries.partition(|entry| pattern::is_glob(entry));
        Self { literal, globs, is_complete }
    }

    fn cover(&self, path: &str) -> bool {
        paths::covering(path).any(|above| self.literal.contains(above))
            || self.globs.iter().any(|glob| pattern::matches(glob, path))
    }

    /// The path, with a complaint unless it is a file that the agent may write.
    fn check(&self, entry: &Entry<'_>, written: &str) -> Option<String> {
        let path = text::delete_quotes(written);
        let comparable = paths::comparable(&path);
        let (rule, fault, hint) = if !paths::is_inside(&path) {
            ("P6", "is not inside the workspace", "use a path relative to the workspace root")
        } else if comparable.ends_with('/') {
            ("P7", "is a folder", "name a file")
        } else if pattern::is_glob(&comparable) {
            ("P7", "is a pattern", "name a file")
        } else if comparable.split('/').any(|part| part == "..") {
            ("P7", "has `..` in it", "spell the path out from the workspace root")
        } else if self.is_complete && !self.cover(&comparable) {
            let hint = "add it to the agent's file ownership; a folder there needs a trailing `/`";
            ("P7", "the agent does not own", hint)
        } else {
            return Some(path);
        };
        entry.with_rule(rule).reject::<()>(&format!("lists `{path}`, which {fault}"), hint);
        Some(path)
    }
}

fn proof_artifact(entry: &Entry<'_>, files: &OwnedFiles) -> Option<ProofArtifact> {
    let keyed =
        text::after_words(entry.at, "path").is_some_and(|rest| rest.trim_start().starts_with(':'));
    if !keyed && !entry.at.contains('|') {
        return Some(ProofArtifact {
            path: files.check(entry, entry.at)?,
            ..ProofArtifact::default()
        });
    }
    let entry = entry.with_rule("P10");
    let [path, kind, levels] = entry.fields(["path", "kind", "required-for"])?;
    let Some(path) = path else {
        return entry.reject("has an entry with no `path`", "start it with `path: <file> |`");
    };
    let levels = levels
        .unwrap_or_default()
        .split(',')
        .map(text::unwrap_quotes)
        .filter(|level| !level.is_empty());
    let level = |level| entry.value("required-for", level).variant::<Maturity>(level);
    Some(ProofArtifact {
        path: files.check(&entry, path)?,
        kind: kind.map(str::to_owned),
        required_for: text::distinct(levels.filter_map(level)),
    })
}

/// The keys of an exit contract.
pub(crate) const CONTRACT_KEYS: [&str; 4] = ["completion", "durability", "proof", "doc-impact"];

/// What the agent must claim, and whether it may change nothing. The latter alone demands no claim.
fn exit_contract(entries: &[Entry<'_>]) -> (Option<ExitContract>, bool) {
    let mut contract = ExitContract::default();
    let (mut allow_no_change, mut demands_claim) = (false, false);
    for entry in entries {
        let Some((key, value)) = entry.pair("`- key: value`") else { continue };
        let field = entry.with_rule("V9").value(key, value);
        if matches!(key, "allow-no-change" | "allowNoChange") {
            allow_no_change = field.bool(text::unwrap_quotes(value)).unwrap_or(false);
            continue;
        }
        demands_claim = true;
        match key {
            "completion" => contract.completion = Some(level(&field, value)),
            "durability" => contract.durability = Some(level(&field, value)),
            "proof" => contract.proof = Some(level(&field, value)),
            "doc-impact" | "docImpact" => contract.doc_impact = Some(level(&field, value)),
            _ => entry.unknown_key(key, &[&CONTRACT_KEYS[..], &["allow-no-change"]].concat()),
        }
    }
    (demands_claim.then_some(contract), allow_no_change)
}

/// A value of a scale. A bad one is reported here, and stood in for so that it is not also missed.
fn level<T: std::str::FromStr + VariantNames>(field: &Entry<'_>, value: &str) -> T {
    let level = field.variant(text::unwrap_quotes(value));
    level.or_else(|| T::VARIANTS[0].parse().ok()).expect("a scale parses its own first name")
}
