use std::path::Path;
use std::process::Stdio;

use super::held;
use crate::support::world::{Background, World, wait_until};

fn has(path: &Path, text: &str) -> bool {
    std::fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text))
}

#[test]
fn a_running_agent_is_followed_from_its_last_200_lines_to_its_end() {
    let world = World::new();
    let work = format!(
        "awk 'BEGIN {{ for (i = 1; i <= 3000; i++) print \"line \" i }}'\n{}; echo bye",
        held("it")
    );
    world.counted_wave(0, &work);
    let run_id = world.submit("");
    let log = world.path(".tmp/main-wave-launcher/logs/wave-0-0-w0.log");
    wait_until("the output", || has(&log, "line 3000\n"));
    let script = format!("exec \"$0\" attach --run-id {run_id} --agent W0 > followed");
    let attach =
        Background::start(world.program("sh").args(["-c", &script, env!("CARGO_BIN_EXE_wave")]));
    let dashboard = Background::start(&mut world.command("attach --dashboard"));
    wait_until("the last lines", || has(&world.path("followed"), "line 3000\n"));
    world.release("it");
    attach.finish().exits(0);
    let followed = world.read("followed");
    assert!(
        followed.starts_with("line 2801\n") && followed.contains("line 3000\nbye\n"),
        "{followed}"
    );
    dashboard.finish().exits(0).says("=== Wave 0").says("[state] completed waves");

    let end = world.wave("attach --agent W0").exits(0).says("bye").stdout;
    assert_eq!(end.chars().count(), 12_000);
    world.wave("attach --agent W9").exits(1).says("has no agent");
    world.wave("attach --run-id nope --dashboard").exits(1).says("has no run");
}

#[test]
#[ignore = "needs tmux and script"]
fn in_a_terminal_the_agents_tmux_session_is_joined() {
    let world = World::new();
    ["tmux", "script"].into_iter().for_each(|program| world.link(program));
    world.counted_wave(0, &format!("echo in-the-pane; {}", held("it")));
    let run_id = world.submit("--session-backend tmux");
    world.wait_for_file("at-it");
    let command = format!("{} attach --agent W0", env!("CARGO_BIN_EXE_wave"));
    let mut terminal = world.program("script");
    terminal.args(["-qefc", &command, "screen"]).env("TERM", "xterm").stdin(Stdio::piped());
    let attach = Background::start(&mut terminal);
    let alternate_screen = "\x1b[?1049h";
    let screen = world.path("screen");
    wait_until("the pane", || has(&screen, alternate_screen) && has(&screen, "in-the-pane"));
    world.release("it");
    world.completed_run(&run_id);
    attach.finish().exits(0);
}
