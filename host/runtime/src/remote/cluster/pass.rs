//! What a node needs to reach home, and may tell nobody.

use std::collections::BTreeMap;
use std::env;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use wave_plan::Cluster;

/// A Nomad Variable holds 64 KiB, and the rest of a pass needs some of that.
const MAX_ENV_BYTES: usize = 60 << 10;

/// It has no `Debug`, so that it cannot end up in a log.
#[derive(Serialize, Deserialize)]
pub(super) struct Pass {
    /// Where the door is.
    pub url: String,
    /// The only certificate to trust there, as PEM.
    pub certificate: String,
    /// Opens that door, and no other.
    pub credential: String,
    /// How long to keep calling when nobody answers.
    pub patience: Duration,
    /// The variables that `cluster.env` names.
    pub env: BTreeMap<String, String>,
}

/// Those of `cluster.env` that are set here, unless they are too large for a pass.
pub(crate) fn passed_variables(cluster: &Cluster) -> Result<BTreeMap<String, String>> {
    let set = |name: &String| Some((name.clone(), env::var(name).ok()?));
    let variables: BTreeMap<_, _> = cluster.env.iter().filter_map(set).collect();
    let bytes = serde_json::to_vec(&variables)?.len();
    ensure!(
        bytes <= MAX_ENV_BYTES,
        "the variables of `cluster.env` come to {bytes} bytes, which is over the limit of 60 KiB"
    );
    Ok(variables)
}
