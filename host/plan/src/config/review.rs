//! `personaGateWave` and `docsOrchestrator`.

use super::lenient::{is_plain, word};
use super::settings::block;
use super::{last, set};
use crate::input::{Node, Object};
use crate::{Audience, DocsOrchestrator, DocsTask, Enforcement, Lane, PersonaGate, pattern, text};

const MAX_NAME_CHARS: usize = 64;
/// The vault's notes that programs write.
const GENERATED: [&str; 4] =
    ["40-learnings/", "50-sessions/", "01-projects/*/_overview.md", "03-daily/"];

impl Lane {
    pub(super) fn apply_reviews(&mut self, layer: &Object<'_>) {
        block(layer, "personaGateWave", |gate| self.persona_gate_wave.apply(gate));
        block(layer, "docsOrchestrator", |docs| self.docs_orchestrator.apply(docs));
    }

    pub(super) fn check_reviews(&self, layers: &[&Object<'_>]) {
        if let Some(node) = last(layers, &["personaGateWave", "enabled"])
            && self.persona_gate_wave.enabled
            && self.persona_gate_wave.mode == Enforcement::Off
        {
            node.field.warn("has no effect while `mode` is `off`", "set it to `warn` or `strict`");
        }
        for (block, key, is_meant) in [
            ("personaGateWave", "mode", self.persona_gate_wave.mode != Enforcement::Off),
            ("docsOrchestrator", "tasks", !self.docs_orchestrator.tasks.is_empty()),
        ] {
            if let Some(node) = last(layers, &[block, key])
                && is_meant
                && last(layers, &[block, "enabled"]).is_none()
            {
                node.field.warn("has no effect without `enabled`", "add `\"enabled\": true`");
            }
        }
    }
}

impl PersonaGate {
    fn apply(&mut self, gate: &Object<'_>) {
        set(&mut self.enabled, gate.get("enabled").and_then(|node| node.bool()));
        let after = |node: Node<'_>| node.field.choice(&node.text()?, &["quality", "impl-polish"]);
        set(&mut self.after, gate.get("after").and_then(after).map(str::to_owned));
        if let Some(node) = gate.get("threshold") {
            match word(&node).parse() {
                Ok(threshold) => self.threshold = threshold,
                Err(hint) => _ = refuse::<()>(&node, hint),
            }
        }
        if gate.get("personas").is_some() {
            self.personas = text::distinct(gate.list("personas", persona));
        }
        set(&mut self.dispatch_model, gate.get("dispatchModel").and_then(model));
        set(&mut self.mode, gate.get("mode").and_then(|node| node.variant()));
    }
}

fn persona(node: &Node<'_>) -> Option<String> {
    let fits = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let is_name =
        |name: &String| (1..=MAX_NAME_CHARS).contains(&name.len()) && name.chars().all(fits);
    let name = Some(word(node)).filter(is_name);
    name.or_else(|| refuse(node, "use up to 64 lower-case letters, digits and `-`"))
}

/// An alias, or a full id, which is told from a misspelt alias by not being letters alone.
fn model(node: Node<'_>) -> Option<String> {
    let model = node.text()?;
    if model.chars().all(char::is_alphabetic) {
        let aliases = ["inherit", "sonnet", "opus", "haiku", "fable"];
        return node.field.choice(&model, &aliases).map(str::to_owned);
    }
    let id = is_plain(&model, ":/@[]").then_some(model);
    id.or_else(|| refuse(&node, "use an alias such as `opus`, or a model's full id"))
}

fn refuse<T>(node: &Node<'_>, hint: &str) -> Option<T> {
    node.field.reject(&format!("cannot be `{}`", word(node)), hint)
}

impl DocsOrchestrator {
    fn apply(&mut self, docs: &Object<'_>) {
        set(&mut self.enabled, docs.get("enabled").and_then(|node| node.bool()));
        if docs.get("audiences").is_some() {
            self.audiences = text::distinct(docs.list("audiences", Node::variant));
        }
        set(&mut self.mode, docs.get("mode").and_then(|node| node.variant()));
        if docs.get("tasks").is_some() {
            self.tasks = docs.list("tasks", task);
        }
    }
}

fn task(node: &Node<'_>) -> Option<DocsTask> {
    let task = node.object()?;
    let audience = task.require("audience").and_then(|node| node.variant());
    let target = task.require("target").and_then(|node| target(&node, audience));
    let rationale = task.require("rationale").and_then(|node| node.text());
    task.finish();
    Some(DocsTask { audience: audience?, target: target?, rationale: rationale? })
}

fn target(node: &Node<'_>, audience: Option<Audience>) -> Option<String> {
    let target = node.path()? + if word(node).ends_with('/') { "/" } else { "" };
    // The vault may be a folder of the workspace, so its own folders are known at any depth.
    let tails = target.match_indices('/').map(|(slash, _)| &target[slash + 1..]);
    let reaches = |notes: &str| {
        let folder = notes.split_inclusive('/').next().unwrap_or(notes);
        let named = tails.clone().chain([&*target]).find(|tail| tail.starts_with(folder));
        let in_vault = named.or((audience == Some(Audience::Vault)).then_some(&target));
        in_vault.is_some_and(|path| pattern::collide(path, notes))
    };
    match GENERATED.into_iter().find(|notes| reaches(notes)) {
        Some(notes) => {
            let complaint = format!("reaches `{notes}`, where the vault's notes are generated");
            node.field.reject(&complaint, "name only documents that are written by hand")
        }
        None => Some(target),
    }
}
