//! The persona files: YAML front matter, and a body in Markdown.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::files;

const FOLDER: &str = ".claude/personas";
const FILE_LIMIT: u64 = 256 << 10;
const NAME_CHARS: usize = 64;
const CRITERION_CHARS: usize = 512;
const TIERS: [&str; 6] =
    ["domain-expert", "buyer-persona", "auditor", "compliance", "reviewer", "custom"];
const SECTIONS: [&str; 4] = ["Mission", "Context Files", "Evaluation Criteria", "Output Template"];
const FORBIDDEN: [&str; 4] = ["$ref", "$defs", "allOf", "anyOf"];

/// One reviewer. Its fields are spelt as in its file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Persona {
    pub(crate) name: String,
    schema_version: u32,
    pub(crate) version: String,
    pub(crate) role: String,
    model: String,
    pub(crate) tier: String,
    pub(super) evaluation_criteria: Vec<String>,
    pub(super) output_contract: Value,
    #[serde(default)]
    pub(super) body: String,
}

/// The personas with these names, or all of them if none is named. Every file must be valid.
pub(crate) fn roster(root: &Path, names: &[String]) -> Result<Vec<Persona>> {
    let catalog = load(root)?;
    ensure!(!catalog.is_empty(), "the persona gate is on, but {FOLDER} has no persona");
    if names.is_empty() {
        return Ok(catalog.into_values().collect());
    }
    let known = Vec::from_iter(catalog.keys().map(String::as_str)).join(", ");
    let find = |name: &String| {
        catalog.get(name).cloned().with_context(|| {
            format!("personaGateWave.personas names {name}, but there is no {FOLDER}/{name}.md; there are {known}")
        })
    };
    names.iter().map(find).collect()
}

fn load(root: &Path) -> Result<BTreeMap<String, Persona>> {
    let list = || fs::read_dir(root.join(FOLDER))?.map(|it| Ok(it?.path())).collect();
    let paths: std::io::Result<Vec<_>> = list();
    let mut paths =
        paths.with_context(|| format!("the persona gate is on, but {FOLDER} cannot be read"))?;
    paths.sort();
    let (mut catalog, mut problems) = (BTreeMap::new(), String::new());
    for path in &paths {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        // Editors and archives leave hidden files beside the real ones.
        let stem = file.strip_suffix(".md").filter(|it| !it.starts_with('.') && *it != "README");
        let Some(stem) = stem else { continue };
        let named = read(path).and_then(|text| Persona::parse(&text)).and_then(|persona| {
            let name = &persona.name;
            let owner = format!("{FOLDER}/{name}.md");
            match name == stem {
                true => Ok(persona),
                false if root.join(&owner).exists() => bail!("the name {name} belongs to {owner}"),
                false => bail!("`name` is {name}, but must be the file's own, {stem}"),
            }
        });
        match named {
            Ok(persona) => _ = catalog.insert(persona.name.clone(), persona),
            Err(error) => problems += &format!("\n  - {FOLDER}/{file}: {error:#}"),
        }
    }
    ensure!(problems.is_empty(), "the persona catalog is invalid:{problems}");
    Ok(catalog)
}

fn read(path: &Path) -> Result<String> {
    let file = files::open_regular(path).context("it is not a readable file")?;
    ensure!(file.metadata()?.len() <= FILE_LIMIT, "the limit for a persona file is 256 KiB");
    Ok(std::io::read_to_string(file.take(FILE_LIMIT))?)
}

