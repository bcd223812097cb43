//! Posting and reading status on a wave with no records, and on one with very many.

use wave_engine::{Event, Record, Time};
use wave_store::{Appended, Guard, Scope, Store};

use crate::launches::agents_that;
use crate::six_agents::LAUNCH;
use crate::support::world::World;
use crate::timing::{Times, time};

const RECORDS: usize = 100_000;
const BLOCKING: usize = 10;
const BATCH: usize = 1000;
const RUNS: usize = 31;

/// What agents mostly post. Nobody closes evidence or decisions, so most records stay open.
const EVERYDAY: [&str; 8] = [
    "--agent A1 --kind evidence --artifact src/queue.rs",
    "--agent A2 --kind evidence --artifact src/retry.rs",
    "--agent A3 --kind claim --artifact src/store.rs",
    "--agent A1 --kind decision",
    "--agent A2 --kind handoff --target agent:A3",
    "--agent A3 --kind request --target agent:A1 --status resolved",
    "--agent A1 --kind ack",
    "--agent A2 --kind blocker --status resolved",
];
const OPEN_REQUEST: &str = "--agent A2 --kind request --target agent:A3";
const TEXT: &str = "--summary 'The retry queue keeps its order across a restart' --detail \
    'Ran the integration tests three times with the process killed between jobs. All 42 pass, and \
    the order of jobs in the journal is the order in which they were accepted.'";

/// Status is first, so that it reads none of the posts.
const COMMANDS: [(&str, &str); 3] = [
    ("control status --json", "control status --wave 0 --json"),
    ("coord post", "coord post --wave 0 --agent A1 --kind evidence --summary Passes"),
    (
        "coord post, routed",
        "coord post --wave 0 --agent A1 --kind request --summary Help --target agent:A2",
    ),
];

pub(crate) fn run() {
    let worlds = [stopped_wave(), filled(stopped_wave())];
    println!("  {:<24}{:<32}{:<32}ratio", "", "with none", "with 100,000");
    for (name, command) in COMMANDS {
        // Taking turns spreads any other load evenly over both.
        let round = |_| worlds.each_ref().map(|world| time(world.command(command))).into();
        let (none, many): (Vec<_>, Vec<_>) = (0..RUNS).map::<(_, _), _>(round).unzip();
        let [none, many] = [none, many].map(Times::from_iter);
        println!("  {name:<24}{none:<32}{many:<32}{:.2}", many.ratio_to(&none));
    }
}

/// A wave that has been launched and is not closed.
fn stopped_wave() -> World {
    let world = agents_that("[ $agent != A3 ] || exit 1");
    world.wave(&format!("{LAUNCH} --max-retries-per-wave 0")).exits(1);
    world
}

/// Copies records that real posts made, so that each has its ruling and its routes.
fn filled(world: World) -> World {
    let scope = Scope { lane: "default/main".into(), wave: 0 };
    let mut store = Store::open(&world.path(".wave/state")).unwrap();
    let post = |args: &str| -> Record {
        let posted = world.wave(&format!("coord post --wave 0 {args} {TEXT}")).json();
        store.record(&scope, posted["id"].as_str().unwrap()).unwrap().unwrap()
    };
    let (everyday, blocking) = (EVERYDAY.map(post), post(OPEN_REQUEST));
    assert!(blocking.blocks());
    let copy = |number: usize| {
        let is_blocking = number.is_multiple_of(RECORDS / BLOCKING);
        let model = if is_blocking { &blocking } else { &everyday[number % everyday.len()] };
        let at = Time::from_millis(blocking.created_at.millis() - (RECORDS - number) as i64);
        // Real ids are in no order, which an index pays for.
        let id = format!("coord-{}-{:08x}", model.kind, (number as u32).reverse_bits());
        Event::RecordWritten(Box::new(Record {
            id,
            created_at: at,
            updated_at: at,
            ..model.clone()
        }))
    };
    for first in (0..RECORDS).step_by(BATCH) {
        let events: Vec<_> = (first..first + BATCH).map(copy).collect();
        let appended = store.append(&scope, "operator", blocking.created_at, &events, Guard::None);
        assert_eq!(appended.unwrap(), Appended::Yes);
    }
    // One more post brings the exported files up to date, as each real post would have.
    world.wave(&format!("coord post --wave 0 {} {TEXT}", EVERYDAY[0])).exits(0);
    world
}
