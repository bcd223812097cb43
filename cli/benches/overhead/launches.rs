//! Whole launches of the same repository, by each tool in turn.

use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

use crate::memory::Footprint;
use crate::six_agents::LAUNCH;
use crate::support::vendors::NODE_MODULES;
use crate::support::world::{Background, STATE, World, wait_until};
use crate::timing::{Times, time};

const LOG_BYTES: u64 = 200_000_000;
const IDLE_AGENTS: usize = 10;
const WAVE_FILE: &str = "docs/plans/waves/wave-0.md";

#[derive(Clone, Copy, PartialEq, strum::Display)]
enum Tool {
    #[strum(to_string = "Wave JS")]
    WaveJs,
    #[strum(to_string = "wave, process")]
    Process,
    #[strum(to_string = "wave, tmux")]
    Tmux,
}

impl Tool {
    /// Those that this machine can run, with the one to compare against first.
    fn available() -> impl Iterator<Item = Self> {
        [Self::WaveJs, Self::Process, Self::Tmux].into_iter().filter(|tool| {
            let lack = match tool {
                Self::WaveJs if env::var_os(NODE_MODULES).is_none() => NODE_MODULES,
                Self::Tmux if which::which("tmux").is_err() => "tmux",
                _ => return true,
            };
            println!("  {tool:<15}not measured: it needs {lack}");
            false
        })
    }

    fn launch(self, world: &World) -> Command {
        match self {
            Self::WaveJs => world.wave_js(LAUNCH),
            Self::Process => world.command(&format!("{LAUNCH} --session-backend process")),
            Self::Tmux => {
                world.link("tmux");
                world.command(&format!("{LAUNCH} --session-backend tmux"))
            }
        }
    }
}

/// The six agents, each of which first runs this line of shell.
pub(crate) fn agents_that(first: &str) -> World {
    let world = World::six_agents();
    let start = "case $agent in";
    world.write("agent.sh", &world.read("agent.sh").replace(start, &format!("{first}\n{start}")));
    world
}

/// Times `runs` launches by each tool, and watches the memory of one more, since watching is slow.
fn compare(runs: usize, new_world: impl Fn() -> World, verify: impl Fn(&World)) {
    time(Tool::Process.launch(&World::six_agents())); // Fills the cache of compiled plugins.
    println!("  {:<15}{:<32}{:>8}{:>11}{:>11}", "", "median (range)", "faster", "total", "largest");
    let mut wave_js = None;
    for tool in Tool::available() {
        let runs = if tool == Tool::WaveJs { 3 } else { runs };
        let timed = |world: World| (time(tool.launch(&world)), verify(&world)).0;
        let times: Times = (0..runs).map(|_| timed(new_world())).collect();
        let world = new_world();
        let Footprint { total_mb, largest_mb, .. } = Footprint::peak(&world, tool.launch(&world));
        let faster =
            wave_js.as_ref().map(|theirs: &Times| format!("{:.1}x", theirs.ratio_to(&times)));
        let faster = faster.unwrap_or_default();
        println!("  {tool:<15}{times:<32}{faster:>8}{total_mb:>8.1} MB{largest_mb:>8.1} MB");
        if tool == Tool::WaveJs {
            wave_js = Some(times);
        }
    }
}

fn assert_six_ran(world: &World) {
    assert_eq!(world.read("runs.log").lines().count(), 6);
}

pub(crate) fn close() {
    compare(11, World::six_agents, assert_six_ran);
    let first_ever = |world: World| {
        let mut command = Tool::Process.launch(&world);
        command.env("XDG_CACHE_HOME", world.outside("cache"));
        time(command)
    };
    let times: Times = (0..3).map(|_| first_ever(World::six_agents())).collect();
    println!("  A machine's first launch, which compiles the plugins: {times}");
}

pub(crate) fn large_log() {
    let line = "test queue::a_job_that_fails_is_retried_with_backoff ... ok, 12 assertions in 3 ms";
    let flood = format!("[ $agent != A1 ] || {{ yes '{line}' | head -c {LOG_BYTES}; echo; }}");
    let assert_logged = |world: &World| {
        assert_six_ran(world);
        let log = world.path(&format!("{STATE}/logs/wave-0-0-a1.log"));
        assert!(fs::metadata(log).unwrap().len() > LOG_BYTES);
    };
    compare(3, || agents_that(&flood), assert_logged);
}

pub(crate) fn idle() {
    println!("  {:<15}{:>10}{:>11}", "", "processes", "total");
    for tool in Tool::available() {
        let world = agents_that("touch idle/$agent; until [ -e go ]; do sleep 1; done");
        add_builders(&world, IDLE_AGENTS - 3);
        fs::create_dir(world.path("idle")).unwrap();
        let launch = Background::start(&mut tool.launch(&world));
        let waiting = || fs::read_dir(world.path("idle")).unwrap().count();
        wait_until("every builder to start", || waiting() == IDLE_AGENTS);
        thread::sleep(Duration::from_secs(2));
        let Footprint { processes, total_mb, .. } = Footprint::now(&world);
        world.write("go", "");
        launch.finish().exits(0);
        println!("  {tool:<15}{processes:>10}{total_mb:>8.1} MB");
    }
}

fn add_builders(world: &World, count: usize) {
    let wave = world.read(WAVE_FILE);
    let builder = &wave[wave.find("## Agent A1").unwrap()..wave.find("## Agent A2").unwrap()];
    let more: String =
        (1..=count).map(|number| builder.replace("A1", &format!("B{number}"))).collect();
    world.write(WAVE_FILE, &format!("{wave}\n{more}"));
}
