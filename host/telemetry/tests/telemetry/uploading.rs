//! Which files go with a report.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use wave_telemetry::UploadPolicy::{self, Full, LocalOnly, MetadataOnly, Selected};
use wave_telemetry::{Artifact, Envelope, Queued, Uploads};

use crate::delivering::Sender;
use crate::mock::{Mock, Reply};
use crate::report;

fn attach(sender: &Sender, files: &[(&str, &str, UploadPolicy)]) {
    let describe = |&(path, kind, policy): &(&str, &str, _)| {
        Artifact::describe(&sender.root(), path, kind, policy)
    };
    let artifacts = files.iter().map(describe).collect();
    let event = Envelope { artifacts, ..report(0, ["artifact", "one", "written"], json!({})) };
    sender.spool.enqueue(&[Queued::new(event, false)]).unwrap();
}

fn arrival(sender: &Sender) -> Value {
    let server = Mock::always(Reply::Status(200));
    sender.flush(&server);
    server.events().remove(0)
}

fn contents(event: &Value) -> String {
    let uploads = event["artifactUploads"].as_array().unwrap().iter();
    uploads.map(|upload| upload["content"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_mode_the_policy_and_the_kind_must_all_allow_it() {
    let listed = || vec!["listed".to_owned()];
    let files = [
        ("a.txt", "listed", Selected),
        ("b.txt", "other", Selected),
        ("c.txt", "listed", Full),
        ("d.txt", "other", Full),
        ("e.txt", "listed", MetadataOnly),
        ("f.txt", "listed", LocalOnly),
    ];
    for (uploads, expected) in [
        (Uploads::None, ""),
        (Uploads::Selected(listed()), "a.txt"),
        (Uploads::Selected(Vec::new()), ""),
        (Uploads::Full(listed()), "a.txt c.txt"),
        (Uploads::Full(Vec::new()), "c.txt d.txt"),
    ] {
        let mut sender = Sender::with(0);
        sender.uploads = uploads;
        files.iter().for_each(|(name, ..)| fs::write(sender.root().join(name), name).unwrap());
        attach(&sender, &files);
        let event = arrival(&sender);
        assert_eq!(contents(&event), expected);
        assert!(!event.to_string().contains("f.txt"));
    }
}

#[test]
fn only_a_small_unchanged_file_of_the_workspace_is_sent() {
    let (mut sender, outside) = (Sender::with(0), tempfile::NamedTempFile::new().unwrap());
    sender.uploads = Uploads::Full(Vec::new());
    let write = |name: &str, content: &[u8]| fs::write(sender.root().join(name), content).unwrap();
    fs::write(&outside, "private").unwrap();
    symlink(&outside, sender.root().join("link.txt")).unwrap();
    write("large.txt", &[b'x'; (512 << 10) + 1]);
    write("changed.txt", b"before");
    write("latin1.txt", b"caf\xe9");
    let names = [
        outside.path().to_str().unwrap(),
        "link.txt",
        "large.txt",
        "changed.txt",
        "gone.txt",
        "latin1.txt",
    ];
    attach(&sender, &names.map(|name| (name, "log", Full)));
    write("changed.txt", b"after");
    let event = arrival(&sender);
    assert_eq!(contents(&event), "Y2Fm6Q==");
    assert_eq!(event["artifactUploads"][0]["encoding"], "base64");
    let present = event["artifacts"].as_array().unwrap().iter().map(|it| it["present"] == true);
    assert_eq!(present.collect::<Vec<_>>(), [false, false, true, true, false, true]);
}

#[test]
fn files_may_be_as_large_as_the_limit_until_the_report_is_full() {
    let mut sender = Sender::with(0);
    sender.uploads = Uploads::Full(Vec::new());
    let names = Vec::from_iter((0..9).map(|n| format!("{n}.txt")));
    for (n, name) in names.iter().enumerate() {
        // With their envelopes, eight whole files are just over 4 MiB, and the ninth just fits.
        let size = if n < 8 { 512 << 10 } else { 511 << 10 };
        fs::write(sender.root().join(name), "x".repeat(size)).unwrap();
    }
    attach(&sender, &Vec::from_iter(names.iter().map(|name| (&**name, "log", Full))));
    let kib = Vec::from_iter(contents(&arrival(&sender)).split(' ').map(|it| it.len() >> 10));
    assert_eq!(kib, [512, 512, 512, 512, 512, 512, 512, 511]);
}

#[test]
fn a_report_that_is_too_large_goes_without_its_files() {
    let mut sender = Sender::with(0);
    sender.uploads = Uploads::Full(Vec::new());
    fs::write(sender.root().join("a.log"), "bulky").unwrap();
    attach(&sender, &[("a.log", "log", Full)]);
    let server = Mock::start(|batch| {
        Reply::Status(if batch.to_string().contains("bulky") { 413 } else { 200 })
    });
    assert_eq!((sender.flush(&server).sent, server.requests().len()), (1, 2));
}
