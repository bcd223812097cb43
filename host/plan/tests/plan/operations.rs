//! The settings for running at scale: their defaults, and what becomes of bad values.

use serde_json::{Value, json};
use wave_plan::{Lane, Layer};

use crate::workspace::Workspace;

const WARNING: &str = "warning[W2]";
const ERROR: &str = "error[C1]";

fn configured(patch: Value) -> Workspace {
    let workspace = Workspace::starter();
    workspace.configure(patch);
    workspace
}

/// A config that holds one value under a dotted key.
fn holding(key: &str, value: Value) -> Workspace {
    configured(key.rsplit('.').fold(value, |value, name| json!({ name: value })))
}

fn used(workspace: &Workspace, key: &str) -> Value {
    key.split('.').fold(json!(workspace.plan().lane), |value, name| value[name].clone())
}

/// Each number's key, its default, a value at the edge of its range, and one outside.
fn numbers() -> Vec<(&'static str, Value, Value, Value)> {
    macro_rules! rows {
        ($($key:literal: $default:expr, $good:expr, $bad:expr;)+) => {
            vec![$(($key, json!($default), json!($good), json!($bad))),+]
        };
    }
    rows! {
        "maxTurns": "auto", 1, 0;
        "vaultMirror.quality.minConfidence": 0.5, 1.0, 1.01;
        "vaultMirror.quality.minNarrativeChars": 400, 0, -1;
        "memory.proposals.quotaPerWave": 5, 0, 2.5;
        "memory.proposals.confidenceFloor": 0.5, 0.0, -0.1;
        "memory.proposals.reviewMinConfidence": 0.5, 1.0, 50;
        "learningDecayRate": 0.05, 0.0, 2;
        "learningsSurfaceTopN": 15, 0, -1;
        "resourceThresholds.ramFreeMinGb": 4.0, 0.5, -1;
        "resourceThresholds.ramFreeCriticalGb": 2.0, 0.0, "inf";
        "resourceThresholds.cpuLoadMaxPct": 90.0, 100.0, 101;
        "resourceThresholds.concurrentSessionsWarn": 5, 1, 0;
        "resourceThresholds.zombieThresholdMin": 30, 0, 1e12;
        "agentsPerWave": 6, 1, 0;
        "maxConcurrentAgents": Value::Null, 1, 0;
        "gate.timeoutMs": 900_000, 1, 0;
        "reaper.minAgeSeconds": 300, 30, -1;
        "reaper.minScanIntervalSeconds": 30, 1, 0;
        "reaper.killGraceMs": 10_000, 0, -1;
        "reaper.verifyWaitMs": 500, 0, -1;
        "reaper.maxHookLatencyMs": 50, 1, 0;
        "reaper.falseAlarmWindow": 50, 1, 0;
    }
}

#[test]
fn a_bad_number_warns_and_leaves_the_default() {
    for (key, default, good, bad) in numbers() {
        assert_eq!(used(&Workspace::starter(), key), default, "{key}");
        for written in [good.clone(), json!(good.to_string())] {
            let workspace = holding(key, written);
            workspace.expect(&[]);
            assert_eq!(used(&workspace, key), good, "{key}");
        }
        for written in [bad, json!("many"), json!([1])] {
            let workspace = holding(key, written);
            workspace.expect(&[(WARNING, key)]);
            assert_eq!(used(&workspace, key), default, "{key}");
        }
    }
}

#[test]
fn every_other_key_has_its_default_and_can_be_set() {
    let task = json!({ "audience": "dev", "target": "docs/**/*.md", "rationale": "New flags." });
    for (key, default, other) in [
        ("sessionType", json!("feature"), json!("deep")),
        ("sessionProfile", json!(null), json!("ultradeep")),
        ("vaultIntegration.enabled", json!(false), json!(true)),
        ("vaultIntegration.vaultDir", json!(null), json!("~/vault")),
        ("vaultIntegration.mode", json!("warn"), json!("strict")),
        ("vaultIntegration.vaultName", json!(null), json!("Team Notes")),
        ("vaultIntegration.gitlabGroups", json!([]), json!(["a/b", "c"])),
        ("planBaselinePath", json!(null), json!("/srv/baseline")),
        ("memory.proposals.enabled", json!(true), json!(false)),
        ("resourceAwareness", json!(true), json!(false)),
        ("heavyRepo", json!(false), json!(true)),
        ("reaper.enabled", json!(false), json!(true)),
        ("reaper.mode", json!("report"), json!("kill")),
        ("personaGateWave.after", json!("quality"), json!("impl-polish")),
        ("personaGateWave.threshold", json!("all"), json!("any")),
        ("personaGateWave.threshold", json!("all"), json!("20-of-20")),
        ("personaGateWave.personas", json!([]), json!(["buyer-2"])),
        ("personaGateWave.dispatchModel", json!("opus"), json!("inherit")),
        ("personaGateWave.dispatchModel", json!("opus"), json!("claude-opus-4-7")),
        ("personaGateWave.mode", json!("off"), json!("strict")),
        ("docsOrchestrator.enabled", json!(false), json!(true)),
        ("docsOrchestrator.audiences", json!(["user", "dev", "vault"]), json!(["dev"])),
        ("docsOrchestrator.mode", json!("warn"), json!("off")),
        ("docsOrchestrator.tasks", json!([]), json!([task])),
    ] {
        assert_eq!(used(&Workspace::starter(), key), default, "{key}");
        let workspace = holding(key, other.clone());
        let needs_its_switch = ["personaGateWave.mode", "docsOrchestrator.tasks"].contains(&key);
        workspace.expect(needs_its_switch.then_some((WARNING, "without `enabled`")).as_slice());
        assert_eq!(used(&workspace, key), other, "{key}");
        let lane = workspace.plan().lane;
        assert_eq!(serde_json::from_value::<Lane>(json!(lane)).unwrap(), lane, "{key}");
    }
}

