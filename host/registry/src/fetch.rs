//! Getting a component and its signature from any kind of source.

use std::path::{Path, PathBuf};

use reqwest::Url;
use semver::{Version, VersionReq};
use wave_sandbox::MAX_COMPONENT_BYTES;

use crate::error::{Result, verified};
use crate::files::{self, MAX_TEXT_BYTES};
use crate::http::{Http, OnProgress};
use crate::oci::Remote;
use crate::{Locked, Signature, Source};

/// A component as its source has it now.
#[derive(Clone, Debug)]
pub struct Release {
    /// The bytes.
    pub component: Vec<u8>,
    /// A signature that is valid for them, if one was published.
    pub signature: Option<Signature>,
    /// The version that a registry lists it under.
    pub listed_as: Option<Version>,
}

impl Source {
    /// The newest release that meets the requirement. A file or an address has only one.
    ///
    /// Paths start at `root`.
    pub fn newest(
        &self,
        requirement: Option<&VersionReq>,
        root: &Path,
        on_progress: OnProgress<'_>,
    ) -> Result<Release> {
        let (component, signature, listed_as) = match self {
            Self::File(path) => {
                let path = root.join(path);
                let component = files::read(&path, MAX_COMPONENT_BYTES)?;
                (component, files::read_text(&signature_path(&path))?, None)
            }
            Self::Https(url) => {
                let http = Http::for_url(url)?;
                (download(&http, url, on_progress)?, download_signature(&http, url)?, None)
            }
            Self::Oci(repository) => {
                let remote = Remote::for_pulling(repository)?;
                let (version, artifact) =
                    remote.newest(requirement.unwrap_or(&VersionReq::STAR))?;
                (
                    remote.component(&artifact.digest, on_progress)?,
                    artifact.signature,
                    Some(version),
                )
            }
        };
        let signature: Option<Signature> = signature.as_deref().map(str::parse).transpose()?;
        signature.iter().try_for_each(|signature| signature.check(&component))?;
        Ok(Release { component, signature, listed_as })
    }
}

impl Locked {
    /// Exactly this build, from its source. A registry is asked by digest, so no tag matters.
    pub fn fetch(&self, root: &Path, on_progress: OnProgress<'_>) -> Result<Vec<u8>> {
        let component = match &self.source {
            Source::File(path) => files::read(&root.join(path), MAX_COMPONENT_BYTES)?,
            Source::Https(url) => download(&Http::for_url(url)?, url, on_progress)?,
            Source::Oci(repository) => {
                return Remote::for_pulling(repository)?.component(&self.digest, on_progress);
            }
        };
        verified(component, &self.digest, &self.source)
    }
}

/// Where `ssh-keygen -Y sign` puts a file's signature.
pub(crate) fn signature_path(component: &Path) -> PathBuf {
    component.with_added_extension("sig")
}

fn download(http: &Http, url: &Url, on_progress: OnProgress<'_>) -> Result<Vec<u8>> {
    http.get(url)?.success()?.body(MAX_COMPONENT_BYTES, on_progress)
}

fn download_signature(http: &Http, component: &Url) -> Result<Option<String>> {
    let mut url = component.clone();
    url.set_path(&format!("{}.sig", component.path()));
    let reply = http.get(&url)?;
    // Object stores answer 403 for what they do not have.
    if matches!(reply.status().as_u16(), 403 | 404 | 410) {
        return Ok(None);
    }
    let text = reply.success()?.body(MAX_TEXT_BYTES, &|_, _| {})?;
    Ok(Some(String::from_utf8_lossy(&text).into_owned()))
}
