use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;

use crate::Diagnostics;
use crate::input::{Node, Object, Source, read_json};

const DIRECTIONS: [&str; 4] = ["higher-is-better", "lower-is-better", "target", "rubric"];

/// The benchmark catalog: the families, by id.
#[derive(Debug)]
pub struct Benchmarks(pub IndexMap<String, BenchmarkFamily>);

/// Benchmarks that ask about one thing.
#[derive(Debug)]
pub struct BenchmarkFamily {
    /// What the family says of itself, in the keys that a benchmark has.
    pub about: Benchmark,
    /// Its benchmarks, by id.
    pub benchmarks: IndexMap<String, Benchmark>,
}

/// An entry of the catalog.
#[derive(Debug)]
pub struct Benchmark {
    /// The title, or else the id.
    pub title: String,
    /// The cases that belong to it. If none are listed, any may.
    pub local_cases: Vec<String>,
}

impl Benchmarks {
    pub(crate) fn read(root: &Path, path: &str) -> Result<(Self, Diagnostics), Diagnostics> {
        Self::parse(Source::read(root, path, "V23")?)
    }

    /// The catalog in a file, and the warnings about it.
    pub fn parse(source: Source) -> Result<(Self, Diagnostics), Diagnostics> {
        read_json(source, "V23", |catalog| {
            let mut seen = HashSet::new();
            let families = catalog.require("families").and_then(|node| node.object());
            let families = families.iter().flat_map(Object::members);
            Self(families.filter_map(|(id, node)| family(&id, &node, &mut seen)).collect())
        })
    }
}

fn family(
    id: &str,
    node: &Node<'_>,
    seen: &mut HashSet<String>,
) -> Option<(String, BenchmarkFamily)> {
    let family = node.object()?;
    let about = description(id, &family);
    let benchmarks = family.require("benchmarks")?.object()?;
    if benchmarks.members().next().is_none() {
        return benchmarks
            .node
            .field
            .reject("is empty", "give the family a benchmark, or remove it");
    }
    let entries = benchmarks.members().filter_map(|(id, node)| {
        let benchmark = description(&id, &node.object()?);
        let id = node.key().identifier(&id.to_lowercase())?;
        if seen.insert(id.clone()) {
            return Some((id, benchmark));
        }
        node.key().reject("is also in another family", "give each benchmark an id of its own")
    });
    let family = BenchmarkFamily { about, benchmarks: entries.collect() };
    Some((node.key().identifier(&id.to_lowercase())?, family))
}

/// Reads what describes a family or a benchmark, and checks the types of the keys that nothing uses.
fn description(id: &str, object: &Object<'_>) -> Benchmark {
    check_texts(object, &[], &["summary", "category", "coordinationModel", "goal", "tuningNotes"]);
    for key in ["failureModes", "signals"] {
        object.list(key, Node::text);
    }
    object.get("primaryMetric").as_ref().and_then(check_metric);
    object.list("secondaryMetrics", check_metric);
    object.list("paperReferences", check_paper);
    object.object("sotaBaseline").inspect(check_baseline);
    object.object("scoring").inspect(|scoring| {
        check_texts(scoring, &[], &["primaryMetric", "successCriterion", "rubric", "notes"]);
    });
    Benchmark {
        title: object.text("title").unwrap_or_else(|| id.to_lowercase()),
        local_cases: object.list("localCases", Node::identifier),
    }
}

fn check_metric(node: &Node<'_>) -> Option<()> {
    let metric = node.object()?;
    metric.require("id").and_then(|id| id.identifier());
    check_texts(&metric, &[], &["title", "unit", "summary"]);
    let direction = metric.get("direction")?;
    direction.field.choice(&direction.text()?, &DIRECTIONS).map(drop)
}

fn check_paper(node: &Node<'_>) -> Option<()> {
    let paper = node.object()?;
    check_texts(&paper, &["title"], &["id", "url", "summary"]);
    check_year(&paper)
}

fn check_baseline(baseline: &Object<'_>) {
    check_texts(baseline, &["source", "paper", "metric"], &["value", "notes", "url"]);
    check_year(baseline);
}

fn check_year(object: &Object<'_>) -> Option<()> {
    let year = object.get("year")?;
    match year.int::<i64>(1900)? {
        ..=9999 => Some(()),
        _ => year.field.reject("is after 9999", "write the year in four digits"),
    }
}

fn check_texts(object: &Object<'_>, required: &[&str], optional: &[&str]) {
    required.iter().filter_map(|key| object.require(key)).for_each(|node| _ = node.text());
    optional.iter().for_each(|key| _ = object.text(key));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_describes_a_benchmark_is_checked() {
        for (benchmark, expected) in [
            (json!({"scoring": {"successCriterion": ["x"]}}), "successCriterion"),
            (json!({"scoring": {"rubric": {}}}), "rubric"),
            (json!({"primaryMetric": {"id": "m", "direction": "up"}}), "higher-is-better"),
            (json!({"paperReferences": [{"title": "t", "year": 20250}]}), "four digits"),
            (json!({"sotaBaseline": {"source": "s", "paper": "p"}}), "metric"),
        ] {
            let catalog = json!({"families": {"f": {"benchmarks": {"b": benchmark}}}});
            let problems = Benchmarks::parse(Source::new("c.json", &catalog.to_string()));
            let shown = problems.unwrap_err().to_string();
            assert!(shown.contains(expected), "{shown}");
        }
    }
}
