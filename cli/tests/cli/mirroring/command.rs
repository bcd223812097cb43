//! `wave vault mirror`.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::site::*;

const MIRROR: &str = "vault mirror";

#[test]
fn it_prints_a_line_for_each_record_and_commits_once() {
    let site = Site::new();
    site.write(
        LEARNINGS,
        &(site.read(LEARNINGS) + &learning("hunch", "Perhaps.", 0.4) + "{\"id\": \"x\"}"),
    );
    let dry = site.run("vault mirror --dry-run", &[]).exits(0).says("repo: 1 to write");
    site.assert_untouched();
    let first = site.run("vault mirror --no-commit", &[]).exits(0);
    assert_eq!(first.stdout, dry.stdout);
    assert_eq!(
        lines(&first),
        [
            json!({"action": "created", "path": "40-learnings/repo/cart-total.md", "kind": "learning", "id": "cart total"}),
            json!({"action": "skipped-quality-low", "path": null, "kind": "learning", "id": "hunch", "reason": "confidence 0.4 is under 0.5"}),
            json!({"action": "skipped-invalid", "path": null, "kind": "learning", "id": "line 3", "reason": "missing field `type`"}),
        ]
    );
    assert_eq!(site.git("-C ../vault rev-list --all"), "");
    site.run(MIRROR, &[]).exits(0).says("0 written, 1 unchanged, 2 skipped; committed as");
    assert_eq!(columns(&site.run("vault mirror --force", &[]).exits(0), "action")[0], "updated");
    assert_eq!(site.git("-C ../vault log --format=%s"), "Mirror 1 note(s) of repo\n");
    assert!(!site.path(".wave/state").exists());
}

#[test]
fn a_hand_written_note_is_never_overwritten() {
    let site = Site::new();
    let check = |file: &str| {
        let before = site.read(file);
        let run = site.run("vault mirror --force", &[]).exits(0);
        assert_eq!(columns(&run, "action"), ["skipped-handwritten"]);
        assert_eq!((site.read(file), site.git("-C ../vault rev-list --all")), (before, "".into()));
    };
    for text in ["Mine.", "---\ntitle: [odd\n---\n_generator: wave-vault-mirror@1\n"] {
        site.write(NOTE, text);
        check(NOTE);
    }
    fs::rename(site.path(NOTE), site.outside("mine.md")).unwrap();
    symlink(site.outside("mine.md"), site.path(NOTE)).unwrap();
    check("../mine.md");
    assert!(site.path(NOTE).is_symlink());
}

#[test]
fn the_config_sets_the_namespace_and_the_floor_and_off_is_silent() {
    let site = Site::new();
    for vault in [json!({}), json!({"enabled": true, "mode": "off"})] {
        site.configure(json!({"vaultIntegration": vault}));
        let run = site.run(MIRROR, &[("WAVE_VAULT_INTEGRATION", "strict")]).exits(0);
        assert_eq!(run.stdout + &run.stderr, "");
    }
    site.configure(json!({"vaultIntegration": {"vaultDir": "../vault"}}));
    site.run(MIRROR, &[]).exits(0).says("`vaultIntegration.enabled` is not true");
    site.enable(json!({"vaultMirror": {"quality": {"minConfidence": 0.9}}}));
    site.run(MIRROR, &[]).exits(0).says("skipped-quality-low");
    site.assert_untouched();
    site.enable(json!({"vaultIntegration": {"vaultName": "The Shop", "vaultDir": "~/notes"}}));
    fs::rename(site.outside("vault"), site.outside("home/notes")).unwrap();
    site.run(MIRROR, &[("WAVE_VAULT_DIR", " ")])
        .exits(0)
        .says("40-learnings/the-shop/cart-total.md");
}

