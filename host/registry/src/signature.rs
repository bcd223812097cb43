//! OpenSSH signatures over a component's bytes, as `ssh-keygen -Y` makes and checks them.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use ssh_key::public::KeyData;
use ssh_key::{HashAlg, LineEnding, PrivateKey, PublicKey, SshSig};

use crate::error::{Error, Result};
use crate::files::{self, MAX_TEXT_BYTES};

/// Keeps a signature that was made for another purpose, such as a git commit, from counting.
pub const NAMESPACE: &str = "wave-plugin";

const BEGIN: &str = "-----BEGIN SSH SIGNATURE-----";
const END: &str = "-----END SSH SIGNATURE-----";
const LINE_WIDTH: usize = 70;

/// A signer's public key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key(KeyData);

impl Key {
    /// The fingerprint that `ssh-keygen -l` shows.
    pub fn fingerprint(&self) -> String {
        self.0.fingerprint(HashAlg::Sha256).to_string()
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self> {
        let key = PublicKey::from_openssh(line.trim())
            .map_err(|error| Error::Invalid(format!("this is not an SSH public key: {error}")))?;
        Ok(Self(key.key_data().clone()))
    }
}

/// A signature, which says nothing until [`Signature::check`] has passed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Recorded", into = "Recorded")]
pub struct Signature(SshSig);

impl Signature {
    /// Signs with a key file. `ssh-keygen` deals with one that is encrypted, or whose private half
    /// an agent or a token holds.
    pub fn make(key_file: &Path, component: &[u8]) -> Result<Self> {
        Self::make_for(NAMESPACE, key_file, component)
    }

    /// Signs something other than a plugin, in a namespace of its own.
    pub fn make_for(namespace: &str, key_file: &Path, message: &[u8]) -> Result<Self> {
        let key = PrivateKey::from_openssh(files::read(key_file, MAX_TEXT_BYTES)?);
        let signature = match key.and_then(|key| key.sign(namespace, HashAlg::Sha512, message)) {
            Ok(signature) => Self(signature),
            Err(_) => sign_with_ssh_keygen(namespace, key_file, message)?.parse()?,
        };
        signature.check_for(namespace, message).map(|()| signature)
    }

    /// Whether the key in the signature did sign these bytes.
    pub fn check(&self, component: &[u8]) -> Result<()> {
        self.check_for(NAMESPACE, component)
    }

    /// The same, for a signature from [`make_for`](Self::make_for).
    pub fn check_for(&self, namespace: &str, message: &[u8]) -> Result<()> {
        let key = PublicKey::from(self.0.public_key().clone());
        key.verify(namespace, message, &self.0).map_err(|error| {
            Error::Invalid(match error {
                ssh_key::Error::Namespace => {
                    format!("its signature was not made for the namespace `{namespace}`")
                }
                _ => format!("its {} signature is not valid for these bytes", key.algorithm()),
            })
        })
    }

    /// Who it claims to be from.
    pub fn key(&self) -> Key {
        Key(self.0.public_key().clone())
    }

    /// The text of a `.sig` file.
    pub(crate) fn armored(&self) -> String {
        self.0.to_pem(LineEnding::LF).expect("a signature can be encoded")
    }

    /// The same on one line, without its header and footer.
    pub fn base64(&self) -> String {
        unarmored(&self.armored())
    }
}

/// Takes the text of a `.sig` file, or its Base64 alone, however it is broken into lines.
impl FromStr for Signature {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let base64 = unarmored(text);
        let lines = base64.as_bytes().chunks(LINE_WIDTH);
        let lines: Vec<_> = [BEGIN.as_bytes()].into_iter().chain(lines).collect();
        let pem = [&lines.join(&b'\n'), END.as_bytes()].join(&b'\n');
        SshSig::from_pem(pem).map(Self).map_err(|error| {
            Error::Invalid(format!("its signature is not an SSH signature: {error}"))
        })
    }
}

fn unarmored(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').trim();
    text.trim_start_matches(BEGIN).trim_end_matches(END).split_whitespace().collect()
}

fn sign_with_ssh_keygen(namespace: &str, key_file: &Path, bytes: &[u8]) -> Result<String> {
    let run = || {
        let mut keygen = Command::new("ssh-keygen");
        keygen.args(["-q", "-Y", "sign", "-n", namespace, "-f"]).arg(key_file);
        // It asks for a passphrase on the terminal only while its own input is not the message.
        let folder = tempfile::tempdir()?;
        let message = folder.path().join("message");
        std::fs::File::create(&message)?.write_all(bytes)?;
        match keygen.arg(&message).stdout(Stdio::null()).status()? {
            status if status.success() => std::fs::read_to_string(message.with_extension("sig")),
            status => Err(std::io::Error::other(format!(
                "it ended with {status}. If the key has a passphrase that nobody can type, load it \
                 into ssh-agent and name its .pub file"
            ))),
        }
    };
    run().map_err(Error::file("run ssh-keygen to sign with", key_file))
}

/// The lockfile's form, which shows a reviewer who signed.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Recorded {
    signer: String,
    ssh: String,
}

impl From<Signature> for Recorded {
    fn from(signature: Signature) -> Self {
        Self { signer: signature.key().fingerprint(), ssh: signature.base64() }
    }
}

impl TryFrom<Recorded> for Signature {
    type Error = Error;

    fn try_from(Recorded { signer, ssh }: Recorded) -> Result<Self> {
        let signature: Self = ssh.parse()?;
        match signature.key().fingerprint() {
            actual if actual == signer => Ok(signature),
            actual => Err(Error::Invalid(format!("the signature is by {actual}, not {signer}"))),
        }
    }
}
