//! Writes a new plugin, with the SDK and the contract that this `wave` was built from.

use std::fs;
use std::path::{Path, PathBuf};

use include_dir::{Dir, DirEntry, File, include_dir};
use wave_sandbox::{HOST_WIT, World, is_word};

use crate::{Error, Result};

/// Links to the SDK's `src` and `wit`.
static SDK: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/sdk");
/// `common/`, and a folder per world. A file's `.in` hides it from Cargo and git, and is dropped.
static TEMPLATES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/templates");

/// Writes a tested Rust plugin called `name` into `dir`, which must be new or empty.
pub fn scaffold(dir: &Path, name: &str, world: World) -> Result<()> {
    if !is_word(name) || !name.starts_with(|first: char| first.is_ascii_lowercase()) {
        return Err(Error::Name(name.into()));
    }
    if fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::NotEmpty(dir.into()));
    }
    let world = world.to_string();
    for folder in ["common", &world] {
        for file in TEMPLATES.get_dir(folder).into_iter().flat_map(files) {
            let path: PathBuf = file.path().iter().skip(1).collect();
            let is_hidden = path.extension().is_some_and(|it| it == "in");
            let text = String::from_utf8_lossy(file.contents())
                .replace("{{name}}", name)
                .replace("{{world}}", &world)
                .replace("{{sdk-version}}", env!("CARGO_PKG_VERSION"));
            write(&dir.join(if is_hidden { path.with_extension("") } else { path }), text)?;
        }
    }
    let sdk = dir.join("wave-sdk");
    files(&SDK).into_iter().try_for_each(|file| write(&sdk.join(file.path()), file.contents()))
}

/// Writes a world's WIT package into `dir`, laid out as binding generators expect.
pub fn write_wit(dir: &Path, world: World) -> Result<()> {
    write(&dir.join(format!("{world}.wit")), world.wit())?;
    write(&dir.join("deps/host.wit"), HOST_WIT)
}

fn files(dir: &'static Dir<'_>) -> Vec<&'static File<'static>> {
    let of_entry = |entry: &'static DirEntry<'_>| match entry {
        DirEntry::Dir(dir) => files(dir),
        DirEntry::File(file) => vec![file],
    };
    dir.entries().iter().flat_map(of_entry).collect()
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let made = path.parent().map_or(Ok(()), fs::create_dir_all);
    made.and_then(|()| fs::write(path, contents)).map_err(Error::io("write", path))
}
