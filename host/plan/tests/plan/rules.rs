//! Roles, closure rules and overlap.

use serde_json::json;
use wave_plan::{ClosureRules, Role};

use crate::workspace::{WAVE, Workspace, agent};

const IMPORTS_INTEGRATION: &str = "### Role prompts\n- docs/agents/wave-integration-role.md";

#[test]
fn each_role_comes_with_its_cause_and_its_report() {
    let plan = Workspace::larder().plan();
    let facts = |wave: usize, id| {
        let agent = plan.waves[wave].agent(id).unwrap();
        (agent.role, agent.builder, agent.report_path.as_deref(), agent.role_cause.as_str())
    };
    let design = "it imports the design role prompt";
    assert_eq!(facts(2, "D1"), (Role::Design, false, Some("docs/design/scan-flow.md"), design));
    assert_eq!(facts(4, "D1"), (Role::Design, true, Some("docs/torch-handoff.md"), design));
    let eval = "the role is bound to the id `E0`";
    assert_eq!(facts(3, "E0"), (Role::ContEval, false, Some("reports/eval-3.md"), eval));
    assert_eq!(facts(4, "E0"), (Role::ContEval, true, Some("reports/eval-4.md"), eval));
    assert_eq!(
        facts(3, "A1"),
        (Role::Deploy, true, None, "it has the capability `deploy-cluster`")
    );
    assert_eq!(facts(4, "A1"), (Role::Infra, true, None, "its title has the word `infra`"));
}

#[test]
fn a_delegated_target_allows_its_whole_family() {
    let targets = &Workspace::larder().plan().waves[3].eval_targets;
    assert_eq!(targets[0].allowed_benchmarks, ["cold-sync", "warm-sync"]);
    assert_eq!(targets[1].allowed_benchmarks, ["dim-light", "crumpled-labels"]);
}

#[test]
fn a_stewards_role_follows_its_import_or_the_mismatch_is_named() {
    let workspace = Workspace::with_wave(&agent("Fit", IMPORTS_INTEGRATION));
    assert_eq!(workspace.wave().bindings.integration_agent_id, "Fit");
    assert_eq!((workspace.agent().role, workspace.agent().builder), (Role::Integration, false));
    workspace.write(WAVE, agent("Fit", IMPORTS_INTEGRATION) + &agent("A8", "")).expect(&[
        ("warning[W5]", "that role is bound to A8"),
        ("warning[W5]", "agent A8 is the integration steward because of its id"),
    ]);
}

#[test]
fn a_report_that_is_not_a_document_warns() {
    let workspace =
        Workspace::with_wave(&agent("A0", "### Role prompts\n- docs/agents/wave-cont-qa-role.md"));
    workspace.expect(&[("warning[W5]", "report to `A0.rs`")]);
    std::fs::remove_file(workspace.root().join("docs/agents/wave-cont-qa-role.md")).unwrap();
    workspace.replace(WAVE, "A0.rs", "qa.md").expect(&[("error[P8]", "does not exist")]);
}

#[test]
fn ids_that_share_a_slug_are_refused() {
    Workspace::with_wave(&(agent("A1", "") + &agent("a1", ""))).expect(&[("error[V1]", "`0-a1`")]);
}

#[test]
fn only_checks_can_stand_in_for_closure_agents() {
    let workspace = Workspace::starter();
    workspace.configure(json!({ "validation": { "requireDocumentationStewardFromWave": null } }));
    workspace.write(WAVE, agent("A1", "### Checks\n- `make`"));
    assert_eq!(
        workspace.wave().closure,
        ClosureRules { bootstrap_gates: true, ..ClosureRules::default() }
    );
    workspace.configure(json!({ "validation": { "requireDocumentationStewardFromWave": 0 } }));
    workspace.expect(&[("error[V28]", "no documentation steward")]);
    Workspace::starter()
        .write(WAVE, agent("A1", ""))
        .expect(&[("error[V2]", "give the wave `## Checks`")]);
}

#[test]
fn closure_rules_depend_on_the_waves_number() {
    let workspace = Workspace::larder();
    workspace.configure(json!({ "validation": {
        "closureModeThresholds": { "standard": 2 },
        "autoClosure": { "allowSkipContQaInBootstrap": true, "allowAutoDocNoChange": "yes" },
    } }));
    let rules: Vec<_> = workspace.plan().waves.iter().map(|wave| wave.closure).collect();
    let each = |pick: fn(&ClosureRules) -> bool| {
        rules.iter().map(|rules| u8::from(pick(rules))).collect::<Vec<_>>()
    };
    assert_eq!(each(|rules| rules.skip_cont_qa), [1, 1, 0, 0, 0, 0]);
    assert_eq!(each(|rules| rules.bootstrap_gates), [1, 1, 1, 1, 0, 0]);
    assert_eq!(each(|rules| rules.require_integration), [0, 1, 1, 1, 1, 1]);
    assert_eq!(each(|rules| rules.auto_doc_no_change && !rules.infer_integration), [1; 6]);
    let required = ClosureRules {
        require_cont_qa: true,
        require_documentation: true,
        require_promotions: true,
        ..ClosureRules::default()
    };
    assert_eq!(ClosureRules::unconfigured(4), required);
}

#[test]
fn overlap_warns_unless_enforcement_is_strict() {
    let folder = "### File ownership\n- src/";
    let workspace = Workspace::with_wave(
        &(agent("A1", "### File ownership\n- ./src/a.rs\n- src/b.rs") + &agent("A2", folder)),
    );
    workspace.expect(&[("warning[V31]", "agents A2 and A1 both own `src/a.rs`")]);
    workspace.configure(json!({ "enforcement": "strict" })).expect(&[("error[V31]", "strict")]);
    let steward = agent("A8", &format!("{IMPORTS_INTEGRATION}\n### File ownership\n- src/fit.md"));
    workspace.write(WAVE, agent("A1", folder) + &steward).expect(&[]);
}

#[test]
fn a_completed_wave_may_lie_below_the_current_level() {
    let (mut workspace, path) = (Workspace::larder(), "docs/plans/component-cutover-matrix.json");
    workspace.merge(
        path,
        json!({ "components": { "stock-ledger": { "currentLevel": "baseline-proved" } } }),
    );
    assert_eq!(
        workspace.load().unwrap_err().errors().map(|error| error.rule).collect::<Vec<_>>(),
        ["V13"]
    );
    workspace.options.completed.insert(1);
    assert_eq!(workspace.plan().waves.len(), 6);
    assert_eq!(
        wave_plan::read_matrix_levels(workspace.root(), path).unwrap()["stock-ledger"],
        "baseline-proved"
    );
}

#[test]
fn the_context7_index_is_optional_but_must_be_sound() {
    let workspace = Workspace::with_wave(&agent("A1", "### Context7\n- bundle: none"));
    assert_eq!(workspace.agent().context7.bundle_id, "none");
    workspace.write(
        "docs/context7/bundles.json",
        r#"{"defaultBundle": "wbe", "bundles": {"web": {"libraries": [{}]}}}"#,
    );
    workspace.expect(&[("error[R4]", "names no library"), ("error[R4]", "names no bundle: `wbe`")]);
}
