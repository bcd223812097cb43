//! Where secrets go, and who is let in.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::nomad::Nomad;
use super::stage::{WAIT, WORK, await_runs, launch, launcher, scene, waiting};
use crate::launching::scene::{Background, Run, Scene, wait_until};
use crate::support::vendors::offline;

/// It has what a template, Nomad's interpolation or a shell would change.
const KEY: &str = "sk-hush \"a\" 'b' ${HOME} {{ env \"HOME\" }} \\n é\n#end";

/// The policy that the manual gives.
fn documented_policy() -> &'static str {
    let manual = include_str!("../../../../docs/guides/machines.md");
    manual.split("```hcl\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap()
}

/// What the node of a job that is still queued will be given.
fn pass_of(nomad: &Nomad<'_>, job: &str) -> Value {
    let variable = nomad.get(&format!("var/nomad/jobs/{job}"));
    serde_json::from_str(variable["Items"]["secret"].as_str().unwrap()).unwrap()
}

/// Runs a job's task by hand.
fn present(scene: &Scene, pass: &Value) -> Run {
    let folder = tempfile::tempdir_in(scene.outside("")).unwrap();
    fs::write(folder.path().join("secret"), pass.to_string()).unwrap();
    let folders = ["NOMAD_SECRETS_DIR", "NOMAD_TASK_DIR"].map(|name| (name, folder.path()));
    Run::of(scene.command("__remote node").envs(folders))
}

#[test]
#[ignore = "needs nomad"]
fn secrets_reach_the_agent_and_stay_out_of_the_job() {
    offline(|offline| {
        let look =
            r#"printf %s "$API_KEY" > ~/../key; { env; ls $NOMAD_SECRETS_DIR/*; } > ~/../seen"#;
        let script = format!("{look}; {WAIT}; {WORK}");
        let scene = scene(&[&script], json!({ "env": ["API_KEY", "UNSET"] }));
        let nomad = Nomad::new(&offline, &scene).serving("1m");
        let variables = [("API_KEY", KEY), ("UNLISTED", "stays-home"), ("NOMAD_TOKEN", "t0ken")];
        let launcher = Background::start(launcher(&scene, &nomad, 0).envs(variables));
        let job = nomad.await_job("");
        let pass = pass_of(&nomad, &job);
        let credential = pass["credential"].as_str().unwrap();

        let _node = nomad.node("only");
        await_runs(&scene, 1);
        wait_until("the variable to be deleted", || nomad.stored_variables() == 0);
        let allocation = nomad.get("allocations")[0]["ID"].take();
        let allocation = nomad.get(&format!("allocation/{}", allocation.as_str().unwrap()));
        let shown = format!("{} {allocation}", nomad.get(&format!("job/{job}")));
        assert!(shown.contains("nomadVar"), "{shown}");
        for secret in [credential, "sk-hush", "stays-home", "t0ken"] {
            assert!(!shown.contains(secret), "{secret} is in {shown}");
        }
        assert_eq!(scene.read("../key"), KEY);
        let seen = scene.read("../seen");
        for secret in [credential, "stays-home", "t0ken", "UNSET", "secrets/secret"] {
            assert!(!seen.contains(secret), "{secret} is in {seen}");
        }

        scene.release();
        launcher.finish().exits(0);
        nomad.assert_empty();
        let search = ["-r", "-e", credential, "-e", "sk-hush", ".", "../home"];
        Run::of(scene.program("grep").args(search)).exits(1);
    });
}

#[test]
#[ignore = "needs nomad"]
fn a_wrong_credential_and_that_of_a_finished_attempt_are_refused() {
    offline(|offline| {
        let scene = waiting(json!({ "listen": "127.0.0.1:7420" }));
        let nomad = Nomad::new(&offline, &scene).serving("1m");
        let first = launch(&scene, &nomad, 0);
        let finished = pass_of(&nomad, &nomad.await_job(""));
        first.signal(Signal::INT);
        first.finish().exits(130);

        let second = launch(&scene, &nomad, 0);
        let current = pass_of(&nomad, &nomad.await_job(""));
        assert_eq!(current["url"], finished["url"]);
        for credential in [&json!("0".repeat(64)), &finished["credential"]] {
            let mut pass = current.clone();
            pass["credential"] = credential.clone();
            present(&scene, &pass).exits(1).says("401 Unauthorized");
        }
        present(&scene, &finished).exits(1).says("certificate");
        assert!(scene.tally().is_empty());

        scene.release();
        let _node = nomad.node("only");
        second.finish().exits(0);
    });
}

#[test]
#[ignore = "needs nomad"]
fn a_cluster_with_mutual_tls_and_acls_lets_in_the_documented_policy() {
    offline(|offline| {
        let scene = scene(&[WORK], json!({}));
        let mut nomad = Nomad::new(&offline, &scene).secured().serving("1m");
        let token = |run: Run| run.json()["SecretID"].as_str().unwrap().to_owned();
        nomad.variables.push(("NOMAD_TOKEN", token(nomad.run("acl bootstrap -json"))));
        scene.write("../policy.hcl", documented_policy());
        nomad.run("namespace apply agents").exits(0);
        nomad.run("acl policy apply wave policy.hcl").exits(0);
        let limited = token(nomad.run("acl token create -policy wave -json"));
        let _node = nomad.node("only");

        let run = |changes: &[(&str, &str)]| {
            let mut launcher = launcher(&scene, &nomad, 0);
            launcher.env("NOMAD_TOKEN", &limited).env("NOMAD_NAMESPACE", "agents");
            Run::of(launcher.envs(changes.iter().copied()))
        };
        let refusal = |changes: &[(&str, &str)]| {
            run(&[changes, &[("WAVE_REMOTE_PATIENCE_SECONDS", "1")]].concat()).exits(43)
        };
        refusal(&[("NOMAD_NAMESPACE", "default")]).says("Permission denied (HTTP 403)");
        refusal(&[("NOMAD_TLS_SERVER_NAME", "")]).says("not valid for name");
        refusal(&[("NOMAD_CLIENT_CERT", ""), ("NOMAD_CLIENT_KEY", "")]).says("cannot reach Nomad");
        // Being refused a token shows that TLS was passed.
        let anonymous = [("NOMAD_TOKEN", ""), ("NOMAD_CACERT", "")];
        refusal(&[&anonymous[..], &[("NOMAD_SKIP_VERIFY", "true")]].concat()).says("HTTP 403");
        fs::create_dir(scene.outside("trusted")).unwrap();
        fs::copy(scene.outside("nomad-agent-ca.pem"), scene.outside("trusted/ca.pem")).unwrap();
        let trusted = scene.outside("trusted").display().to_string();
        refusal(&[&anonymous[..], &[("NOMAD_CAPATH", &trusted)]].concat()).says("HTTP 403");

        run(&[]).exits(0);
        nomad.assert_empty();
    });
}

#[test]
fn variables_that_nomad_could_not_hold_are_refused_before_anything_starts() {
    let scene = scene(&[WORK], json!({ "env": ["FIRST", "SECOND"] }));
    let nomad = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut launch = scene.command("launch");
    launch.env("NOMAD_ADDR", format!("http://{}", nomad.local_addr().unwrap()));
    launch.envs(["FIRST", "SECOND"].map(|name| (name, "hush".repeat(8 << 10))));
    let run = Run::of(&mut launch).exits(1).says("`cluster.env`").says("limit of 60 KiB");
    assert!(!run.stderr.contains("hush"));
    assert_eq!(scene.starts(), "");
}
