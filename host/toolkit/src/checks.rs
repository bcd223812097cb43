//! Tests a plugin: first what every plugin of its world must do, then the author's own cases.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, mem};

use serde::Serialize;
use serde_json::{Value, json};
use wave_sandbox::{Cause, Fault, Settings};

use crate::diff::differences;
use crate::subject::Question;
use crate::worlds::{Kit, Rule, with_kit};
use crate::{Difference, Error, Result, Source, Subject};

const INPUT: &str = "input.json";
const EXPECTED: &str = "expected.json";

/// What to test a plugin with.
#[derive(Clone, Debug, Default)]
pub struct Suite {
    /// A folder of `<case>.input.json` and `<case>.expected.json` files.
    pub cases: Option<PathBuf>,
    /// The settings for the world's sample inputs, in place of those of the first case.
    pub settings: Option<Settings>,
    /// Write each answer to its expected file, where that is missing or differs.
    pub bless: bool,
}

/// One line of a test's report.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    /// What was checked.
    pub name: String,
    /// Whether its expected file was written.
    pub blessed: bool,
    /// Why it failed, if it did.
    pub problem: Option<Problem>,
}

/// Why a check failed.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    /// What happened, and with which input.
    pub message: String,
    /// Where the answer was wrong.
    pub differences: Vec<Difference>,
}

impl Check {
    fn new(name: &str, problem: Option<Problem>) -> Self {
        Self { name: name.into(), blessed: false, problem }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let cause = std::error::Error::source(&error).map(|cause| format!(": {cause}"));
        Self { message: format!("{error}{}", cause.unwrap_or_default()), differences: Vec::new() }
    }
}

/// An input that conformance is checked on, and its name in messages.
type Trial<K> = (String, Question<K>);

impl Subject {
    /// Runs every check, however many fail.
    pub fn test(&self, suite: &Suite) -> Result<Vec<Check>> {
        let cases = suite.cases.as_deref().map(list_cases).transpose()?.unwrap_or_default();
        self.plugin.compile()?;
        with_kit!(self.plugin.manifest().world, K => Ok(self.test_as::<K>(suite, &cases)))
    }

    fn test_as<K: Kit>(&self, suite: &Suite, cases: &BTreeSet<PathBuf>) -> Vec<Check> {
        let mut trials = Vec::new();
        let mut own = Vec::new();
        for stem in cases {
            let name = format!("case {}", stem.file_name().unwrap_or_default().display());
            let result = self.case::<K>(stem, suite.bless, |it| trials.push((name.clone(), it)));
            own.push(match result {
                Ok(blessed) => Check { blessed, ..Check::new(&name, None) },
                Err(problem) => Check::new(&name, Some(problem)),
            });
        }
        let mut model = trials.first().map(|(_, first)| first.clone()).unwrap_or_default();
        let settings = suite.settings.clone().unwrap_or_else(|| mem::take(model.input.settings()));
        for (name, mut input) in K::samples() {
            input.settings().clone_from(&settings);
            trials.push((name.into(), Question { input, files: model.files.clone() }));
        }
        [self.conformance(trials), own].concat()
    }

    /// Returns whether it was blessed, which a fault never is. A question that gets an answer is
    /// handed to `keep`.
    fn case<K: Kit>(
        &self,
        stem: &Path,
        bless: bool,
        keep: impl FnOnce(Question<K>),
    ) -> Result<bool, Problem> {
        let mut question = Question::parse(&Source::file(&stem.with_added_extension(INPUT))?)?;
        let path = stem.with_added_extension(EXPECTED);
        let actual = match self.ask(&mut question) {
            Ok(answer) => answer.value,
            Err(Fault { cause, .. }) => {
                let unexpected = |problem| Problem { message: format!("it {cause}"), ..problem };
                return compare(&path, &json!({"fault": cause}))
                    .map(|()| false)
                    .map_err(unexpected);
            }
        };
        keep(question);
        match compare(&path, &actual) {
            Err(_) if bless => {
                fs::write(&path, format!("{actual:#}\n")).map_err(Error::io("write", &path))?;
                Ok(true)
            }
            result => result.map(|()| false),
        }
    }

    fn conformance<K: Kit>(&self, trials: Vec<Trial<K>>) -> Vec<Check> {
        let (mut answered, mut invalid, mut excessive) = (Vec::new(), None, None);
        for (name, mut question) in trials {
            match self.ask(&mut question) {
                Ok(_) => answered.push((name, question)),
                Err(fault) if is_excess(&fault) => {
                    _ = excessive.get_or_insert(blame(&name, &fault))
                }
                Err(fault) => _ = invalid.get_or_insert(blame(&name, &fault)),
            }
        }
        let mut checks = vec![
            Check::new("gives valid answers", invalid),
            Check::new("stays within the limits", excessive),
        ];
        if !answered.is_empty() {
            let repeats = Rule { name: "gives the same answer twice", check: repeats::<K> };
            let rules = [&repeats].into_iter().chain(K::RULES);
            checks.extend(rules.map(|rule| Check::new(rule.name, self.breach(rule, &answered))));
        }
        checks
    }

    fn breach<K>(&self, rule: &Rule<K>, trials: &[Trial<K>]) -> Option<Problem> {
        trials.iter().find_map(|(name, question)| {
            match (rule.check)(&question.input, &self.among_files(question)) {
                Ok(differences) if differences.is_empty() => None,
                Ok(differences) => Some(Problem { message: format!("on {name}"), differences }),
                Err(fault) => Some(blame(name, &fault)),
            }
        })
    }
}

/// A fresh instance cannot remember anything. What is left to catch is an answer that depends on
/// WASI's clock or random numbers, which mean nothing in a run.
fn repeats<K: Kit>(input: &K, subject: &Subject) -> Result<Vec<Difference>, Fault> {
    let reseeded = Subject { plugin: subject.plugin.with_seed(1), ..subject.clone() };
    Ok(differences(&input.ask(subject)?.value, &input.ask(&reseeded)?.value))
}

fn is_excess(fault: &Fault) -> bool {
    matches!(fault.cause, Cause::Loop | Cause::Timeout | Cause::Memory | Cause::Flood)
}

fn blame(trial: &str, fault: &Fault) -> Problem {
    let is_settings = matches!(fault.cause, Cause::Settings(_));
    let hint = if is_settings { "; add a case, or pass --settings" } else { "" };
    Problem { message: format!("on {trial}, it {}{hint}", fault.cause), differences: Vec::new() }
}

fn compare(path: &Path, actual: &Value) -> Result<(), Problem> {
    let problem = |what: &str, differences| {
        Err(Problem { message: format!("{} {what}", path.display()), differences })
    };
    if !path.exists() {
        return problem("is missing; --bless writes it", Vec::new());
    }
    let expected = Source::file(path)?.value;
    match differences(&expected, actual) {
        _ if expected == json!({}) => problem("expects nothing", Vec::new()),
        found if found.is_empty() => Ok(()),
        found => problem("differs from the answer", found),
    }
}

/// Each case's path, without the extensions. Any JSON file counts, so that a misnamed one fails.
fn list_cases(dir: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut cases = BTreeSet::new();
    for entry in fs::read_dir(dir).map_err(Error::io("list", dir))? {
        let file = entry.map_err(Error::io("list", dir))?.file_name();
        let file = file.to_string_lossy();
        let stem = |extension| file.strip_suffix(extension)?.strip_suffix('.');
        let name = [INPUT, EXPECTED, "json"].into_iter().find_map(stem);
        cases.extend(name.filter(|_| !file.starts_with('.')).map(|name| dir.join(name)));
    }
    Ok(cases)
}
