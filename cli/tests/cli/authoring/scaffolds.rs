//! `wave plugin new` and `build`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{blocks, checkout, following, run_with_rust};
use crate::support::world::{Run, World};

/// Follows the new plugin's README, in a folder inside someone else's Cargo workspace.
fn new_plugin_works(kind: &str) {
    let world = World::empty();
    world.write("Cargo.toml", "[workspace]\n");
    let name = format!("new-{kind}");
    world.wave(&format!("plugin new 'my plugins/{name}' --kind {kind}")).exits(0);
    let dir = world.path(&format!("my plugins/{name}"));
    let readme = fs::read_to_string(dir.join("README.md")).unwrap();
    let own_commands = readme.split("To use it").next().unwrap();
    // `cargo fmt` would prefer the one in Cargo's home, which may be of another toolchain.
    let lints =
        "```sh\ncargo-fmt --check -p NAME\ncargo-clippy clippy --all-targets -- -D warnings\n```";
    let mut shell = following(&world, &format!("{own_commands}{}", lints.replace("NAME", &name)));
    let run = run_with_rust(&world, shell.current_dir(&dir)).exits(0);
    assert!(!run.stderr.contains("warning:"), "{}", run.stderr);
    run.says("test result: ok. 1 passed").says("ok    case ").says(" passed, 0 failed\n");

    let built = fs::read(dir.join(format!("{name}.wasm"))).unwrap();
    let text = String::from_utf8_lossy(&built);
    assert!(!text.contains("my plugins") && !text.contains(".cargo"), "it names this machine");
}

#[test]
#[ignore = "needs Rust with a Wasm target"]
fn a_new_policy_works() {
    new_plugin_works("severity-policy");
}

#[test]
#[ignore = "needs Rust with a Wasm target"]
fn a_new_router_works() {
    new_plugin_works("router");
}

#[test]
#[ignore = "needs Rust with a Wasm target"]
fn a_new_executor_works() {
    new_plugin_works("executor");
}

#[test]
#[ignore = "needs Rust with a Wasm target"]
fn a_new_scorer_works() {
    new_plugin_works("scorer");
}

#[test]
#[ignore = "needs Rust with a Wasm target"]
fn a_new_guard_works() {
    new_plugin_works("guard");
}

#[test]
#[ignore = "needs Rust with a Wasm target"]
fn a_new_gate_works() {
    new_plugin_works("gate");
}

#[test]
#[ignore = "needs Rust with a Wasm target"]
fn a_failed_build_says_why_and_keeps_the_last_component() {
    let world = World::empty();
    world.wave("plugin new broken --kind router").exits(0);
    world.write("broken/broken.wasm", "the last build");
    world.write("broken/src/lib.rs", "fn f() { nothing }");
    world.author("plugin build broken").exits(1).says("cannot find value `nothing`");
    world.write("broken/src/lib.rs", "");
    world.author("plugin build broken").exits(1).says("broken exports no plugin");
    assert_eq!(world.read("broken/broken.wasm"), "the last build");
}

/// Each line of the guide's `text` blocks must be printed, up to any `…`.
#[test]
#[ignore = "needs Rust with a Wasm target"]
fn the_guide_is_true() {
    let world = World::empty();
    let guide = fs::read_to_string(checkout("docs/plugins.md")).unwrap();
    let mut shell = following(&world, &guide);
    let run = run_with_rust(&world, shell.current_dir(world.outside("home"))).exits(0);
    let promised = blocks(&guide, "text").flat_map(str::lines).flat_map(|line| line.split('…'));
    promised.fold(run, Run::says);
}

#[test]
fn a_missing_target_gets_the_command_that_adds_it() {
    let world = World::empty();
    world.wave("plugin new p --kind router").exits(0);
    world.wave("plugin build p").exits(1).says("cannot run rustc");
    world.wave("plugin build .").exits(1).says("holds no Rust library");

    fs::create_dir_all(world.path("env/conda-meta")).unwrap();
    for (sysroot, command) in [
        ("/r/toolchains/1.95-x", "rustup target add wasm32-unknown-unknown --toolchain 1.95-x"),
        (world.path("env").to_str().unwrap(), "conda-forge rust-std-wasm32-unknown-unknown=1.95.0"),
    ] {
        let answers =
            format!("--version) echo rustc 1.95.0;; *sysroot) echo {sysroot};; *) echo /no;;");
        world.write("tools/rustc", &format!("#!/bin/sh\ncase $1 in {answers} esac\n"));
        fs::set_permissions(world.path("tools/rustc"), fs::Permissions::from_mode(0o755)).unwrap();
        world.wave("plugin build p --toolchain tools").exits(1).says(command);
    }
}

#[test]
fn new_overwrites_nothing_and_checks_the_name() {
    let world = World::empty();
    world.write("taken/notes.md", "mine");
    world.wave("plugin new taken --kind router").exits(1).says("taken is not empty");
    world.wave("plugin new 'a\"b' --kind router").exits(1).says("cannot name a plugin");
    world.wave("plugin new p --kind judge").exits(1).says("executor, severity-policy, router");
    assert!(!world.path("a\"b").exists() && !world.path("taken/src").exists());
    world.wave("plugin new My_Policy/ --kind severity-policy").exits(0);
    assert!(world.read("My_Policy/src/lib.rs").contains(r#"name = "my-policy""#));
}

#[test]
fn the_copied_sdk_has_the_real_ones_sources_and_dependencies() {
    let world = World::empty();
    world.wave("plugin new p --kind router").exits(0);
    for folder in ["src", "wit"] {
        let mut diff = world.program("diff");
        Run::of(
            diff.arg("-r").arg(checkout("sdk").join(folder)).arg(format!("p/wave-sdk/{folder}")),
        )
        .exits(0);
    }
    let [workspace, sdk] =
        ["Cargo.toml", "sdk/Cargo.toml"].map(|it| fs::read_to_string(checkout(it)).unwrap());
    let needed = sdk.lines().filter_map(|line| line.strip_suffix(".workspace = true")).skip(4);
    let declared = |name| workspace.lines().find(|line| line.starts_with(&format!("{name} = ")));
    let expected: Vec<_> = needed.map(|name| declared(name).unwrap()).collect();
    let copy = world.read("p/wave-sdk/Cargo.toml");
    assert_eq!(copy.split_once("[dependencies]\n").unwrap().1.trim(), expected.join("\n"));
}
