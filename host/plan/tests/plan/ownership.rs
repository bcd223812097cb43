//! Ownership patterns, collisions between them, and `### Depends on`.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use wave_plan::{Agent, covers};

use crate::workspace::{WAVE, Workspace, agent};

fn owner(entry: &str) -> Agent {
    Agent { owned_paths: vec![entry.into()], ..Agent::default() }
}

fn owning(id: &str, entry: &str) -> String {
    agent(id, &format!("### File ownership\n- {entry}"))
}

fn after(id: &str, awaited: &str) -> String {
    agent(id, &format!("### Depends on\n- {awaited}\n### File ownership\n- src/"))
}

#[test]
fn patterns_cover_what_they_say() {
    for (pattern, covered, others) in [
        ("src/a.rs", "src/a.rs ./src/a.rs", "src/a.rs/b src/A.rs"),
        ("src/", "src/a src/a/b", "src src2/a"),
        ("src/*.rs", "src/a.rs src/.rs", "src/a/b.rs src/a.rsx"),
        ("src/**", "src/a src/a/b/c", "src2/a"),
        ("**/test/*.rs", "test/a.rs a/b/test/c.rs", "attest/a.rs test/a/b.rs"),
        ("src/**/mod.rs", "src/mod.rs src/a/b/mod.rs", "src/amod.rs"),
        ("src/**.rs", "src/a.rs src/a/b.rs", "src/a.md"),
        ("crates/*/tests/", "crates/a/tests/b/c.rs", "crates/a/b/tests/c.rs crates/a/tests"),
        ("app/[id]/*?é", "app/[id]/a?é", "app/i/a?é app/[id]/abé"),
    ] {
        assert!(covered.split(' ').all(|path| covers(pattern, path)), "{pattern}");
        assert!(!others.split(' ').any(|path| covers(pattern, path)), "{pattern}");
    }
    assert!(!covers(&format!("{}b*", "*a".repeat(200)), &"a".repeat(400)));
}

#[test]
fn a_collision_says_of_which_kind_it_is() {
    for (other, kind) in [("src/a/b.rs", "(concrete)"), ("**/*.py", "(glob-prefix)")] {
        let workspace = Workspace::with_wave(&(owning("A1", "src/**") + &owning("A2", other)));
        workspace.expect(&[("warning[V31]", kind)]);
    }
}

#[test]
fn entries_collide_concretely_or_by_prefix() {
    for (one, other, collide) in [
        ("src/*.rs", "src/*.rs", true),
        ("src/*.rs", "src/a.rs", true),
        ("src/*.rs", "src/a/b.rs", false),
        ("src/", "src/a/", true),
        ("src/", "**/*.py", true),
        ("src/**", "src/a/*.rs", true),
        ("src/**/*.rs", "src/**/*.md", false),
        ("src/**/*.rs", "src/**/*_test.rs", true),
        ("src/a/**", "src/ab/**", false),
        ("crates/*/src/**", "crates/*/tests/**", false),
        ("src/*.rs", "src/a/", false),
        ("src/a*", "src/*z", false),
    ] {
        assert_eq!(owner(one).overlaps(&owner(other)), collide, "{one} and {other}");
        assert_eq!(owner(other).overlaps(&owner(one)), collide, "{other} and {one}");
        let workspace = Workspace::with_wave(&(owning("A1", one) + &owning("A2", other)));
        let shown = workspace.problems().to_string();
        let names_all = ["V31", "A1", "A2", one, other].iter().all(|part| shown.contains(part));
        assert_eq!(names_all, collide, "{one} and {other}: {shown}");
    }
}

