//! Starting a program, and what it finds when it runs.

use std::fs;

use serde_json::json;
use wave_supervisor::*;

use crate::world::*;

#[test]
fn the_real_exit_is_recorded_whatever_was_printed() {
    let world = World::new();
    for (ending, status, shell_code) in [
        ("exit 0", ExitStatus::Code(0), 0),
        ("exit 3", ExitStatus::Code(3), 3),
        ("exit 137", ExitStatus::Code(137), 137),
        ("kill -KILL $$", ExitStatus::Signal(9), 137),
    ] {
        let job = world.start(&world.spec(&format!("echo '[wave-proof] state=met'; {ending}")));
        let exit = world.follow(&job);
        assert_eq!((exit.status, exit.cause, &exit.error), (Some(status), Cause::Natural, &None));
        assert_eq!((status.shell_code(), exit.succeeded()), (shell_code, shell_code == 0));
        assert_eq!(exit.value["status"], json!(status), "the observer saw the same exit");
        assert_eq!(world.backend.find(&job).unwrap(), JobState::Exited(exit));
    }
}

#[test]
fn the_program_is_a_direct_child_in_its_own_session_and_no_profile_is_read() {
    let mut world = World::new();
    fs::write(world.path(".profile"), "PATH=/from/profile").unwrap();
    world.backend =
        std::sync::Arc::new(ProcessBackend::new(world.watcher().env("PATH", "/chosen")));
    let script = r#"read pid _ _ _ _ session _ < /proc/$$/stat; read parent < /proc/$PPID/comm
        echo "$PATH $parent $((pid - session)) $PWD"; printf '<%s>' "$0" "$@""#;
    let mut spec = world.spec(script);
    spec.args.extend(["a b", "$HOME;", "", "*"].map(String::from));

    let expected = format!("/chosen wave-watcher 0 {}\n<a b><$HOME;><><*>", world.dir().display());
    assert_eq!(world.run(&spec).1, expected);
}

#[test]
fn the_program_inherits_neither_the_watchers_descriptors_nor_its_deafness_to_hangup() {
    let world = World::new();
    let mut spec = world.spec("ls /proc/$$/fd; kill -HUP $$");
    spec.mailbox = true;
    let (exit, descriptors) = world.run(&spec);
    let unwatched = std::process::Command::new(&spec.program).args(&spec.args).output().unwrap();
    assert_eq!(descriptors.as_bytes(), unwatched.stdout);
    assert_eq!(exit.status, Some(ExitStatus::Signal(1)));
}

#[test]
fn variables_are_added_copied_and_removed_without_storing_a_secret() {
    let world = World::new();
    let script =
        format!("echo $ADDED ${{#COPY}} ${{API_KEY-gone}} ${{UNSET-unset}}; {AWAIT_RELEASE}");
    let mut spec = world.spec(&script);
    spec.env.insert("ADDED".into(), "added".into());
    spec.env_from.extend([("COPY".into(), "API_KEY".into()), ("UNSET".into(), "NO_SUCH".into())]);
    spec.env_remove.push("API_KEY".into());
    let job = world.start(&spec);

    until("output", || !kept(&job, "stdout").is_empty());
    assert_eq!(kept(&job, "stdout"), format!("added {} gone unset\n", SECRET.len()));
    assert_eq!(job.spec().unwrap(), spec);
    assert_secret_is_kept(world.dir());
    assert!(!format!("{:?}", world.backend).contains(SECRET));
}

#[test]
fn a_job_that_cannot_start_says_why() {
    let world = World::new();
    let fine = world.spec("");
    for (spec, reason) in [
        (
            JobSpec { program: "/no/such".into(), ..fine.clone() },
            "cannot start /no/such: No such file",
        ),
        (
            JobSpec { program: "sh".into(), ..fine.clone() },
            "cannot use sh: the path is not absolute",
        ),
        (JobSpec { cwd: "/no/where".into(), ..fine.clone() }, "cannot enter /no/where"),
        (JobSpec { stdin: Some("/no/prompt".into()), ..fine.clone() }, "cannot open /no/prompt"),
        (JobSpec { args: vec!["x".repeat(200_000)], ..fine.clone() }, "Argument list too long"),
        (JobSpec { context: "fail in setup".into(), ..fine.clone() }, "no observer today"),
    ] {
        let (exit, _) = world.run(&spec);
        assert_eq!((exit.cause, exit.status), (Cause::StartFailed, None));
        assert!(exit.error.as_ref().unwrap().contains(reason), "{exit:?}");
    }
}

#[test]
fn a_watcher_that_cannot_start_is_an_error_and_leaves_the_job_unstarted() {
    let world = World::new();
    let job = world.job("job");
    let broken = ProcessBackend::new(WatcherCommand::new(STAND_IN, ["nonsense"]));

    let error = broken.start(&job, &world.spec("")).unwrap_err().to_string();
    assert!(
        error.contains("did not start: it exited") && error.contains("unknown arguments"),
        "{error}"
    );
    assert_eq!(broken.find(&job).unwrap(), JobState::NotStarted);
    assert!(matches!(block_on(broken.follow(&job)), Err(Error::NotStarted(_))));

    world.backend.start(&job, &world.spec("")).unwrap();
    assert!(world.follow(&job).succeeded());
}

#[test]
fn a_detached_descendant_with_no_variables_still_knows_its_job() {
    let world = World::new();
    let script =
        r#"(env -i setsid /bin/sh -c 'sleep 0.05; "$0" whereami; : > release' "$STAND_IN" &)"#;
    let job = world.start(&world.spec(&format!("{script}; {AWAIT_RELEASE}")));
    world.follow(&job);

    assert_eq!(kept(&job, "stdout").lines().next(), job.dir().to_str());
    assert!(enclosing_jobs().all(|ours| ours != job));
}

#[test]
fn auto_falls_back_when_tmux_is_missing_or_broken() {
    let world = World::new();
    let choose = || {
        let names = TmuxNames::new("app", "main", world.dir());
        auto_backend(world.watcher().env("PATH", world.dir()), names).name()
    };
    assert_eq!(choose(), "process");
    std::os::unix::fs::symlink("/bin/false", world.path("tmux")).unwrap();
    assert_eq!(choose(), "process");
}
