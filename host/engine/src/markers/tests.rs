use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::limits::ENTRIES;
use super::*;

const MET: &str = "[wave-proof] completion=contract durability=none proof=unit state=met";
const NOT_MET: &str = "[wave-proof] completion=contract durability=none proof=unit state=gap";
const GAP: &str = "[wave-gap] kind=ops detail=no alert";

const EVERY_KIND: [&str; 11] = [
    MET,
    "[wave-doc-delta] state=shared-plan paths=a.md,docs/b c.md detail=Moved",
    "[wave-component] component=Job_Queue level=repo-landed state=met",
    GAP,
    "[wave-design] state=blocked decisions=1 assumptions=2 open_questions=3",
    "[wave-eval] state=satisfied targets=1 benchmarks=2 regressions=0 target_ids=a benchmark_ids=b,c",
    "[wave-security] state=concerns findings=1 approvals=2",
    "[wave-integration] state=needs-more-work claims=1 conflicts=2 blockers=3",
    "[wave-doc-closure] state=no-change",
    "[wave-gate] architecture=pass integration=concerns durability=blocked live=gap docs=pass",
    "[wave-verdict] hold detail=waiting for state=live",
];

/// Scans lines of plain output. `say:` starts a message, and `signal:` a marker sent directly.
fn scan(prompt: &str, lines: &[&str]) -> Claims {
    let mut scanner = Scanner::new(prompt);
    for line in lines {
        match line.split_once(':') {
            Some(("say", text)) => scanner.message(text),
            Some(("signal", marker)) => scanner.signal(marker.parse().unwrap()),
            _ => scanner.line(line),
        }
    }
    scanner.finish()
}

#[track_caller]
fn check(prompt: &str, lines: &[&str], expected: &[&str]) {
    let found: Vec<_> = scan(prompt, lines).markers().map(|marker| marker.to_string()).collect();
    assert_eq!(found, expected);
}

fn reason(line: &str) -> String {
    line.parse::<Marker>().unwrap_err().to_string()
}

#[test]
fn canonical_lines_read_back_as_themselves() {
    check("", &EVERY_KIND, &EVERY_KIND);
}

#[test]
fn claims_survive_serialisation() {
    let noise =
        ["[wave-phase] Coding", "[deploy-status] service=api state=failed", "[wave-gap] x=1"];
    let claims = scan("", &[&EVERY_KIND[..], &noise].concat());
    let summary = serde_json::to_value(&claims).unwrap();
    assert_eq!(serde_json::from_value::<Claims>(summary).unwrap(), claims);
    assert_eq!(serde_json::from_str::<Claims>("{}").unwrap(), Claims::default());
    let empty = serde_json::to_value(Claims::default()).unwrap();
    assert_eq!(empty["structuredSignalDiagnostics"]["docDelta"]["rawCount"], json!(0));
}

#[test]
fn a_rejection_says_what_to_write() {
    assert_eq!(reason(&format!("{MET}.")), "`state` must be one of met, gap, not `met.`");
    assert_eq!(
        reason("[wave-doc-delta] paths=a.md"),
        "`state` is missing; it must be one of none, owned, shared-plan"
    );
    assert_eq!(
        reason("[wave-security] state=clear findings=several approvals=0"),
        "`findings` must be a number, not `several`"
    );
    assert_eq!(
        reason("[wave-verdict] pass|blocked"),
        "the tag must be followed by one of pass, concerns, blocked, hold"
    );
}

