//! Says what git tracks in a few folders, in microseconds.
//!
//! Starting git takes longer than a whole post, so this reads the index itself, as
//! `gitformat-index` describes it. The entries are sorted, so it stops after the last folder.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::files::{entries, read};
use crate::git::{Git, path_of, records};

/// The bytes of a SHA-1 and of a SHA-256. The index does not say which it has.
const HASH_SIZES: [usize; 2] = [20, 32];

/// Something that git tracks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tracked {
    /// Its absolute path.
    pub path: PathBuf,
    /// Whether it is a submodule, whose files another repository chooses.
    pub is_submodule: bool,
}

/// The top folder of the checkout that `folder` is in, if it is in one. `folder` has no link in it.
pub fn checkout_around(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|it| it.join(".git").exists())
}

/// What git tracks at or beneath any of `paths`, which start at `root`, or on the way to one.
/// Case is ignored, as some filesystems do.
pub fn tracked_along(root: &Path, paths: &[impl AsRef<Path>]) -> Result<Vec<Tracked>> {
    let Some(top) = checkout_around(root) else { return Ok(Vec::new()) };
    let prefix = root.strip_prefix(top).unwrap_or(root);
    let paths = paths.iter().map(|path| {
        let parts = prefix.iter().chain(path.as_ref()).filter(|part| *part != ".");
        let folders = parts.flat_map(|part| [part.as_bytes(), b"/"]);
        folders.flatten().map(u8::to_ascii_lowercase).collect()
    });
    let search = Search { top, paths: paths.collect() };
    search.in_index(&git_dir(top)?).map_or_else(|| search.by_git(), Ok)
}

/// In a linked worktree or a submodule, `.git` is a file that names the folder.
fn git_dir(top: &Path) -> Result<PathBuf> {
    let usual = top.join(".git");
    let text = if usual.is_file() { read(&usual)? } else { Vec::new() };
    Ok(text.trim_ascii().strip_prefix(b"gitdir: ").map_or(usual, |it| top.join(path_of(it))))
}

struct Search<'a> {
    top: &'a Path,
    /// In lower case, and each with a closing slash.
    paths: Vec<Vec<u8>>,
}

impl Search<'_> {
    fn keep(&self, name: &[u8], is_submodule: bool) -> Option<Tracked> {
        let is_along = |path: &Vec<u8>| {
            let name = name.iter().map(u8::to_ascii_lowercase).chain([b'/']);
            name.zip(path).all(|(found, wanted)| found == *wanted)
        };
        let tracked = || Tracked { path: self.top.join(path_of(name)), is_submodule };
        self.paths.iter().any(is_along).then(tracked)
    }

    /// Capitals sort first, so no other spelling of a path comes later than its own.
    fn is_past(&self, name: &[u8]) -> bool {
        self.paths.iter().all(|path| name > &path[..] && !name.starts_with(path))
    }

    /// `None` if only git can read this index.
    fn in_index(&self, git_dir: &Path) -> Option<Vec<Tracked>> {
        let is_split = |file: PathBuf| file.file_stem().is_some_and(|it| it == "sharedindex");
        if entries(git_dir).any(is_split) {
            return None;
        }
        let scan = |hash_size| match File::open(git_dir.join("index")) {
            Err(error) if error.kind() == ErrorKind::NotFound => Some(Vec::new()),
            file => file.and_then(|file| self.scan(BufReader::new(file), hash_size)).ok(),
        };
        // The wrong size may happen to read as an index, and must hide nothing then.
        HASH_SIZES.into_iter().filter_map(scan).max_by_key(Vec::len)
    }

    fn scan(&self, mut index: impl BufRead, hash_size: usize) -> io::Result<Vec<Tracked>> {
        const EXTENDED: u16 = 0x4000;
        const NAME_LENGTH: u16 = 0xfff;
        const SUBMODULE: u32 = 0o160000;
        let [b'D', b'I', b'R', b'C', 0, 0, 0, version @ 2..=4, count @ ..] =
            next::<12>(&mut index)?
        else {
            return Err(ErrorKind::InvalidData.into());
        };
        let (mut found, mut name, mut skipped) = (Vec::new(), Vec::new(), [0; 64]);
        for _ in 0..u32::from_be_bytes(count) {
            index.read_exact(&mut skipped[..24])?;
            let mode = u32::from_be_bytes(next(&mut index)?);
            index.read_exact(&mut skipped[..12 + hash_size])?;
            let flags = u16::from_be_bytes(next(&mut index)?);
            let more_flags = if flags & EXTENDED == 0 { 0 } else { 2 };
            index.read_exact(&mut skipped[..more_flags])?;
            // Version 4 says how much of the last name to drop, and pads nothing.
            let dropped = if version == 4 { number(&mut index)? } else { name.len() };
            name.truncate(name.len().saturating_sub(dropped));
            index.read_until(0, &mut name)?;
            name.pop();
            let length = usize::from(flags & NAME_LENGTH);
            if length == 0 || length != name.len().min(NAME_LENGTH.into()) {
                return Err(ErrorKind::InvalidData.into());
            }
            if self.is_past(&name) {
                break;
            }
            found.extend(self.keep(&name, mode == SUBMODULE));
            if version < 4 {
                let size = 42 + hash_size + more_flags + name.len() + 1;
                index.read_exact(&mut skipped[..size.next_multiple_of(8) - size])?;
            }
        }
        Ok(found)
    }

    fn by_git(&self) -> Result<Vec<Tracked>> {
        let listing = Git::in_checkout(self.top).run(&["ls-files", "--stage", "-z"])?;
        let keep = |record: &[u8]| {
            let name = record.splitn(2, |&byte| byte == b'\t').nth(1)?;
            self.keep(name, record.starts_with(crate::changes::GITLINK.as_bytes()))
        };
        Ok(records(&listing).filter_map(keep).collect())
    }
}

fn next<const N: usize>(index: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    index.read_exact(&mut bytes).map(|()| bytes)
}

/// git's variable-width number: seven bits a byte, and one more for each byte that follows.
fn number(index: &mut impl Read) -> io::Result<usize> {
    let mut value = 0_usize;
    loop {
        let [byte] = next(index)?;
        value = value.saturating_mul(0x80).saturating_add((byte & 0x7f).into());
        if byte < 0x80 {
            return Ok(value);
        }
        value = value.saturating_add(1);
    }
}
