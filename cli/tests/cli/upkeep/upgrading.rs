//! `wave upgrade`, `wave changelog` and `wave self-update`.

use serde_json::{Value, json};

use super::{WAVE, files, finds, healthy};
use crate::support::world::World;

const RECORD: &str = ".wave/install-state.json";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const WAVE_JS: &str = "@chllming/wave-orchestration";

fn recording(package: &str, version: &str) -> World {
    let world = healthy();
    let state = json!({
        "schemaVersion": 1,
        "packageName": package,
        "installedVersion": version,
        "initMode": "fresh",
        "seededFiles": ["CHANGELOG.md"],
        "history": [{ "at": "2026-01-01T00:00:00.000Z", "action": "init-fresh" }],
    });
    world.write(RECORD, &state.to_string());
    world
}

fn news(world: &World) -> Value {
    world.wave("changelog --since-installed --json").json()["releases"].take()
}

#[test]
fn the_newest_notes_are_this_versions() {
    let world = World::empty();
    let mut releases = world.wave("changelog --json").json()["releases"].take();
    assert_eq!(releases[0]["version"], VERSION);
    let date = releases[0]["date"].as_str().unwrap().to_owned();
    let first = releases.as_array_mut().unwrap().pop().unwrap();
    let counts = ["features", "manualSteps"].map(|key| first[key].as_array().unwrap().len());
    assert_eq!((counts, &first["breaking"]), ([6, 2], &json!(false)));
    world.wave("changelog").exits(0).says(&format!("## {VERSION} ({date})\n\n"));
    assert_eq!(news(&world)[0]["version"], VERSION);
    world.wave("init").exits(0);
    world.wave("changelog --since-installed").exits(0).says("no release is newer than");
}

#[test]
fn wave_js_version_is_not_taken_for_a_newer_one_of_ours() {
    let world = recording(WAVE_JS, "0.9.15");
    finds(&world, &[("warning install", "run `wave upgrade`")]);
    world.wave("init").exits(0).says("next: wave upgrade");
    let (all, before) = (news(&world), files(&world.path("")));
    assert_eq!(all[0]["version"], VERSION);

    let done = world.wave("upgrade --json").json();
    let (report, page) = (&done["report"], done["markdownPath"].as_str().unwrap());
    assert_eq!([&report["previousPackageName"], &report["previousVersion"]], [WAVE_JS, "0.9.15"]);
    assert_eq!((&report["releases"], &report["doctor"]["warnings"]), (&all, &json!([])));
    assert!(page.ends_with(&format!("Z-0.9.15-to-{VERSION}.md")) && !page.contains(':'));
    assert!(world.read(page).contains(all[0]["notes"].as_str().unwrap()));
    assert_eq!(world.read_json(done["jsonPath"].as_str().unwrap()), *report);

    let state = world.read_json(RECORD);
    let recorded = ["packageName", "installedVersion", "lastUpgradeReport"].map(|key| &state[key]);
    assert_eq!(recorded, ["wave", VERSION, page]);
    assert_eq!(state["seededFiles"], json!(["CHANGELOG.md"]));
    assert_eq!([0, 1].map(|at| &state["history"][at]["action"]), ["init-fresh", "upgrade"]);
    let mut changed = files(&world.path(""));
    changed.retain(|path, content| before.get(path) != Some(content));
    assert!(changed.keys().all(|path| path.starts_with(world.path(".wave"))));
    assert_eq!(news(&world), json!([]));
    finds(&world, &[]);
}

#[test]
fn an_upgrade_succeeds_whatever_the_doctor_finds() {
    let world = recording("wave", "0.0.1");
    world.write(WAVE, "# A wave\n");
    world.wave("upgrade").exits(0).says("from wave 0.0.1 to wave").says("doctor: 1 error");
    let page = world.read(world.read_json(RECORD)["lastUpgradeReport"].as_str().unwrap());
    assert!(page.contains(&format!("- Error: {WAVE}:1: ")), "{page}");
}

#[test]
fn a_record_that_is_missing_newer_or_broken_is_refused_and_kept() {
    healthy().wave("upgrade").exits(1).says("wave init --adopt-existing");
    let world = recording("wave", "99.0.0");
    finds(&world, &[("warning install", "install that version")]);
    for (text, complaint) in
        [(world.read(RECORD), "the older"), ("{".into(), "cannot read"), ("[]".into(), "object")]
    {
        world.write(RECORD, &text);
        world.wave("upgrade").exits(1).says(complaint);
        assert_eq!(world.read(RECORD), text);
    }
    finds(&world, &[("error install", "wave init --adopt-existing")]);
    assert!(!world.path(".wave/upgrade-history").exists());
}

#[test]
fn a_recorded_version_cannot_steer_where_the_report_goes() {
    let done = recording("wave", "../../x").wave("upgrade --json").json();
    let page = done["markdownPath"].as_str().unwrap();
    assert!(page.ends_with(&format!("Z-unknown-to-{VERSION}.md")), "{page}");
}

#[test]
fn self_update_says_what_to_do_instead() {
    World::empty().wave("self-update").exits(1).says("is not offered").says("`wave upgrade`");
}
