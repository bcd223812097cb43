//! `plan`, `list`, `show` and `promote`, and the files behind them.

use serde_json::{Value, json};

use super::project::{FIX, Project, text};
use crate::launching::scene::{assert_has, assert_keys};

fn titles(project: &Project, flags: &str) -> Value {
    let runs = project.wave(&format!("adhoc list --json {flags}")).json();
    runs.as_array().unwrap().iter().map(|run| run["title"].clone()).collect()
}

#[test]
fn a_plan_is_stored_in_the_files_that_scripts_read() {
    let project = Project::bare();
    let plan = project.plan("--task One --task ' Two '");

    assert_keys(&plan, "runId lane title tasks agents requestPath specPath wavePath stateDir");
    assert_keys(&plan["agents"][0], "agentId title profile deployEnvironmentId");
    let tasks = json!([{ "id": "task-1", "text": "One" }, { "id": "task-2", "text": "Two" }]);
    let request = project.read_json(text(&plan["requestPath"]));
    assert_eq!([&request["tasks"], &request["launcherArgs"]], [&tasks, &json!([])]);
    let spec = project.read_json(text(&plan["specPath"]));
    assert_eq!([&spec["runKind"], &spec["runId"]], [&json!("adhoc"), &plan["runId"]]);
    assert_eq!(spec["requestedTasks"], tasks);
    assert_eq!(request["oversightMode"], text(&spec["oversightMode"]));
    let surface = text(&spec["projectProfile"]["defaultTerminalSurface"]);
    assert_eq!(request["defaultTerminalSurface"], surface);
    let (result, state) = (project.read_json(text(&plan["resultPath"])), text(&plan["stateDir"]));
    assert_eq!(result["launcherStateDir"], state);
    assert_eq!(result["tracesDir"], format!("{state}/traces"));
    let entry = &project.read_json(".wave/adhoc/default/index.json")["runs"][0];
    assert_keys(entry, "runId lane title status taskCount createdAt updatedAt promotedWave");
    assert_eq!([&entry["status"], &entry["taskCount"]], [&json!("planned"), &json!(2)]);
}

#[test]
fn a_planned_run_is_launched_as_its_file_now_is() {
    let project = Project::staffed(&[("A1", FIX)]);
    let planned = project.wave("adhoc plan --task 'Make it a pear'").exits(0);
    let plan = project.newest();
    project.edit(text(&plan["wavePath"]), "`make test`", "`make test again`");

    let start = format!("{} --yes", planned.stdout.trim_end());
    let run = project.obey(&start, "To start it: ").exits(0);

    run.says("`make test again` must pass").says("`make test again` passed");
    assert_eq!(project.read_json(text(&plan["resultPath"]))["status"], "completed");
    project.wave("adhoc show").exits(0).says("completed").says("is on trunk");
}

#[test]
fn its_id_alone_launches_a_run_in_the_lane_that_it_was_planned_for() {
    for commands in [&["launch"][..], &["submit", "wait"]] {
        let project = Project::staffed(&[("A1", FIX)]);
        let id = project.plan("--task 'Make it a pear' --lane ops")["runId"].take();
        for command in commands {
            project.wave(&format!("{command} --adhoc-run {}", text(&id))).exits(0);
        }
        let status = project.wave("control status --json").json();
        assert_eq!([&status["phase"], &status["lane"]], ["completed", "ops"]);
    }
}

#[test]
fn the_list_is_newest_first_and_can_be_narrowed() {
    let project = Project::bare();
    project.configure(json!({ "defaultProject": "app", "projects": { "app": {}, "site": {} } }));
    for args in ["--task One", "--task Two --project site", "--task Three --lane ops"] {
        project.plan(args);
    }
    assert_eq!(titles(&project, ""), json!(["Three", "Two", "One"]));
    assert_eq!(titles(&project, "--project site"), json!(["Two"]));
    assert_eq!(titles(&project, "--project app --lane main"), json!(["One"]));
    project.wave("adhoc list --project sight").exits(1).says("site");

    project.write(text(&project.newest()["requestPath"]), "{ torn");
    project.wave("adhoc list").exits(0).says("is left out").says("Two");
}

#[test]
fn a_promoted_wave_runs_and_replaces_nothing_unasked() {
    let project = Project::staffed(&[("A1", FIX)]);
    let id = project.plan("--task 'Make it a pear'")["runId"].take();
    project.wave("adhoc promote").exits(1).says("run `wave init` first");
    project.wave("init").exits(0);
    project.wave("adhoc promote --wave 0").exits(1).says("--force");

    let promoted = project.wave("adhoc promote").exits(0).says("docs/plans/waves/wave-1.md");

    assert_eq!(project.read_json("docs/plans/waves/specs/wave-1.json")["sourceRunId"], id);
    assert_eq!(project.newest()["promotedWave"], 1);
    project.obey(&promoted.stdout, "Next: ").exits(0);
    project.launch("--start-wave 1").exits(0).says("`make test` passed");
}

#[test]
fn under_wave_js_rules_a_promoted_wave_gets_a_component_and_blocks_no_launch() {
    let project = Project::as_wave_js_has_it();
    let plan = project.plan("--task 'Expire the login token' --task 'Audit the latency'");

    let args = format!("adhoc promote --run {} --wave 7 --json", text(&plan["runId"]));
    let written = project.wave(&args).json();

    let wave = project.read(text(&written["wavePath"]));
    assert_has(&wave, &["## Component promotions", "wave-7-review.md", "wave-7-a2-findings.md"]);
    assert!(!wave.contains(text(&plan["runId"])), "{wave}");
    project.launch("--dry-run").exits(0).says("wave 7 is valid");
}
