//! Everything that a run is told, checked before anything starts.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use wave_plan::suggest;

use super::files::{self, Files};
use super::{
    Adapter, Arm, ArmTemplate, CommandConfig, Commands, Manifest, Mode, Registry, Settings,
};

/// What the user asked for.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The adapter's id.
    pub adapter: String,
    /// The manifest; by default the adapter's.
    pub manifest: Option<String>,
    /// The command config; by default the workspace's, or the embedded one.
    pub command_config: Option<String>,
    /// Only these tasks; by default all.
    pub tasks: Vec<String>,
    /// Only these arms; by default both.
    pub arms: Vec<Arm>,
    /// What the arms share.
    pub settings: Settings,
    /// Where the results go, from the workspace root.
    pub output_dir: Option<String>,
    /// Render the commands, and run none.
    pub dry_run: bool,
}

/// A run that is ready to start.
#[derive(Debug)]
pub struct Experiment {
    pub(super) root: PathBuf,
    pub(super) adapter: Adapter,
    pub(super) manifest: Manifest,
    pub(super) templates: BTreeMap<Arm, ArmTemplate>,
    pub(super) commands: Commands,
    pub(super) settings: Settings,
    pub(super) task_ids: Vec<String>,
    pub(super) arms: Vec<Arm>,
    pub(super) output_dir: String,
    pub(super) dry_run: bool,
    /// All that can change a task's result. Which tasks and arms run, and where, is no part of it.
    pub(super) attestation: Value,
    pub(super) config_hash: String,
}

impl Experiment {
    /// Reads the files that `request` names, and checks that they fit it and each other.
    pub fn plan(files: &mut Files, request: Request) -> Result<Self> {
        let adapter = Registry::read(files)?.adapter(&request.adapter)?.clone();
        let id = &adapter.id;
        ensure!(
            adapter.mode == Mode::Direct,
            "the adapter {id} only describes local cases; `wave benchmark run` runs those. \
             If it has tasks of its own, set its `mode` to `direct`"
        );
        let path = request.manifest.unwrap_or_else(|| adapter.default_manifest());
        let manifest = Manifest::read(files, &path)?;
        ensure!(manifest.benchmark_id == *id, "{path} is for {}, not {id}", manifest.benchmark_id);
        let mut config = CommandConfig::read(files, request.command_config.as_deref())?;
        let commands = config.adapters.remove(id).unwrap_or_default();
        let templates = ArmTemplate::read_all(files)?;
        let is_wanted = |arm: &Arm| request.arms.is_empty() || request.arms.contains(arm);
        let output_dir =
            request.output_dir.unwrap_or_else(|| format!(".tmp/wave-benchmarks/external/{id}"));

        let attestation = attest(&adapter, &manifest, &templates, &commands, &request.settings);
        let experiment = Self {
            root: files.root().into(),
            arms: Arm::BOTH.into_iter().filter(is_wanted).collect(),
            output_dir: files::inside(&output_dir)?,
            config_hash: hex::encode(Sha256::digest(attestation.to_string())),
            settings: request.settings,
            task_ids: request.tasks,
            dry_run: request.dry_run,
            adapter,
            manifest,
            templates,
            commands,
            attestation,
        };
        experiment.check(&config.path).map(|()| experiment)
    }

    /// Whether anything will check the solvers' work.
    pub fn has_verifier(&self) -> bool {
        self.commands.verify.is_some()
    }

    pub(super) fn selects(&self, task_id: &str) -> bool {
        self.task_ids.is_empty() || self.task_ids.iter().any(|id| id == task_id)
    }

    fn check(&self, config_path: &str) -> Result<()> {
        let Manifest { tasks, path, .. } = &self.manifest;
        let known = || tasks.iter().map(|task| &task.task_id);
        if let Some(id) = self.task_ids.iter().find(|id| !known().any(|known| known == *id)) {
            bail!("{path} has no task `{id}`; {}", suggest(id, known()));
        }
        if self.dry_run {
            return Ok(());
        }
        for arm in &self.arms {
            let mut selected = tasks.iter().filter(|task| self.selects(&task.task_id));
            ensure!(
                self.commands.arms.contains_key(arm)
                    || selected.all(|it| it.smoke.contains_key(arm)),
                "{config_path} has no {arm} command for {}; --command-config names another file",
                self.adapter.id
            );
        }
        let missing = self.settings.missing();
        ensure!(
            missing.is_empty(),
            "both arms must be held to the same stated settings; add {}",
            missing.join(" ")
        );
        Ok(())
    }
}

/// The configuration as canonical JSON: keys are sorted, and no path of this machine is in it.
fn attest(
    adapter: &Adapter,
    manifest: &Manifest,
    templates: &BTreeMap<Arm, ArmTemplate>,
    commands: &Commands,
    settings: &Settings,
) -> Value {
    let mut attestation = json!({
        "waveVersion": env!("CARGO_PKG_VERSION"),
        "adapter": { "id": adapter.id, "title": adapter.title, "split": adapter.split },
        "manifest": {
            "id": manifest.id,
            "split": manifest.split,
            "reviewOnly": manifest.review_only,
            "tasks": manifest.expanded(),
        },
        "armTemplates": templates,
        "commands": commands,
        "settings": settings,
    });
    attestation.sort_all_objects();
    attestation
}
