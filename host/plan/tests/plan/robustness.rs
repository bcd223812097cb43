//! Limits, and input that nobody meant.

use std::fs;
use std::os::unix::fs::symlink;

use rustix::fs::{CWD, Mode, mkfifoat};
use serde_json::json;
use wave_plan::{CONFIG_FILE, Config, LaneChoice, input};

use crate::workspace::{WAVE, Workspace, agent};

#[test]
fn a_file_may_have_8_mib_and_no_more() {
    for path in [WAVE, CONFIG_FILE] {
        let workspace = Workspace::with_wave(&agent("A1", ""));
        let text = workspace.read(path);
        let full = " ".repeat((8 << 20) - text.len());
        workspace.write(path, text + &full).expect(&[]);
        workspace.write(path, workspace.read(path) + " ");
        workspace.expect(&[("error[L1]", "limit of 8 MiB")]);
    }
}

#[test]
fn a_file_that_may_never_end_is_refused() {
    for path in [
        CONFIG_FILE,
        "docs/plans/waves/wave-3.md",
        "docs/plans/component-cutover-matrix.json",
        "docs/context7/bundles.json",
        "docs/agents/wave-cont-qa-role.md",
        "skills/cluster-care/skill.json",
        "skills/cluster-care/SKILL.md",
    ] {
        let workspace = Workspace::larder();
        let file = workspace.root().join(path);
        let is_refused = || {
            let problems = workspace.problems().to_string();
            assert!(problems.contains(&format!("{path}: it is not a regular file")), "{problems}");
        };
        fs::remove_file(&file).and_then(|()| symlink("/dev/zero", &file)).unwrap();
        is_refused();
        fs::remove_file(&file).unwrap();
        mkfifoat(CWD, &file, Mode::RUSR | Mode::WUSR).unwrap();
        is_refused();
    }
}

#[test]
fn an_argument_may_be_a_stream_and_is_read_only_to_the_limit() {
    assert_eq!(input::read_argument("/dev/null".as_ref()).unwrap(), "");
    let endless = input::read_argument("/dev/zero".as_ref()).unwrap_err();
    assert_eq!(endless.to_string(), "it is over the file size limit of 8 MiB");
}

#[test]
fn a_huge_key_is_not_copied_into_the_name_of_all_that_is_under_it() {
    let profiles = json!({ "k".repeat(5000): { "id": "codex", "tags": [{}] } });
    Workspace::with_wave(&agent("A1", ""))
        .configure(json!({ "executors": { "profiles": profiles } }))
        .expect(&[("error[C", "kkk….tags[0] must be a single value")]);
}

#[test]
fn a_wave_may_have_a_thousand_agents_and_no_more() {
    let agents = |count| (0..count).map(|n| agent(&format!("B{n}"), "")).collect::<String>();
    assert_eq!(Workspace::with_wave(&agents(1000)).plan().waves[0].agents.len(), 1000);
    Workspace::with_wave(&agents(1001)).expect(&[("error[L1]", "limit of 1,000 agents")]);
}

#[test]
fn a_wave_may_own_five_thousand_wildcards_and_no_more() {
    let owning = |count| {
        let globs: String = (0..count).map(|n| format!("- {n}/*.rs\n")).collect();
        Workspace::with_wave(&agent("A1", &format!("### File ownership\n{globs}")))
    };
    owning(5000).expect(&[]);
    owning(5001).expect(&[("error[L1]", "limit of 5,000 owned paths with wildcards")]);
}

#[test]
fn only_a_config_that_is_assumed_checked_passes_over_the_other_lanes() {
    let root = tempfile::tempdir().unwrap();
    let text = r#"{"lanes": {"night": {"isolation": "none"}}}"#;
    let mut config = Config::load(root.path()).unwrap().with_text(text);
    let passes = |config: &Config| {
        let choice = |lane: &str| LaneChoice { lane: Some(lane.into()), ..LaneChoice::default() };
        ["main", "night"].map(|lane| config.lane(&choice(lane)).is_ok())
    };
    assert_eq!(passes(&config), [false, false]);
    config.assume_checked();
    assert_eq!(passes(&config), [true, false]);
}

#[test]
fn a_flood_of_errors_is_cut_off_with_a_note() {
    let problems =
        Workspace::with_wave(&agent("A1", &format!("### Skills\n{}", "x\n".repeat(5000))))
            .problems();
    assert_eq!(problems.iter().count(), 1001);
    assert_eq!(problems.iter().last().unwrap().rule, "L1");
}

#[test]
fn a_flood_of_missing_skills_is_cut_off_too() {
    let ids = Vec::from_iter((0..3000).map(|n| format!("s{n}")));
    let workspace = Workspace::with_wave(&agent("A1", ""));
    let problems = workspace.configure(json!({ "skills": { "base": ids } })).problems();
    assert_eq!(problems.iter().count(), 1001);
}

#[test]
fn another_encoding_is_named() {
    Workspace::starter()
        .write(WAVE, b"# Wave\nCaf\xe9")
        .expect(&[("error[P1]", "docs/plans/waves/wave-0.md: line 2 is not UTF-8")]);
}

#[test]
fn deeply_nested_json_is_an_error() {
    Workspace::starter()
        .write(CONFIG_FILE, "[".repeat(100_000))
        .expect(&[("error[C1]", "recursion limit")]);
}
