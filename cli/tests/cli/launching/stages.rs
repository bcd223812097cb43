//! The order of the design pass, the builders and the closure stages.

use serde_json::json;

use super::scene::{CLAIM, CONTRACT, HOLD, Scene, WAVE_FILE, assert_has};

const DESIGN: &str = "wave signal design --state ready-for-implementation";
const EVAL: &str = "echo '[wave-eval] state=satisfied targets=1 benchmarks=1 regressions=0 target_ids=speed benchmark_ids=p95'";
const SECURITY: &str = "echo '[wave-security] state=clear findings=0 approvals=0'";
const INTEGRATION: &str = "wave signal integration --state ready-for-doc-closure";
const DOCS: &str = "wave signal doc-closure --state no-change";
const QA: &str = "echo '[wave-verdict] pass'; \
    echo '[wave-gate] architecture=pass integration=pass durability=pass live=pass docs=pass'";

/// An agent that imports the role's starter prompt, writes `<role>.md` and then runs `script`.
fn in_role(scene: &Scene, id: &str, role: &str, script: &str) -> String {
    scene.wave("init").exits(0);
    let import = format!("### Role prompts\n- docs/agents/wave-{role}-role.md");
    let section = scene.agent(id, &format!("echo report > {role}.md; {script}"), &import);
    section.replace(&format!("- {id}/"), &format!("- {role}.md"))
}

/// Every role around one builder, listed in the reverse of the order in which they must run.
pub(crate) fn full_cast(builder: &str) -> Scene {
    let scene = Scene::new();
    let catalog = json!({ "families": { "output": { "benchmarks": { "p95": {} } } } });
    scene.write("docs/evals/benchmark-catalog.json", &catalog.to_string());
    let sections = [
        "## Eval targets\n- id: speed | selection: pinned | benchmarks: p95 | objective: Fast | threshold: 50 ms\n".into(),
        in_role(&scene, "A0", "cont-qa", QA),
        in_role(&scene, "A9", "documentation", DOCS),
        in_role(&scene, "A8", "integration", INTEGRATION),
        in_role(&scene, "S1", "security", SECURITY),
        in_role(&scene, "E0", "cont-eval", EVAL),
        scene.agent("A1", builder, CONTRACT),
        in_role(&scene, "D1", "design", DESIGN),
    ];
    scene.wave_file(0, &["test ! -e broken"], &sections);
    scene
}

fn reviewed(builder: &str, reviewer: &str) -> Scene {
    let scene = Scene::new();
    let agents = [scene.agent("A1", builder, CONTRACT), in_role(&scene, "A0", "cont-qa", reviewer)];
    scene.wave_file(0, &["test ! -e broken"], &agents);
    scene
}

const CLOSURE: &str = "+E0 -E0 +S1 -S1 +A8 -A8 +A9 -A9 +A0 -A0";

#[test]
fn every_role_runs_alone_and_in_order_without_using_a_retry() {
    let scene = full_cast(CLAIM);
    scene.launch("--max-retries-per-wave 0").exits(0);
    assert_eq!(scene.timeline(), format!("+D1 -D1 +A1 -A1 {CLOSURE}"));
}

#[test]
fn a_reports_verdict_counts_only_if_the_run_wrote_it() {
    let gate = QA.replace("echo '[wave-verdict] pass'; ", "");
    for isolation in ["shared", "worktree"] {
        let scene = reviewed(&format!("mkdir A1; touch A1/out; {CLAIM}"), &gate);
        scene.configure(json!({ "isolation": isolation }));
        scene.edit("agents/A0.sh", "echo report", "[ $WAVE_ATTEMPT = 1 ] || echo 'Verdict: PASS'");
        scene.write("cont-qa.md", "Verdict: PASS\n");
        scene.commit_everything();
        scene.launch("").exits(0).says("missing-cont-qa-verdict");
    }
}

#[test]
fn a_closure_agent_that_breaks_a_check_is_the_one_to_mend_it() {
    let tidy = "! grep -s untidy cont-qa.md";
    let reviewer = format!("[ $WAVE_ATTEMPT -gt 2 ] || echo untidy > cont-qa.md; {QA}");
    for isolation in ["shared", "worktree"] {
        for (own, of_wave) in [(tidy, "true"), ("true", tidy)] {
            let scene = Scene::new();
            let builder =
                scene.agent("A1", "mkdir A1; touch A1/out", &format!("### Checks\n- `{own}`"));
            scene.wave_file(0, &[of_wave], &[builder, in_role(&scene, "A0", "cont-qa", &reviewer)]);
            scene.configure(json!({ "isolation": isolation }));
            scene.commit_everything();
            scene.launch("").exits(1).says("check-failed");
            scene.launch("").exits(0);
            assert_eq!(scene.starts(), "A1 A0 A0 A0", "{isolation}, {own}");
        }
    }
}