impl Persona {
    fn parse(text: &str) -> Result<Self> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().collect();
        let is_fence = |line: &&str| line.trim_end() == "---";
        let open = lines.iter().position(|line| !line.trim().is_empty());
        let open = open.filter(|&at| is_fence(&lines[at]));
        let open = open.context("it must start with front matter, between two `---` lines")?;
        let length = lines[open + 1..].iter().position(is_fence);
        let close = open + 1 + length.context("no `---` line ends its front matter")?;
        // With the lines before it, so that an error's line number is the file's.
        let yaml = "\n".repeat(open + 1) + &lines[open + 1..close].join("\n") + "\n";
        let front: Self = serde_saphyr::from_str(&yaml).map_err(|error| {
            let message = error.to_string();
            anyhow!("{}", message.lines().next().unwrap_or_default().trim_start_matches("error: "))
        })?;
        let (role, body) = (front.role.trim().into(), lines[close + 1..].join("\n").trim().into());
        let persona = Self { role, body, ..front };
        let faults = persona.faults();
        ensure!(faults.is_empty(), "{}", faults.join("; "));
        Ok(persona)
    }

    fn faults(&self) -> Vec<String> {
        let Self { name, role, model, tier, evaluation_criteria: criteria, .. } = self;
        let fits = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        let is_name = (1..=NAME_CHARS).contains(&name.len()) && name.chars().all(fits);
        let is_model =
            model.starts_with(char::is_alphanumeric) && !model.contains(char::is_whitespace);
        let is_criterion = |it: &String| (1..=CRITERION_CHARS).contains(&it.trim().chars().count());
        let rules = [
            (is_name, "`name` must be up to 64 lower-case letters, digits and `-`"),
            (self.schema_version == 1, "`schema_version` must be 1"),
            (!self.version.trim().is_empty(), "`version` must not be empty"),
            (role.lines().count() == 1, "`role` must be one line"),
            (is_model, "`model` must be an alias or a model's id"),
            (TIERS.contains(&&**tier), &format!("`tier` must be one of {}", TIERS.join(", "))),
            (!criteria.is_empty(), "`evaluation_criteria` must not be empty"),
            (
                criteria.iter().all(is_criterion),
                "each of `evaluation_criteria` must have 1 to 512 characters",
            ),
        ];
        let broken = rules.into_iter().filter(|(holds, _)| !holds).map(|(_, rule)| rule.to_owned());
        let contract = check_contract(&self.output_contract).err();
        let missing = SECTIONS.into_iter().filter(|title| !self.has_section(title));
        broken
            .chain(contract.map(|error| format!("`output_contract` {error}")))
            .chain(missing.map(|title| format!("the section `## {title}` is missing")))
            .collect()
    }

    fn has_section(&self, title: &str) -> bool {
        let mut headings = self.body.lines().filter_map(|line| line.trim().strip_prefix("##"));
        headings.any(|it| {
            let words: Vec<_> = it.trim_end_matches(['#', ':']).split_whitespace().collect();
            words.join(" ").eq_ignore_ascii_case(title)
        })
    }
}

fn check_contract(schema: &Value) -> Result<()> {
    let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    let is_required = |key: &str| required.iter().any(|it| it == key);
    ensure!(
        is_required("verdict") && is_required("rationale"),
        "must be a JSON Schema that requires `verdict` and `rationale`"
    );
    if let Some(keyword) = forbidden_in(schema) {
        bail!("must not use `{keyword}`");
    }
    jsonschema::validator_for(schema).map(drop).map_err(|it| anyhow!("is not a JSON Schema: {it}"))
}

