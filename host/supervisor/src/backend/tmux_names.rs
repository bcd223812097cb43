use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use sha1::{Digest, Sha1};

/// The tmux names of one lane in one repository. They are stable, and the same as in Wave JS.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TmuxNames {
    prefix: String,
}

impl TmuxNames {
    /// The names for a lane of the repository at the absolute path `root`.
    pub fn new(project: &str, lane: &str, root: &Path) -> Self {
        // Collecting the components drops a trailing slash, which would change the hash.
        let root: std::path::PathBuf = root.components().collect();
        let folder = root.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let words =
            folder.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut base = words.collect::<Vec<_>>().join("_");
        base.truncate(12);
        let base = if base.is_empty() { "repo" } else { &base };
        let hash = hex::encode(&Sha1::digest(root.as_os_str().as_bytes())[..4]);
        Self { prefix: sanitize(&format!("oc_{project}_{lane}_{base}_{hash}")).replace('-', "_") }
    }

    /// The socket's name, for `tmux -L`.
    pub fn socket(&self) -> String {
        self.session("waves")
    }

    /// The session of the job with this [`crate::JobSpec::name`].
    pub fn session(&self, name: &str) -> String {
        format!("{}_{}", self.prefix, sanitize(name))
    }
}

/// A colon is replaced too, as tmux itself would do.
fn sanitize(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_follow_wave_js() {
        let names = TmuxNames::new("my-app", "main", Path::new("/srv/My Great--Repository/"));
        assert_eq!(names.socket(), "oc_my_app_main_my_great_rep_4d4da5ee_waves");
        assert_eq!(names.session("wave1_1-a1"), "oc_my_app_main_my_great_rep_4d4da5ee_wave1_1-a1");
        assert!(names.session("a.b:#{c};").ends_with("_a_b___c__"));
        assert_eq!(
            TmuxNames::new("p", "l", Path::new("/é")).socket(),
            "oc_p_l_repo_08f9d30b_waves"
        );
    }
}
