use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::world::{CLAIM, Run, World};

impl World {
    fn wave_in(&self, folder: &str, args: &str) -> Run {
        fs::create_dir_all(self.path(folder)).unwrap();
        Run::of(self.command(args).current_dir(self.path(folder)))
    }
}

fn planned() -> World {
    let world = World::new();
    world.wave_file(0, &["test -e wave.config.json"], &[world.agent("A1", CLAIM, "")]);
    world
}

#[test]
fn a_wave_is_launched_and_read_from_a_subfolder() {
    let world = planned();
    world.wave_in("src/deep", "launch").exits(0);
    assert_eq!(world.wave_in("docs", "control status --json").json()["phase"], "completed");
    assert_eq!(fs::read_dir(world.path("src/deep")).unwrap().count(), 0);
}

#[test]
fn the_nearest_workspace_wins() {
    let world = planned();
    world.write("service/wave.config.json", "{ not json");
    world.wave_in("service/src", "launch --dry-run").exits(1).says("wave.config.json:1");
    world.wave_in("other/src", "launch --dry-run").exits(0);
}

#[test]
fn a_projects_folder_belongs_to_the_config_above_it() {
    let world = planned();
    let wave = world.read("docs/plans/waves/wave-0.md");
    world.write("api/docs/plans/waves/wave-0.md", &wave);
    world.configure(json!({ "projects": { "api": { "rootDir": "api" } } }));
    let root = || {
        let report = world.wave_in("api/src", "doctor --json").stdout;
        serde_json::from_str::<serde_json::Value>(&report).unwrap()["workspaceRoot"].take()
    };
    assert_eq!(root(), json!(world.path("").canonicalize().unwrap()));
    fs::remove_file(world.path("wave.config.json")).unwrap();
    assert_eq!(root(), json!(world.path("api").canonicalize().unwrap()));
}

#[test]
fn the_search_stops_at_the_top_of_a_git_repository() {
    let world = planned();
    fs::create_dir_all(world.path("vendor/lib/.git")).unwrap();
    world.wave_in("vendor/lib/src", "launch --dry-run").exits(1).says("no wave");
}

#[test]
fn a_config_in_a_folder_that_anybody_can_write_is_not_picked_up_from_below() {
    let world = planned();
    fs::set_permissions(world.path(""), Permissions::from_mode(0o1777)).unwrap();
    world.wave_in("mine", "launch --dry-run").exits(1).says("no wave");
    world.wave("launch --dry-run").exits(0);
}

#[test]
fn a_named_root_is_taken_as_it_is() {
    let world = planned();
    world.wave_in("src", "--repo-root . launch --dry-run").exits(1).says("no wave");
}

#[test]
fn init_makes_a_workspace_of_the_current_folder() {
    let world = World::empty();
    world.wave_in("service", "init").exits(0);
    assert!(world.path("service/wave.config.json").exists());
    assert!(!world.path("wave.config.json").exists());
    world.wave_in("service/src", "init").exits(0).says("makes a second workspace inside");
}

#[test]
fn an_agent_in_a_worktree_finds_the_workspace_that_launched_it_even_without_its_variables() {
    let world = World::empty();
    world.configure(json!({ "isolation": "worktree" }));
    let bare = "env -i PATH=\"$PATH\" wave";
    let script = format!(
        "{bare} coord post --kind decision --summary 'Use port 80' && \
         {bare} dashboard 2>&1 | grep 'only the operator'"
    );
    world.wave_file(0, &["true"], &[world.agent("A1", &script, "")]);
    world.commit_everything();
    world.launch("--max-retries-per-wave 0").exits(0);
    world.wave("coord show --wave 0 --json").exits(0).says("Use port 80");
}
