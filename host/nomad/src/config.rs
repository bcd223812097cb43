//! The variables by which Nomad's own command line finds and trusts a cluster.

use std::fs;
use std::path::{Path, PathBuf};

use reqwest::header::HeaderValue;
use reqwest::{Certificate, Identity, Url};

use crate::{Error, Result};

const DEFAULT_ADDRESS: &str = "http://127.0.0.1:4646";

/// Where a cluster is, and how to be let in.
pub struct Config {
    /// From `NOMAD_NAMESPACE`.
    pub namespace: Option<String>,
    /// From `NOMAD_REGION`.
    pub region: Option<String>,
    pub(crate) address: Url,
    pub(crate) token: Option<HeaderValue>,
    /// `None` to trust what the system does.
    pub(crate) authorities: Option<Vec<Certificate>>,
    pub(crate) identity: Option<Identity>,
    pub(crate) server_name: Option<String>,
    pub(crate) skip_verify: bool,
}

impl Config {
    /// Reads the `NOMAD_*` variables through `lookup`, and the files that they name. An empty
    /// variable counts as unset.
    pub fn from_variables(lookup: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let get = |name| lookup(name).map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
        Ok(Self {
            namespace: get("NOMAD_NAMESPACE"),
            region: get("NOMAD_REGION"),
            address: address(get("NOMAD_ADDR"), get("NOMAD_HTTP_AUTH"))?,
            token: get("NOMAD_TOKEN").as_deref().map(token).transpose()?,
            authorities: authorities(get("NOMAD_CACERT"), get("NOMAD_CAPATH"))?,
            identity: identity(get("NOMAD_CLIENT_CERT"), get("NOMAD_CLIENT_KEY"))?,
            server_name: get("NOMAD_TLS_SERVER_NAME"),
            skip_verify: get("NOMAD_SKIP_VERIFY").as_deref().map_or(Ok(false), skip_verify)?,
        })
    }

    /// The cluster's scheme, host and port, with no password that `NOMAD_ADDR` may hold.
    pub fn origin(&self) -> String {
        self.address.origin().ascii_serialization()
    }

    /// The cluster's host and port, in the form that the system's resolver takes.
    pub fn endpoint(&self) -> (String, u16) {
        let host = self.address.host_str().unwrap_or_default().trim_matches(['[', ']']);
        (host.to_owned(), self.address.port_or_known_default().unwrap_or_default())
    }
}

/// A login is for a proxy in front of the cluster.
fn address(text: Option<String>, login: Option<String>) -> Result<Url> {
    let url = Url::parse(text.as_deref().unwrap_or(DEFAULT_ADDRESS)).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url
        .ok_or_else(|| Error::setting("NOMAD_ADDR", "must be a URL such as https://nomad:4646"))?;
    if let Some(login) = login.map(|it| it.replace('%', "%25")) {
        let (user, password) = login.split_once(':').unwrap_or((&login, ""));
        url.set_username(user).and(url.set_password(Some(password))).expect("it has a host");
    }
    Ok(url)
}

fn token(text: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::from_str(text)
        .map_err(|_| Error::setting("NOMAD_TOKEN", "has a character that no token has"))?;
    value.set_sensitive(true);
    Ok(value)
}

fn skip_verify(text: &str) -> Result<bool> {
    match text.to_lowercase().as_str() {
        "1" | "t" | "true" => Ok(true),
        "0" | "f" | "false" => Ok(false),
        _ => Err(Error::setting("NOMAD_SKIP_VERIFY", "must be true or false")),
    }
}

/// As in Nomad, the file wins over the folder.
fn authorities(file: Option<String>, folder: Option<String>) -> Result<Option<Vec<Certificate>>> {
    let (variable, files) = match (file, folder) {
        (Some(file), _) => ("NOMAD_CACERT", vec![file.into()]),
        (None, Some(folder)) => ("NOMAD_CAPATH", files_in(folder.as_ref())?),
        (None, None) => return Ok(None),
    };
    let mut certificates = Vec::new();
    for file in files {
        let damaged = format!("names {}, which has a damaged certificate", file.display());
        let bundle = Certificate::from_pem_bundle(&read(variable, &file)?);
        certificates.extend(bundle.map_err(|_| Error::setting(variable, damaged))?);
    }
    if certificates.is_empty() {
        return Err(Error::setting(variable, "names no PEM certificate"));
    }
    Ok(Some(certificates))
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).map_err(unreadable("NOMAD_CAPATH", folder))?;
    Ok(entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file()).collect())
}

fn identity(certificate: Option<String>, key: Option<String>) -> Result<Option<Identity>> {
    const CERTIFICATE: &str = "NOMAD_CLIENT_CERT";
    const KEY: &str = "NOMAD_CLIENT_KEY";
    let pems = match (certificate, key) {
        (None, None) => return Ok(None),
        (Some(_), None) => return Err(Error::setting(CERTIFICATE, format!("needs {KEY} too"))),
        (None, Some(_)) => return Err(Error::setting(KEY, format!("needs {CERTIFICATE} too"))),
        (Some(certificate), Some(key)) => {
            [read(CERTIFICATE, certificate.as_ref())?, read(KEY, key.as_ref())?]
        }
    };
    let problem = format!("and {KEY} must name a PEM certificate and its unencrypted key");
    Identity::from_pem(&pems.join(&b'\n'))
        .map(Some)
        .map_err(|_| Error::setting(CERTIFICATE, problem))
}

fn read(variable: &'static str, file: &Path) -> Result<Vec<u8>> {
    fs::read(file).map_err(unreadable(variable, file))
}

fn unreadable(variable: &'static str, path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |error| {
        Error::setting(variable, format!("names {}, which cannot be read: {error}", path.display()))
    }
}
