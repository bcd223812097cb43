//! From what each persona said to the panel's verdict.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::Display;
use wave_engine::clip;
use wave_plan::{Enforcement, PersonaThreshold};

use super::Persona;

/// The most that an answer may take up as JSON.
const ANSWER_LIMIT: usize = 64 << 10;
/// How much of all the dissent is passed on, in characters.
const DISSENT_LIMIT: usize = 24_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Vote {
    Pass,
    Fail,
    Warn,
}

/// What every answer holds, whatever else its contract asks for.
#[derive(Deserialize)]
struct Answer {
    verdict: Vote,
    rationale: String,
}

/// One persona's part in a panel. It has an output or an error.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ballot {
    persona: String,
    vote: Vote,
    output: Option<Value>,
    error: Option<String>,
}

impl Ballot {
    /// `said` is all of the persona's own words, or why its run does not count.
    pub(crate) fn of(persona: &Persona, said: Result<String>) -> Self {
        let (vote, output, error) = match said.and_then(|said| answer(persona, &said)) {
            Ok((vote, output)) => (vote, Some(output), None),
            Err(error) => (Vote::Fail, None, Some(clip(&format!("{error:#}"), 400))),
        };
        Self { persona: persona.name.clone(), vote, output, error }
    }

    fn in_words(&self) -> String {
        let Self { persona, vote, output, error } = self;
        let Some(output) = output else {
            return format!("{persona} (error): {}", error.as_deref().unwrap_or_default());
        };
        let words = |it: &Value| it.as_str().map_or_else(|| it.to_string(), String::from);
        let advice = output["recommendations"].as_array().into_iter().flatten();
        let advice: String = advice.map(|it| format!(" Recommends: {}", words(it))).collect();
        format!("{persona} ({vote}): {}{advice}", words(&output["rationale"]))
    }
}

