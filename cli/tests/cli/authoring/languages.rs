//! The Python and JavaScript examples, linted, built and called as their READMEs say.

use std::os::unix::fs::symlink;

use super::{checkout, folder_in, following, path_with};
use crate::support::world::{Run, World};

fn copy_of(example: &str) -> World {
    let world = World::empty();
    let source = checkout("plugins/examples").join(example).join(".");
    Run::of(world.program("cp").arg("-r").arg(source).arg(".")).exits(0);
    world
}

#[test]
#[ignore = "needs componentize-py, ruff and mypy"]
fn a_policy_can_be_written_in_python() {
    let world = copy_of("python");
    let mut shell = following(&world, &world.read("README.md"));
    shell.env("PATH", path_with(&world, &folder_in("WAVE_TEST_PYTHON_BIN")));
    // The component differs from build to build, so its compiled code is not worth sharing.
    let cache = world.outside("cache");
    Run::of(shell.env("XDG_CACHE_HOME", &cache)).exits(0).says("7 passed, 0 failed");

    let run = |case| {
        let mut wave = world.command(&format!("plugin run alarm.wasm cases/{case}.input.json"));
        Run::of(wave.env("XDG_CACHE_HOME", &cache))
    };
    run("outage").exits(0).says("plugin alarm: record-1 matches");
    run("unbalanced-pattern").exits(1).says("plugin alarm 0.1.0").says("unterminated subpattern");
}

#[test]
#[ignore = "needs Node, jco, ESLint and TypeScript"]
fn a_router_can_be_written_in_javascript() {
    let world = copy_of("javascript");
    world.link("node");
    world.link("npx");
    symlink(folder_in("WAVE_TEST_JS_TOOLS"), world.path("node_modules")).unwrap();
    let cache = world.outside("cache");
    let mut shell = following(&world, &world.read("README.md"));
    Run::of(shell.env("XDG_CACHE_HOME", &cache)).exits(0).says("4 passed, 0 failed");

    world.write("input.json", r#"{"request": {"target": "capability:db"}}"#);
    let mut wave = world.command("plugin run topics.wasm input.json");
    Run::of(wave.env("XDG_CACHE_HOME", &cache)).exits(0).says("plugin topics: nobody fits");
}