#[test]
fn bad_input_exits_1_and_a_bad_vault_2() {
    let site = Site::new();
    site.run("vault mirror --push", &[]).exits(1);
    site.run(MIRROR, &[("WAVE_VAULT_DIR", "")]).exits(2).says("missing-vault-dir");
    site.run(MIRROR, &[("WAVE_VAULT_DIR", "../absent")]).exits(2).says("missing-vault-dir");
    let other = [("WAVE_VAULT_CANONICAL_SUFFIX", "/team/notes")];
    site.run(MIRROR, &other).exits(2).says("wrong-vault").says("git.example/agents/vault");
    site.write(".vault.yaml", "slug: [");
    site.run(MIRROR, &[]).exits(1).says(".vault.yaml: line 1");
    site.assert_untouched();

    site.write(".vault.yaml", "slug: repo");
    site.write("../vault/40-learnings", "a file");
    site.run(MIRROR, &[]).exits(2).says("40-learnings/repo: Not a directory");
    fs::remove_file(site.path("../vault/40-learnings")).unwrap();
    site.write(LEARNINGS, &format!("<<<<<<< HEAD\n{}", site.read(LEARNINGS)));
    site.run(MIRROR, &[]).exits(1).says("learnings.jsonl:1: not one JSON").says("\"created\"");
}

#[test]
fn a_secret_or_a_private_name_reaches_no_note_name_commit_or_message() {
    let site = Site::new();
    site.write(".vault.yaml", "metadata:\n  slug: acme-shop\n");
    site.write(
        "../config/owner.yaml",
        "paths: {confidentialNamesFile: ~/names, namespaceMapPath: ~/map}",
    );
    site.write("../home/names", "Acme\n");
    site.write("../home/map", r#"{"acme-shop": "client-one"}"#);
    site.write(".env.local", "CONTEXT7_API_KEY=opensesame");
    site.write(LEARNINGS, &learning("hunter22 leaks", "Both hunter22 and opensesame leak.", 0.7));
    let run = site.run(MIRROR, &[("db_password", "hunter22")]).exits(0).says("calls it client-one");
    assert_eq!(columns(&run, "path"), ["40-learnings/client-one/redacted-leaks.md"]);

    site.write(LEARNINGS, &site.read(LEARNINGS).replace("0.7", "0.9"));
    assert_eq!(columns(&site.run(MIRROR, &[]).exits(0), "action"), ["updated"]);
    let shown = [run.stdout, run.stderr, site.git("-C ../vault log --patch")].concat();
    assert!(shown.contains("+status: verified"), "{shown}");
    for word in ["hunter22", "opensesame", "acme"] {
        assert!(!shown.contains(word), "{shown}");
    }
}

#[test]
fn nothing_is_mirrored_while_a_list_of_names_or_secrets_may_have_been_missed() {
    let site = Site::new();
    site.write(LEARNINGS, &learning("Pin the clock", "Tests flake without it.", 0.7));
    let (owner, head) = ("../config/owner.yaml", site.git("-C ../vault log --all --oneline"));
    for text in [
        "paths:\n  vaultDir: /a\n   confidentialNamesFile: ~/names\n",
        "paths:\nconfidentialNamesFile: ~/names\n",
        "paths: {confidentialNameFile: ~/names}",
        "paths: {confidentialNamesFile: names}",
        "vaultIntegration: {mode: of}",
    ] {
        site.write(owner, text);
        site.run(MIRROR, &[]).exits(1).says("mend owner.yaml first");
    }
    fs::remove_file(site.path(owner)).unwrap();
    std::os::unix::fs::symlink("unmounted/owner.yaml", site.path(owner)).unwrap();
    site.run(MIRROR, &[]).exits(1).says("mend owner.yaml first");
    fs::remove_file(site.path(owner)).unwrap();
    site.write(owner, "paths: {confidentialNamesFile: ~/names}");
    rustix::fs::mkfifoat(rustix::fs::CWD, site.outside("home/names"), 0o600.into()).unwrap();
    site.run(MIRROR, &[]).exits(1).says("not a regular file");
    fs::remove_file(site.path(owner)).unwrap();

    fs::write(site.path(".env.local"), b"# caf\xe9\nCONTEXT7_API_KEY=opensesame").unwrap();
    site.run(MIRROR, &[]).exits(1).says(".env.local: line 1 is not UTF-8");
    assert_eq!(site.git("-C ../vault log --all --oneline"), head);
    fs::remove_file(site.path(".env.local")).unwrap();
    assert_eq!(columns(&site.run(MIRROR, &[]).exits(0), "action"), ["created"]);
}

#[test]
fn notes_are_committed_from_inside_a_git_hook() {
    let site = Site::new();
    let inherited = [("GIT_INDEX_FILE", "missing/index"), ("GIT_LITERAL_PATHSPECS", "1")];
    site.run("vault mirror", &inherited).exits(0).says("committed as");
}
