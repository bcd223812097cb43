//! The CNCF's layout for WebAssembly in an OCI registry: a config, and the component as one layer.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use wave_sandbox::{Digest, Interfaces, Manifest};

pub(super) const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";
const SIGNATURE_ANNOTATION: &str = "wave.plugin.signature";

/// What a tag points to.
pub(crate) struct Artifact {
    /// The component's digest, which is also the layer's.
    pub(crate) digest: Digest,
    pub(crate) signature: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Image {
    schema_version: u32,
    media_type: String,
    config: Option<Descriptor>,
    layers: Vec<Descriptor>,
    annotations: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    media_type: String,
    digest: Digest,
    size: usize,
}

impl Descriptor {
    fn of(media_type: &str, bytes: &[u8]) -> Self {
        Self { media_type: media_type.into(), digest: Digest::of(bytes), size: bytes.len() }
    }
}

impl Image {
    pub(super) fn new(
        manifest: &Manifest,
        config: &[u8],
        component: &[u8],
        signature: Option<String>,
    ) -> Self {
        let described = [
            ("title", manifest.name.clone()),
            ("version", manifest.version.to_string()),
            ("description", manifest.description.clone()),
        ];
        let described = described.map(|(key, it)| (format!("org.opencontainers.image.{key}"), it));
        let signed = signature.map(|signature| (SIGNATURE_ANNOTATION.into(), signature));
        Self {
            schema_version: 2,
            media_type: MANIFEST_TYPE.into(),
            config: Some(Descriptor::of(CONFIG_TYPE, config)),
            layers: vec![Descriptor::of(LAYER_TYPE, component)],
            annotations: described.into_iter().chain(signed).collect(),
        }
    }

    /// Nothing, if this is a container image or some other kind of artifact.
    pub(super) fn artifact(mut self) -> Option<Artifact> {
        let layer = self.layers.into_iter().find(|layer| layer.media_type == LAYER_TYPE)?;
        let signature = self.annotations.remove(SIGNATURE_ANNOTATION);
        Some(Artifact { digest: layer.digest, signature })
    }
}

/// The config blob.
pub(super) fn config(component: &[u8]) -> Vec<u8> {
    let config = json!({
        "created": format!("{:.0}", jiff::Timestamp::now()),
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [Digest::of(component)],
        "component": Interfaces::of(component).unwrap_or_default(),
    });
    config.to_string().into_bytes()
}
