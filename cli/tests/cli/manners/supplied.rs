//! State and links that come with a repository, and those that are the user's own.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::world::{CLAIM, Run, STATE, World};

const POST: &str = "coord post --kind claim --summary words";
const DRAFT: &str = "draft --wave 1 --goal 'Tidy up' --paths src --check true";

fn planned() -> World {
    let world = World::new();
    world.wave_file(0, &["true"], &[world.agent("A1", CLAIM, "")]);
    world
}

/// Makes `path` a link to `target` in `../disk`, which is a new folder beside the repository.
fn link_out(world: &World, path: &str, target: &str) {
    fs::create_dir_all(world.outside("disk")).unwrap();
    fs::create_dir_all(world.path(path).parent().unwrap()).unwrap();
    symlink(world.outside("disk").join(target), world.path(path)).unwrap();
}

fn is_disk_empty(world: &World) -> bool {
    world.outside("disk").read_dir().unwrap().next().is_none()
}

fn git(world: &World, args: &str) {
    Run::of(world.program("git").args(args.split(' '))).exits(0);
}

#[test]
fn a_committed_link_to_or_within_a_state_folder_is_not_followed() {
    let (log, shared) = (format!("{STATE}/coordination/wave-0.jsonl"), ".tmp/wave-orchestrator");
    let folders =
        [".tmp", ".wave", ".wave/state", ".wave/state/jobs", ".wave/adhoc", STATE, shared];
    let files = [".wave/state/events.db", ".wave/state/.gitignore", ".wave/memory/new", &log];
    for (path, target) in folders.map(|it| (it, "")).into_iter().chain(files.map(|it| (it, "new")))
    {
        let world = planned();
        link_out(&world, path, target);
        world.commit_everything();
        for command in ["launch --dry-run", POST, "control status", "control telemetry flush"] {
            world.wave(command).exits(1).says(&format!("supplies {path}, a symbolic link"));
        }
        assert!(is_disk_empty(&world), "{path}");
    }
}

#[test]
fn nor_is_one_in_a_folder_that_the_config_chooses_or_that_a_later_commit_brings() {
    let world = planned();
    world.configure(json!({"paths": {"stateRoot": "var/wave"}}));
    world.wave(POST).exits(0);
    fs::remove_dir_all(world.path("var")).unwrap();
    link_out(&world, "var", "");
    world.commit_everything();
    world.wave(POST).exits(1).says("`git rm -r var`");
    assert!(is_disk_empty(&world));
    fs::remove_file(world.path("var")).unwrap();
    world.wave(POST).exits(0);
}

#[test]
fn a_committed_log_or_queue_is_not_believed_until_it_is_untracked() {
    let world = planned();
    world.launch("").exits(0);
    world.write(".wave/state/queue/default/main/runs/run-1/run.json", "{}");
    for (path, command) in [("events.db", "control status"), ("queue", "supervise --once")] {
        git(&world, &format!("add -f .wave/state/{path}"));
        world.wave(command).exits(1).says("wave's own state").says("`git rm -r .wave/state`");
        git(&world, "rm -r --cached -f .wave/state");
    }
    assert_eq!(world.status()["phase"], "completed");
}

#[test]
fn the_users_own_links_and_committed_reports_work_and_need_no_git() {
    let world = planned();
    world.write(&format!("{STATE}/security/review.md"), "Fine.");
    world.write(".wave/state/.gitignore", "*\n");
    git(&world, "add -f .");
    fs::remove_file(world.outside("bin/git")).unwrap();
    world.wave(POST).exits(0);

    let world = planned();
    world.commit_everything();
    fs::remove_file(world.outside("bin/git")).unwrap();
    link_out(&world, ".tmp", "");
    link_out(&world, ".wave/state", "");
    for command in [POST, "control status", "launch --dry-run"] {
        world.wave(command).exits(0);
    }
    assert!(world.outside("disk/events.db").exists());
    assert!(world.outside("disk/main-wave-launcher/dry-run").exists());
}

#[test]
fn the_users_files_are_not_written_through_a_committed_link_that_leads_out() {
    let cases = [
        (World::empty as fn() -> World, "docs", "", "init"),
        (World::empty, ".wave", "", "init"),
        (World::new, "docs/plans", "", DRAFT),
        (World::new, "docs/plans/waves/specs", "", DRAFT),
        (World::new, "wave.lock", "new", "plugin sync"),
    ];
    for (world, path, target, command) in cases {
        let world = world();
        link_out(&world, path, target);
        world.commit_everything();
        world.wave(command).exits(1).says(&format!("supplies {path}, a symbolic link"));
        assert!(is_disk_empty(&world), "{path}");
        git(&world, &format!("rm --cached {path}"));
        world.wave(command).exits(0);
    }
}

#[test]
fn a_draft_may_follow_a_committed_link_to_other_files_but_not_into_gits_folder() {
    for (target, code) in [("notes", 0), (".git/info", 1)] {
        let world = World::new();
        world.write("notes/readme", "");
        symlink(target, world.path("docs")).unwrap();
        world.commit_everything();
        world.wave(DRAFT).exits(code);
        assert_eq!(world.path(&format!("{target}/plans")).exists(), code == 0);
    }
    let world = World::new();
    world.configure(json!({"paths": {"docsDir": ".git/info"}}));
    world.wave(DRAFT).exits(1).says("is not one of the workspace's files");
}
