//! Holds the tables to the code that reads the config.

use std::cell::RefCell;
use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Key, Kind, SHARED, layers};
use crate::{Config, Diagnostics, Executors, LaneChoice};

thread_local! {
    static ASKED: RefCell<BTreeSet<String>> = RefCell::default();
}

/// Called with the dotted name of each key that a reader asks for.
pub(crate) fn note_asked(name: String) {
    ASKED.with_borrow_mut(|asked| asked.insert(name));
}

/// Keys that are only looked up in order to be refused, and one that only editors read.
fn is_unlisted(name: &str) -> bool {
    let is_misplaced_pin =
        layers::PINS.iter().any(|key| name.ends_with(&format!(".plugins.{}", key.name)));
    name.contains("roles.evaluator") || is_misplaced_pin || name == "$schema"
}

/// A key's place in a config: the names that lead to it, where `[0]` is the first of a list.
struct Site {
    path: Vec<&'static str>,
    kind: &'static Kind,
}

fn members(kind: &Kind, is_root: bool) -> Vec<&'static Key> {
    let tables = |own: &[&'static [Key]]| own.iter().chain(&SHARED).copied().flatten().collect();
    match kind {
        Kind::Block(keys) | Kind::Entry(keys, _) | Kind::WithSettings(keys, _) => {
            keys.iter().collect()
        }
        Kind::Plugins if is_root => super::executing::PLUGINS.iter().chain(layers::PINS).collect(),
        Kind::Plugins => super::executing::PLUGINS.iter().collect(),
        Kind::Project => tables(&[layers::PROJECT, layers::ABOVE_LANE]),
        Kind::Lane => tables(&[layers::LANE, layers::PATHS, super::executing::RUNTIME_POLICY]),
        _ => Vec::new(),
    }
}

/// Every key of the tables, at every depth.
fn sites() -> Vec<Site> {
    let mut sites: Vec<_> =
        super::of_root().map(|key| Site { path: vec![key.name], kind: &key.kind }).collect();
    let mut next = 0;
    while let Some(Site { path, kind }) = sites.get(next) {
        let (via, inner) = match kind {
            Kind::List(item) => (vec!["[0]"], *item),
            Kind::Map(_, value) => (vec!["default"], *value),
            other => (Vec::new(), *other),
        };
        let site = |key: &'static Key| Site {
            path: [path, &via[..], &[key.name]].concat(),
            kind: &key.kind,
        };
        let found: Vec<_> = members(inner, path.len() == 1).into_iter().map(site).collect();
        sites.extend(found);
        next += 1;
    }
    sites
}

impl Site {
    fn name(&self) -> String {
        self.path.join(".").replace(".[", "[")
    }

    /// The problems of a config that holds `value` here, and besides only what an entry requires.
    fn read(&self, value: Value) -> Diagnostics {
        let wrap = |inner: Value, depth: usize| match self.path[depth] {
            "[0]" => json!([inner]),
            name => {
                let mut object = siblings(&self.path[..depth]);
                object[name] = inner;
                object
            }
        };
        let text = (0..self.path.len()).rev().fold(value, wrap).to_string();
        let config = Config::of("/nonexistent".as_ref(), text);
        let executors = Executors::from([("codex".into(), json!({}))]);
        let read = config.resolve(&LaneChoice::default(), Some(&executors));
        let mut problems = read.map_or_else(|errors| errors, |(_, warnings)| warnings);
        problems.extend(config.plugin_pins().err().into_iter().flatten());
        problems
    }

    /// Whether the reader finds fault with this value.
    fn refuses(&self, value: Value) -> bool {
        let name = self.name();
        let is_about_it = |message: &str| {
            let is_unread = message.contains("is skipped") || message.contains("not a known key");
            let is_between_keys = message.contains("has no effect");
            is_unread || message.starts_with(&name) && !is_between_keys
        };
        self.read(value).iter().any(|problem| is_about_it(&problem.message))
    }
}

/// What an object must hold for its reader to get as far as its other keys.
fn siblings(path: &[&str]) -> Value {
    match path {
        [.., "rules", "[0]"] => {
            json!({ "id": "git-stash-any", "severity": "block" })
        }
        _ => json!({}),
    }
}

#[test]
fn the_tables_list_exactly_the_keys_that_are_read() {
    let mut listed = BTreeSet::new();
    for site in sites() {
        site.read(if matches!(site.kind, Kind::Ignored(_)) { json!({}) } else { Value::Null });
        if let Kind::Ignored(names) = site.kind {
            listed.extend(names.iter().map(|name| format!("{}.{name}", site.name())));
        }
        listed.insert(site.name());
    }
    let is_checked = |name: &String| !is_unlisted(name) && !name.ends_with(".codex");
    listed.retain(is_checked);
    let asked: BTreeSet<_> = ASKED.take().into_iter().filter(is_checked).collect();
    assert_eq!(asked.difference(&listed).collect::<Vec<_>>(), [""; 0], "read, but in no table");
    assert_eq!(listed.difference(&asked).collect::<Vec<_>>(), [""; 0], "in a table, but not read");
}

#[test]
fn the_readers_take_the_values_that_the_tables_allow_and_no_others() {
    let mut disagreements = Vec::new();
    for site in sites().iter().filter(|site| site.path != ["version"]) {
        let (good, bad) = match site.kind {
            Kind::Bool => (vec![json!(false)], json!("perhaps")),
            Kind::Whole(least) => (vec![json!(least)], json!(*least as f64 - 1.0)),
            Kind::Number => (vec![json!(0.5)], json!(-1)),
            Kind::UpTo(most) => (vec![json!(0), json!(most)], json!(most + 0.5)),
            Kind::Word(words) => (words.iter().map(|word| json!(word)).collect(), json!("other")),
            Kind::Executor => (vec![json!("codex")], json!("other")),
            Kind::Empty => (vec![json!([])], json!(["one"])),
            _ => continue,
        };
        // A built-in rule, which is what the probe raises, has no use for a `type`.
        let refuses_bad = site.name().ends_with("rules[0].type") || site.refuses(bad);
        if !refuses_bad || good.into_iter().any(|value| site.refuses(value)) {
            disagreements.push(site.name());
        }
    }
    assert_eq!(disagreements, [""; 0]);
}