fn forbidden_in(schema: &Value) -> Option<&str> {
    match schema {
        Value::Array(items) => items.iter().find_map(forbidden_in),
        Value::Object(fields) => fields.iter().find_map(|(key, value)| match key.as_str() {
            key if FORBIDDEN.contains(&key) => Some(key),
            // The keys in there are the answer's, not keywords.
            "properties" => value.as_object()?.values().find_map(forbidden_in),
            _ => forbidden_in(value),
        }),
        _ => None,
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    const FILE: &str = include_str!("buyer.md");

    pub(in crate::review) fn buyer() -> Persona {
        Persona::parse(FILE).unwrap()
    }

    #[test]
    fn a_file_loads_however_it_was_saved() {
        let saved = [
            FILE.replace('\n', "\r\n"),
            FILE.replace('\n', "\r"),
            format!("\u{feff}{FILE}"),
            format!("\n\n{FILE}\n\n"),
            FILE.replace("---\n", "--- \n"),
            FILE.replace("version: \"1\"", "version: 1"),
            FILE.replace("role: ", "tags: [a]\nrole: >\n  "),
        ];
        for text in saved {
            assert_eq!(Persona::parse(&text).unwrap(), buyer(), "{text}");
        }
        assert_eq!(buyer().evaluation_criteria.len(), 2);
        for tier in TIERS {
            assert_eq!(Persona::parse(&FILE.replace("buyer-persona", tier)).unwrap().tier, tier);
        }
        assert!(Persona::parse(&FILE.replace("The price is clear", &"é".repeat(512))).is_ok());
    }

    #[test]
    fn each_rule_is_named_when_it_is_broken() {
        let too_long = "x".repeat(513);
        let listed = "\n  - The price is clear\n  - Setting up takes under an hour";
        let mut cases = vec![
            ("---\nname", "name", "must start with front matter"),
            ("\n---\n", "\n", "no `---` line ends"),
            ("name: buyer", "name: Buyer", "`name` must be"),
            ("schema_version: 1", "schema_version: 2", "`schema_version` must be 1"),
            ("schema_version: 1", "schema_version: one", "line 3"),
            ("version: \"1\"", "version: \" \"", "`version` must not be empty"),
            ("role: ", "role: |\n  Two\n  ", "`role` must be one line"),
            ("model: sonnet", "model: my model", "`model` must be"),
            ("buyer-persona", "boss", "`tier` must be one of domain-expert,"),
            (listed, " []", "`evaluation_criteria` must not be empty"),
            ("The price is clear", &too_long, "1 to 512 characters"),
            ("[verdict, rationale]", "[verdict]", "requires `verdict` and `rationale`"),
            ("type: object", "type: thing", "is not a JSON Schema"),
            ("maxLength: 200", "$ref: '#'", "must not use `$ref`"),
            ("type: object", "$defs: {}", "must not use `$defs`"),
            ("type: object", "allOf: [{}]", "must not use `allOf`"),
            ("maxLength: 200", "oneOf: [{ anyOf: [{}] }]", "must not use `anyOf`"),
        ];
        cases.extend(SECTIONS.map(|title| (title, "Other", title)));
        for (from, to, expected) in cases {
            let error = Persona::parse(&FILE.replacen(from, to, 1)).unwrap_err().to_string();
            assert!(error.contains(expected), "{to}: {error}");
        }
    }

    #[test]
    fn every_field_is_required() {
        let keys =
            "name schema_version version role model tier evaluation_criteria output_contract";
        for key in keys.split(' ') {
            let text = FILE.replace(&format!("\n{key}:"), "\nother:");
            let error = Persona::parse(&text).unwrap_err().to_string();
            assert!(error.contains(&format!("missing field `{key}`")), "{error}");
        }
    }

    #[test]
    fn the_catalog_names_each_file_that_is_at_fault() {
        let root = tempfile::tempdir().unwrap();
        let write = |file: &str, name: &str| {
            let text = FILE.replace("name: buyer", &format!("name: {name}"));
            files::replace(&root.path().join(FOLDER).join(file), text).unwrap();
        };
        let names = |names: &[&str]| {
            let names: Vec<_> = names.iter().map(|&it| it.into()).collect();
            match roster(root.path(), &names) {
                Ok(roster) => Vec::from_iter(roster.into_iter().map(|it| it.name)).join(" "),
                Err(error) => error.to_string(),
            }
        };
        assert!(names(&[]).contains(".claude/personas cannot be read"));
        ["README.md", "._a.md", "a.md~"].into_iter().for_each(|file| write(file, "x"));
        assert!(names(&[]).contains("has no persona"));
        let room = FILE_LIMIT as usize - FILE.replace("name: buyer", "name: b").len();
        write("b.md", &format!("b{}", " ".repeat(room)));
        write("a.md", "a");
        assert_eq!((names(&[]), names(&["b"])), ("a b".into(), "b".into()));
        assert!(names(&["c"]).contains("there is no .claude/personas/c.md; there are a, b"));
        write("c.md", "a");
        write("d.md", "e");
        write("f.md", &format!("f{}", " ".repeat(room + 1)));
        assert_eq!(
            names(&["b"]),
            "the persona catalog is invalid:\n  \
             - .claude/personas/c.md: the name a belongs to .claude/personas/a.md\n  \
             - .claude/personas/d.md: `name` is e, but must be the file's own, d\n  \
             - .claude/personas/f.md: the limit for a persona file is 256 KiB"
        );
    }
}
