//! Each vendor's real CLI, started exactly as its executor plugin plans, against the scripted model.

use std::fs::{self, File};
use std::process::Command;

use tempfile::TempDir;
use wave_engine::markers::Claims;
use wave_runtime::transcript::scan;
use wave_sandbox::executor::{Channel, EnvValue, Exit, Input, LaunchRequest, OutcomeKind, Stdin};
use wave_sandbox::{Access, Sandbox};

use crate::support::model::{Model, Step};
use crate::support::vendors::{Offline, Vendors, offline};

const PROMPT: &str = "Rename the fruit.";
const PROOF: &str = "[wave-proof] completion=contract durability=none proof=unit state=met";
const GAP: &str = "[wave-gap] kind=ops detail=no alert";

struct Ran {
    outcome: OutcomeKind,
    claims: Claims,
    fruit: String,
    output: String,
}

fn run(network: &Offline, executor: &str, script: Vec<Step>) -> Ran {
    let vendors = Vendors::new(network, &Model::start([("fruit", script)]));
    let (repo, overlay) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let (fruit, prompt) = (repo.path().join("fruit.txt"), overlay.path().join("prompt.md"));
    fs::write(&fruit, "apple\n").unwrap();
    fs::write(repo.path().join("old.log"), "[wave-verdict] pass\n").unwrap();
    fs::write(&prompt, PROMPT).unwrap();

    let sandbox = Sandbox::with_cache(concat!(env!("CARGO_TARGET_TMPDIR"), "/plugins"));
    let plugin = sandbox.load(wave_plugins::component(executor).unwrap()).unwrap();
    let request = LaunchRequest {
        prompt: PROMPT.into(),
        prompt_file: prompt.display().to_string(),
        system_prompt: "You are part of a team.".into(),
        workspace: repo.path().display().to_string(),
        overlay_dir: overlay.path().display().to_string(),
        ..LaunchRequest::default()
    };
    let settings = serde_json::from_value(settings(executor)).unwrap();
    let access =
        Access { approved: plugin.manifest().grants.clone(), workspace: repo.path().into() };
    let plan = plugin.launch(&Input { settings, request }, &access).unwrap().value;
    plan.write_files(overlay.path()).unwrap();
    assert_eq!(plan.stdin, Stdin::Prompt);

    let mut command = Command::new(vendors.bin().join(&plan.program));
    vendors.seal(&mut command).args(&plan.args).current_dir(&repo).env("PWD", repo.path());
    for variable in &plan.env {
        let EnvValue::Literal(value) = &variable.value else { panic!("{variable:?}") };
        command.env(&variable.name, value);
    }
    let ran = command.stdin(File::open(&prompt).unwrap()).output().unwrap();

    let mut session = plugin.session(&plan.handover).unwrap();
    session.feed(Channel::Stdout, &ran.stdout).unwrap();
    Ran {
        outcome: session
            .finish(Exit { code: ran.status.code(), ..Exit::default() })
            .unwrap()
            .outcome
            .kind,
        claims: scan(&*ran.stdout, plugin.session("").unwrap(), PROMPT, "").unwrap(),
        fruit: fs::read_to_string(fruit).unwrap(),
        output: String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into(),
    }
}

/// What lets the CLI edit files and run commands unattended.
fn settings(executor: &str) -> serde_json::Value {
    match executor {
        "claude" => serde_json::json!({"permissionMode": "acceptEdits", "allowedTools": ["Bash"]}),
        "codex" => serde_json::json!({"sandbox": "workspace-write"}),
        _ => serde_json::json!({}),
    }
}

fn edits_a_file_and_claims(executor: &str) {
    offline(|network| {
        let script = vec![
            Step::edit("fruit.txt", "apple", "pear"),
            Step::shell("cat old.log"),
            Step::shell(&format!("echo '{GAP}'")),
            Step::text(&format!("Renamed.\n{PROOF}")),
        ];
        let Ran { outcome, claims, fruit, output } = run(&network, executor, script);
        assert_eq!((outcome, &*fruit), (OutcomeKind::Done, "pear\n"), "{output}");
        let markers: Vec<_> = claims.markers().map(|marker| marker.to_string()).collect();
        assert_eq!(markers, [PROOF, GAP], "{output}");
        assert!(output.contains("[wave-verdict] pass"), "{output}");
    });
}

#[test]
#[ignore = "needs the vendors' CLIs, node and unshare"]
fn claude_edits_a_file_and_claims() {
    edits_a_file_and_claims("claude");
}

#[test]
#[ignore = "needs the vendors' CLIs, node and unshare"]
fn codex_edits_a_file_and_claims() {
    edits_a_file_and_claims("codex");
}

#[test]
#[ignore = "needs the vendors' CLIs, node and unshare"]
fn opencode_edits_a_file_and_claims() {
    edits_a_file_and_claims("opencode");
}

#[test]
#[ignore = "needs the vendors' CLIs, node and unshare"]
fn a_refusal_by_the_provider_is_classified() {
    offline(|network| {
        for executor in ["claude", "codex", "opencode"] {
            for (status, expected) in [(429, OutcomeKind::RateLimit), (401, OutcomeKind::Auth)] {
                let ran = run(&network, executor, vec![Step::Error(status)]);
                assert_eq!(ran.outcome, expected, "{executor}: {}", ran.output);
            }
        }
    });
}
