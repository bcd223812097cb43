//! Layers, paths and mistakes in `wave.config.json`.

use serde_json::{Value, json};
use wave_plan::{CONFIG_FILE, Lane, LaneChoice, SessionBackend};

use crate::workspace::{Workspace, agent};

fn choice(project: Option<&str>, lane: Option<&str>) -> LaneChoice {
    LaneChoice {
        project: project.map(Into::into),
        lane: lane.map(Into::into),
        ..LaneChoice::default()
    }
}

fn lane(config: Value, choice: &LaneChoice) -> Lane {
    Workspace::empty().configure(config).config().lane(choice).unwrap()
}

#[test]
fn no_config_gives_the_defaults() {
    let lane = Workspace::empty().config().lane(&LaneChoice::default()).unwrap();
    assert_eq!(lane, Lane::unconfigured());
    assert_eq!(
        [&lane.paths.waves_dir, &lane.paths.state_dir],
        ["docs/plans/waves", ".tmp/main-wave-launcher"]
    );
    assert_eq!(lane.shared_plan_docs[2], "docs/plans/migration.md");
}

#[test]
fn a_lanes_folders_follow_its_name_and_project() {
    let other = lane(json!({}), &choice(None, Some(" Hot Fix! "))).paths;
    assert_eq!(
        [other.waves_dir, other.component_matrix],
        ["docs/hot-fix/plans/waves", "docs/plans/component-cutover-matrix.json"]
    );
    assert_eq!(
        lane(json!({ "repoMode": "multi-lane" }), &choice(None, None)).paths.docs_dir,
        "docs/main"
    );

    let config = json!({
        "defaultProject": "app",
        "paths": { "stateRoot": ".\\var//state/" },
        "projects": { "app": { "rootDir": "apps/web" }, "API": { "paths": { "docsDir": "api" } } },
    });
    let app = lane(config.clone(), &choice(None, None)).paths;
    assert_eq!(
        [app.waves_dir, app.state_dir, app.orchestrator_dir],
        [
            "apps/web/docs/plans/waves",
            "var/state/projects/app/main-wave-launcher",
            ".tmp/wave-orchestrator/projects/app"
        ]
    );
    assert_eq!(lane(config, &choice(Some("api"), None)).paths.docs_dir, "api");
}

#[test]
fn dry_and_ad_hoc_runs_have_their_own_state() {
    let mut workspace = Workspace::larder();
    workspace.choice =
        LaneChoice { adhoc_run_id: Some("adhoc-1".into()), dry_run: true, ..LaneChoice::default() };
    workspace.configure(json!({ "validation": { "requireComponentPromotionsFromWave": 0, "requireAgentComponentsFromWave": 0 } }));
    workspace.write(
        ".wave/adhoc/default/runs/adhoc-1/wave-0.md",
        workspace.read(crate::workspace::WAVE),
    );
    let paths = workspace.plan().lane.paths;
    assert_eq!(paths.state_dir, ".tmp/main-wave-launcher/adhoc/adhoc-1/dry-run");
    assert_eq!(paths.orchestrator_dir, format!("{}/orchestrator", paths.state_dir));
    workspace.choice.adhoc_run_id = Some("../x".into());
    workspace.expect(&[("error[C1]", "cannot be the id")]);
}

#[test]
fn waves_may_sit_directly_in_the_docs() {
    let workspace = Workspace::empty();
    workspace.write("docs/waves/wave-3.md", "");
    assert_eq!(
        wave_plan::wave_numbers(
            workspace.root(),
            &workspace.config().lane(&choice(None, None)).unwrap()
        ),
        [3]
    );
}

#[test]
fn a_projects_lane_replaces_the_roots() {
    let config = json!({
        "plugins": { "router": "root", "settings": { "p": { "a": 1, "b": 1, "c": 1 } } },
        "runtimePolicy": { "runtimeMixTargets": { "claude": 1 } },
        "lanes": { "main": { "sessionBackend": "tmux", "plugins": { "severityPolicies": "hidden" } }, "ops": { "sessionBackend": "Process" } },
        "projects": { "default": { "plugins": { "router": "project" }, "lanes": { "main": {
            "plugins": { "settings": { "p": { "b": 2, "c": null } } },
            "runtimeMixTargets": { "codex": "0" },
            "runtimePolicy": { "runtimeMixTargets": { "codex": 5 } },
            "capabilityRouting": { "preferredAgents": { "Docs": "A9" } },
        } } } },
    });
    let main = lane(config.clone(), &choice(None, None));
    assert_eq!(
        (main.session_backend, main.runtime_mix),
        (SessionBackend::Auto, [("codex".into(), 0)].into())
    );
    assert_eq!(main.preferred_agents["docs"], ["A9"]);
    assert_eq!(
        lane(config.clone(), &choice(None, Some("ops"))).session_backend,
        SessionBackend::Process
    );
    let config = Workspace::empty().config().with_text(&config.to_string());
    let plugins = config.plugin_choice(&choice(None, None)).unwrap();
    assert!(plugins.severity_policies.is_none());
    assert_eq!(plugins.router.unwrap().value, "project");
    assert_eq!(json!(plugins.settings["p"].value), json!({ "a": 1, "b": 2 }));
}

