//! The writer's sources, and the check of its tasks.

use serde_json::{Value, json};

use crate::launching::scene::{CLAIM, HOLD, STATE, Scene, assert_has, crash};

const MARKER: &str = "<!-- REVIEW: source needed -->";
const BUILD: &str = "mkdir -p A1; echo 'fn added() {}' > A1/new.rs";

fn configure(scene: &Scene, mode: &str, isolation: &str) {
    let task = |audience, name| json!({ "audience": audience, "target": format!("A9/{name}*.md"), "rationale": format!("Explain {name}") });
    let tasks = [task("user", "guide"), task("dev", "design"), task("vault", "lore")];
    scene.configure(json!({
        "isolation": isolation,
        "validation": { "autoClosure": { "allowAutoDocNoChange": true } },
        "docsOrchestrator": { "enabled": true, "mode": mode, "audiences": ["user", "dev"], "tasks": tasks },
    }));
}

fn writer(scene: &Scene, script: &str) -> String {
    let script = format!("mkdir -p A9; {script}\nwave signal doc-closure --state no-change");
    scene.agent("A9", &script, "### Role prompts\n- docs/agents/wave-documentation-role.md")
}

/// A committed wave in which `A1` builds and `A9` writes.
fn documented(mode: &str, isolation: &str, builder: &str, writing: &str) -> Scene {
    let scene = Scene::new();
    configure(&scene, mode, isolation);
    scene.write(
        "docs/agents/wave-documentation-role.md",
        "## Standing prompt\n\n```text\nKeep the docs.\n```\n",
    );
    scene.write("A9/design.md", "one two\n");
    scene.write("other.txt", "one\n");
    scene.wave_file(0, &["true"], &[scene.agent("A1", builder, ""), writer(&scene, writing)]);
    scene.run_script("git symbolic-ref HEAD refs/heads/main");
    scene.commit_everything();
    scene
}

fn source(scene: &Scene, name: &str) -> String {
    scene.read(&format!("{STATE}/doc-sources/wave-0/{name}.txt"))
}

fn statuses(scene: &Scene) -> Vec<Value> {
    let checked = scene.stages("documentation", "checked").pop().unwrap();
    checked["tasks"].as_array().unwrap().iter().map(|it| it["status"].clone()).collect()
}

#[test]
fn the_writer_gets_its_tasks_and_four_sources_from_the_pin_even_after_a_resume() {
    let builder = format!(
        "{BUILD}; git add A1; git commit -qm 'Add a function' -m 'For speed.'; echo loose > A1/loose; \
         wave coord post --kind decision --summary 'Chose Rust'; {CLAIM}; {HOLD}"
    );
    let writing =
        format!("echo 'New. {MARKER} More. {MARKER}' > A9/guide.md; echo three >> A9/design.md");
    let scene = documented("strict", "shared", &builder, &writing);
    scene.write("other.txt", "unrelated\n");
    let pin = scene.run_script("git rev-parse HEAD");
    let launcher = scene.start_launch("");
    scene.await_hold("A1");
    crash(launcher);
    scene.release();
    let run = scene.launch("").exits(0).says("Documentation: 1 ok, 1 partial, 0 gap, 0 skipped");
    run.says("A9/guide*.md (user): partial; 2 review marker(s) in A9/guide.md");

    let prompt = scene.prompt("A9");
    let range = format!("{pin}..HEAD");
    assert_has(&prompt, &["`A9/guide*.md` for the user audience: Explain guide", &range, MARKER]);
    assert_has(&prompt, &[&format!("`git-log`: {STATE}/doc-sources/wave-0/git-log.txt")]);
    assert!(!prompt.contains("lore") && !scene.prompt("A1").contains("Documentation tasks"));
    assert_has(&source(&scene, "diff"), &["+fn added() {}", "+loose"]);
    assert!(!source(&scene, "diff").contains("unrelated"));
    let head = scene.run_script("git rev-parse HEAD");
    assert_eq!(source(&scene, "git-log").trim(), format!("{head} Add a function\n    For speed."));
    assert_has(&source(&scene, "session-memory"), &["A1 stated [wave-proof]", "Chose Rust"]);
    assert_eq!(source(&scene, "affected-files"), "A1/loose\nA1/new.rs\nA9/design.md\n");
    let tasks = &scene.stages("documentation", "checked")[0]["tasks"];
    assert_eq!(tasks[0]["markers"], json!({ "A9/guide.md": 2 }));
}

#[test]
fn with_worktrees_the_range_ends_at_the_branch_and_a_source_is_capped() {
    let builder = format!("{BUILD}; yes 'a long line of data' | head -n 20000 > A1/zz");
    let writing =
        format!("grep added {STATE}/doc-sources/wave-0/diff.txt | tee A9/guide.md > A9/design.md");
    let scene = documented("strict", "worktree", &builder, &writing);
    // A file in the way keeps the work on the wave's branch.
    scene.write("A1/new.rs", "mine\n");
    scene.launch("").exits(0);
    assert_eq!(statuses(&scene), ["ok", "ok"]);
    assert!(!scene.path("A9/guide.md").exists() && !scene.prompt("A9").contains("..HEAD"));
    assert_has(&source(&scene, "git-log"), &["A1"]);
    let diff = source(&scene, "diff");
    assert!(
        diff.len() < 257 << 10 && diff.contains("[wave] cut at 256 KiB;") && !diff.contains("mine")
    );
}

const WHITESPACE_ONLY: &str = "echo new > A9/guide.md; printf 'one\\n\\n two\\n' > A9/design.md";

