//! The key that signs receipts, and the signers that a verifier trusts.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use wave_plan::{Lane, input};
use wave_registry::{Key, Signature};

use super::statement::NAMESPACE;
use crate::Repo;
use crate::environment::expand_home;

pub(super) fn key_file(repo: &Repo, lane: &Lane) -> Result<Option<PathBuf>> {
    let Some(written) = &lane.receipt_key else { return Ok(None) };
    Ok(Some(repo.path(expand_home(written)?)))
}

/// Fails if the lane names a key that is not there. Nothing is signed, so no passphrase is asked.
pub(crate) fn find_key(repo: &Repo, lane: &Lane) -> Result<()> {
    let absent = key_file(repo, lane)?.filter(|file| !file.is_file());
    absent.map_or(Ok(()), |file| bail!("`receipts.signingKey` is {}, no file", file.display()))
}

/// Signs something with the lane's key, so that one that cannot sign costs no agent's work.
pub(crate) fn check_key(repo: &Repo, lane: &Lane) -> Result<()> {
    let Some(key_file) = key_file(repo, lane)? else { return Ok(()) };
    let signed = Signature::make_for(NAMESPACE, &key_file, b"a trial, which is no receipt");
    signed.map(drop).context("`receipts.signingKey` cannot sign receipts")
}

/// Signers to trust: a public key, a fingerprint, or the path of a file that lists keys.
#[derive(Clone, Debug)]
pub struct Trusted {
    fingerprints: Vec<String>,
}

impl Trusted {
    pub(super) fn includes(&self, key: &Key) -> bool {
        self.fingerprints.contains(&key.fingerprint())
    }
}

impl FromStr for Trusted {
    type Err = anyhow::Error;

    fn from_str(value: &str) -> Result<Self> {
        let value = value.trim();
        if value.starts_with("SHA256:") {
            return Ok(Self { fingerprints: vec![value.into()] });
        }
        // The Base64 of every SSH public key starts so.
        let keys = match value.contains(" AAAA") {
            true => value.into(),
            false => input::read_argument(value.as_ref())
                .with_context(|| format!("{value:?} is no key, fingerprint or readable file"))?,
        };
        let lines = (1..).zip(keys.lines().map(str::trim));
        let listed = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let fingerprint = |(number, line)| key_of(line).with_context(|| format!("line {number}"));
        let fingerprints: Vec<_> = listed.map(fingerprint).collect::<Result<_>>()?;
        ensure!(!fingerprints.is_empty(), "{value} lists no key");
        Ok(Self { fingerprints })
    }
}

/// A key may follow a name, as in `allowed_signers`. Options are refused, since none is honoured.
fn key_of(line: &str) -> Result<String> {
    let named = line.split_once(char::is_whitespace).filter(|(name, _)| !name.contains('='));
    let key = line.parse::<Key>().or_else(|error| named.ok_or(error)?.1.parse())?;
    Ok(key.fingerprint())
}
