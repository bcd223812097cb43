//! `wave signal`, as an agent or an operator types it.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

/// Stdout after success, or stderr after exit code 1.
fn signal(folder: &Path, args: &str) -> Result<String, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_wave"))
        .arg("signal")
        .args(shlex::split(args).unwrap())
        .current_dir(folder)
        .env_clear()
        .env("HOME", env!("CARGO_TARGET_TMPDIR"))
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    match output.status.code() {
        Some(0) => Ok(text(output.stdout)),
        Some(1) if output.stdout.is_empty() => Err(text(output.stderr)),
        _ => panic!("{args}: {output:?}"),
    }
}

#[test]
fn every_kind_prints_its_canonical_line() {
    let folder = TempDir::new().unwrap();
    for (args, line) in [
        (
            "proof --completion Live --durability none --proof unit --state complete",
            "[wave-proof] completion=live durability=none proof=unit state=met",
        ),
        (
            "doc-delta --state owned --path a.md --path 'b c.md' --detail ' -v works '",
            "[wave-doc-delta] state=owned paths=a.md,b c.md detail=-v works",
        ),
        (
            "component --id api.v2 --level Repo-Landed --state gap",
            "[wave-component] component=api.v2 level=repo-landed state=gap",
        ),
        ("gap --kind ops --detail ''", "[wave-gap] kind=ops"),
        (
            "design --state blocked --open-questions 2",
            "[wave-design] state=blocked decisions=0 assumptions=0 open_questions=2",
        ),
        (
            "eval --state satisfied --target-id Speed --target-id size --benchmarks 1",
            "[wave-eval] state=satisfied targets=2 benchmarks=1 regressions=0 target_ids=speed,size",
        ),
        ("security --state clear", "[wave-security] state=clear findings=0 approvals=0"),
        (
            "integration --state needs-more-work --conflicts 1",
            "[wave-integration] state=needs-more-work claims=0 conflicts=1 blockers=0",
        ),
        ("doc-closure --state no-change", "[wave-doc-closure] state=no-change"),
        (
            "gate --architecture pass --integration pass --durability gap --live pass --docs pass",
            "[wave-gate] architecture=pass integration=pass durability=gap live=pass docs=pass",
        ),
        ("verdict --state FAIL --detail red", "[wave-verdict] blocked detail=red"),
    ] {
        assert_eq!(signal(folder.path(), args), Ok(format!("{line}\n")));
    }
    assert!(signal(folder.path(), "").unwrap().contains("doc-closure"));
}

#[test]
fn a_value_that_would_not_read_back_is_refused() {
    let folder = TempDir::new().unwrap();
    for (args, cause) in [
        ("gap", "--kind"),
        ("gap --kind security", "possible values: architecture, integration"),
        ("gap --kind ops --detail 'soon kind=docs'", "`kind=`"),
        ("gap --kind ops --detail 'two\nlines'", "one line"),
        ("gap --kind ops --detail '<note>'", "template"),
        (&format!("gap --kind ops --detail {}", "x".repeat(3000)), "2048 bytes"),
        ("doc-delta --state owned --path a,b", "comma"),
        ("component --id Jobs --level x --state met", "lower-case"),
        ("integration --state needs-more-work --claims -1", "0 or more"),
        ("scan missing.log --executor codex", "cannot read missing.log"),
        ("scan /dev/null --executor codex --prompt /dev/zero", "over the limit of 16 MiB"),
        ("scan /dev/null --executor codex --report /dev/zero", "over the limit of 16 MiB"),
        ("scan /dev/null --executor codx", "there are acp, claude, codex"),
    ] {
        let error = signal(folder.path(), args).unwrap_err();
        assert!(error.starts_with("[wave] ") && error.contains(cause), "{args}: {error}");
    }
}

#[test]
fn an_appended_marker_starts_its_own_line() {
    let folder = TempDir::new().unwrap();
    let (log, args) = (folder.path().join("out/a.log"), "gap --kind ops --append-file out/a.log");
    let printed = signal(folder.path(), &format!("{args} --json")).unwrap();
    assert_eq!(
        serde_json::from_str::<Value>(&printed).unwrap(),
        json!({"kind": "gap", "line": "[wave-gap] kind=ops", "appendFile": "out/a.log"})
    );
    assert_eq!(fs::read_to_string(&log).unwrap(), "[wave-gap] kind=ops\n");

    fs::write(&log, "unfinished").unwrap();
    signal(folder.path(), args).unwrap();
    assert_eq!(fs::read_to_string(&log).unwrap(), "unfinished\n[wave-gap] kind=ops\n");
}

#[test]
fn scan_shows_what_counts_and_why_the_rest_does_not() {
    let folder = TempDir::new().unwrap();
    let prompt = "For example:\n[wave-gap] kind=ops\n";
    let log = format!("{prompt}- [wave-doc-delta] state=None\r\n[wave-gap] kind=\x07ux");
    for (file, text) in [("p.md", prompt), ("a.log", &log), ("r.md", "Verdict: HOLD - later\n")] {
        fs::write(folder.path().join(file), text).unwrap();
    }
    let args = "scan a.log --executor command --prompt p.md --report r.md";
    assert_eq!(
        signal(folder.path(), args).unwrap(),
        "accepted  [wave-doc-delta] state=none\n\
         accepted  [wave-verdict] hold detail=later\n\
         rejected  [wave-gap] kind=ux\n  \
         because `kind` must be one of architecture, integration, durability, ops, docs, not `ux`\n"
    );
    let summary: Value =
        serde_json::from_str(&signal(folder.path(), &format!("{args} --json")).unwrap()).unwrap();
    assert_eq!(summary["docDelta"], json!({"state": "none", "paths": [], "detail": ""}));
    assert_eq!(summary["structuredSignalDiagnostics"]["gap"]["rejectedCount"], 1);
}
