//! Lists what a component imports and exports, without compiling it.

use serde::Serialize;
use wasmparser::{Parser, Payload};

use crate::LoadError;

/// The names that a component imports and exports.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Interfaces {
    /// What it needs of the host.
    pub imports: Vec<String>,
    /// What it offers.
    pub exports: Vec<String>,
}

impl Interfaces {
    /// Reads those of the outermost component.
    pub fn of(component: &[u8]) -> Result<Self, LoadError> {
        Self::list(component).map_err(|error| LoadError::Malformed(error.to_string()))
    }

    fn list(component: &[u8]) -> wasmparser::Result<Self> {
        let (mut found, mut depth) = (Self::default(), 0);
        for payload in Parser::new(0).parse_all(component) {
            match payload? {
                Payload::Version { .. } => depth += 1,
                Payload::End(_) => depth -= 1,
                Payload::ComponentImportSection(section) if depth == 1 => {
                    for import in section {
                        found.imports.push(import?.name.name.into());
                    }
                }
                Payload::ComponentExportSection(section) if depth == 1 => {
                    for export in section {
                        found.exports.push(export?.name.name.into());
                    }
                }
                _ => {}
            }
        }
        Ok(found)
    }
}
