//! Launchers and watchers that die, and steps that are repeated.

use std::process::Command;
use std::{fs, thread};

use rustix::process::{Signal, kill_process_group};
use wave_supervisor::*;

use crate::world::*;

#[test]
fn a_folder_runs_its_program_once_however_often_it_is_started() {
    let world = World::new();
    let (job, spec) = (world.job("job"), world.spec(&format!("echo ran >> runs; {AWAIT_RELEASE}")));
    let backend = &*world.backend;
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| backend.start(&job, &spec).unwrap());
        }
    });
    let start_by_hand = || Command::new(STAND_IN).arg("watch").arg(job.dir()).status().unwrap();
    assert!(start_by_hand().success());
    world.release();
    let exit = world.follow(&job);

    assert!(start_by_hand().success());
    backend.start(&job, &world.spec("echo other >> runs")).unwrap();
    backend.stop(&job, Stop::Forced).unwrap();
    assert_eq!((world.follow(&job), job.spec().unwrap()), (exit, spec));
    assert_eq!(fs::read_to_string(world.path("runs")).unwrap(), "ran\n");
}

#[test]
fn a_job_outlives_ctrl_c_and_hangup_and_is_adopted() {
    let world = World::new();
    let (job, spec) = (world.job("job"), world.spec(&format!("{AWAIT_RELEASE}; exit 7")));
    let mut launcher =
        hold(&["launch", job.dir().to_str().unwrap(), &serde_json::to_string(&spec).unwrap()]);
    kill_process_group(pid(launcher.id()), Signal::INT).unwrap();
    launcher.wait().unwrap();
    signal(watcher_of(&job), Signal::HUP);

    let (exit, ()) =
        block_on(async { tokio::join!(world.backend.follow(&job), async { world.release() }) });
    let exit = exit.unwrap();
    assert_eq!((exit.cause, exit.status), (Cause::Natural, Some(ExitStatus::Code(7))));
}

#[test]
fn a_killed_watcher_is_noticed_and_only_its_own_tree_is_ended() {
    let (world, elsewhere) = (World::new(), World::new());
    let script = format!("{HYDRA} sleep 600");
    let job = world.start(&world.spec(&script));
    elsewhere.start(&elsewhere.spec(&script));
    let [ours, theirs] =
        [&world, &elsewhere].map(|world| HYDRA_HEADS.map(|head| world.process(head)));

    let kill = async { signal(watcher_of(&job), Signal::KILL) };
    let exit = block_on(async { tokio::join!(world.backend.follow(&job), kill) }).0.unwrap();

    assert_eq!((exit.cause, exit.status, &exit.survivors), (Cause::WatcherLost, None, &vec![]));
    assert_eq!(ours.map(ProcessId::is_alive), [false; 4]);
    assert_eq!(theirs.map(ProcessId::is_alive), [true; 4]);
    assert_eq!(job.state().unwrap(), JobState::Exited(exit));
}

#[test]
fn with_no_launcher_about_the_program_goes_with_its_watcher_and_the_job_is_lost() {
    let world = World::new();
    let job = world.start(&world.spec("sleep 600 & echo $! > child; echo $$ > main; wait"));
    let (program, child) = (world.process("main"), world.process("child"));
    signal(watcher_of(&job), Signal::KILL);

    until("the program's end", || !program.is_alive());
    until("the loss", || job.state().unwrap() == JobState::Lost);
    world.backend.stop(&job, Stop::Forced).unwrap();
    assert!(!child.is_alive());
}

#[test]
fn a_stranger_with_a_recorded_pid_is_never_signalled() {
    let world = World::new();
    let mut stranger = Command::new("sleep").arg("600").spawn().unwrap();
    let now = ProcessId::of(stranger.id()).unwrap();
    let earlier = serde_json::json!(ProcessId { start_time: now.start_time - 1, ..now });

    let job = world.start(&world.spec(""));
    world.follow(&job);
    let mut claim: serde_json::Value = serde_json::from_str(&kept(&job, "watcher.json")).unwrap();
    claim["watcher"] = earlier.clone();
    fs::write(job.dir().join("watcher.json"), claim.to_string()).unwrap();
    fs::write(job.dir().join("program.json"), earlier.to_string()).unwrap();
    fs::remove_file(job.dir().join("exit.json")).unwrap();

    assert_eq!(job.state().unwrap(), JobState::Lost);
    world.backend.stop(&job, Stop::Forced).unwrap();
    assert_eq!(world.follow(&job).cause, Cause::WatcherLost);
    assert!(now.is_alive());
    stranger.kill().unwrap();
    stranger.wait().unwrap();
    assert!(!now.is_alive());
}

#[test]
fn files_emptied_by_a_power_cut_mean_a_lost_job() {
    let world = World::new();
    let job = world.job("job");
    fs::create_dir(job.dir()).unwrap();
    for name in ["job.json", "watcher.json", "program.json"] {
        fs::write(job.dir().join(name), "").unwrap();
    }
    assert_eq!(world.follow(&job).cause, Cause::WatcherLost);
}