#[test]
fn some_values_are_tidied_or_replaced() {
    for (key, written, expected, warning) in [
        ("vaultIntegration.gitlabGroups", json!("a, b/c ,,"), json!(["a", "b/c"]), None),
        ("vaultIntegration.gitlabGroups", json!([null, " ", "a"]), json!(["a"]), None),
        ("agentsPerWave", json!({ "default": 3, "deep": 18 }), json!(3), None),
        ("maxTurns", json!(12.0), json!(12), None),
        ("reaper.minAgeSeconds", json!(0), json!(30), None),
        ("reaper.enabled", json!("true"), json!(false), Some("is read as false")),
        ("reaper.mode", json!("destroy"), json!("report"), Some("`report` or `kill`")),
        ("offloadFirst", json!(true), json!(true), Some("offload-first-cross-field")),
        ("personaGateWave.enabled", json!(true), json!(true), Some("while `mode` is `off`")),
        ("agentMapping", json!({ "test": "tester" }), json!({}), Some("`ssh:<alias>`")),
    ] {
        let workspace = holding(key, written);
        workspace.expect(warning.map(|part| (WARNING, part)).as_slice());
        assert_eq!(used(&workspace, key), expected, "{key}");
    }
}

#[test]
fn some_values_stop_a_load() {
    let task =
        |audience, target| json!([{ "audience": audience, "target": target, "rationale": "r" }]);
    let thresholds = ["5/5", "", "21-of-21", "0-of-3", "4-of-3"];
    let thresholds = thresholds.map(|word| ("personaGateWave.threshold", json!(word), "`4-of-6`"));
    for (key, written, part) in thresholds.into_iter().chain([
        ("sessionType", json!("ultradeep"), "which is a profile"),
        ("sessionProfile", json!("deep"), "ultradeep"),
        ("vaultIntegration.mode", json!("strct"), "did you mean `strict`?"),
        ("personaGateWave.after", json!("release"), "quality, impl-polish"),
        ("personaGateWave.personas", json!(["../x"]), "personas[0]"),
        ("personaGateWave.personas", json!(["x".repeat(65)]), "up to 64"),
        ("personaGateWave.dispatchModel", json!("sonet"), "did you mean `sonnet`?"),
        ("personaGateWave.dispatchModel", json!("--help"), "full id"),
        ("docsOrchestrator.audiences", json!(["ops"]), "user, dev, vault"),
        ("docsOrchestrator.tasks", json!([{ "audience": "dev", "target": "a" }]), "rationale"),
        ("docsOrchestrator.tasks", task("vault", "01-projects/a/_overview.md"), "generated"),
        ("docsOrchestrator.tasks", task("dev", "notes/03-daily/*"), "03-daily/"),
        ("docsOrchestrator.tasks", task("vault", "**/*.md"), "40-learnings/"),
        ("cluster", json!({ "lanes": ["main"], "listen": "7420" }), "IP address and a port"),
        ("cluster", json!({ "lanes": ["main"], "advertise": "me:80" }), "a port of its own"),
        ("cluster", json!({ "lanes": ["main"], "env": ["KEY=1"] }), "the name alone"),
        ("cluster", json!({ "lanes": ["main"], "wavePath": "a b" }), "wavePath"),
        ("cluster", json!({ "lanes": ["main"], "driver": "docker" }), "no `image`"),
    ]) {
        holding(key, written).expect(&[(ERROR, part)]);
    }
    let tasks = task("vault", "01-projects/a/context.md");
    holding("docsOrchestrator", json!({ "enabled": true, "tasks": tasks })).expect(&[]);
}

