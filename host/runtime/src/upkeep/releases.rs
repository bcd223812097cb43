//! The release notes. In `releases.md`, each has the heading `<version> (<date>)`, newest first.
//! Its bullets are its features, unless they are under `### Breaking` or `### Manual steps`.

use anyhow::Result;
use jiff::civil::Date;
use semver::Version;
use serde::Serialize;

use super::install::Install;
use super::{PACKAGE, VERSION};
use crate::Repo;

/// One release.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Release {
    /// Its version.
    pub version: Version,
    /// The day that it came out.
    pub date: Date,
    /// The first line of its notes.
    pub summary: &'static str,
    /// Their bullets.
    pub features: Vec<&'static str>,
    /// What to do by hand after installing it.
    pub manual_steps: Vec<&'static str>,
    /// Whether something that worked in the release before no longer does.
    pub breaking: bool,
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
    let all = include_str!("releases.md").split("\n## ").filter_map(Release::read);
    all.filter(|release| installed.is_none_or(|installed| release.version > *installed)).collect()
}

impl Release {
    fn read(section: &'static str) -> Option<Self> {
        let (heading, notes) = section.trim_start_matches("## ").split_once('\n')?;
        let (version, date) = heading.strip_suffix(')')?.split_once(" (")?;
        let notes = notes.trim();
        let mut parts = notes.split("\n### ");
        let bullets = |part: &'static str| {
            part.lines().filter_map(|line| line.strip_prefix("- ")).collect::<Vec<_>>()
        };
        let features = bullets(parts.next()?);
        let under = |heading| parts.clone().find_map(|part| part.strip_prefix(heading));
        Some(Self {
            version: version.parse().ok()?,
            date: date.parse().ok()?,
            summary: notes.lines().next()?,
            features,
            manual_steps: under("Manual steps").map(bullets).unwrap_or_default(),
            breaking: under("Breaking").is_some(),
            notes,
        })
    }

    /// The notes under their heading.
    pub fn to_markdown(&self) -> String {
        format!("## {} ({})\n\n{}\n", self.version, self.date, self.notes)
    }
}
