//! Signing, and requiring signers.

use std::fs::{self, File};

use serde_json::json;

use super::team::*;

/// A team whose `r.wasm` is signed by `release`, and which has another key too.
fn signed() -> Team {
    let team = Team::new();
    team.make_key("release");
    team.make_key("other");
    team.put("r.wasm", ROUTER);
    team.plugin("publish r.wasm r.wasm --sign ../release").exits(0);
    team
}

#[test]
fn a_wrong_signer_is_refused() {
    let team = signed();
    let words = ["plugin test-router", "must be signed by other, but is signed by SHA256:"];
    team.refuses("plugin add r.wasm -y --signer other=../other.pub", &words);
    team.plugin("add r.wasm -y --use --signer release=../release.pub").exits(0);
    team.plugin("list").exits(0).says("signed by release (SHA256:");

    team.set(CONFIG, "plugins.signers.other", json!(team.read("../other.pub")));
    team.set(CONFIG, "plugins.pins.test-router.signers", json!(["other"]));
    for command in
        ["launch", "plugin verify", "plugin sync --locked", "plugin sync -y", "plugin update -y"]
    {
        team.refuses(command, &words);
    }
    team.set(CONFIG, "plugins.pins.test-router.signers", json!(["other", "release"]));
    team.launch("").exits(0);
}

#[test]
fn a_signature_counts_only_for_its_own_bytes() {
    let team = signed();
    team.plugin("add r.wasm -y --signer release=../release.pub").exits(0);
    let forged = with_a_changed_byte(ROUTER);
    team.put("r.wasm", &forged);
    let words = ["plugin test-router", "signature is not valid for these bytes"];
    team.refuses("plugin update -y", &words);
    team.set(LOCK, "plugins.test-router.digest", json!(digest(&forged)));
    team.refuses("plugin sync --locked", &words);
    team.refuses("launch", &["plugin test-router is not synced"]);
    team.set(LOCK, "plugins.test-router.signature.signer", json!("SHA256:someone"));
    team.refuses("plugin sync", &["wave.lock is not valid", "not SHA256:someone"]);
}

#[test]
fn required_signers_bind_every_pin() {
    let team = signed();
    team.pin(SEVERITY, "");
    team.set(CONFIG, "plugins.signers.release", json!(team.read("../release.pub")));
    team.set(CONFIG, "plugins.requireSigners", json!(["release"]));
    team.refuses("launch", &["plugin test-severity must be signed by release, but is not signed"]);
    team.plugin("publish test-severity.wasm test-severity.wasm --sign ../release").exits(0);
    let signature = team.read("test-severity.wasm.sig");
    team.write("test-severity.wasm.sig", &format!("\u{feff}{}", signature.replace('\n', "\r\n")));
    team.plugin("sync").exits(0).says("locked test-severity");
    team.launch("").exits(0);
    team.put("e.wasm", EXECUTOR);
    team.refuses("plugin add e.wasm -y", &["plugin test-executor", "is not signed"]);
}

#[test]
fn a_pin_cannot_name_its_way_round_the_required_signers() {
    let team = signed();
    team.set(CONFIG, "plugins.signers.other", json!(team.read("../other.pub")));
    team.set(CONFIG, "plugins.requireSigners", json!(["other"]));
    let words = ["signer release is not one of those that `requireSigners` allows"];
    team.refuses("plugin add r.wasm -y --signer release=../release.pub", &words);
}

#[test]
fn losing_a_signature_needs_approval_even_where_none_is_required() {
    let team = signed();
    team.plugin("add r.wasm -y").exits(0);
    team.put("next.wasm", &router_at("0.2.0"));
    team.plugin("publish next.wasm r.wasm").exits(0);
    team.refuses("plugin update", &["plugin test-router", "needs approval"]).says("signer    none");
}

#[test]
fn a_private_key_is_never_copied_into_the_config() {
    let team = signed();
    let run = team
        .refuses("plugin add r.wasm -y --signer release=../release", &["not an SSH public key"]);
    assert!(!run.stderr.contains(team.read("../release").lines().nth(1).unwrap()));
}

#[test]
fn publishing_to_a_file_overwrites_only_another_version() {
    let team = signed();
    team.plugin("publish r.wasm r.wasm").exits(0).says("already published");
    assert!(team.path("r.wasm.sig").exists());
    team.put("next.wasm", &with_a_changed_byte(ROUTER));
    team.refuses(
        "plugin publish next.wasm r.wasm",
        &["plugin test-router", "another build of version 0.1.0"],
    );
    team.refuses("plugin publish next.wasm wave.config.json", &["is not a build of this plugin"]);
    assert!(fs::read(team.path("r.wasm")).unwrap() == ROUTER);
}

#[test]
#[ignore = "needs ssh-keygen"]
fn signatures_are_those_of_openssh() {
    let team = Team::new();
    team.link("ssh-keygen");
    let keygen = |args: &str| {
        let mut keygen = team.program("ssh-keygen");
        keygen.args(shlex::split(args).unwrap()).stdin(File::open(team.path("r.wasm")).unwrap());
        Run::of(&mut keygen).exits(0)
    };
    team.put("r.wasm", ROUTER);
    for kind in ["ed25519", "ecdsa", "rsa"] {
        keygen(&format!("-q -t {kind} -N '' -f ../{kind}"));
        team.plugin(&format!("publish r.wasm r.wasm --sign ../{kind}")).exits(0);
        team.write("../allowed", &format!("author {}", team.read(&format!("../{kind}.pub"))));
        keygen("-Y verify -f ../allowed -I author -n wave-plugin -s r.wasm.sig");

        let add = format!("add r.wasm -y --signer {kind}=../{kind}.pub");
        team.write("r.wasm.sig", &keygen(&format!("-Y sign -n git -f ../{kind}")).stdout);
        team.refuses(&format!("plugin {add}"), &["not made for the namespace `wave-plugin`"]);
        team.write("r.wasm.sig", &keygen(&format!("-Y sign -n wave-plugin -f ../{kind}")).stdout);
        team.plugin(&add).exits(0);
    }

    keygen("-q -t ed25519 -N passphrase -f ../encrypted");
    team.write("../ask", "#!/bin/sh\necho passphrase\n");
    Run::of(team.program("chmod").args(["+x", "../ask"])).exits(0);
    let mut publish = team.command("plugin publish r.wasm r.wasm --sign ../encrypted");
    Run::of(publish.env("SSH_ASKPASS", team.outside("ask")).env("SSH_ASKPASS_REQUIRE", "force"))
        .exits(0);
    team.plugin("add r.wasm -y --signer encrypted=../encrypted.pub").exits(0);
}
