//! The release notes. In `releases.md`, each has a heading that is its version, newest first.

use anyhow::Result;
use semver::Version;
use serde::Serialize;

use super::install::Install;
use super::{PACKAGE, VERSION};
use crate::Repo;

/// One release.
#[derive(Clone, Debug, Serialize)]
pub struct Release {
    /// Its version.
    pub version: Version,
    /// The first line of its notes.
    pub summary: &'static str,
    /// Their bullets.
    pub features: Vec<&'static str>,
    /// What it brings, in Markdown.
    pub notes: &'static str,
}

/// Release notes.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Changelog {
    /// This program.
    pub package_name: &'static str,
    /// Its version.
    pub current_version: &'static str,
    /// The version that the releases are newer than, if they are not all.
    pub installed_version: Option<Version>,
    /// Newest first.
    pub releases: Vec<Release>,
}

/// The notes of every release, or of those since the one that a workspace has recorded. All of them
/// are news to a workspace that has recorded none, or another package's.
pub fn changelog(since_installed_in: Option<&Repo>) -> Result<Changelog> {
    let install = since_installed_in.map(Install::read).transpose()?.flatten();
    let installed_version = install.and_then(|it| it.own_version());
    let releases = since(installed_version.as_ref());
    Ok(Changelog { package_name: PACKAGE, current_version: VERSION, installed_version, releases })
}

pub(super) fn since(installed: Option<&Version>) -> Vec<Release> {
    let release = |section: &'static str| {
        let (version, notes) = section.trim_start_matches("## ").split_once('\n')?;
        let notes = notes.trim();
        let features = notes.lines().filter_map(|line| line.strip_prefix("- ")).collect();
        Some(Release {
            version: version.parse().ok()?,
            summary: notes.lines().next()?,
            features,
            notes,
        })
    };
    let all = include_str!("releases.md").split("\n## ").filter_map(release);
    all.filter(|release| installed.is_none_or(|installed| release.version > *installed)).collect()
}

impl Release {
    /// The notes under their heading.
    pub fn to_markdown(&self) -> String {
        format!("## {}\n\n{}\n", self.version, self.notes)
    }
}
