use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use wave_toolkit::{Check, Difference, Subject, Suite};

use super::Target;
use crate::Exit;
use crate::terminal::{BAD, FAINT, GOOD, harmless, print_json, stdout};

/// How many of one check's differences are printed.
const SHOWN: usize = 10;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    target: Target,
    /// A folder of CASE.input.json and CASE.expected.json [default: cases/ beside the component]
    #[arg(long, value_name = "DIR")]
    cases: Option<PathBuf>,
    /// Settings for the conformance checks: a JSON object or a file [default: the first case's]
    #[arg(long, value_name = "JSON")]
    settings: Option<String>,
    /// Write each answer to its expected file, where that is missing or differs
    #[arg(long)]
    bless: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(Args { target, cases, settings, bless, json }: Args) -> Result<Exit> {
    let beside = target.component.with_file_name("cases");
    let cases = cases.or((target.component.is_file() && beside.is_dir()).then_some(beside));
    let settings = settings.as_deref().map(wave_toolkit::parse_settings).transpose()?;
    let suite = Suite { cases, settings, bless };
    let checks = Subject::new(target.compile()?, None).test(&suite)?;
    let failed = checks.iter().filter(|check| check.problem.is_some()).count();
    if json {
        print_json(&json!({"ok": failed == 0, "checks": checks}))?;
    } else {
        let mut out = stdout();
        checks.iter().try_for_each(|check| show(&mut out, check))?;
        let note = if suite.cases.is_none() { "; it has no cases/ of its own" } else { "" };
        writeln!(out, "\n{} passed, {failed} failed{note}", checks.len() - failed)?;
    }
    Ok(if failed == 0 { Exit::Success } else { Exit::Failure })
}

fn show(out: &mut impl Write, check: &Check) -> std::io::Result<()> {
    let name = harmless(&check.name);
    let Some(problem) = &check.problem else {
        let note = if check.blessed { " (blessed)" } else { "" };
        return writeln!(out, "{GOOD}ok{GOOD:#}    {name}{note}");
    };
    writeln!(out, "{BAD}FAIL{BAD:#}  {name}\n      {}", harmless(&problem.message))?;
    for Difference { path, expected, actual } in problem.differences.iter().take(SHOWN) {
        let path = if path.is_empty() { "the whole answer" } else { path };
        writeln!(out, "      {FAINT}{}{FAINT:#}", harmless(path))?;
        for (style, sign, value) in [(BAD, '-', expected), (GOOD, '+', actual)] {
            let text = value.as_ref().map_or("(nothing)".into(), ToString::to_string);
            writeln!(out, "      {style}{sign} {}{style:#}", harmless(&text))?;
        }
    }
    match problem.differences.len().saturating_sub(SHOWN) {
        0 => Ok(()),
        more => writeln!(out, "      and {more} more, which --json lists"),
    }
}