#[test]
fn a_later_layer_replaces_direct_keys_whole() {
    let workspace = Workspace::with_wave(&agent("A1", ""));
    workspace.configure(json!({
        "validation": { "autoClosure": { "allowAutoDocNoChange": true } },
        "lanes": { "main": {
            "validation": { "autoClosure": { "allowInferredIntegration": true } },
            "executors": { "claude": { "allowedTools": "Read" } },
        } },
    }));
    let (closure, settings) =
        (workspace.wave().closure, workspace.agent().execution.chain.remove(0).settings);
    assert!(closure.infer_integration && !closure.auto_doc_no_change && !closure.require_cont_qa);
    assert_eq!(
        [&settings["allowedTools"], &settings["permissionMode"]],
        [&json!(["Read"]), &json!("acceptEdits")]
    );
}

#[test]
fn mistakes_are_located_in_any_layer() {
    for (patch, problem) in [
        (json!({ "validaton": {} }), ("warning[W2]", "did you mean `validation`?")),
        (
            json!({ "lanes": { "other": { "skills": { "bas": [] } } } }),
            ("warning[W2]", "lanes.other.skills.bas is not"),
        ),
        (
            json!({ "executors": { "codex": { "add_dirs": [] } } }),
            ("warning[W2]", "did you mean `addDirs`?"),
        ),
        (
            json!({ "executors": { "profiles": { "p": { "claude": { "model": "m" } } } } }),
            ("warning[W2]", "no effect in a profile"),
        ),
        (
            json!({ "runtimePolicy": { "defaultExecutorByRole": { "contQa": "codex" } } }),
            ("warning[W2]", "`cont-qa`"),
        ),
        (
            json!({ "executors": { "profiles": { "p": "codex" } } }),
            ("error[C1]", "must be a JSON object"),
        ),
        (json!({ "sessionBackend": "screen" }), ("error[C1]", "use one of: auto, tmux, process")),
        (
            json!({ "lanes": { "other": { "wavesDir": ".." } } }),
            ("error[C2]", "lanes.other.wavesDir"),
        ),
        (json!({ "skills": { "dir": "/etc" } }), ("error[C2]", "\"/etc\"")),
        (json!({ "skills": { "byRole": { "evaluator": [] } } }), ("error[C4]", "`cont-qa`")),
        (json!({ "skills": { "base": ["nowhere"] } }), ("error[R2]", "wave.config.json:")),
        (
            json!({ "externalProviders": { "corridor": { "enabled": true } } }),
            ("error[C9]", "Corridor"),
        ),
        (
            json!({ "externalProviders": { "context7": { "mode": "hybrid" } } }),
            ("error[C9]", "broker"),
        ),
        (
            json!({ "waveControl": { "credentialProviders": ["openai"] } }),
            ("error[C9]", "credential leasing"),
        ),
    ] {
        Workspace::starter().configure(patch).expect(&[problem]);
    }
}

#[test]
fn a_syntax_error_is_fatal_and_placed() {
    let workspace = Workspace::starter();
    workspace
        .write(CONFIG_FILE, "{\n  \"version\": 1,\n}")
        .expect(&[("error[C1]", "wave.config.json:3:1")]);
    workspace.write(CONFIG_FILE, "").expect(&[("error[C1]", "not valid JSON")]);
    workspace.write(CONFIG_FILE, "[]").expect(&[("error[C1]", "the file must be a JSON object")]);
    assert!(workspace.config().lane(&LaneChoice::default()).is_err());
}

#[test]
fn a_repeated_key_warns() {
    let workspace = Workspace::starter();
    workspace
        .replace(CONFIG_FILE, "{", "{ \"skills\": {},")
        .expect(&[("warning[W2]", "skills is set again")]);
}

#[test]
fn an_unknown_project_is_refused() {
    let problems = Workspace::empty().config().lane(&choice(Some("app"), None)).unwrap_err();
    assert!(
        problems.to_string().starts_with("error[C6]: project `app` is not in `projects`"),
        "{problems}"
    );
}

#[test]
fn only_service_keys_are_taken_from_the_env_file() {
    let workspace = Workspace::empty();
    assert_eq!(wave_plan::local_env(workspace.root()).unwrap(), []);
    workspace.write(".env.local", "# WAVE_API_TOKEN=old\r\nPATH=/tmp\r\nexport CONTEXT7_API_KEY = \"a #b\" # c\r\nWAVE_API_TOKEN=x=y # z\r\nnoise");
    let expected = [("CONTEXT7_API_KEY", "a #b"), ("WAVE_API_TOKEN", "x=y")]
        .map(|(name, value)| (name.into(), value.into()));
    assert_eq!(wave_plan::local_env(workspace.root()).unwrap(), expected);
}