fn answer(persona: &Persona, said: &str) -> Result<(Vote, Value)> {
    let mut answers = crate::consult::objects_with("verdict", said);
    // A runtime that echoes its prompt must not vote with the template's example.
    let examples = crate::consult::objects_with("verdict", &persona.body);
    answers.retain(|it| !examples.contains(it));
    let last = answers.pop().context("it gave no JSON object with a `verdict`")?;
    ensure!(
        answers.iter().all(|it| it["verdict"] == last["verdict"]),
        "it gave differing verdicts"
    );
    ensure!(last.to_string().len() <= ANSWER_LIMIT, "the limit for an answer is 64 KiB");
    if let Err(error) = jsonschema::validator_for(&persona.output_contract)?.validate(&last) {
        bail!(
            "its answer breaks `output_contract` at {:?}: {error}",
            error.instance_path().as_str()
        );
    }
    let Answer { verdict, rationale } =
        Answer::deserialize(&last).context("its answer is invalid")?;
    ensure!(!rationale.trim().is_empty(), "its `rationale` is empty");
    Ok((verdict, last))
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
enum Verdict {
    Proceed,
    ProceedWithFollowups,
    Blocked,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Votes {
    pass: usize,
    warn: usize,
    /// With the errors.
    fail: usize,
    errors: usize,
    total: usize,
}

/// What a panel came to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Panel {
    verdict: Verdict,
    threshold: PersonaThreshold,
    votes: Votes,
    dissenters: Vec<String>,
    outputs: Vec<Ballot>,
}

impl Panel {
    pub(crate) fn tally(outputs: Vec<Ballot>, threshold: PersonaThreshold) -> Self {
        let count = |vote| outputs.iter().filter(|it| it.vote == vote).count();
        let votes = Votes {
            pass: count(Vote::Pass),
            warn: count(Vote::Warn),
            fail: count(Vote::Fail),
            errors: outputs.iter().filter(|it| it.error.is_some()).count(),
            total: outputs.len(),
        };
        let needed = match threshold {
            PersonaThreshold::All => votes.total,
            PersonaThreshold::Any => 1,
            PersonaThreshold::AtLeast { passes, .. } => passes.into(),
        };
        let verdict = match votes.pass {
            0 => Verdict::Blocked,
            all if all == votes.total => Verdict::Proceed,
            some if some >= needed => Verdict::ProceedWithFollowups,
            _ => Verdict::Blocked,
        };
        let dissenters = outputs.iter().filter(|it| it.vote != Vote::Pass);
        let dissenters = dissenters.map(|it| it.persona.clone()).collect();
        Self { verdict, threshold, votes, dissenters, outputs }
    }

    /// Whether the run may not go on without the operator.
    pub(crate) fn stops(&self, mode: Enforcement) -> bool {
        self.verdict == Verdict::Blocked && mode == Enforcement::Strict
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.votes.errors > 0
    }

    pub(crate) fn summary(&self) -> String {
        let Self { verdict, threshold, votes: Votes { pass, total, .. }, dissenters, .. } = self;
        let line =
            format!("Persona-gate: {verdict}, {pass} of {total} passed (threshold {threshold})");
        if dissenters.is_empty() {
            line
        } else {
            format!("{line}; dissent: {}", dissenters.join(", "))
        }
    }

    /// A line for each dissenter.
    pub(crate) fn dissent(&self) -> Vec<String> {
        let dissenters = self.outputs.iter().filter(|it| it.vote != Vote::Pass);
        dissenters.map(|it| clip(&it.in_words(), DISSENT_LIMIT / self.dissenters.len())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::catalog::tests::buyer;
    use super::*;

    fn ballot(said: &str) -> Ballot {
        Ballot::of(&buyer(), Ok(said.into()))
    }

    fn voting(verdict: &str) -> String {
        format!(r#"{{"verdict": "{verdict}", "rationale": "So {{it}} is."}}"#)
    }

    #[test]
    fn an_answer_is_found_among_other_words() {
        let warn = voting("warn");
        for said in [
            format!(
                "I read {{these}} and {{\"a\": 1}}.\n```json\n{}\n```\nDone.",
                warn.replace(", ", ",\n")
            ),
            format!("{warn}\n{warn}"),
            format!("{}\n{warn}", buyer().body),
            warn.replace("\"}", r#"", "parts": [{"verdict": "pass"}]}"#),
        ] {
            let Ballot { vote, error, .. } = ballot(&said);
            assert_eq!((vote, error), (Vote::Warn, None), "{said}");
        }
    }

    #[test]
    fn an_answer_may_be_as_large_as_the_limit() {
        let error_at = |size: usize| {
            let answer = |padding: &str| {
                format!(r#"{{"verdict":"pass","rationale":"r","more":"{padding}"}}"#)
            };
            ballot(&answer(&"x".repeat(size - answer("").len()))).error
        };
        assert_eq!(error_at(ANSWER_LIMIT), None);
        assert!(error_at(ANSWER_LIMIT + 1).unwrap().contains("64 KiB"));
    }

    #[test]
    fn anything_but_a_valid_answer_is_a_fail_and_an_error() {
        let pass = voting("pass");
        for (said, expected) in [
            (String::new(), "no JSON object"),
            (pass.replace("\"}", ""), "no JSON object"),
            (buyer().body, "no JSON object"),
            (voting("fail") + &pass, "differing verdicts"),
            (voting("yes"), "unknown variant `yes`"),
            (r#"{"verdict": "pass"}"#.into(), "\"rationale\" is a required property"),
            (pass.replace("So {it} is.", " "), "`rationale` is empty"),
            (pass.replace("So", &"o".repeat(200)), "breaks `output_contract` at \"/rationale\""),
        ] {
            let Ballot { vote, error, .. } = ballot(&said);
            assert_eq!(vote, Vote::Fail);
            assert!(
                error.as_ref().is_some_and(|it| it.contains(expected)),
                "{expected}: {error:?}"
            );
        }
    }

    #[test]
    fn only_passes_count_towards_the_threshold() {
        use Verdict::{Blocked, Proceed, ProceedWithFollowups};
        for (threshold, votes, expected) in [
            ("all", "pass pass", Proceed),
            ("all", "pass warn", Blocked),
            ("all", "pass broken", Blocked),
            ("all", "", Blocked),
            ("any", "", Blocked),
            ("any", "pass", Proceed),
            ("any", "fail pass broken", ProceedWithFollowups),
            ("any", "warn fail", Blocked),
            ("4-of-6", "pass pass pass pass fail warn", ProceedWithFollowups),
            ("4-of-6", "pass pass pass fail fail warn", Blocked),
            ("2-of-3", "pass pass fail fail fail", ProceedWithFollowups),
            ("4-of-6", "pass pass pass fail", Blocked),
            ("4-of-6", "pass pass", Proceed),
        ] {
            let ballots = votes.split_whitespace().map(|vote| ballot(&voting(vote))).collect();
            let panel = Panel::tally(ballots, threshold.parse().unwrap());
            assert_eq!(panel.verdict, expected, "{threshold}: {votes}");
            assert_eq!(panel.stops(Enforcement::Strict), expected == Blocked);
            assert!(!panel.stops(Enforcement::Warn));
        }
    }
}
