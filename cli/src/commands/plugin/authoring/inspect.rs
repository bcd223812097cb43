use anyhow::Result;
use serde_json::{Value, json};
use wave_sandbox::{Interfaces, Manifest};

use super::Target;
use crate::Exit;
use crate::terminal::{print_json, print_line};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    target: Target,
    /// Print it as JSON, with the whole settings schema
    #[arg(long)]
    json: bool,
}

pub(super) fn run(Args { target, json }: Args) -> Result<Exit> {
    let plugin = target.load()?;
    let (manifest, digest, bytes) = (plugin.manifest(), plugin.digest(), plugin.bytes().len());
    let Interfaces { imports, exports } = Interfaces::of(plugin.bytes())?;
    if json {
        return print_json(&json!({
            "manifest": manifest, "digest": digest, "bytes": bytes, "imports": imports, "exports": exports,
        }));
    }
    let Manifest { name, version, description, world, contract, settings, grants } = manifest;
    print_line(format!("{name} {version}  {description}").trim_end())?;
    section("world", [format!("{world} {contract}")])?;
    section("digest", [digest.to_string()])?;
    section("size", [format!("{} kB", bytes.div_ceil(1000))])?;
    let grants = [
        ("read", &grants.read),
        ("read the file named in the setting", &grants.read_settings),
        ("run", &grants.programs),
        ("pass on the variable", &grants.variables),
    ];
    let grants =
        grants.iter().flat_map(|(verb, all)| all.iter().map(move |it| format!("{verb} {it}")));
    section("asks to", grants)?;
    let properties = settings["properties"].as_object().into_iter().flatten();
    section("settings", properties.map(|(name, schema)| setting(name, schema, settings)))?;
    section("imports", imports)?;
    Ok(Exit::Success)
}

fn section(mut label: &str, lines: impl IntoIterator<Item = String>) -> Result<()> {
    for line in lines {
        print_line(format!("{:<10}{line}", std::mem::take(&mut label)))?;
    }
    if label.is_empty() { Ok(()) } else { print_line(format!("{label:<10}-")) }
}

fn setting(name: &str, schema: &Value, all: &Value) -> String {
    let mut facts = match (&schema["enum"], schema["type"].as_str()) {
        (Value::Array(words), _) => {
            words.iter().map(Value::to_string).collect::<Vec<_>>().join(" | ")
        }
        (_, kind) => kind.unwrap_or("any").into(),
    };
    if all["required"].as_array().is_some_and(|required| required.contains(&json!(name))) {
        facts += ", required";
    }
    if let Some(default) = schema.get("default") {
        facts += &format!(", default {default}");
    }
    let description = schema["description"].as_str().unwrap_or_default();
    format!("{name} ({facts})  {description}").trim_end().into()
}
