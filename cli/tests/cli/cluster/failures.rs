//! Nodes, relays and clusters that go away.

use std::fs;
use std::net::TcpListener;

use rustix::process::{Signal, kill_process};
use serde_json::json;

use super::nomad::Nomad;
use super::stage::{WORK, await_no_agent, await_runs, launch, launcher, scene, waiting};
use crate::launching::scene::{Run, Scene};
use crate::support::vendors::offline;

fn kill_relay(scene: &Scene) {
    let is_relay = |(pid, _): &(_, String)| {
        fs::read_to_string(format!("/proc/{pid}/cmdline")).is_ok_and(|it| it.contains("\0relay\0"))
    };
    kill_process(scene.processes().into_iter().find(is_relay).unwrap().0, Signal::KILL).unwrap();
}

#[test]
#[ignore = "needs nomad"]
fn the_agent_of_a_lost_node_is_retried_on_another() {
    offline(|offline| {
        let scene = waiting(json!({}));
        let nomad = Nomad::new(&offline, &scene).serving("10s");
        let doomed = nomad.node("doomed");
        let launcher = launch(&scene, &nomad, 1);
        await_runs(&scene, 1);
        let lost = nomad.await_job("");

        drop(doomed);
        // With a node to spare, Nomad's own replacement could call before the loss is noticed.
        let retried = nomad.await_job(&lost);
        let _spare = nomad.node("spare");
        await_runs(&scene, 2);
        scene.release();
        launcher.finish().exits(0).says("Nomad lost its node doomed");
        assert_eq!((scene.starts(), scene.tally().len()), ("A1 A1".into(), 2));
        assert_eq!(scene.read("A1/job").trim(), retried);
        nomad.assert_empty();
    });
}

#[test]
#[ignore = "needs nomad"]
fn the_replacement_of_a_stopped_allocation_never_runs_the_agent() {
    offline(|offline| {
        let scene = waiting(json!({}));
        let nomad = Nomad::new(&offline, &scene).serving("1m");
        let _node = nomad.node("only");
        let launcher = launch(&scene, &nomad, 0);
        await_runs(&scene, 1);

        let allocations = nomad.get("allocations");
        nomad
            .run(&format!("alloc stop -detach {}", allocations[0]["ID"].as_str().unwrap()))
            .exits(0);
        // Either Nomad's report or the replacement's call may come first.
        let said = launcher.finish().exits(43).stdout;
        assert!(said.contains("on node only") || said.contains("has forgotten"), "{said}");
        await_no_agent(&scene);
        assert_eq!((scene.status_code(), scene.tally().len()), (json!("missing-status"), 1));
        nomad.assert_empty();
    });
}

#[test]
#[ignore = "needs nomad"]
fn the_job_of_a_killed_relay_is_removed_by_the_next() {
    offline(|offline| {
        let scene = waiting(json!({}));
        let nomad = Nomad::new(&offline, &scene).serving("1m");
        let launcher = launch(&scene, &nomad, 1);
        let orphan = nomad.await_job("");

        kill_relay(&scene);
        nomad.await_job(&orphan);
        let _node = nomad.node("only");
        scene.release();
        launcher.finish().exits(0);
        assert_eq!(scene.tally(), ["A1"]);
        nomad.assert_empty();
    });
}

#[test]
#[ignore = "needs nomad"]
fn a_node_stops_its_agent_once_the_relay_is_gone() {
    offline(|offline| {
        let scene = waiting(json!({}));
        let nomad = Nomad::new(&offline, &scene).serving("1m");
        let _node = nomad.node("only");
        let launcher = launch(&scene, &nomad, 0);
        await_runs(&scene, 1);
        kill_relay(&scene);
        launcher.finish().exits(43);
        await_no_agent(&scene);
    });
}

#[test]
#[ignore = "needs nomad"]
fn a_running_agent_outlives_nomads_server() {
    offline(|offline| {
        let scene = waiting(json!({}));
        let mut nomad = Nomad::new(&offline, &scene).serving("1m");
        let _node = nomad.node("only");
        let launcher = launch(&scene, &nomad, 0);
        await_runs(&scene, 1);
        let job = nomad.await_job("");
        nomad.lose_server();
        scene.release();
        launcher.finish().exits(0).says("cannot reach Nomad");
        assert_eq!(scene.read("A1/job").trim(), job);
        assert!(scene.outside("home/.local/share/wave/cluster-jobs").join(job).exists());
    });
}

#[test]
#[ignore = "needs nomad"]
fn an_unreachable_cluster_names_its_cause_and_loses_nothing() {
    offline(|offline| {
        let scene = scene(&[WORK], json!({}));
        let nomad = Nomad::new(&offline, &scene);
        let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut astray = launcher(&scene, &nomad, 0);
        astray
            .env("NOMAD_ADDR", format!("http://{closed}"))
            .env("WAVE_REMOTE_PATIENCE_SECONDS", "2");
        let cause = format!("cannot reach Nomad at http://{closed}: Connection refused");
        Run::of(&mut astray).exits(43).says(&cause);
        scene.wave("why").says(&cause);

        let nomad = nomad.serving("1m");
        let _node = nomad.node("only");
        launch(&scene, &nomad, 0).finish().exits(0);
        assert!(scene.path("A1/job").exists());
    });
}

#[test]
#[ignore = "needs nomad"]
fn a_node_that_cannot_run_wave_or_call_home_says_so() {
    let cases = [
        (json!({ "wavePath": "absent" }), "\"absent\" could not be found"),
        (json!({ "advertise": "127.0.0.3" }), "cannot reach the launcher at https://127.0.0.3:"),
    ];
    offline(|offline| {
        let host = scene(&[WORK], json!({}));
        let nomad = Nomad::new(&offline, &host).serving("1m");
        let _node = nomad.node("only");
        for (cluster, cause) in cases {
            launch(&scene(&[WORK], cluster), &nomad, 0).finish().exits(43).says(cause);
            nomad.assert_empty();
        }
    });
}
