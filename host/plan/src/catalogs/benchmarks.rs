use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;

use crate::Diagnostics;
use crate::input::{Node, Object, Source, read_json};

/// The benchmark catalog: each family's benchmark ids.
#[derive(Debug)]
pub(crate) struct Benchmarks(pub(crate) IndexMap<String, Vec<String>>);

impl Benchmarks {
    pub(crate) fn read(root: &Path, path: &str) -> Result<(Self, Diagnostics), Diagnostics> {
        read_json(Source::read(root, path, "V23")?, "V23", |catalog| {
            let mut seen = HashSet::new();
            let families = catalog.require("families").and_then(|node| node.object());
            let families = families.iter().flat_map(Object::members);
            Self(families.filter_map(|(id, node)| family(&id, &node, &mut seen)).collect())
        })
    }
}

fn family(id: &str, node: &Node<'_>, seen: &mut HashSet<String>) -> Option<(String, Vec<String>)> {
    let family = node.object()?;
    check_description(&family);
    let benchmarks = family.require("benchmarks")?.object()?;
    if benchmarks.members().next().is_none() {
        return benchmarks
            .node
            .field
            .reject("is empty", "give the family a benchmark, or remove it");
    }
    let ids = benchmarks.members().filter_map(|(id, node)| {
        check_description(&node.object()?);
        let id = node.key().identifier(&id.to_lowercase())?;
        if seen.insert(id.clone()) {
            return Some(id);
        }
        node.key().reject("is also in another family", "give each benchmark an id of its own")
    });
    Some((node.key().identifier(&id.to_lowercase())?, ids.collect()))
}

/// Checks the types of the optional keys that describe a family or a benchmark.
fn check_description(object: &Object<'_>) {
    for key in ["title", "summary", "category", "coordinationModel", "goal", "tuningNotes"] {
        object.text(key);
    }
    for key in ["localCases", "failureModes", "signals"] {
        object.list(key, Node::text);
    }
    for key in ["primaryMetric", "sotaBaseline", "scoring"] {
        object.object(key);
    }
    for key in ["secondaryMetrics", "paperReferences"] {
        object.list(key, Node::object);
    }
}
