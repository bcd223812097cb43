//! A real `wave serve --ingest`, and those who report to it and read it.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};

use super::EXTERNAL;
use crate::browsing::site::{Reply, Site};
use crate::launching::scene::{Background, Run, Scene, World, assert_has};
use crate::support::vendors::{node_module, offline};

const WRITER: &str = "writer-0123456789abcdef";
const READER: &str = "reader-0123456789abcdef";
const PUBLIC: &str = "--public-url https://Team.example --team-token-file ../reader";

/// A folder that is no workspace, beside the files of both tokens.
fn host() -> World {
    let world = World::empty();
    fs::remove_dir_all(world.path(".git")).unwrap();
    world.write("../writer", &format!("{WRITER}\r\n"));
    world.write("../reader", READER);
    world
}

fn serve(world: &World, args: &str) -> Site {
    Site::start(world, &format!("--ingest --ingest-token-file ../writer {args}"))
}

fn summary(site: &Site) -> Value {
    serde_json::from_str(&site.page("/team/summary.json")).unwrap()
}

/// The values of these keys in each row, sorted.
fn rows(list: &Value, keys: &str) -> Vec<String> {
    let line = |row: &Value| {
        let cells = keys.split(' ').map(|key| row[key].to_string().replace('"', ""));
        cells.collect::<Vec<_>>().join(" ")
    };
    let mut rows: Vec<_> = list.as_array().unwrap().iter().map(line).collect();
    rows.sort();
    rows
}

fn blocker(id: &str, words: &str) -> Value {
    json!({
        "schemaVersion": 1, "kind": "wave-control-event", "id": id, "recordedAt": jiff::Timestamp::now(),
        "entityType": "coordination_record", "entityId": id, "action": "recorded",
        "identity": { "workspaceId": words, "lane": words, "agentId": words },
        "data": { "status": "open", "blocking": true, "blockerSeverity": "hard", "summary": words },
        "artifacts": [{ "artifactId": "a", "path": words, "kind": words }],
        "artifactUploads": [{ "artifactId": "a", "contentType": "text/html", "encoding": "utf8", "content": words }],
    })
}

fn post(site: &Site, token: &str, body: String) -> Reply {
    site.http.send(site.bare(Method::POST, "/ingest/batches").bearer_auth(token).body(body))
}

fn batch(events: &[Value]) -> String {
    json!({ "events": events }).to_string()
}

#[test]
fn a_team_sees_two_repositories() {
    let host = host();
    let site = serve(&host, "");
    assert_has(&site.page("/team"), &["Nothing was reported"]);
    let mut updates = site.follow("/team");

    let shop = Scene::new();
    let second_time = shop.agent("A1", "test $WAVE_ATTEMPT = 1 || touch ../mended", "");
    shop.wave_file(0, &["test -e ../mended"], &[second_time]);
    shop.write_pilot();
    let bank = Scene::of(&[
        "wave coord post --kind blocker --severity proof-critical --summary 'No ledger'",
    ]);
    for (scene, name, mode) in
        [(&shop, "shop", "metadata-only"), (&bank, "bank", "metadata-plus-selected")]
    {
        scene.report_to(&site.origin, json!({ "workspaceId": name, "reportMode": mode }));
        scene.write(".env.local", &format!("WAVE_API_TOKEN={WRITER}\n"));
    }
    shop.launch("").exits(0);
    shop.wave(EXTERNAL).exits(0);
    bank.launch("").exits(43);
    assert_eq!([&shop, &bank].map(|scene| scene.flush()["pending"].take()), [0, 0]);
    updates.until("No ledger");

    let seen = summary(&site);
    assert_eq!(
        rows(&seen["runs"], "workspace state attempts gate"),
        ["bank blocked 1 blockerBarrier", "shop completed 2 null"]
    );
    assert_eq!(
        rows(&seen["blockers"], "workspace severity agent summary"),
        ["bank proof-critical A1 No ledger"]
    );
    assert_eq!(
        rows(&seen["recoveries"], "workspace cause failedAttempts"),
        ["bank blockerBarrier 1", "shop checksGate 1"]
    );
    assert_eq!(
        rows(&seen["benchmarks"], "workspace adapter comparisonReady validity"),
        ["shop swe-bench-pro true {comparison-valid:2,trustworthy-model-failure:2}"]
    );
    assert_has(
        &site.page("/team"),
        &["1 proof-critical", "recovered", "checks gate", "2 model failed", "trace-outcome"],
    );
    assert_eq!(seen["benchmarks"][0]["arms"]["full-wave"], json!({ "passed": 1, "items": 2 }));
    assert!(!site.page("/team?workspace=shop").contains("No ledger"));

    // A restart keeps the reports and the token, and a sender that starts again changes nothing.
    drop(updates);
    drop(site);
    let site = serve(&host, "");
    bank.report_to(&site.origin, json!({ "workspaceId": "bank" }));
    fs::remove_dir_all(bank.path(super::SPOOL)).unwrap();
    assert!(bank.flush()["sent"].as_u64() > Some(5));
    assert_eq!(summary(&site), seen);
    assert_eq!(host.path("").read_dir().unwrap().count(), 0);
}