#[test]
fn a_file_that_both_patterns_match_makes_them_collide() {
    let text = owning("A1", "src/a*") + &owning("A2", "src/*z") + &owning("A3", "src/b*");
    let mut workspace = Workspace::with_wave(&text);
    workspace.options.tracked_files = |_| vec!["src/ab".into(), "src/abz".into(), "src/az".into()];
    workspace.expect(&[(
        "warning[V31]",
        "both own `src/abz`, through `src/*z` and `src/a*` (glob-expanded)",
    )]);
    let agents = workspace.plan().waves.remove(0).agents;
    assert!(agents[0].overlaps(&agents[1]) && agents[1].overlaps(&agents[0]));
    assert!(!agents[2].overlaps(&agents[0]) && !agents[2].overlaps(&agents[1]));

    let declared = Workspace::with_wave(&(text + &owning("A4", "src/bz"))).plan().waves.remove(0);
    assert!(declared.agents[1].overlaps(&declared.agents[2]));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Only flat patterns are tried against tracked files, which is safe as long as this holds.
    #[test]
    fn a_recursive_pattern_collides_with_any_that_shares_a_path(
        path in "[ab]{1,2}(/[ab]{1,2}){0,3}",
        holes in prop::array::uniform2(prop::collection::vec(0..12_usize, 11)),
    ) {
        let [one, other] = holes.map(|holes| {
            let stand_in = |(c, hole): (char, usize)| match hole {
                0 | 1 => "*".to_owned(),
                2 => "**".to_owned(),
                3 => format!("**/{c}"),
                _ => c.to_string(),
            };
            path.chars().zip(holes).map(stand_in).collect::<String>()
        });
        if one.contains("**") && covers(&one, &path) && covers(&other, &path) {
            prop_assert!(owner(&one).overlaps(&owner(&other)), "{one} and {other}");
        }
    }
}

#[test]
fn a_pattern_owns_deliverables_but_is_not_one() {
    let sections = "### File ownership\n- src/**/*.rs\n### Deliverables\n- src/a/b.rs";
    let workspace = Workspace::with_wave(&agent("A1", sections));
    assert_eq!(workspace.agent().deliverables, ["src/a/b.rs"]);
    workspace.replace(WAVE, "b.rs", "b.md").expect(&[("error[P7]", "does not own")]);
    workspace.replace(WAVE, "b.md", "*.rs").expect(&[("error[P7]", "is a pattern")]);
    workspace.replace(WAVE, "a/*.rs", "../b.rs").expect(&[("error[P7]", "has `..` in it")]);
}

#[test]
fn agents_ordered_by_dependence_may_share_paths() {
    let chain = after("A3", "`A2`") + &after("A2", "A1") + &owning("A1", "src/");
    let workspace = Workspace::with_wave(&(chain.clone() + &after("A4", "A1, A3")));
    workspace.configure(json!({ "enforcement": "strict" }));
    assert_eq!(workspace.wave().agents[3].depends_on, ["A1", "A3"]);
    workspace.write(WAVE, chain + &after("A4", "A2"));
    workspace.expect(&[("error[V31]", "agents A3 and A4 both own `src/`")]);
}

#[test]
fn a_dependency_that_can_never_be_met_is_refused() {
    let waits = |id, on: &str| agent(id, &format!("### Depends on\n- {on}"));
    let steward = "### Role prompts\n- docs/agents/wave-integration-role.md";
    let designer = "### Role prompts\n- docs/agents/wave-design-role.md\n\
                    ### File ownership\n- design.md\n### Depends on\n- A1";
    for (text, part) in [
        (agent("parser", "") + &waits("A2", "parsr"), "did you mean `parser`?"),
        (waits("A1", "A1"), "which is itself"),
        (waits("A1", "A2") + &waits("A2", "A3") + &waits("A3", "A1"), "A1 -> A2 -> A3 -> A1"),
        (waits("A1", "A8") + &agent("A8", steward), "A8, which is a closure agent"),
        (
            agent("A1", "") + &agent("A8", &format!("{steward}\n### Depends on\n- A1")),
            "but is a closure agent",
        ),
        (agent("A1", "") + &agent("D1", designer), "starts only after design"),
    ] {
        let workspace = Workspace::with_wave(&text);
        workspace.expect(&[("error[V32]", part)]);
        let problems = workspace.problems();
        let line = &problems.errors().next().unwrap().location.as_ref().unwrap().excerpt;
        assert!(line.starts_with("- "), "{problems}");
    }
}

#[test]
fn a_thousand_agents_may_form_one_chain() {
    let link = |n: usize| after(&format!("B{n}"), &format!("B{}", n + 1));
    let text = (1..1000).map(link).collect::<String>() + &owning("B1000", "src/**/*.rs");
    assert_eq!(Workspace::with_wave(&text).wave().agents.len(), 1000);
}
