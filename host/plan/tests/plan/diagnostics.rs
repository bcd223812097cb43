//! How problems are shown.

use serde_json::json;

use crate::workspace::{Workspace, agent};

#[test]
fn every_problem_of_every_wave_is_shown_at_its_line() {
    let workspace = Workspace::with_wave(&agent(
        "A1",
        "### Deliverables\n- other.rs\n### Executor\n- id: cluade",
    ));
    workspace.write("docs/plans/waves/wave-1.md", "# Later\r\n\r\n## Agent A1: Work\r\n");
    let expected = "\
error[P7]: agent A1: `### Deliverables` lists `other.rs`, which the agent does not own
 --> docs/plans/waves/wave-0.md:3:3
  |
3 | - other.rs
  |   ^^^^^^^^
  |
  = help: add it to the agent's file ownership; a folder there needs a trailing `/`

error[P9]: agent A1: `### Executor` key `id` cannot be `cluade`
 --> docs/plans/waves/wave-0.md:5:7
  |
5 | - id: cluade
  |       ^^^^^^
  |
  = help: did you mean `claude`?

error[P2]: agent A1 has no `### Prompt`
 --> docs/plans/waves/wave-1.md:3:1
  |
3 | ## Agent A1: Work
  | ^^^^^^^^^^^^^^^^^
  |
  = help: write the task under `### Prompt`, between a line ```text and a line ```";
    assert_eq!(workspace.problems().to_string(), expected);
    assert!(workspace.problems().render(true).contains("\x1b["));
    let as_json = json!({
        "severity": "error", "rule": "P9", "file": "docs/plans/waves/wave-0.md", "line": 5,
        "message": "agent A1: `### Executor` key `id` cannot be `cluade`",
        "hint": "did you mean `claude`?", "excerpt": "- id: cluade", "span": { "start": 6, "end": 12 },
    });
    assert_eq!(json!(workspace.problems())[1], as_json);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let workspace =
        Workspace::with_wave(&agent("A\x1b]0;x\x07", "### Skills\n- \x1b[2J\u{9b}\u{202e}\0é"));
    let shown = workspace.problems().to_string();
    assert!(shown.contains("[2J") && shown.contains('é'), "{shown}");
    assert!(
        !shown.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'),
        "{shown:?}"
    );
}

#[test]
fn a_long_line_is_cut() {
    let workspace =
        Workspace::with_wave(&agent("A1", &format!("### Skills\n{}", "é".repeat(100_000))));
    workspace.expect(&[("error[P3]", "wave-0.md:3:1")]);
    assert!(workspace.problems().to_string().len() < 3000);
}
