//! The starter skills, role prompts and first wave, embedded in `wave`.
//!
//! A [`bundle`] stands in for a skill that the workspace does not have. [`starter_files`] are what
//! `wave init` writes.

use include_dir::{Dir, DirEntry, include_dir};

static BUNDLES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/bundles");
static STARTER: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/starter");

/// The ids of the embedded skills.
pub fn bundle_ids() -> impl Iterator<Item = &'static str> {
    BUNDLES.dirs().filter_map(|dir| dir.path().to_str())
}

/// The files of an embedded skill: each one's path inside the bundle, and its text.
pub fn bundle(id: &str) -> Option<Vec<(&'static str, &'static str)>> {
    let files = files(BUNDLES.get_dir(id)?).into_iter();
    files.map(|(path, text)| Some((path.strip_prefix(id)?.strip_prefix('/')?, text))).collect()
}

/// The config, the role prompts, a first wave and the wrapper scripts: each one's path in a
/// workspace, and its text.
pub fn starter_files() -> Vec<(&'static str, &'static str)> {
    files(&STARTER)
}

fn files(dir: &'static Dir<'_>) -> Vec<(&'static str, &'static str)> {
    let of_entry = |entry: &'static DirEntry<'_>| match entry {
        DirEntry::Dir(dir) => files(dir),
        DirEntry::File(file) => {
            file.path().to_str().zip(file.contents_utf8()).into_iter().collect()
        }
    };
    dir.entries().iter().flat_map(of_entry).collect()
}
