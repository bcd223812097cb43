//! A plugin's settings, and their check against its schema.

use serde_json::{Map, Value};

use crate::fault::printable;
use crate::{Cause, Fault, Manifest, Plugin};

/// A plugin's settings, by the names in its schema. A null means that the setting is not set.
pub type Settings = Map<String, Value>;

/// The settings as a plugin gets them.
pub(crate) fn without_nulls(settings: &Settings) -> Value {
    let set = settings.iter().filter(|(_, value)| !value.is_null());
    set.map(|(name, value)| (name.as_str(), value.clone())).collect()
}

impl Manifest {
    /// Checks that `settings` is a JSON Schema, which loading a plugin does not.
    pub fn check_schema(&self) -> Result<(), String> {
        jsonschema::validator_for(&self.settings).map(drop).map_err(|error| error.to_string())
    }
}

impl Plugin {
    /// Checks `settings` against the manifest's schema, and reports every problem.
    ///
    /// This compiles the schema, so calls do not repeat it: check once, when a run is planned.
    pub fn check_settings(&self, settings: &Settings) -> Result<(), Fault> {
        let validator = jsonschema::validator_for(&self.manifest().settings).map_err(|error| {
            let problem = format!("its settings schema is invalid: {error}");
            self.fault(Cause::Unusable(printable(&problem)))
        })?;
        let settings = without_nulls(settings);
        let problems: Vec<_> = validator.iter_errors(&settings).map(describe).collect();
        if problems.is_empty() { Ok(()) } else { Err(self.fault(Cause::Settings(problems))) }
    }
}

fn describe(error: jsonschema::ValidationError<'_>) -> String {
    printable(&match error.instance_path().to_string().strip_prefix('/') {
        Some(setting) => format!("`{setting}`: {error}"),
        None => error.to_string(),
    })
}