#[test]
fn the_intake_takes_only_sound_batches_from_senders() {
    let host = host();
    let site = serve(&host, PUBLIC);
    let one = batch(&[blocker("one", "shop")]);
    for token in ["wrong", READER, &site.token] {
        assert_eq!(post(&site, token, one.clone()).status, 401);
    }
    let from_page =
        site.bare(Method::POST, "/ingest/batches").header("origin", "https://other.example");
    assert_eq!(site.http.send(from_page.bearer_auth(WRITER).body(one.clone())).status, 403);
    for (body, status, why) in [
        ("nonsense".into(), 400, "not valid"),
        (batch(&[blocker("one", "shop"), json!({})]), 400, "missing field"),
        (batch(&vec![blocker("one", "shop"); 201]), 413, "200 events"),
        (" ".repeat((16 << 20) + 1), 413, "16 MiB"),
        (one.clone(), 200, r#""accepted":1"#),
        (one.clone() + &" ".repeat((16 << 20) - one.len()), 200, r#""duplicates":1"#),
        (batch(&vec![blocker("one", "shop"); 200]), 200, r#""duplicates":200"#),
    ] {
        let reply = post(&site, WRITER, body);
        assert!(reply.status == status && reply.body.contains(why), "{reply:?}");
    }
}

#[test]
fn the_public_name_shows_the_teams_page_to_the_team_and_nothing_else() {
    let host = host();
    let site = serve(&host, PUBLIC);
    let ask = |name: &str, path: &str| site.bare(Method::GET, path).header("host", name);
    for (name, path, token, status) in [
        ("team.example", "/team", READER, 200),
        ("TEAM.example:443", "/team/summary.json", READER, 200),
        ("team.example", "/assets/page.css", READER, 200),
        ("team.example", "/", READER, 303),
        ("team.example", "/inbox", READER, 403),
        ("team.example", "/team", WRITER, 401),
        ("team.example", "/inbox", &site.token, 401),
        ("127.0.0.1", "/team", WRITER, 401),
        ("127.0.0.1", "/inbox", READER, 401),
        ("other.example", "/team", READER, 403),
    ] {
        assert_eq!(
            site.http.send(ask(name, path).bearer_auth(token)).status,
            status,
            "{name}{path}"
        );
    }
    let signed_in = || ask("team.example", "/team").basic_auth("anyone", Some(READER));
    assert!(!site.http.send(signed_in()).body.contains("/inbox"));
    assert_eq!(site.http.send(signed_in().header("origin", "https://team.example")).status, 200);
    assert_eq!(site.http.send(signed_in().header("origin", "https://other.example")).status, 403);
    assert_eq!(
        site.http.send(ask("team.example", "/team")).headers["www-authenticate"],
        "Basic realm=\"wave\""
    );
}

#[test]
fn a_senders_words_stay_text() {
    let host = host();
    let site = serve(&host, "");
    let words = "\"><script>alert(1)</script>\u{1b}[2J&x=#";
    assert_eq!(post(&site, WRITER, batch(&[blocker("one", words)])).status, 200);
    let page = site.page("/team");
    assert!(
        page.contains("&lt;script&gt;")
            && !page.contains("<script>alert")
            && !page.contains('\u{1b}')
    );
    let link = page.split('"').find(|it| it.contains("workspace=")).unwrap().replace("&amp;", "&");
    assert_has(&site.page(&link), &["1 hard"]);
    let file = site.get("/team/files/1");
    assert_eq!(
        (&*file.body, file.headers["content-type"].to_str().unwrap()),
        (words, "text/plain; charset=utf-8")
    );
    assert_eq!(site.get("/team/files/2").status, 404);
}

#[test]
fn the_server_does_not_start_with_a_weak_setup() {
    let host = host();
    let both = "--ingest-token-file ../writer --team-token-file";
    for (args, why) in [
        (String::new(), "WAVE_INGEST_TOKEN or --ingest-token-file"),
        (format!("{both} ../writer --public-url https://team.example"), "must differ"),
        (format!("{both} ../reader --public-url http://team.example"), "must be https"),
    ] {
        let mut command = host.command(&format!("serve --port 0 --ingest {args}"));
        let server = Background::start(command.env("WAVE_INGEST_TOKEN", "short"));
        server.finish().exits(1).says(why);
    }
}

#[test]
#[ignore = "needs Wave JS, node and unshare"]
fn wave_js_reports_to_it() {
    offline(|_| {
        let (host, theirs) = (host(), World::six_agents());
        let site = serve(&host, "");
        let settings = json!({ "workspaceId": "theirs", "reportMode": "metadata-plus-selected", "flushBatchSize": 200 });
        theirs.report_to(&format!("{}/api/v1", site.origin), settings);
        theirs.link("node");
        let package = node_module("@chllming/wave-orchestration");
        theirs.copy_in(&package.join("docs/evals"));
        fs::rename(theirs.path("evals"), theirs.path("docs/evals")).unwrap();
        let wave_js = |args: &str| {
            let mut node = theirs.program("node");
            node.arg(package.join("scripts/wave.mjs")).args(args.split(' '));
            Run::of(node.env("WAVE_API_TOKEN", WRITER)).exits(0)
        };
        wave_js("launch --lane main --no-dashboard --no-context7 --agent-launch-stagger-ms 0");
        wave_js(
            "coord post --lane main --wave 0 --agent A1 --kind blocker --priority high --summary stuck",
        );
        wave_js("benchmark run");
        assert_eq!(wave_js("control telemetry flush --lane main").json()["pending"], 0);

        let seen = summary(&site);
        assert_eq!(rows(&seen["runs"], "workspace state attempts"), ["theirs completed 1"]);
        assert_eq!(rows(&seen["blockers"], "summary agent"), ["stuck A1"]);
        assert_eq!(seen["benchmarks"][0]["arms"]["full-wave"]["items"], 7);
        assert!(rows(&seen["files"], "kind").contains(&"trace-quality".into()));
    });
}
