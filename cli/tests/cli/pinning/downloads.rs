//! HTTPS sources.

use std::fs;

use super::server::Server;
use super::team::*;

fn served() -> (Team, Server, String) {
    let team = Team::new();
    let server = Server::trusted_by(&team);
    server.serve("/router.wasm", ROUTER);
    let url = format!("https://{}/router.wasm", server.host);
    (team, server, url)
}

#[test]
fn a_synced_plugin_needs_no_network() {
    let (team, server, url) = served();
    server.respond("/router.wasm", "302 Found\r\nLocation: /moved.wasm", "");
    server.serve("/moved.wasm", ROUTER);
    team.plugin(&format!("add {url} --use --yes")).exits(0);
    assert_eq!(team.locked("test-router")["source"], url);

    let clone = team.cloned();
    server.introduce_to(&clone);
    clone.plugin("sync --locked").exits(0);
    assert!(!server.take_requests().is_empty());
    for command in ["plugin sync", "plugin verify", "plugin list", "launch"] {
        clone.wave(command).exits(0);
    }
    assert_eq!(
        clone.post("--kind request --target agent:A1")["routes"][0]["reason"],
        "first-candidate"
    );
    assert_eq!(server.take_requests(), [""; 0]);
}

#[test]
fn a_broken_download_leaves_nothing_behind() {
    let (team, server, url) = served();
    team.plugin(&format!("add {url} --yes")).exits(0);
    fs::remove_dir_all(team.user_store()).unwrap();
    let whole = format!("200 OK\r\nContent-Length: {}", ROUTER.len());
    for (head, body, words) in [
        (&*whole, ROUTER[..9000].to_vec(), "failed"),
        (&whole, with_a_changed_byte(ROUTER), &*digest(ROUTER)),
        ("503 Service Unavailable\r\nContent-Length: 0", vec![], "answered 503"),
        ("200 OK\r\nContent-Length: 67108865", vec![], "size limit of 64 MiB"),
        ("200 OK", vec![0; 65 << 20], "size limit of 64 MiB"),
        ("302 Found\r\nLocation: /router.wasm\r\nContent-Length: 0", vec![], "too many redirects"),
    ] {
        server.respond_raw("/router.wasm", head, &body);
        team.refuses("plugin sync", &["plugin test-router", &url, words]);
        assert!(!team.user_store().exists());
    }
    server.serve("/router.wasm", "<html>Please sign in</html>");
    team.refuses("plugin update", &["plugin test-router", "not a valid WebAssembly component"]);
}

#[test]
fn nothing_is_fetched_without_tls_from_a_trusted_server() {
    let (team, server, url) = served();
    let plain = Server::plain();
    plain.serve("/router.wasm", ROUTER);
    let plain_url = format!("http://{}/router.wasm", plain.host);
    team.refuses(&format!("plugin add {plain_url} -y"), &["and not http://"]);
    server.respond("/away.wasm", &format!("302 Found\r\nLocation: {plain_url}"), "");
    team.refuses(
        &format!("plugin add https://{}/away.wasm -y", server.host),
        &["which is not HTTPS"],
    );
    assert_eq!(plain.take_requests(), [""; 0]);

    let run = team
        .refuses(&format!("plugin add https://me:hunter2@{}/x -y", server.host), &["credentials"]);
    assert!(!run.stderr.contains("hunter2"));
    Server::trusted_by(&team);
    team.refuses(&format!("plugin add {url} -y"), &[&url, "certificate"]);
}

#[test]
fn a_signature_is_fetched_from_beside_the_component() {
    let (team, server, url) = served();
    team.make_key("release");
    let add = format!("plugin add {url} -y --signer release=../release.pub");
    team.refuses(&add, &["plugin test-router", "must be signed by release, but is not signed"]);
    team.put("r.wasm", ROUTER);
    team.refuses(&format!("plugin publish r.wasm {url}"), &["publish to a folder"]);
    team.plugin("publish r.wasm site/ --sign ../release").exits(0);
    server.serve("/router.wasm.sig", team.read("site/test-router-0.1.0.wasm.sig"));
    team.plugin(add.trim_start_matches("plugin ")).exits(0).says("signer    release (SHA256:");
}
