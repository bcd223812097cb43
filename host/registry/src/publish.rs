//! Putting a component, and perhaps its signature, where others can pin it.

use std::fs;
use std::path::Path;

use semver::Version;
use wave_sandbox::{Digest, MAX_COMPONENT_BYTES, Manifest};

use crate::error::{Error, Result};
use crate::fetch::signature_path;
use crate::oci::Remote;
use crate::{Signature, Source, files};

/// What publishing came to.
#[derive(Clone, Debug)]
pub struct Published {
    /// The source to pin.
    pub source: Source,
    /// False if this build, with this signer, was there already.
    pub is_new: bool,
}

/// Reads a component from a file, up to the size limit.
pub fn read_component(path: &Path) -> Result<Vec<u8>> {
    files::read(path, MAX_COMPONENT_BYTES)
}

/// Publishes to a repository, a file or a folder. A version that is there keeps its build, but can
/// be given a signature.
pub fn publish(
    destination: &Source,
    manifest: &Manifest,
    component: &[u8],
    signature: Option<&Signature>,
) -> Result<Published> {
    let upload = Upload { manifest, component, signature };
    match destination {
        Source::Oci(repository) => {
            let remote = Remote::for_pushing(repository)?;
            let is_new = match remote.published(&manifest.version)? {
                Some(there) => upload.adds_to(destination, there.digest, there.signature)?,
                None => true,
            };
            if is_new {
                remote.push(manifest, component, signature.map(Signature::armored))?;
            }
            Ok(Published { source: destination.clone(), is_new })
        }
        Source::File(path) if path.is_dir() || path.to_string_lossy().ends_with('/') => {
            upload.to_file(&path.join(format!("{}-{}.wasm", manifest.name, manifest.version)))
        }
        Source::File(path) => upload.to_file(path),
        Source::Https(_) => Err(Error::Invalid(
            "nothing can be pushed to an https:// address; publish to a folder, and upload its files"
                .into(),
        )),
    }
}

struct Upload<'a> {
    manifest: &'a Manifest,
    component: &'a [u8],
    signature: Option<&'a Signature>,
}

impl Upload<'_> {
    /// Whether there is anything to write, given what is published under the same version.
    fn adds_to(&self, at: &Source, existing: Digest, signature: Option<String>) -> Result<bool> {
        if existing != Digest::of(self.component) {
            let version = self.manifest.version.clone();
            return Err(Error::Taken { destination: at.to_string(), version, existing });
        }
        let signature = signature.and_then(|text| text.parse::<Signature>().ok());
        let signer = signature.filter(|it| it.check(self.component).is_ok()).map(|it| it.key());
        Ok(self.signature.is_some_and(|ours| Some(ours.key()) != signer))
    }

    fn to_file(&self, path: &Path) -> Result<Published> {
        let (source, signature_path) = (Source::File(path.to_owned()), signature_path(path));
        let is_new = match files::read_if_present(path, MAX_COMPONENT_BYTES)? {
            Some(there) if self.version_in(path, &there)? == self.manifest.version => {
                self.adds_to(&source, Digest::of(&there), files::read_text(&signature_path)?)?
            }
            _ => true,
        };
        if is_new {
            files::replace(path, self.component)?;
            match self.signature {
                Some(signature) => files::replace(&signature_path, signature.armored().as_bytes())?,
                None if signature_path.exists() => {
                    fs::remove_file(&signature_path)
                        .map_err(Error::file("remove", &signature_path))?;
                }
                None => {}
            }
        }
        Ok(Published { source, is_new })
    }

    /// Only another version of the same plugin may be written over.
    fn version_in(&self, path: &Path, there: &[u8]) -> Result<Version> {
        let manifest = Manifest::read(there).ok().filter(|it| it.name == self.manifest.name);
        manifest.map(|manifest| manifest.version).ok_or_else(|| {
            Error::Invalid(format!("{} exists, and is not a build of this plugin", path.display()))
        })
    }
}
