//! Scorers other than the built-in one.

use serde_json::{Value, json};

use super::{CASE_FILE, OUTPUT, checkout, pin, reports, world_with};
use crate::support::world::World;

#[test]
fn a_pinned_scorer_declares_its_own_metrics_and_directions() {
    let world = world_with(&[
        ("/scoring/scorer", json!(["metrics", "test-scorer"])),
        ("/scoring/primaryMetric", json!("bad")),
        ("/scoring/thresholds", json!({ "bad": 30, "good": 80 })),
    ]);
    pin(&world, "test-scorer", "--set fault=hello");
    let results = world.wave("benchmark run --json").json();
    let arm = &results["cases"][0]["arms"]["full-wave"];
    let scored = ["score", "alignedScore", "passed", "direction"].map(|key| arm[key].clone());
    assert_eq!(json!(scored), json!([25, 75, true, "lower-is-better"]));
    assert_eq!(arm["missedThresholds"][0]["metric"], "good");
    assert_eq!(arm["metrics"].as_object().unwrap().len(), 20);
    assert_eq!(arm["details"]["test-scorer"]["text"], "hello");

    let plugins = results["plugins"].as_array().unwrap();
    let names: Vec<_> = plugins.iter().map(|plugin| plugin["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["default-severity", "default-router", "metrics", "test-scorer"]);
    let digests: Vec<_> = plugins.iter().map(|plugin| plugin["digest"].as_str().unwrap()).collect();
    assert!(world.read("wave.lock").contains(digests[3]));
    assert!(reports(&world).iter().all(|report| digests.iter().all(|it| report.contains(it))));
}

#[test]
fn a_failing_scorer_is_named_and_scores_nothing() {
    for fault in ["trap", "refuse", "nonsense", "too-high", "missing", "no-metrics"] {
        let scoring = json!({ "kind": "x", "scorer": "test-scorer", "primaryMetric": "good" });
        let world = world_with(&[("/scoring", scoring)]);
        pin(&world, "test-scorer", &format!("--set fault={fault}"));
        world.wave("benchmark run").exits(1).says("plugin test-scorer").says(CASE_FILE);
        assert!(!world.path(OUTPUT).exists(), "{fault}");
    }
}

/// The first block of a language under a heading of the guide.
fn from_the_guide(heading: &str, language: &str) -> String {
    let guide = std::fs::read_to_string(checkout("docs/reference/benchmark-cases.md")).unwrap();
    let (_, section) = guide.split_once(&format!("## {heading}\n")).unwrap();
    let (_, block) = section.split_once(&format!("```{language}\n")).unwrap();
    block.split_once("```").unwrap().0.into()
}

#[test]
fn the_case_in_the_guide_passes() {
    let world = World::empty();
    world.write(CASE_FILE, &from_the_guide("Writing a case", "json"));
    assert_eq!(world.wave("benchmark run --fail-under 100").exits(0).stderr, "");
}

#[test]
#[ignore = "needs Rust with a Wasm target"]
fn the_scorer_in_the_guide_adds_a_metric_to_all_three_reports() {
    let world = World::empty();
    let mut case: Value = serde_json::from_str(&from_the_guide("Writing a case", "json")).unwrap();
    let scoring = format!("{{{}}}", from_the_guide("Writing a scorer", "json"));
    case["scoring"] = serde_json::from_str::<Value>(&scoring).unwrap()["scoring"].take();
    world.write(CASE_FILE, &case.to_string());
    for line in from_the_guide("Writing a scorer", "sh").lines() {
        let args = line.split('#').next().unwrap().strip_prefix("wave ").unwrap();
        world.author(args).exits(0);
        world.write("noise/src/lib.rs", &from_the_guide("Writing a scorer", "rust"));
    }
    let [json, markdown, html] = reports(&world);
    let arms = &serde_json::from_str::<Value>(&json).unwrap()["cases"][0]["arms"];
    let noise = ["full-wave", "raw-log"].map(|arm| arms[arm]["metrics"]["stray-records"].clone());
    assert_eq!(noise, [0, 100]);
    assert!(markdown.contains("### `stray-records`") && markdown.contains("- raw-log: mean=100 "));
    assert!(html.contains("<h3><code>stray-records</code></h3>"));
}

#[test]
fn a_published_scorer_can_be_pinned_listed_and_named() {
    let scoring = json!({ "kind": "x", "scorer": "test-scorer", "primaryMetric": "good" });
    let world = world_with(&[("/scoring", scoring)]);
    std::fs::copy(checkout("plugins/dist/testing/test-scorer.wasm"), world.path("s.wasm")).unwrap();
    world.wave("plugin publish s.wasm site/").exits(0).says("published test-scorer");
    world.wave("plugin add ./site/test-scorer-0.1.0.wasm --yes --set fault=hello").exits(0);
    let listed = world.wave("plugin list").exits(0).stdout;
    let line = listed.lines().find(|line| line.starts_with("test-scorer")).unwrap();
    assert_eq!(line.split_whitespace().skip(2).take(2).collect::<Vec<_>>(), ["scorer", "pinned"]);
    world.wave("benchmark run").exits(0).says("Plugin: scorer `test-scorer`");
}