#[test]
fn a_bad_host_is_dropped_and_the_others_stay() {
    let kept = json!({
        "alias": "box-1.lan",
        "rolesAllowed": ["test", "ui", "perf"],
        "repoPath": "~/src/app",
        "claudePath": null,
        "wavePath": null,
    });
    for (bad, part) in [
        (json!({ "alias": "-oProxyCommand=x" }), "alias cannot be `-oProxyCommand=x`"),
        (json!({ "alias": "me@box" }), "`Host` of your ssh config"),
        (json!({ "alias": "" }), "alias cannot be"),
        (json!({ "repoPath": "a" }), "has no `alias`"),
        (json!("box"), "is not an object"),
        (json!({ "alias": "a", "rolesAllowed": [] }), "allows no role"),
        (json!({ "alias": "a", "repoPath": "a b" }), "repoPath"),
        (json!({ "alias": "a", "claudePath": "-x" }), "claudePath"),
        (json!({ "alias": "a", "wavePath": "$(id)" }), "wavePath"),
    ] {
        let hosts = json!([bad, { "alias": "box-1.lan", "repoPath": "~/src/app" }]);
        let workspace = holding("remoteHosts", hosts);
        workspace.expect(&[(WARNING, part)]);
        assert_eq!(used(&workspace, "remoteHosts"), json!([kept]));
    }
    let workspace = holding("remoteHosts", json!([{ "alias": "a", "rolesAllowed": ["UI", "db"] }]));
    workspace.expect(&[(WARNING, "rolesAllowed[1] cannot be `db`")]);
    assert_eq!(used(&workspace, "remoteHosts")[0]["rolesAllowed"], json!(["ui"]));
}

#[test]
fn a_pin_needs_a_host_that_some_layer_declares() {
    let workspace = holding("agentMapping", json!({ "Test": "ssh:build-box" }));
    workspace.expect(&[("error[C13]", "the host `build-box`, which is not in `remoteHosts`")]);
    workspace
        .configure(json!({ "lanes": { "main": { "remoteHosts": [{ "alias": "build-box" }] } } }));
    workspace.expect(&[]);
    workspace.configure(json!({ "agentMapping": { "release": "ssh:build-box" } }));
    workspace.expect(&[(WARNING, "never leaves this machine")]);
    assert_eq!(used(&workspace, "agentMapping"), json!({ "test": "ssh:build-box" }));
}

#[test]
fn a_bad_extra_source_is_dropped_and_the_others_stay() {
    let kept = json!({ "path": "out/a.json", "kind": "regression-flags", "learningType": "domain-regression" });
    for (bad, part) in [
        (json!({}), "has no `path`"),
        (json!({ "path": "a b.json" }), "cannot be `a b.json`"),
        (json!({ "path": "/etc/a.json" }), "leaves the workspace"),
        (json!({ "path": "a/../b.json" }), "leaves the workspace"),
        (json!({ "path": "link/a.json" }), "leaves the workspace"),
        (json!({ "path": "a", "kind": "csv" }), "use `regression-flags`"),
        (json!({ "path": "a", "learningType": "convention" }), "use `domain-regression`"),
    ] {
        let workspace = holding("evolve.extraSources", json!([bad, { "path": "./out/a.json" }]));
        std::os::unix::fs::symlink("..", workspace.root().join("link")).unwrap();
        workspace.expect(&[(WARNING, part)]);
        assert_eq!(used(&workspace, "evolve.extraSources"), json!([kept]));
    }
}

#[test]
fn only_a_listed_lane_gets_the_cluster() {
    let workspace = holding("cluster", json!({ "memoryMb": 4096, "env": ["API_KEY"] }));
    workspace.expect(&[(WARNING, "has no `lanes`")]);
    workspace.configure(json!({ "cluster": { "lanes": ["nightly"] } }));
    assert_eq!(workspace.plan().lane.cluster, None);
    workspace.configure(json!({ "lanes": { "main": { "cluster": { "lanes": ["Main"] } } } }));
    let cluster = workspace.plan().lane.cluster.unwrap();
    assert_eq!((&*cluster.driver, cluster.cpu_mhz, cluster.memory_mb), ("raw_exec", 500, 4096));
    assert_eq!(cluster.env, ["API_KEY"]);
}

#[test]
fn each_value_names_the_layer_that_decided() {
    let workspace = configured(json!({
        "agentsPerWave": 4,
        "heavyRepo": false,
        "gate": { "timeoutMs": 0 },
        "resourceThresholds": { "ramFreeMinGb": 4 },
        "projects": { "default": {
            "sessionType": "deep",
            "lanes": { "main": { "agentsPerWave": -1, "reaper": { "mode": "KILL" } } },
        } },
    }));
    let (settings, warnings) =
        workspace.config().explain(&workspace.choice, &workspace.options.executors).unwrap();
    assert_eq!(warnings.iter().count(), 2, "{warnings}");
    for (key, value, layer) in [
        ("agentsPerWave", json!(4), Some(Layer::Root)),
        ("heavyRepo", json!(false), Some(Layer::Root)),
        ("resourceThresholds.ramFreeMinGb", json!(4.0), Some(Layer::Root)),
        ("gate.timeoutMs", json!(900_000), None),
        ("sessionType", json!("deep"), Some(Layer::Project)),
        ("reaper.mode", json!("kill"), Some(Layer::Lane)),
        ("reaper.enabled", json!(false), None),
    ] {
        let setting = settings.iter().find(|setting| setting.key == key).unwrap();
        assert_eq!((&setting.value, setting.layer), (&value, layer), "{key}");
    }
}