#[test]
fn an_older_pass_never_stands_in_for_a_verdict_that_was_stated() {
    for (log, report, expected) in [
        ("", "Verdict: PASS", Some("pass")),
        ("", "Verdict: PASS\nVerdict: BLOCKED", None),
        ("[wave-verdict] <pass|blocked>", "Verdict: PASS", Some("pass")),
        ("[wave-verdict] failed detail=3 tests fail", "Verdict: PASS", None),
        ("[wave-verdict] state=blocked", "Verdict: PASS", None),
        ("[wave-verdict] pass-with-concerns", "Verdict: PASS", None),
        ("[wave-verdict] pass or blocked, as I shall see", "Verdict: PASS", None),
        ("[wave-verdict] blocked | 3 tests fail", "Verdict: PASS", Some("blocked")),
        ("", "Verdict: BLOCKED /api/users fails\nVerdict: PASS", Some("blocked")),
        ("", "Verdict: PASS / BLOCKED\nVerdict: HOLD", Some("hold")),
    ] {
        let mut claims = scan("", &[log]);
        claims.read_report(report);
        let verdict = claims.verdict.map(|it| it.verdict.to_string());
        assert_eq!(verdict.as_deref(), expected, "{log:?} and {report:?}");
    }
}

#[test]
fn a_garbled_line_takes_back_a_claim_only_if_it_disagrees() {
    let clear = "[wave-security] state=clear findings=0 approvals=0";
    let gate = "[wave-gate] architecture=pass integration=pass durability=pass live=pass docs=pass";
    let ready = "[wave-integration] state=ready-for-doc-closure claims=0 conflicts=0 blockers=0";
    let api = "[wave-component] component=api level=repo-landed state=met";
    for (claim, garbled, stands) in [
        (clear, "[wave-security] state=blocked findings=1", false),
        (clear, "[wave-security] blocked: there is a key", false),
        (clear, "[wave-security] state=clear findings=2", false),
        (clear, "[wave-security] state=Clear.", true),
        (clear, "[wave-security] is above", true),
        (clear, "[wave-proof] state=gap", true),
        (gate, "[wave-gate] architecture=pass durability=fail", false),
        (gate, "[wave-gate] architecture=pass", true),
        (api, "[wave-component] component=api state=gap", false),
        (api, "[wave-component] component=web state=gap", true),
        ("[wave-doc-closure] state=closed", "[wave-doc-closure] state=open", false),
        ("[wave-verdict] pass", "[wave-verdict] failed", false),
        ("[wave-verdict] pass", "[wave-verdict] state=blocked", false),
        ("[wave-verdict] pass", "[wave-verdict] pass-with-concerns", false),
        ("[wave-verdict] pass", "[wave-verdict] verdict=pass", true),
        ("[wave-verdict] pass", "[wave-verdict] passed", true),
        ("[wave-verdict] pass", "- [wave-verdict] is above", true),
        (api, "[wave-component] component=api state=complete", true),
        (ready, "[wave-integration] state=ready", true),
    ] {
        let (signal, message) = (format!("signal:{claim}"), format!("say:{garbled}"));
        for lines in [&[claim, garbled][..], &[&signal, &message], &[claim, "```", garbled, "```"]]
        {
            assert_eq!(scan("", lines).markers().count(), usize::from(stands), "{lines:?}");
            assert_eq!(scan("", &[lines, &[claim]].concat()).markers().count(), 1, "{lines:?}");
        }
    }
}

#[test]
fn templates_and_quotations_are_not_rejections() {
    let lines = [
        "[wave-verdict] <pass|blocked>",
        "[wave-gap] kind=<kind>",
        "```",
        "so:",
        "[wave-gap]",
        "```",
    ];
    assert_eq!(scan("", &lines), Claims::default());
}

#[test]
fn diagnostics_tell_which_component_was_rejected() {
    let bad = "[wave-component] component=api level=repo-landed state=done owner=me";
    let only_bad = scan("", &[bad]).diagnostics;
    assert!(only_bad.rejected_component("queue"));

    let mixed = scan("", &[bad, "[wave-component] state=met component=db level=x"]).diagnostics;
    assert!(mixed.rejected(Kind::Component) && !mixed.rejected(Kind::Proof));
    assert!(mixed.rejected_component("api") && !mixed.rejected_component("queue"));
    let tally = mixed.tally(Kind::Component).unwrap();
    assert_eq!((tally.raw_count, tally.accepted_count, tally.normalized_count), (2, 1, 1));
    assert_eq!(tally.seen_component_ids, ["api", "db"]);
    assert_eq!(tally.unknown_keys_seen, ["owner"]);
    assert_eq!(tally.rejected_samples[0].raw_values["state"], "done");
}

