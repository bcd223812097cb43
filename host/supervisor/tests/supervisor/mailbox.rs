use std::os::unix::fs::symlink;
use std::{fs, thread};

use rustix::fs::{CWD, Mode, mkfifoat};
use rustix::process::Signal;
use wave_supervisor::mailbox::{MAX_REQUEST, MailboxError, fresh_key, send};
use wave_supervisor::*;

use crate::world::*;

/// A running job that finds its mailbox in `$BOX`.
fn serving(world: &World, script: &str) -> Job {
    let job = world.job("job");
    let mut spec = JobSpec { mailbox: true, ..world.spec(script) };
    spec.env.insert("BOX".into(), job.mailbox_dir().display().to_string());
    world.backend.start(&job, &spec).unwrap();
    until("the program", || job.program().is_some());
    job
}

#[test]
fn a_program_gets_its_answer_and_leaves_the_folder_empty() {
    let world = World::new();
    let job = serving(
        &world,
        r#""$STAND_IN" send "$BOX" 'a/key' 'two
lines'"#,
    );
    assert!(world.follow(&job).succeeded());
    assert_eq!(kept(&job, "stdout"), "a/key:two\nlines");
    assert_eq!(fs::read_dir(job.mailbox_dir()).unwrap().count(), 0);
}

#[test]
fn simultaneous_senders_each_get_their_own_reply() {
    let world = World::new();
    let mailbox = &serving(&world, "sleep 600").mailbox_dir();
    thread::scope(|scope| {
        for sender in 0..8 {
            scope.spawn(move || {
                for body in (0..10).map(|round| format!("{sender}/{round}")) {
                    let reply = send(mailbox, "same", body.as_bytes()).unwrap();
                    assert_eq!(reply, format!("same:{body}").as_bytes());
                }
            });
        }
    });
}

#[test]
fn bad_requests_are_refused_and_the_next_is_served() {
    let world = World::new();
    let job = serving(&world, "sleep 600");
    let mailbox = job.mailbox_dir();
    assert!(matches!(send(&mailbox, "k", &vec![0; MAX_REQUEST + 1]), Err(MailboxError::TooLarge)));
    assert!(matches!(send(&mailbox, "a\nb", b""), Err(MailboxError::BadKey)));
    assert!(matches!(send(&mailbox, "k", b"!panic"), Err(MailboxError::Refused(_))));
    assert_eq!(send(&mailbox, "k", &vec![0; MAX_REQUEST]).unwrap().len(), MAX_REQUEST + 2);
}

#[test]
fn junk_is_never_served_and_no_link_is_followed() {
    let world = World::new();
    let job = serving(&world, "sleep 600");
    let at = |name| job.mailbox_dir().join(name);
    let outside = world.path("outside");
    fs::write(&outside, "outside\nprivate").unwrap();
    let deliver = |name, contents: &[u8]| {
        fs::write(at("staged"), contents).unwrap();
        fs::rename(at("staged"), at(name)).unwrap();
    };

    symlink(&outside, at("0-link.request")).unwrap();
    mkfifoat(CWD, at("0-fifo.request"), Mode::RWXU).unwrap();
    fs::create_dir(at("0-folder.request")).unwrap();
    deliver("0-keyless.request", b"\xff\xfe");
    deliver("0-huge.request", &[b"huge\n", &vec![0; 2 * MAX_REQUEST][..]].concat());
    symlink(&outside, at("0-trap.reply")).unwrap();
    deliver("0-trap.request", b"trap\n");

    assert_eq!(send(&job.mailbox_dir(), "honest", b"hi").unwrap(), b"honest:hi");
    assert_eq!(kept(&job, "served"), "trap\nhonest\n");
    assert_eq!(fs::read_to_string(&outside).unwrap(), "outside\nprivate");
    assert!(fs::read_to_string(at("0-huge.reply")).unwrap().contains("limit of 2 MiB"));
}

#[test]
fn a_slow_handler_stalls_nothing_and_requests_left_at_exit_are_served() {
    let world = World::new();
    let script = format!(
        r#""$STAND_IN" send "$BOX" first '!stall' & echo $! > sender; {AWAIT_RELEASE}
        printf 'second\n' > "$BOX/z.request"; echo leaving"#
    );
    let job = serving(&world, &script);
    let sender = world.process("sender");
    until("the stall", || job.dir().join("stalled").exists());
    world.release();
    until("output and the tree's end", || {
        kept(&job, "stdout") == "leaving\n" && !sender.is_alive()
    });

    fs::remove_file(job.dir().join("stalled")).unwrap();
    assert!(world.follow(&job).succeeded());
    assert_eq!(kept(&job, "served"), "first\nsecond\n");
}

#[test]
fn a_sender_is_told_when_the_watcher_is_gone() {
    let world = World::new();
    let job = serving(&world, "sleep 600");
    let mailbox = job.mailbox_dir();
    let waiting = thread::spawn(move || send(&mailbox, &fresh_key(), b"!stall"));
    until("the stall", || job.dir().join("stalled").exists());
    signal(watcher_of(&job), Signal::KILL);

    assert!(matches!(waiting.join().unwrap(), Err(MailboxError::WatcherGone(_))));
    assert!(matches!(send(&job.mailbox_dir(), "late", b""), Err(MailboxError::WatcherGone(_))));
    assert_eq!(fs::read_dir(job.mailbox_dir()).unwrap().count(), 0);
}
