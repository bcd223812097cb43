//! `skill.json`.

use crate::input::{Node, Object};
use crate::{Activation, EvalCase, Executors, Permissions, Skill, Termination, Trust, schema};

pub(super) fn read(manifest: &Object<'_>, id: &str, executors: &Executors) -> Skill {
    if let Some(node) =
        manifest.get("id").filter(|node| node.identifier().is_some_and(|own| own != id))
    {
        let hint = format!("use \"{id}\", or leave it out");
        node.field.reject::<()>("differs from the name of the skill's folder", &hint);
    }
    let runtime = |node: &Node<'_>| schema::executor_id(executors, &node.field, &node.text()?);
    let summary = manifest.text("summary");
    let description = manifest.text("description").or(summary);
    let skill = Skill {
        id: id.to_owned(),
        title: required_text(manifest, "title"),
        description: description.unwrap_or_else(|| required_text(manifest, "description")),
        version: manifest.text("version"),
        tags: manifest.list("tags", Node::text),
        activation: nested(manifest.require("activation"), |activation| {
            Some(Activation {
                when: required_text(activation, "when"),
                roles: activation.list("roles", Node::variant),
                runtimes: activation.list("runtimes", runtime),
                deploy_kinds: activation.list("deployKinds", Node::identifier),
            })
        })
        .unwrap_or_default(),
        termination: short_form(manifest, "termination", "when", Node::text)
            .map(|when| Termination { when }),
        trust: short_form(manifest, "trust", "tier", Node::identifier).map(|tier| Trust { tier }),
        permissions: nested(manifest.get("permissions"), |permissions| {
            let [network, shell, mcp_servers] =
                ["network", "shell", "mcpServers"].map(|key| permissions.list(key, Node::text));
            Some(Permissions { network, shell, mcp_servers })
        })
        .unwrap_or_default(),
        eval_cases: manifest.list("evalCases", |node| {
            nested(Some(node.clone()), |case| {
                Some(EvalCase {
                    id: required_text(case, "id"),
                    deploy_kind: case.get("deployKind").and_then(|node| node.identifier()),
                    role: case.require("role")?.variant()?,
                    runtime: runtime(&case.require("runtime")?)?,
                    expect_active: case.require("expectActive")?.bool()?,
                })
            })
        }),
        ..Skill::default()
    };
    manifest.finish();
    skill
}

fn required_text(object: &Object<'_>, key: &str) -> String {
    object.require(key).and_then(|node| node.text()).unwrap_or_default()
}

fn nested<'s, T>(node: Option<Node<'s>>, read: impl FnOnce(&Object<'s>) -> Option<T>) -> Option<T> {
    let object = node?.object()?;
    read(&object).inspect(|_| object.finish())
}

/// A value that is written either alone or as the one key of an object.
fn short_form<'s>(
    manifest: &Object<'s>,
    key: &str,
    inner: &str,
    read: fn(&Node<'s>) -> Option<String>,
) -> Option<String> {
    match manifest.get(key)? {
        node if node.is_object() => nested(Some(node), |object| read(&object.require(inner)?)),
        node => read(&node),
    }
}