#[test]
fn decoration_does_not_hide_a_marker() {
    check("", &[&format!("\u{feff}{MET}")], &[MET]);
    check("", &["`[WAVE-GAP] kind=ops detail=no alert`"], &[GAP]);
    check("", &["\x1b[1m[wave-gap]\x1b[0m kind=ops\tdetail=no alert"], &[GAP]);
}

#[test]
fn a_fence_that_never_closes_does_not_expose_the_quotations_after_it() {
    check("", &["Title", "~~~~~", "```", "For example:", MET, "```", GAP], &[GAP]);
    check("", &["~~~~~", "```", MET, "```"], &[MET]);
    check("", &["~~~", "```", MET, "```", "~~~"], &[]);
}

#[test]
fn a_message_shares_the_fate_of_the_fence_round_it() {
    let message = format!("say:{MET}");
    check("", &["```", &message, "```"], &[]);
    check("", &["```", &message], &[MET]);
}

#[test]
fn only_whole_copies_of_the_prompt_are_removed() {
    let prompt = format!("You are A1.\r\n\r\n{GAP}\r\nGood luck.");
    let copy = ["You are A1.", "", GAP, "Good luck."];
    check(&prompt, &[copy, copy].concat(), &[]);
    check(&prompt, &[&copy[..], &[GAP]].concat(), &[GAP]);
    check(&prompt, &copy[..3], &[GAP]);
    check(&prompt, &[&["You are A1."], &copy[..]].concat(), &[]);
    check(&prompt, &["user: You are A1.", GAP, &format!("Good luck.{MET}")], &[MET]);
    check(&prompt, &[&format!("say:I was told:\n{prompt}\n{MET}")], &[MET]);
}

#[test]
fn a_copy_is_removed_even_if_its_json_lines_arrive_as_events() {
    let prompt = format!("Start.\n{{\"text\":\"{MET}\"}}\n{GAP}\nEnd.\n");
    check(&prompt, &["Start.", &format!("say:{MET}"), GAP, "End."], &[]);
    check(&prompt, &[&format!("say:{prompt}")], &[]);
}

#[test]
fn a_signalled_marker_takes_its_place_in_order() {
    let (met, gap) = (format!("signal:{MET}"), format!("signal:{GAP}"));
    check("", &[NOT_MET, &met], &[MET]);
    check("", &[&met, NOT_MET], &[NOT_MET]);
    check("", &["```", "prose", &met, "```"], &[MET]);
    check("", &["```", NOT_MET, &met, "```"], &[MET]);
    check("", &[&gap, GAP], &[GAP]);
    check("", &[&gap, GAP, &gap], &[GAP, GAP]);
}

#[test]
fn the_last_status_of_each_thing_is_kept() {
    let claims = scan(
        "",
        &[
            "[wave-phase] coding",
            "[WAVE-PHASE] Testing",
            " [wave-phase] indented",
            "[infra-status] kind=dns target=prod state=conformant",
            "[infra-status] kind=iam target=prod state=setup-required",
            "say:[infra-status] kind=dns target=prod state=Drift detail=TTL changed",
            "[infra-status] kind=<kind> target=prod state=failed",
            "[deploy-status] service=api state=deploying",
            "[deploy-status] service=api state=healthy",
            "[deploy-status] service=web state=unheard-of",
        ],
    );
    assert_eq!(claims.phase.as_deref(), Some("testing"));
    let infra: Vec<_> =
        claims.infra_statuses.iter().map(|s| (&*s.state, s.is_risk(), s.blocks())).collect();
    assert_eq!(infra, [("setup-required", true, false), ("drift", true, true)]);
    let deploys: Vec<_> =
        claims.deploy_statuses.iter().map(|s| (&*s.service, s.is_risk())).collect();
    assert_eq!(deploys, [("api", false)]);
}