#[test]
fn one_targets_infra_status_does_not_hide_anothers() {
    let report =
        |target, state| format!("echo '[infra-status] kind=db target={target} state={state}';");
    for (later, exit) in [("main", 0), ("replica", 1)] {
        let scene = Scene::of(&[&(report("main", "failed") + &report(later, "conformant"))]);
        scene.launch("--max-retries-per-wave 0").exits(exit);
    }
}

#[test]
fn closure_waits_for_a_retry() {
    let scene = full_cast(&format!("[ $WAVE_ATTEMPT = 2 ] && {{ {CLAIM}; }}"));
    scene.launch("").exits(0);
    assert_eq!(scene.timeline(), format!("+D1 -D1 +A1 -A1 +A1 -A1 {CLOSURE}"));
}

#[test]
fn a_stage_that_objects_stops_those_after_it() {
    for (agent, from, to, code, exit) in [
        ("D1", "ready-for-implementation", "blocked", "design-blocked", 1),
        ("E0", "regressions=0", "regressions=2", "cont-eval-regressions", 1),
        ("S1", "clear", "blocked", "security-blocked", 1),
        ("A8", "ready-for-doc-closure", "needs-more-work", "integration-needs-more-work", 1),
        ("A9", "no-change", "delta", "doc-closure-open", 1),
        ("A0", "verdict] pass", "verdict] blocked", "cont-qa-blocked", 42),
    ] {
        let scene = full_cast(CLAIM);
        scene.edit(&format!("agents/{agent}.sh"), from, to);
        scene.launch("--max-retries-per-wave 0").exits(exit);
        assert_eq!(scene.status_code(), code);
        assert!(scene.starts().ends_with(agent), "{}", scene.starts());
    }
}

#[test]
fn a_pass_without_its_report_does_not_close() {
    let scene = reviewed(CLAIM, &format!("rm cont-qa.md; {QA}"));
    scene.launch("").exits(1);
    assert_eq!(scene.status_code(), "missing-cont-qa-report");
    assert_eq!(scene.starts(), "A1 A0 A0");
}

#[test]
fn checks_run_again_on_the_tree_that_the_reviewer_left() {
    let scene = reviewed(CLAIM, &format!("touch broken; {QA}"));
    scene.launch("--max-retries-per-wave 0").exits(1);
    assert_eq!((scene.starts(), scene.status_code()), ("A1 A0".into(), json!("check-failed")));
}

#[test]
fn a_check_that_is_added_later_knows_the_tree_that_the_wave_started_from() {
    let scene = reviewed(&format!("touch feature; {CLAIM}"), QA);
    scene.edit(WAVE_FILE, "## Checks\n\n- `test ! -e broken`\n", "<!-- none -->\n");
    scene.launch("").exits(0);
    scene.edit(WAVE_FILE, "<!-- none -->", "## Checks\n- `test -e feature` (fails-before)");
    scene.launch("").exits(0).says("failed without the change, as it should");
}

#[test]
fn a_designer_who_also_builds_gets_a_pass_for_each() {
    let scene = Scene::new();
    let script = format!("if grep -q design-pass; then {DESIGN}; else {CLAIM}; fi");
    scene.wave_file(0, &["true"], &[in_role(&scene, "D1", "design", &script)]);
    scene.edit(WAVE_FILE, "- design.md\n```\n", &format!("- design.md\n- src/\n```\n\n{CONTRACT}"));
    scene.launch("--max-retries-per-wave 0").exits(0);
    assert_eq!(scene.starts(), "D1 D1");
    assert_has(&scene.prompt("D1"), &["implementation-pass", "[wave-proof]"]);
}

#[test]
fn stewards_with_nothing_to_judge_are_skipped_where_that_is_allowed() {
    let shared_docs = format!("{CLAIM}; wave signal doc-delta --state shared-plan --path plan.md");
    for (builder, starts) in [(CLAIM, "A1"), (&shared_docs, "A1 A9 A0")] {
        let scene = Scene::new();
        scene.configure(json!({ "validation": { "autoClosure": {
            "allowInferredIntegration": true,
            "allowAutoDocNoChange": true,
            "allowSkipContQaInBootstrap": true,
        } } }));
        let agents = [
            scene.agent("A1", builder, CONTRACT),
            in_role(&scene, "A8", "integration", INTEGRATION),
            in_role(&scene, "A9", "documentation", DOCS),
            in_role(&scene, "A0", "cont-qa", QA),
        ];
        scene.wave_file(0, &[], &agents);
        scene.launch("").exits(0).says("skips integration");
        assert_eq!(scene.starts(), starts);
    }
}

#[test]
fn builders_run_side_by_side_unless_they_share_a_file() {
    let scene = Scene::of(&[HOLD, "true", HOLD]);
    scene.edit(WAVE_FILE, "- A2/", "- A1/shared.txt");
    let launcher = scene.start_launch("");
    scene.await_hold("A1");
    scene.await_hold("A3");
    assert_eq!(scene.timeline(), "+A1 +A3");
    scene.release();
    launcher.finish().exits(0).says("V31");
    let timeline = scene.timeline();
    assert!(timeline.find("-A1") < timeline.find("+A2"), "{timeline}");
}
