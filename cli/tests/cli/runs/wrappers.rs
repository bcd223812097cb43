//! The scripts that `wave init` writes.

use std::os::unix::fs::symlink;
use std::process::Command;

use rustix::process::Signal;

use super::held;
use crate::support::world::{Background, Run, World, wait_until};

/// Only the doorbell can wake a watcher with this flag before the test gives up.
const NO_TIMER: &str = "--refresh-ms 3600000";

impl World {
    fn with_wrappers(work: &str) -> Self {
        let world = Self::new();
        world.counted_wave(0, work);
        world.wave("init").exits(0);
        symlink(env!("CARGO_BIN_EXE_wave"), world.outside("bin/wave")).unwrap();
        world
    }

    /// A wrapper, run from outside the repository.
    fn wrapper(&self, name: &str, args: &str) -> Command {
        let mut command = self.program(self.path(&format!("scripts/wave-{name}.sh")));
        command.current_dir(self.outside("home")).args(args.split_whitespace());
        command
    }

    fn wrapped_status(&self, args: &str) -> Run {
        Run::of(&mut self.wrapper("status", args))
    }

    /// Returns once the watcher has printed its first line.
    fn wrapped_watch(&self, args: &str) -> Background {
        let script = format!("exec scripts/wave-watch.sh {args} > watched");
        let watch = Background::start(self.program("sh").args(["-c", &script]));
        wait_until("a line", || self.path("watched").metadata().is_ok_and(|it| it.len() > 0));
        watch
    }
}

#[test]
fn follow_ends_with_the_wave_that_it_began_with() {
    let world = World::with_wrappers(&held("it"));
    world.counted_wave(1, "");
    let launch = world.start_launch("--end-wave 0");
    world.wait_for_file("at-it");
    world.wrapped_status("--lane main").exits(10).says("signal=waiting").says("agents=W0");
    let watch = world.wrapped_watch(NO_TIMER);
    world.release("it");
    launch.finish().exits(0);
    watch.finish().exits(0);
    assert!(
        world
            .read("watched")
            .lines()
            .last()
            .unwrap()
            .starts_with("signal=completed lane=main wave=0")
    );
    world.wrapped_status("--wave 0 --agent W0").exits(0);
    world.wrapped_status("").exits(10).says("wave=1 phase=planned");
}

#[test]
fn until_change_exits_30_at_a_change() {
    let world = World::with_wrappers("");
    world.wave("coord post --kind blocker --summary one").exits(0);
    let watch = world.wrapped_watch(&format!("--until-change {NO_TIMER}"));
    world.wave("coord post --kind blocker --summary two").exits(0);
    watch.finish().exits(30);
    assert_eq!(world.read("watched").lines().count(), 2);
}

#[test]
fn a_failed_launch_is_exit_40() {
    let world = World::with_wrappers("exit 3");
    world.launch("").exits(1);
    world.wrapped_status("").exits(40).says("signal=failed");
    Run::of(&mut world.wrapper("watch", "")).exits(40);
    assert_eq!(world.wrapped_status("--json").json()["phase"], "failed");
}

#[test]
fn a_blocked_launch_is_exit_20() {
    let world =
        World::with_wrappers("wave coord post --kind blocker --summary stuck --severity hard");
    world.launch("").exits(43);
    Run::of(&mut world.wrapper("watch", "")).exits(20).says("blocking=blocker");
}

#[test]
fn a_dead_launcher_ends_the_watch() {
    let world = World::with_wrappers(&held("it"));
    let launch = world.start_launch("");
    world.wait_for_file("at-it");
    let watch = world.wrapped_watch("--refresh-ms 50");
    launch.signal(Signal::KILL);
    watch.finish().exits(40);
    assert!(world.read("watched").contains("signal=failed lane=main wave=0 phase=interrupted"));
    world.release("it");
    world.launch("").exits(0);
    world.wrapped_status("").exits(0);
}

#[test]
fn bad_usage_is_exit_2() {
    let world = World::with_wrappers("");
    world.wrapped_status("--agent nobody").exits(2).says("has no agent \"nobody\"");
    world.wrapped_status("--bogus").exits(2).says("--bogus");
    Run::of(&mut world.wrapper("watch", "--refresh-ms 0")).exits(2);
    std::fs::remove_file(world.outside("bin/wave")).unwrap();
    world.wrapped_status("").exits(2).says("wave is not on PATH");
}