#[test]
fn a_gap_only_warns_unless_the_mode_is_strict() {
    let scene = documented("warn", "shared", BUILD, WHITESPACE_ONLY);
    scene.launch("").exits(0).says("A9/design*.md (dev): gap");
    assert!(scene.pending_ids().is_empty());
    let scene = documented("off", "shared", BUILD, WHITESPACE_ONLY);
    scene.launch("").exits(0);
    assert!(scene.stages("documentation", "pinned").is_empty());
    assert_eq!(scene.starts(), "A1");
}

#[test]
fn a_strict_gap_blocks_every_launch_until_it_is_filled() {
    let scene = documented("strict", "shared", BUILD, WHITESPACE_ONLY);
    scene.launch("").exits(43).says("the documentation has a gap");
    scene.commit_everything();
    scene.launch("--auto-next").exits(43);
    scene.launch("--start-wave 0").exits(43).says("the documentation has a gap");
    assert_eq!((statuses(&scene), scene.pending_ids().len()), (vec![json!("ok"), json!("gap")], 1));
    scene.wave("why").exits(0).says("the run cannot go on").says("A9/design*.md");
    assert!(scene.status()["nextCommand"].as_str().unwrap().ends_with(" --auto-next"));
    scene.write("A9/design.md", "filled\n");
    scene.launch("--auto-next").exits(0).says("2 ok");
    scene.wave("why").exits(0).says("every gate passed");
    assert!(scene.pending_ids().is_empty());
    scene.launch("--auto-next").exits(0).says("every selected wave is complete");
}

#[test]
fn the_operator_may_override_a_gap_for_one_session() {
    let scene = documented("strict", "shared", BUILD, WHITESPACE_ONLY);
    let run = scene.launch("").exits(43);
    run.says(&format!("wave feedback respond --id {} --response override", scene.await_question()));
    scene.give_answer("no");
    scene.launch("").exits(43);
    scene.give_answer("override");
    scene.launch("").exits(0).says("1 gap, 0 skipped; overridden by pat");
    scene.launch("--start-wave 0").exits(43);
    assert_eq!(scene.stages("documentation", "pinned").len(), 2);
}

#[test]
fn with_four_empty_sources_the_tasks_fail_and_are_not_given_out() {
    let scene = documented("warn", "shared", "", "");
    scene.run_script("git rm -qr A9; git commit -qm Empty");
    scene.launch("").exits(0).says("all four sources are empty");
    assert_has(&scene.prompt("A9"), &["have failed", "Write nothing for them"]);
    assert!(!scene.prompt("A9").contains("Explain guide"));
    assert_eq!(statuses(&scene), ["gap", "gap"]);
}

#[test]
fn without_a_range_the_sources_and_the_tasks_are_skipped() {
    let scene = documented("strict", "shared", &format!("{BUILD}; {CLAIM}"), "");
    scene.run_script("rm -r .git");
    scene.launch("").exits(0).says("A9/guide*.md (user): skipped, since");
    assert_has(&scene.prompt("A9"), &["`diff`: skipped, since", "`git-log`: skipped, since"]);
    assert_eq!(statuses(&scene), ["skipped", "skipped"]);
}

#[test]
fn without_a_pin_the_range_is_from_the_default_branch() {
    let diverge = "git checkout -qb topic; echo t > topic.txt; git add topic.txt; git commit -qm Topic; \
        git checkout -q main; echo m > main.txt; git add main.txt; git commit -qm Main; git checkout -q topic";
    for (history, expected) in [(diverge, "for main...HEAD:"), ("true", "and main...HEAD is empty")]
    {
        let scene = documented("off", "shared", &format!("{BUILD}; {HOLD}"), "");
        scene.run_script(history);
        let launcher = scene.start_launch("");
        scene.await_hold("A1");
        crash(launcher);
        scene.release();
        configure(&scene, "warn", "shared");
        scene.launch("--replan").exits(0);
        assert_has(&scene.prompt("A9"), &[expected]);
        if history == diverge {
            let (diff, log) = (source(&scene, "diff"), source(&scene, "git-log"));
            assert!(diff.contains("topic.txt") && !diff.contains("main.txt"), "{diff}");
            assert!(log.contains("Topic") && !log.contains("Main"), "{log}");
        } else {
            assert_eq!(statuses(&scene), ["skipped", "skipped"]);
        }
    }
}

#[test]
fn a_dry_run_shows_the_tasks_and_warns_of_one_that_nobody_owns() {
    let scene = documented("warn", "shared", BUILD, "");
    scene.edit("wave.config.json", "A9/design", "elsewhere/design");
    scene
        .launch("--dry-run")
        .exits(0)
        .says("no documentation agent of these waves owns elsewhere/design");
    let prompt = scene.read(&format!("{STATE}/dry-run/prompts/wave-0-0-a9.prompt.md"));
    assert!(prompt.contains("Explain guide") && !prompt.contains("Explain design"), "{prompt}");
}

#[test]
fn autonomous_checks_the_tasks_once_after_its_last_wave() {
    let scene = documented("strict", "shared", BUILD, "");
    let writing = "echo new > A9/guide.md; echo three >> A9/design.md";
    scene.wave_file(0, &["true"], &[scene.agent("A1", BUILD, "")]);
    scene.wave_file(1, &["true"], &[writer(&scene, writing)]);
    scene.commit_everything();
    scene.wave("autonomous").exits(0).says("every wave is complete");
    assert_eq!(statuses(&scene), ["ok", "ok"]);
    let [pinned, checked] = ["pinned", "checked"].map(|it| scene.stages("documentation", it));
    assert_eq!((pinned.len(), checked.len()), (1, 1));
    assert_eq!(pinned[0]["runId"], checked[0]["runId"]);
}