#[test]
fn what_is_kept_does_not_grow_with_the_log() {
    let mut scanner = Scanner::new("");
    for n in 0..3 * ENTRIES {
        scanner.line(&"`".repeat(3 * ENTRIES + 2 - n));
        scanner.line(GAP);
        scanner.line(&format!("[wave-component] component=c{n} level=x state=met key{n}=1"));
        scanner.line(&format!("[wave-proof] state={n}"));
        scanner.line(&format!("[deploy-status] service=s{n} state=failed"));
    }
    scanner.line(&format!("{NOT_MET} detail={}", "é".repeat(DETAIL_BYTES)));
    let claims = scanner.finish();
    let held = [claims.gaps.len(), claims.components.len(), claims.deploy_statuses.len()];
    assert_eq!((held, claims.markers_omitted), ([ENTRIES; 3], 4 * ENTRIES as u64));
    assert_eq!(claims.diagnostics.rejections().count(), 3);
    assert!(claims.proof.unwrap().detail.len() <= DETAIL_BYTES);
}

#[test]
fn only_commands_that_speak_are_signal_commands() {
    for command in [
        "echo '[wave-gap] kind=ops'",
        "/bin/bash -lc \"printf '%s' x\"",
        "zsh -l -c 'echo x'",
        "cd app && pnpm exec wave signal gap --kind ops",
    ] {
        assert!(is_signal_command(command), "{command}");
    }
    for command in [
        "cat echo",
        "echoes.sh",
        "bash -lc 'cat a.log'",
        "grep -c echo a",
        "wave signal scan a.log",
    ] {
        assert!(!is_signal_command(command), "{command}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn an_echo_of_the_prompt_changes_nothing(
        before in lines(), middle in lines(), after in lines(),
    ) {
        let copy = [&["First line."], &middle[..], &["Last line."]].concat();
        let echoed = scan(&copy.join("\n"), &[&before[..], &copy, &after].concat());
        prop_assert_eq!(echoed, scan("", &[before, after].concat()));
    }
}

fn lines() -> impl Strategy<Value = Vec<&'static str>> {
    let line = prop::sample::select(vec![MET, NOT_MET, GAP, "```", "~~~~", "prose", "", "[1]"]);
    prop::collection::vec(line, 0..8)
}

const WORDS: &[&str] = &[
    "=",
    ",",
    "<",
    ">",
    "`",
    "- ",
    "**",
    "```\n",
    " detail=",
    " state=met",
    " paths=",
    "[wave-gap] ",
];

#[test]
fn a_damaged_marker_is_refused_or_reads_back_as_itself() {
    wave_fuzz::check(2000, &EVERY_KIND, WORDS, |line| match line.parse::<Marker>() {
        Ok(marker) => assert_eq!(marker.to_string().parse::<Marker>().unwrap(), marker),
        Err(error) => assert!(!error.to_string().is_empty()),
    });
}

#[test]
fn an_empty_list_is_kept_when_the_detail_has_its_key() {
    let line = "[wave-doc-closure] state=no-change paths= detail=not paths=a.md";
    assert_eq!(line.parse::<Marker>().unwrap().to_string(), line);
}

#[test]
fn lowering_an_id_makes_no_key_out_of_a_kelvin_sign() {
    let marker: Marker = format!("{} \u{212a}ey=d", EVERY_KIND[5]).parse().unwrap();
    assert_eq!(marker.to_string().parse::<Marker>().unwrap(), marker);
}

#[test]
fn a_damaged_log_gives_claims_that_can_be_stored_and_that_its_echo_never_does() {
    let statuses = "[wave-phase] coding\n[deploy-status] service=api state=healthy\n";
    let logs = [EVERY_KIND.join("\n"), format!("{statuses}```\nFor example:\n{MET}\n```\n{GAP}")];
    wave_fuzz::check(500, &logs, WORDS, |log| {
        let claims = scan("", &Vec::from_iter(log.lines()));
        assert_eq!(serde_json::from_value::<Claims>(json!(claims)).unwrap(), claims);
        let prompt = format!("First line.\n{log}\nLast line.");
        assert_eq!(scan(&prompt, &Vec::from_iter(prompt.lines())), Claims::default());
    });
}
