//! Writes `docs/reference/config.md` from the config's schema.

use serde_json::Value;

const OPENING: &str = "# Config reference

Every key of `wave.config.json`. [Configuration](../guides/configuration.md) says how they work together. This page is generated from
[the JSON Schema](../wave.config.schema.json).

Any key may be `null`, which leaves it unset, and one string stands for a list of one.
";

pub(super) fn page(schema: &Value) -> String {
    let mut sections = vec![("Top level".to_owned(), String::new(), Vec::new())];
    for (name, property) in members(schema) {
        let property = followed(schema, property);
        if !members(property).any(|_| true) {
            add_rows(name, property, &mut sections[0].2);
            continue;
        }
        let mut rows = Vec::new();
        members(property).for_each(|(key, member)| add_rows(key, member, &mut rows));
        sections.push((format!("`{name}`"), description(property) + "\n\n", rows));
    }
    for (layer, title) in [("project", "Only in a project"), ("lane", "Only in a lane")] {
        let own = members(&schema["$defs"][layer]).filter(|(_, it)| it.get("$ref").is_none());
        let mut rows = Vec::new();
        own.for_each(|(key, member)| add_rows(key, member, &mut rows));
        sections.push((title.into(), String::new(), rows));
    }
    let section = |(title, about, rows): (String, String, Vec<String>)| {
        let rows = rows.concat();
        format!(
            "\n## {title}\n\n{about}| Key | Value | Default | Meaning |\n|---|---|---|---|\n{rows}"
        )
    };
    OPENING.to_owned() + &sections.into_iter().map(section).collect::<String>()
}

/// The schema that a `$ref` points at, or else the one given.
pub(super) fn followed<'s>(root: &'s Value, schema: &'s Value) -> &'s Value {
    schema["$ref"].as_str().map_or(schema, |pointer| root.pointer(&pointer[1..]).unwrap())
}

fn members(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

fn add_rows(key: &str, schema: &Value, rows: &mut Vec<String>) {
    let default = match &schema["default"] {
        Value::Null => String::new(),
        Value::String(text) => format!("`{text}`"),
        Value::Array(items) if !items.is_empty() => listed(items),
        other => format!("`{other}`"),
    };
    let cells = [format!("`{key}`"), kind(schema), default, description(schema)];
    rows.push(format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | ")));
    // A profile takes the settings that are listed under the executor's own name.
    if key.starts_with("profiles.") && description(schema).starts_with("The settings of") {
        return;
    }
    let parts =
        [("", schema), ("[]", &schema["items"]), (".<name>", &schema["additionalProperties"])];
    for (step, part) in parts {
        members(part).for_each(|(name, it)| add_rows(&format!("{key}{step}.{name}"), it, rows));
    }
}

fn description(schema: &Value) -> String {
    schema["description"]
        .as_str()
        .unwrap_or_default()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

fn kind(schema: &Value) -> String {
    if let Some(words) = schema["enum"].as_array() {
        return listed(words);
    }
    if let Some(options) = ["anyOf", "oneOf"].iter().find_map(|key| schema[key].as_array()) {
        let is_list = options[0]["type"] == "array";
        let shown =
            options.iter().filter(|it| it["type"] != "null").take(if is_list { 1 } else { 9 });
        return shown.map(kind).collect::<Vec<_>>().join(" or ");
    }
    if let Some(word) = schema["const"].as_str() {
        return format!("`{word}`");
    }
    let range = match (schema["minimum"].as_f64(), schema["maximum"].as_f64()) {
        (Some(least), Some(most @ ..=1e6)) => format!(" ({least} to {most})"),
        (Some(least @ 1.0..), _) => format!(" ({least} or more)"),
        _ => String::new(),
    };
    match schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or("any") {
        "array" if schema["items"]["enum"].is_array() => {
            format!("list of {}", kind(&schema["items"]))
        }
        "array" => "list".into(),
        other => other.to_owned() + &range,
    }
}

fn listed(items: &[Value]) -> String {
    let words = items.iter().filter_map(Value::as_str).map(|word| format!("`{word}`"));
    words.collect::<Vec<_>>().join(", ")
}
