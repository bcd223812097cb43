//! Makes a plugin out of compiled WebAssembly and a manifest.

use std::borrow::Cow;

use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::Parser;
use wit_component::ComponentEncoder;

use crate::manifest::{HEADER_BYTES, SECTION, sections};
use crate::{LoadError, Manifest};

/// Returns `wasm` as a component that carries `manifest`, in place of any that it had.
///
/// `wasm` is a component made in any language, or a core module with `wit-bindgen`'s type sections.
pub fn pack(wasm: &[u8], manifest: &Manifest) -> Result<Vec<u8>, LoadError> {
    let component = componentize(wasm)?;
    let sections = sections(&component)?;
    let mut packed = component[..HEADER_BYTES].to_vec();
    for section in sections.into_iter().filter(|section| section.manifest.is_none()) {
        packed.extend_from_slice(&component[section.range]);
    }
    let json = serde_json::to_vec(manifest).expect("a manifest is JSON");
    CustomSection { name: SECTION.into(), data: json.into() }.append_to_component(&mut packed);
    Manifest::read(&packed)?;
    Ok(packed)
}

fn componentize(wasm: &[u8]) -> Result<Cow<'_, [u8]>, LoadError> {
    if !Parser::is_core_wasm(wasm) {
        return Ok(wasm.into());
    }
    ComponentEncoder::default()
        .validate(true)
        .module(wasm)
        .and_then(|mut encoder| encoder.encode())
        .map(Cow::Owned)
        .map_err(|error| LoadError::Malformed(format!("{error:#}")))
}
