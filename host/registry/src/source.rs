//! Where a plugin comes from.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use reqwest::Url;
use semver::{Version, VersionReq};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// A file, an HTTPS address or an OCI repository.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Source {
    /// A path from the workspace root, or an absolute one.
    File(PathBuf),
    /// The address of one component.
    Https(Url),
    /// A repository whose tags are versions.
    Oci(Repository),
}

/// `oci://<registry>/<name>`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repository {
    /// A host, perhaps with a port.
    pub(crate) registry: String,
    pub(crate) name: String,
}

impl Source {
    /// Reads a source from a command line, where a repository may end in `:<version>`.
    pub fn with_version(text: &str) -> Result<(Self, Option<VersionReq>)> {
        let tagged = text.rsplit_once(':').filter(|(head, tag)| {
            head.starts_with("oci://") && !head.contains('@') && !tag.contains('/')
        });
        let Some((repository, tag)) = tagged else { return Ok((text.parse()?, None)) };
        let version = version_of_tag(tag).ok_or_else(|| {
            Error::Invalid(format!("`{tag}` is not a version; leave it out to get the newest"))
        })?;
        Ok((repository.parse()?, Some(exactly(&version))))
    }

    /// The same source as seen from `root`, if its path started at the current folder.
    pub fn seen_from(self, root: &Path) -> Result<Self> {
        let Self::File(path) = self else { return Ok(self) };
        let folder = path.parent().filter(|it| !it.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new(".")).canonicalize();
        let folder = folder.map_err(Error::file("read", &path))?;
        let path = folder.join(path.file_name().unwrap_or_default());
        Ok(Self::File(path.strip_prefix(root).unwrap_or(&path).to_owned()))
    }
}

impl FromStr for Source {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((scheme, _)) = text.split_once("://") else {
            let path = text.replace('\\', "/");
            return Ok(Self::File(path.trim_start_matches("./").into()));
        };
        let invalid = |problem: &str| Error::Invalid(format!("the source {problem}"));
        let url =
            Url::parse(text).map_err(|error| invalid(&format!("is not an address: {error}")))?;
        if url.password().is_some() || !url.username().is_empty() {
            return Err(invalid("holds credentials, which would be saved with it"));
        }
        match url.scheme() {
            "https" => Ok(Self::Https(url)),
            "oci" => Repository::at(&url).map(Self::Oci).ok_or_else(|| {
                invalid("must be oci://<registry>/<name>, in lower case and without a tag")
            }),
            _ => Err(invalid(&format!("must be a path, https:// or oci://, and not {scheme}://"))),
        }
    }
}

impl Repository {
    fn at(url: &Url) -> Option<Self> {
        let name = url.path().trim_matches('/');
        let is_allowed = |c| matches!(c, 'a'..='z' | '0'..='9' | '.' | '_' | '-');
        let is_name = name.split('/').all(|part| !part.is_empty() && part.chars().all(is_allowed));
        let is_plain = url.has_host() && url.query().is_none() && url.fragment().is_none();
        let registry = url.authority().to_lowercase();
        (is_name && is_plain).then(|| Self { registry, name: name.into() })
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "oci://{}/{}", self.registry, self.name)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(formatter),
            Self::Https(url) => url.fmt(formatter),
            Self::Oci(repository) => repository.fmt(formatter),
        }
    }
}

impl TryFrom<String> for Source {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Source> for String {
    fn from(source: Source) -> Self {
        source.to_string()
    }
}

/// The requirement that only this version meets.
pub fn exactly(version: &Version) -> VersionReq {
    format!("={version}").parse().expect("a version is a requirement")
}

/// A tag cannot hold a `+`, so `_` stands for it.
pub(crate) fn tag_of_version(version: &Version) -> String {
    version.to_string().replace('+', "_")
}

pub(crate) fn version_of_tag(tag: &str) -> Option<Version> {
    tag.strip_prefix('v').unwrap_or(tag).replace('_', "+").parse().ok()
}
