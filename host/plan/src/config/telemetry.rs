//! `waveControl`: where runs are reported, and how much of them. No plan depends on it.

use std::time::Duration;

use serde::{Serialize, Serializer};
use strum::{Display, EnumString, VariantNames};

use super::{Config, LaneChoice, Layers, set};
use crate::input::{Node, Object, read_json};
use crate::{Diagnostics, suggest};

const ARTIFACT_KINDS: &str = "trace-run-metadata trace-quality trace-outcome integration-summary \
    proof-registry agent-summary control-plane-log benchmark-results benchmark-failure-review \
    verification-stdout verification-stderr verification-output-manifest benchmark-patch-manifest";
/// Those that go only where they are asked for.
const PRIVATE_KINDS: [&str; 2] = ["agent-prompt", "agent-log"];

/// How much a report holds, the least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ReportMode {
    /// Nothing is reported.
    Disabled,
    /// No free text, and no files.
    MetadataOnly,
    /// Text, and the summary files of the listed kinds.
    MetadataPlusSelected,
    /// Also the prompts and logs of the listed kinds.
    FullArtifactUpload,
}

/// A lane's `waveControl`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/config.md describes the keys")]
pub struct WaveControl {
    pub enabled: bool,
    pub endpoint: Option<String>,
    pub report_mode: ReportMode,
    pub workspace_id: Option<String>,
    pub project_id: Option<String>,
    pub auth_token_env_var: Option<String>,
    pub auth_token_env_vars: Vec<String>,
    pub upload_artifact_kinds: Vec<String>,
    #[serde(rename = "requestTimeoutMs", serialize_with = "milliseconds")]
    pub request_timeout: Duration,
    pub flush_batch_size: usize,
    pub max_pending_events: usize,
    pub capture_coordination_records: bool,
    pub capture_control_plane_events: bool,
    pub capture_trace_bundles: bool,
    pub capture_benchmark_runs: bool,
}

fn milliseconds<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64(time.as_millis() as u64)
}

impl Default for WaveControl {
    fn default() -> Self {
        Self {
            enabled: true,
            endpoint: None,
            report_mode: ReportMode::MetadataOnly,
            workspace_id: None,
            project_id: None,
            auth_token_env_var: None,
            auth_token_env_vars: Self::TOKEN_VARIABLES.map(String::from).into(),
            upload_artifact_kinds: ARTIFACT_KINDS.split_whitespace().map(String::from).collect(),
            request_timeout: Duration::from_secs(5),
            flush_batch_size: 25,
            max_pending_events: 1000,
            capture_coordination_records: true,
            capture_control_plane_events: true,
            capture_trace_bundles: true,
            capture_benchmark_runs: true,
        }
    }
}

impl WaveControl {
    /// The variables that hold the token, unless the config names others.
    pub const TOKEN_VARIABLES: [&str; 2] = ["WAVE_API_TOKEN", "WAVE_CONTROL_AUTH_TOKEN"];

    /// Whether anything is reported. Without an endpoint, nothing is.
    pub fn is_on(&self) -> bool {
        self.enabled && self.report_mode != ReportMode::Disabled && self.endpoint.is_some()
    }

    pub(super) fn apply(&mut self, block: &Object<'_>) {
        for (key, text) in [
            ("endpoint", &mut self.endpoint),
            ("workspaceId", &mut self.workspace_id),
            ("projectId", &mut self.project_id),
            ("authTokenEnvVar", &mut self.auth_token_env_var),
        ] {
            set(text, block.get(key).map(|node| node.text()));
        }
        for (key, switch) in [
            ("enabled", &mut self.enabled),
            ("captureCoordinationRecords", &mut self.capture_coordination_records),
            ("captureControlPlaneEvents", &mut self.capture_control_plane_events),
            ("captureTraceBundles", &mut self.capture_trace_bundles),
            ("captureBenchmarkRuns", &mut self.capture_benchmark_runs),
        ] {
            set(switch, block.get(key).and_then(|node| node.bool()));
        }
        let (variables, kinds) = ("authTokenEnvVars", "uploadArtifactKinds");
        let variables = block.get(variables).map(|_| block.list(variables, Node::text));
        set(&mut self.auth_token_env_vars, variables);
        let kinds = block.get(kinds).map(|_| block.list(kinds, artifact_kind));
        set(&mut self.upload_artifact_kinds, kinds);
        for (key, count) in [
            ("flushBatchSize", &mut self.flush_batch_size),
            ("maxPendingEvents", &mut self.max_pending_events),
        ] {
            set(count, block.get(key).and_then(|node| node.int(1)));
        }
        let timeout = block.get("requestTimeoutMs").and_then(|node| node.int(1));
        set(&mut self.request_timeout, timeout.map(Duration::from_millis));
        set(&mut self.report_mode, block.get("reportMode").and_then(|node| node.variant()));
    }
}

fn artifact_kind(node: &Node<'_>) -> Option<String> {
    let kind = node.text()?;
    let known = || ARTIFACT_KINDS.split_whitespace().chain(PRIVATE_KINDS);
    if !known().any(|it| it == kind) {
        node.field.warn(&format!("has `{kind}`, which no file is"), &suggest(&kind, known()));
    }
    Some(kind)
}

impl Config {
    /// The root's `waveControl`, with the project's keys and then the lane's over it.
    pub fn wave_control(&self, choice: &LaneChoice) -> Result<WaveControl, Diagnostics> {
        let read = read_json(self.source(), "C1", |root| {
            let (layers, mut control) = (Layers::select(root, choice)?, WaveControl::default());
            for block in layers.stack(root).iter().filter_map(|(_, it)| it.object("waveControl")) {
                control.apply(&block);
            }
            Some(control)
        });
        Ok(read?.0.unwrap_or_default())
    }
}
