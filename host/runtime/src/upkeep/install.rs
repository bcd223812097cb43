//! The record of which package and version look after a workspace, and `wave upgrade`.

use std::cmp::Ordering;

use anyhow::{Context, Result, bail, ensure};
use semver::Version;
use serde::Serialize;
use serde_json::{Value, json};
use wave_engine::Time;

use super::doctor::{self, Examination};
use super::releases::{self, Release};
use super::{PACKAGE, VERSION};
use crate::init::{INSTALL_STATE, read_record};
use crate::{Repo, files, now};

const HISTORY_DIR: &str = ".wave/upgrade-history";

/// An install state. It is kept as JSON, so that keys which another program wrote survive.
#[derive(Clone, Debug)]
pub(super) struct Install(Value);

/// What `wave upgrade` wrote.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Upgraded {
    /// The report for people, from the workspace root.
    pub markdown_path: String,
    /// The same as JSON.
    pub json_path: String,
    /// What both say.
    pub report: UpgradeReport,
}

/// What changed, and how the workspace stands with this version.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UpgradeReport {
    /// This program.
    pub package_name: &'static str,
    /// The package that was recorded, which may be Wave JS's.
    pub previous_package_name: String,
    /// That package's version, or `unknown`.
    pub previous_version: String,
    /// This program's version.
    pub current_version: &'static str,
    /// When this was.
    pub generated_at: Time,
    /// How the workspace was first set up.
    pub init_mode: Value,
    /// The releases that are new to the workspace.
    pub releases: Vec<Release>,
    /// What `wave doctor` finds after the upgrade.
    pub doctor: Examination,
}

impl Install {
    pub(super) fn read(repo: &Repo) -> Result<Option<Self>> {
        let state = read_record(&repo.path(INSTALL_STATE)).and_then(|state| {
            ensure!(state.as_ref().is_none_or(Value::is_object), "it is not a JSON object");
            Ok(state.map(Self))
        });
        state.with_context(|| format!("cannot read {INSTALL_STATE}"))
    }

    pub(super) fn package(&self) -> &str {
        self.0["packageName"].as_str().unwrap_or("an unknown package")
    }

    /// The version, in a form that is safe in a file's name.
    pub(super) fn version_name(&self) -> String {
        self.version().map_or_else(|| "unknown".into(), |version| version.to_string())
    }

    /// The version, unless it is another package's and so says nothing about ours.
    pub(super) fn own_version(&self) -> Option<Version> {
        self.version().filter(|_| self.package() == PACKAGE)
    }

    /// How the recorded version compares with this program's.
    pub(super) fn age(&self) -> Option<Ordering> {
        Some(self.own_version()?.cmp(&VERSION.parse().ok()?))
    }

    fn version(&self) -> Option<Version> {
        self.0["installedVersion"].as_str()?.trim().parse().ok()
    }

    fn upgraded(&self, at: Time, report_path: &str) -> Self {
        let mut history = self.0["history"].as_array().cloned().unwrap_or_default();
        history.push(json!({
            "at": at,
            "action": "upgrade",
            "fromPackage": self.package(),
            "fromVersion": self.version_name(),
            "toVersion": VERSION,
            "report": report_path,
        }));
        let mut state = self.0.clone();
        state["packageName"] = json!(PACKAGE);
        state["installedVersion"] = json!(VERSION);
        state["lastUpgradeAt"] = json!(at);
        state["lastUpgradeReport"] = json!(report_path);
        state["history"] = history.into();
        Self(state)
    }
}

/// Records this version in the install state, and writes a report. No other file is touched, and
/// what the doctor finds is no failure.
pub fn upgrade(repo: &Repo) -> Result<Upgraded> {
    let Some(before) = Install::read(repo)? else {
        bail!(
            "there is no {INSTALL_STATE} to upgrade; run `wave init`, or \
             `wave init --adopt-existing` to write nothing else"
        );
    };
    let previous_version = before.version_name();
    ensure!(
        before.age() != Some(Ordering::Greater),
        "this workspace records wave {previous_version}, and this is the older {VERSION}; \
         install the newer one"
    );
    let at = now();
    let stem = format!("{}-{previous_version}-to-{VERSION}", at.to_string().replace(':', "-"));
    let [markdown_path, json_path] = ["md", "json"].map(|it| format!("{HISTORY_DIR}/{stem}.{it}"));
    let after = before.upgraded(at, &markdown_path);
    let report = UpgradeReport {
        package_name: PACKAGE,
        previous_package_name: before.package().to_owned(),
        previous_version,
        current_version: VERSION,
        generated_at: at,
        init_mode: before.0["initMode"].clone(),
        releases: releases::since(before.own_version().as_ref()),
        doctor: doctor::examine(repo, Ok(Some(after.clone()))),
    };
    // A report describes this machine, so it is not for the repository's history.
    files::create_ignored(&repo.path(HISTORY_DIR))?;
    files::replace(&repo.path(&markdown_path), report.to_markdown())?;
    files::replace_json(&repo.path(&json_path), &report)?;
    files::replace_json(&repo.path(INSTALL_STATE), &after.0)?;
    Ok(Upgraded { markdown_path, json_path, report })
}

impl UpgradeReport {
    /// Such as `wave 0.1.0 to wave 0.2.0`.
    pub fn step(&self) -> String {
        let Self { previous_package_name: package, previous_version: version, .. } = self;
        format!("{package} {version} to {PACKAGE} {VERSION}")
    }

    fn to_markdown(&self) -> String {
        let mut parts = vec![format!("# From {}\n\n{}\n", self.step(), self.generated_at)];
        parts.extend(self.releases.iter().map(Release::to_markdown));
        let errors = self.doctor.errors.iter().map(|text| format!("- Error: {text}\n"));
        let warnings = self.doctor.warnings.iter().map(|text| format!("- Warning: {text}\n"));
        let findings: String = errors.chain(warnings).collect();
        let findings = if findings.is_empty() { "Nothing to report.\n" } else { &findings };
        parts.push(format!("## Doctor\n\n{findings}"));
        parts.join("\n")
    }
}
