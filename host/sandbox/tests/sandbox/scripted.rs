//! The executors that need no model: `local` and `command`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::tempdir;
use wave_sandbox::executor::{Input, LaunchRequest, Stdin};
use wave_sandbox::{Access, Cause};

use crate::support::{launch, plugin, request, settings};

/// Runs `local` with nothing on `PATH`, and returns its markers without their details.
fn run_local(agent: Value, workspace: &Path) -> Vec<String> {
    let request = LaunchRequest { agent: serde_json::from_value(agent).unwrap(), ..request() };
    let plan = launch(&plugin("local"), json!({}), request).unwrap();
    assert_eq!((&*plan.program, plan.retry_rate_limits), ("sh", false));
    let mut sh = Command::new("/bin/sh");
    let output =
        sh.args(plan.args).env("PATH", "/nowhere").current_dir(workspace).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let stdout = String::from_utf8(output.stdout).unwrap();
    stdout.lines().map(|line| line.split_once(" detail=").unwrap().0.into()).collect()
}

#[test]
fn local_fills_in_only_what_is_missing_and_evaluates_nothing() {
    let repo = tempdir().unwrap();
    let at = |path| repo.path().join(path);
    fs::write(at("kept.md"), "mine").unwrap();
    symlink("target", at("dangling")).unwrap();
    let created = ["a/b/c.md", "-n", "-p/x", "$(touch ran) 'it'.md", "*"];
    let deliverables = [&created[..], &["kept.md", "dangling", "folder/"]].concat();
    let id = "%s `touch ran`";
    let agent =
        json!({"id": id, "role": "security", "deliverables": deliverables, "reportPath": "r.md"});
    run_local(agent, repo.path());

    for path in created.into_iter().chain(["r.md"]) {
        assert!(fs::read_to_string(at(path)).unwrap().contains(id), "{path}");
    }
    assert_eq!(fs::read_to_string(at("kept.md")).unwrap(), "mine");
    assert!(at("folder").is_dir() && !at("ran").exists() && !at("target").exists());
}

#[test]
fn local_claims_what_each_role_owes() {
    let repo = tempdir().unwrap();
    let builder = json!({
        "role": "implementation", "builder": true,
        "exitContract": {"completion": "live", "proof": "integration", "docImpact": "owned"},
        "components": [{"id": "queue", "level": "qa-proved"}],
    });
    let targets =
        json!([{"id": "t1", "benchmarks": ["b1", "b2"]}, {"id": "t2", "benchmarks": ["b1"]}]);
    for (agent, expected) in [
        (
            builder,
            "[wave-proof] completion=live durability=none proof=integration state=met\n\
             [wave-doc-delta] state=owned\n\
             [wave-component] component=queue level=qa-proved state=met",
        ),
        (
            json!({"role": "cont-eval", "evalTargets": targets}),
            "[wave-eval] state=satisfied targets=2 benchmarks=2 regressions=0 \
             target_ids=t1,t2 benchmark_ids=b1,b2",
        ),
        (
            json!({"role": "cont-qa"}),
            "[wave-gate] architecture=pass integration=pass durability=pass live=pass docs=pass\n\
             [wave-verdict] pass",
        ),
        (json!({"role": "documentation"}), "[wave-doc-closure] state=no-change"),
    ] {
        assert_eq!(run_local(agent, repo.path()).join("\n"), expected);
    }
}

#[test]
fn command_runs_the_users_program_with_no_approval() {
    let plan = |json, model: Option<&str>| {
        let request = LaunchRequest { model: model.map(Into::into), ..request() };
        let input = Input { settings: settings(json), request };
        plugin("command").launch(&input, &Access::default()).map(|answer| answer.value)
    };
    let piped = plan(json!({"command": "my agent", "args": ["-v", "-v", ""]}), None).unwrap();
    assert_eq!((&*piped.program, piped.stdin), ("my agent", Stdin::Prompt));
    assert_eq!(piped.args, ["-v", "-v", ""]);

    let templated = json!({"command": "a", "args": ["--in={prompt_file}", "{model}"]});
    let filed = plan(templated.clone(), Some("{prompt_file}")).unwrap();
    assert_eq!(filed.args, ["--in=/state/prompt.md", "{prompt_file}"]);
    assert_eq!(filed.stdin, Stdin::Closed);

    for (settings, why) in
        [(json!({"command": null}), "command.command"), (templated, "no `model`")]
    {
        let cause = plan(settings, None).unwrap_err().cause;
        assert!(matches!(&cause, Cause::Refused(reason) if reason.contains(why)), "{cause}");
    }
}
