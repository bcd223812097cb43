//! Derives a settings schema in the plain form that `wave` layers configuration by.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

/// A schema with no references and no nulls, which refuses unknown settings.
pub(crate) fn of<S: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None))
        .with_transform(RecursiveTransform(simplify));
    let mut schema = settings.into_generator().into_root_schema_for::<S>();
    schema.remove("title");
    schema.remove("description");
    schema.ensure_object().entry("additionalProperties").or_insert(false.into());
    schema.to_value()
}

/// An unset setting is absent, so an `Option` needs no null.
fn simplify(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    if let Some(Value::Array(mut choices)) = schema.get("anyOf").cloned() {
        choices.retain(|choice| choice["type"] != "null");
        if let [Value::Object(only)] = choices.as_slice() {
            schema.shift_remove("anyOf");
            only.iter().for_each(|(key, value)| _ = schema.entry(key).or_insert(value.clone()));
        }
    }
    // An enum with documented variants is derived as a choice of constants.
    if let Some(words) = schema.get("oneOf").and_then(Value::as_array).and_then(|of| words(of)) {
        schema.shift_remove("oneOf");
        schema.extend([("type".into(), "string".into()), ("enum".into(), words.into())]);
    }
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = types.as_slice() {
            schema["type"] = only.clone();
        }
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if schema.get("default").is_some_and(Value::is_null) {
        schema.shift_remove("default");
    }
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.replace('\n', " ");
    }
}

fn words(choices: &[Value]) -> Option<Vec<Value>> {
    let mut words = Vec::new();
    for choice in choices {
        match (&choice["const"], &choice["enum"]) {
            (word @ Value::String(_), _) => words.push(word.clone()),
            (_, Value::Array(several)) => words.extend_from_slice(several),
            _ => return None,
        }
    }
    Some(words)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn options_and_documented_enums_become_plain_types() {
        #[derive(schemars::JsonSchema)]
        #[expect(dead_code, reason = "only the schema is used")]
        enum Pace {
            Slow,
            /// Costs more.
            Fast,
        }

        /// Not part of the schema.
        #[derive(schemars::JsonSchema)]
        #[expect(dead_code, reason = "only the schema is used")]
        struct Example {
            /// How quickly
            /// to work.
            pace: Option<Pace>,
            #[serde(default)]
            label: Option<String>,
        }

        let pace = json!({"description": "How quickly to work.", "type": "string", "enum": ["Slow", "Fast"]});
        let properties = json!({"pace": pace, "label": {"type": "string"}});
        let expected =
            json!({"type": "object", "properties": properties, "additionalProperties": false});
        assert_eq!(super::of::<Example>(), expected);
    }
}
