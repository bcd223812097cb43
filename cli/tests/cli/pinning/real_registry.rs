//! Publishing to, and pinning from, the reference implementation of an OCI registry.

use std::fs;
use std::net::{Ipv4Addr, TcpListener, TcpStream};

use serde_json::{Value, json};

use super::team::*;
use crate::support::world::wait_until;

/// `docker-registry` on a free loopback port. It ends with the test.
struct Registry {
    host: String,
    _process: Background,
    world: World,
}

impl Registry {
    fn start(login: Option<(&str, &str)>) -> Self {
        let world = World::empty();
        world.link("docker-registry");
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let host = port.local_addr().unwrap().to_string();
        let mut config = json!({
            "version": 0.1,
            "storage": { "filesystem": { "rootdirectory": world.path("data") } },
            "http": { "addr": host },
        });
        if let Some((user, password)) = login {
            world.link("htpasswd");
            Run::of(world.program("htpasswd").args(["-Bbc", "users", user, password])).exits(0);
            config["auth"] =
                json!({ "htpasswd": { "realm": "test", "path": world.path("users") } });
        }
        world.write("config.yml", &config.to_string());
        drop(port);
        let _process =
            Background::start(world.program("docker-registry").args(["serve", "config.yml"]));
        wait_until("the registry to listen", || TcpStream::connect(&host).is_ok());
        Self { host, _process, world }
    }

    fn source(&self, name: &str) -> String {
        format!("oci://{}/{name}", self.host)
    }

    /// A manifest or config, from the registry's own files.
    fn blob(&self, digest: &str) -> Value {
        let hex = digest.trim_start_matches("sha256:");
        self.world
            .read_json(&format!("data/docker/registry/v2/blobs/sha256/{}/{hex}/data", &hex[..2]))
    }

    fn manifest(&self, name: &str, tag: &str) -> Value {
        let link = format!(
            "data/docker/registry/v2/repositories/{name}/_manifests/tags/{tag}/current/link"
        );
        self.blob(&self.world.read(&link))
    }
}

#[test]
#[ignore = "needs docker-registry and a Rust toolchain with the Wasm target"]
fn a_strangers_policy_changes_the_outcome_in_a_clone() {
    let registry = Registry::start(None);
    let source = registry.source("acme/watchword");
    let author = Team::new();
    let key = author.make_key("release");
    for step in
        ["new watchword --kind severity-policy", "build watchword", "test watchword/watchword.wasm"]
    {
        author.author(&format!("plugin {step}")).exits(0);
    }
    author.plugin(&format!("publish watchword/watchword.wasm {source} --sign ../release")).exits(0);

    let team = Team::running(SOFT_BLOCKER);
    team.cloned().launch("").exits(0);
    team.write("../release.pub", &key);
    team.plugin(&format!("add {source} --use --yes --signer release=../release.pub")).exits(0);

    let clone = team.cloned();
    clone.refuses("launch", &["plugin watchword is not synced"]);
    clone.plugin("sync --locked").exits(0);
    drop(registry);
    clone.launch("--max-retries-per-wave 0").exits(43).says("blocker-open");
    clone.wave("coord show --json").exits(0).says("it mentions security");
}

#[test]
#[ignore = "needs docker-registry"]
fn versions_are_published_once_and_updated_within_the_requirement() {
    let (registry, team) = (Registry::start(None), Team::new());
    let source = registry.source("acme/router");
    let publish = |component: &[u8], flags: &str| {
        team.put("../r.wasm", component);
        team.plugin(&format!("publish ../r.wasm {source} {flags}"))
    };
    team.refuses(&format!("plugin add {source} -y"), &[&source, "404"]);
    publish(ROUTER, "").exits(0).says("published test-router 0.1.0");
    let manifest = registry.manifest("acme/router", "0.1.0");
    assert_eq!(manifest["config"]["mediaType"], "application/vnd.wasm.config.v0+json");
    let layer =
        json!({ "mediaType": "application/wasm", "digest": digest(ROUTER), "size": ROUTER.len() });
    assert_eq!(manifest["layers"], json!([layer]));
    let config = registry.blob(manifest["config"]["digest"].as_str().unwrap());
    assert_eq!([&config["architecture"], &config["os"]], ["wasm", "wasip2"]);
    assert_eq!(config["layerDigests"], json!([digest(ROUTER)]));
    assert_eq!(config["component"]["exports"], json!(["wave:router/routing@0.1.0"]));

    publish(ROUTER, "").exits(0).says("already published");
    publish(&with_a_changed_byte(ROUTER), "").exits(1).says("another build of version 0.1.0");
    assert_eq!(registry.manifest("acme/router", "0.1.0"), manifest);

    team.plugin(&format!("add {source} -y")).exits(0);
    publish(&router_at("0.1.1+build.5"), "").exits(0);
    publish(&router_at("0.2.0"), "").exits(0);
    team.plugin("sync").exits(0).says("test-router 0.1.0");
    team.plugin("update").exits(0).says("to 0.1.1+build.5");
    team.set(CONFIG, "plugins.pins.test-router.version", json!("0.2"));
    team.refuses("plugin sync --locked", &["plugin test-router is locked to 0.1.1+build.5"]);
    team.plugin("sync").exits(0).says("to 0.2.0");

    team.make_key("release");
    let add = format!("add {source}:0.1.0 -y --signer release=../release.pub");
    team.refuses(&format!("plugin {add}"), &["plugin test-router", "is not signed"]);
    publish(ROUTER, "--sign ../release").exits(0);
    team.plugin(&add).exits(0);
    assert_eq!(team.locked("test-router")["digest"], digest(ROUTER));
}

#[test]
#[ignore = "needs docker-registry and htpasswd"]
fn a_private_registry_takes_the_docker_login() {
    let (registry, team) = (Registry::start(Some(("me", "hunter2"))), Team::new());
    let source = registry.source("router");
    team.put("r.wasm", ROUTER);
    let publish = format!("plugin publish r.wasm {source}");
    let words = ["plugin test-router", "401", &format!("docker login {}", registry.host)];
    team.refuses(&publish, &words);
    team.log_in(&registry.host, json!({ "username": "me", "password": "wrong" }));
    team.refuses(&publish, &words);
    team.log_in(&registry.host, json!({ "auth": "bWU6aHVudGVyMg==" }));
    team.wave(&publish).exits(0);
    team.plugin(&format!("add {source} -y")).exits(0);

    let clone = team.cloned();
    clone.refuses("plugin sync --locked", &words);
    let helper =
        "#!/bin/sh\necho '{\"Username\": \"me\", \"Secret\": \"hunter2\"}'; cat > /dev/null\n";
    fs::write(clone.outside("bin/docker-credential-test"), helper).unwrap();
    Run::of(clone.program("chmod").args(["+x", "../bin/docker-credential-test"])).exits(0);
    clone.write("../home/.docker/config.json", r#"{"credsStore": "test"}"#);
    clone.plugin("sync --locked").exits(0);
}
