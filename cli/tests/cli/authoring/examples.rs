//! The example plugins: their own cases, and what each does to a real wave.

use super::{checkout, fetch};
use crate::support::world::{CLAIM, World};

/// Pins an example, and selects it.
pub(super) fn adopt(world: &World, example: &str, flags: &str) {
    fetch(world, &format!("examples/{example}.wasm"));
    world.wave(&format!("plugin add ./{example}.wasm --use --yes {flags}")).exits(0);
}

/// A wave in which A1 runs `script`. A2 and A3 can both review, and answer nobody.
pub(super) fn team(script: &str) -> World {
    let world = World::new();
    let reviewer = |id| world.agent(id, CLAIM, "### Capabilities\n\n- review");
    let agents = [
        world.agent("A1", &format!("set -e\n{script}\n{CLAIM}"), ""),
        reviewer("A2"),
        reviewer("A3"),
    ];
    world.wave_file(0, &["true"], &agents);
    world
}

pub(super) const BLOCKER: &str =
    "wave coord post --kind blocker --id b1 --summary 'No rollback' --artifact db/7.sql";
pub(super) const REQUEST: &str = "wave coord post --kind request --id r1 --summary 'Have a look' \
    --severity soft --target capability:review --artifact db/7.sql";

#[test]
fn each_conforms_and_passes_its_cases() {
    let world = World::empty();
    for name in ["ageing", "paths", "codeowners"] {
        fetch(&world, &format!("examples/{name}.wasm"));
        let cases = checkout(&format!("plugins/{name}/cases"));
        let args = format!("plugin test {name}.wasm --cases '{}'", cases.display());
        world.wave(&args).exits(0).says("ok    case ");
    }
}

#[test]
fn a_launcher_asks_the_ageing_policy_again_and_the_wave_closes() {
    team(REQUEST).launch("--max-retries-per-wave 0").exits(1).says("helper-assignment-open");

    // Nothing is posted while A1 waits, so only the launcher's timer can end the wait.
    let wait = r#"until wave coord show --json | grep -q '"stale"'; do sleep 0.1; done"#;
    let world = team(&format!("{REQUEST}\n{wait}"));
    adopt(&world, "ageing", "--set afterMinutes=0.02");
    world.launch("--max-retries-per-wave 0").exits(0);
    world.wave("replay").exits(0).says("no differences");
}

#[test]
fn the_path_policy_stops_a_wave_that_would_have_closed() {
    team(BLOCKER).launch("").exits(0);

    let world = team(BLOCKER);
    adopt(&world, "paths", r#"--set 'paths=["/db/"]'"#);
    world.launch("").exits(43).says("blocker-open").says("it touches db/7.sql");
}

#[test]
fn codeowners_routes_by_the_file_and_replays_without_it() {
    let world = team(REQUEST);
    world.write(".github/CODEOWNERS", "* @A2\n/db/ @A3\n");
    adopt(&world, "codeowners", "");
    world.launch("--max-retries-per-wave 0").exits(1).says("A3 has not answered request r1");

    world.write(".github/CODEOWNERS", "* @A2\n");
    world.wave("plugin remove codeowners").exits(0);
    world.wave("replay").exits(0).says("no differences");
    let without = world.wave("replay --with default-router").exits(0);
    without.says("- A3 (code-owner): A3 owns db/7.sql").says("+ A2 (least-busy-capability)");
}
