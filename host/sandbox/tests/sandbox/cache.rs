//! The compile cache, which must never be trusted further than its checks go.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{fs, thread};

use serde_json::json;
use tempfile::tempdir;
use wave_plugins::testing;
use wave_sandbox::{Access, Plugin, Sandbox};

use crate::support::route_input;

fn router(cache: &Path) -> Plugin {
    Sandbox::with_cache(cache).load(testing::ROUTER).unwrap()
}

fn assert_routes(plugin: &Plugin) {
    let answer = plugin.route(&route_input(json!({})), &Access::default()).unwrap();
    assert_eq!(answer.value.reason, "first-candidate");
}

fn entry(cache: &Path, extension: &str) -> Option<PathBuf> {
    let mut paths = fs::read_dir(cache).ok()?.map(|entry| entry.unwrap().path());
    paths.find(|path| path.extension().is_some_and(|found| found == extension))
}

fn inode(path: &Path) -> u64 {
    fs::metadata(path).unwrap().ino()
}

#[test]
fn a_plugin_is_compiled_at_its_first_call_and_only_then() {
    let dir = tempdir().unwrap();
    let cache = dir.path().join("cache");
    let plugin = router(&cache);
    assert!(!cache.exists());

    assert_routes(&plugin);
    assert_eq!(fs::metadata(&cache).unwrap().mode() & 0o777, 0o700);
    let compiled = entry(&cache, "cwasm").unwrap();
    let first = inode(&compiled);
    assert_routes(&router(&cache));
    assert_eq!(inode(&compiled), first);
}

#[test]
fn racing_callers_compile_once() {
    let cache = tempdir().unwrap();
    let compile = || {
        router(cache.path()).compile().unwrap();
        // Held open, so that a replacement could not reuse the inode.
        fs::File::open(entry(cache.path(), "cwasm").unwrap()).unwrap()
    };
    let files =
        thread::scope(|scope| [(); 3].map(|()| scope.spawn(compile)).map(|t| t.join().unwrap()));
    let inodes = files.each_ref().map(|file| file.metadata().unwrap().ino());
    assert_eq!(inodes, [inodes[0]; 3]);
}

#[test]
fn damaged_code_is_compiled_again() {
    let cache = tempdir().unwrap();
    router(cache.path()).compile().unwrap();
    let path = entry(cache.path(), "cwasm").unwrap();
    let intact = fs::read(&path).unwrap();
    let mut flipped = intact.clone();
    flipped[intact.len() / 3] ^= 1;
    for damaged in [flipped, Vec::new()] {
        fs::write(&path, damaged).unwrap();
        assert_routes(&router(cache.path()));
        assert!(fs::read(&path).unwrap() == intact);
    }
}

#[test]
fn a_folder_that_others_can_write_is_not_used() {
    let cache = tempdir().unwrap();
    fs::set_permissions(&cache, fs::Permissions::from_mode(0o777)).unwrap();
    assert_routes(&router(cache.path()));
    assert_eq!(fs::read_dir(&cache).unwrap().count(), 0);
}
