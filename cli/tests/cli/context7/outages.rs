//! A service that is dead, slow, busy or endless.

use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener};

use rustix::process::Signal;

use super::mock::{Mock, reply};
use crate::launching::scene::{Background, Run, Scene, TALLY, assert_has, wait_until};

/// Holds each request until the client gives up.
fn silent() -> Mock {
    Mock::start(|_, _, mut stream| io::copy(&mut stream, &mut io::sink()).map(drop))
}

#[test]
fn a_dead_service_is_a_warning() {
    let scene = Scene::asking(&["routes"]);
    let closed = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap();
    Run::of(&mut scene.launch_against(&format!("http://{closed}"), ""))
        .exits(0)
        .says("cannot be reached");
    assert_has(&scene.prompt("A1"), &["No snippets were fetched: Context7 cannot be reached"]);
}

#[test]
fn a_silent_service_is_waited_for_once_by_all_agents_and_their_retries() {
    let (scene, mock) = (Scene::asking(&[]), silent());
    let fails_once = "[ $WAVE_ATTEMPT = 2 ]";
    let agents = (1..=20).map(|n| scene.asker(&format!("B{n}"), fails_once, &format!("query {n}")));
    scene.wave_file(0, &["true"], &Vec::from_iter(agents));
    let mut launch = scene.launch_against(&mock.url, "");
    let end = Run::of(launch.env("WAVE_CONTEXT7_TIMEOUT_SECONDS", "1")).exits(0);
    assert_eq!(end.stdout.matches("did not answer within 1 s").count(), 1, "{end:?}");
    assert!((1..=8).contains(&mock.requests().len()), "{:?}", mock.requests());
    assert_eq!(
        (scene.starts().split(' ').count(), scene.context7_mode("B20")),
        (40, "error".into())
    );
}

#[test]
fn the_launcher_serves_on_while_an_agent_waits_and_can_be_interrupted_and_resumed() {
    let (scene, mock) = (Scene::asking(&[]), silent());
    scene.wave_file(
        0,
        &["true"],
        &[scene.asker("A1", TALLY, "routes"), scene.agent("A2", TALLY, "")],
    );
    let launcher = Background::start(&mut scene.launch_against(&mock.url, ""));
    wait_until("the request", || !mock.requests().is_empty());
    scene.await_finish("A2");
    launcher.signal(Signal::INT);
    launcher.finish().exits(130);
    assert_eq!(scene.tally(), ["A2"]);

    scene.run_against(&Mock::serving("Use Router."), "");
    assert_eq!(scene.tally(), ["A1", "A2"]);
    assert_has(&scene.prompt("A1"), &["Use Router."]);
}

#[test]
fn a_reply_is_read_as_far_as_its_limit() {
    for (size, is_whole) in [(256 << 10, true), (2 << 20, false)] {
        let scene = Scene::asking(&["routes"]);
        let body = " ".repeat(size - "Use Router.".len()) + "Use Router.";
        scene.run_against(&Mock::start(move |_, _, stream| reply(stream, "200 OK", &body)), "");
        assert_eq!(scene.prompt("A1").contains("Use Router."), is_whole);
    }
}

#[test]
fn an_endless_answer_is_cut() {
    let scene = Scene::asking(&["routes"]);
    let mock = Mock::start(|_, _, mut stream| {
        reply(stream, "200 OK", "")?;
        loop {
            stream.write_all("more é ".repeat(1000).as_bytes())?;
        }
    });
    scene.run_against(&mock, "");
    let prompt = scene.prompt("A1");
    let block = prompt.split("```").find(|part| part.contains("more é")).unwrap();
    assert_eq!(block.strip_prefix("text").unwrap().trim().chars().count(), 12_000);
    assert!(block.ends_with("[cut at 12,000 characters]\n"));
}

#[test]
fn a_busy_service_gets_three_tries_unless_it_asks_for_too_long() {
    for (status, failures, mode, tries) in [
        ("503 Busy", 2, "fetched", 3),
        ("500 Broken", 9, "error", 3),
        ("429 Later\r\nretry-after: 86400", 9, "error", 1),
        ("401 Who", 9, "error", 1),
    ] {
        let scene = Scene::asking(&["routes"]);
        let mock = Mock::start(move |_, before, stream| {
            reply(stream, if before < failures { status } else { "200 OK" }, "Use Router.")
        });
        scene.run_against(&mock, "");
        assert_eq!(
            (scene.context7_mode("A1"), mock.requests().len()),
            (mode.into(), tries),
            "{status}"
        );
    }
}
