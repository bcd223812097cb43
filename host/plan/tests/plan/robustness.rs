//! Limits, and input that nobody meant.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use wave_plan::CONFIG_FILE;

use crate::workspace::{WAVE, Workspace, agent};

#[test]
fn a_file_over_the_size_limit_is_refused() {
    for path in [WAVE, CONFIG_FILE] {
        Workspace::starter()
            .write(path, vec![b' '; (8 << 20) + 1])
            .expect(&[("error[L1]", "limit of 8 MiB")]);
    }
}

#[test]
fn a_wave_may_have_a_thousand_agents_and_no_more() {
    let agents = |count| (0..count).map(|n| agent(&format!("B{n}"), "")).collect::<String>();
    assert_eq!(Workspace::with_wave(&agents(1000)).plan().waves[0].agents.len(), 1000);
    Workspace::with_wave(&agents(1001)).expect(&[("error[L1]", "limit of 1,000 agents")]);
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
fn another_encoding_is_named() {
    Workspace::starter()
        .write(WAVE, b"# Wave\nCaf\xe9")
        .expect(&[("error[P1]", "line 2 of docs/plans/waves/wave-0.md is not UTF-8")]);
}

#[test]
fn deeply_nested_json_is_an_error() {
    Workspace::starter()
        .write(CONFIG_FILE, "[".repeat(100_000))
        .expect(&[("error[C1]", "recursion limit")]);
}

/// Splices these into a file at random, then loads and renders the result.
fn survives_edits(path: &str, pieces: &'static [&'static str]) {
    let workspace = Workspace::larder();
    for other in [0, 1, 2, 4, 5] {
        std::fs::remove_file(workspace.root().join(format!("docs/plans/waves/wave-{other}.md")))
            .unwrap();
    }
    let original = workspace.read(path);
    let edits =
        prop::collection::vec((any::<Index>(), 0..30_usize, any::<bool>(), select(pieces)), 1..8);
    let config = Config {
        cases: 150,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&edits, |edits| {
        let mut text = original.clone();
        for (place, removed, at_line_start, piece) in edits {
            let start = text.floor_char_boundary(place.index(text.len()));
            match at_line_start {
                true => text.insert_str(text[..start].rfind('\n').map_or(0, |end| end + 1), piece),
                false => {
                    text.replace_range(start..text.floor_char_boundary(start + removed), piece)
                }
            }
        }
        for problem in workspace.write(path, &text).problems().iter() {
            prop_assert!(problem.render(false).contains(problem.rule) && !problem.hint.is_empty());
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn no_wave_file_causes_a_panic() {
    survives_edits(
        "docs/plans/waves/wave-3.md",
        &[
            "",
            "\n",
            "\r",
            "\t",
            "\0",
            "é",
            "İ",
            "\u{a0}",
            "```",
            "```\n",
            "~~~~\n",
            "> ```\n",
            "- ```\n",
            "> ",
            "- ",
            "    ",
            "<!--",
            "-->",
            "<!-->",
            "<p>",
            "#",
            "##\n",
            "## Agent :",
            "## Agent é: ",
            "### Prompt\n",
            "## Checks\n- `",
            "===\n",
            "|",
            ":",
            ",",
            "`",
            "\"",
            "(",
            ")",
            "**",
            "../",
            "File ownership:\n",
        ],
    );
}

#[test]
fn no_json_file_causes_a_panic() {
    let pieces = &[
        "",
        "é",
        "\"",
        "\n",
        "null",
        "[]",
        "\"\": {},",
        "\"id\": [],",
        "\"lanes\": {\"é\": 1},",
        "\"when\": {},",
        "\"budget\": {\"turns\": 1e99},",
        "\"codex\": {\"config\": [null]},",
        "\"wave\": -1,",
        "\"\\u001b\": 0,",
    ];
    for path in
        [CONFIG_FILE, "docs/plans/component-cutover-matrix.json", "skills/cluster-care/skill.json"]
    {
        survives_edits(path, pieces);
    }
}
