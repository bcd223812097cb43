//! What git says about a receipt's tree.

use std::path::Path;

use anyhow::Result;
use wave_engine::RunPlan;
use wave_workspace::{Change, Error, Repository, changes};

use super::{ChangedFile, Finding, Receipt, Verdict};
use crate::Repo;
use crate::memory::MEMORY_DIR;

/// How many of the paths that differ are named.
const NAMED: usize = 5;

/// Whether the commit that is checked out has the receipt's tree.
pub(super) fn at_head(repo: &Repo, receipt: &Receipt) -> Result<Finding> {
    let failed = |detail: String| Ok(Verdict::Failed.about("tree", detail));
    let Some(attested) = &receipt.tree else {
        return failed("the wave ran outside git, so the receipt attests no tree".into());
    };
    let repository = match Repository::open(repo.root()) {
        Err(error @ (Error::NoRepository(_) | Error::NoCommits(_))) => {
            return failed(error.to_string());
        }
        opened => opened?,
    };
    let (attested, head) = (attested.parse()?, repository.head()?.commit);
    let found = repository.tree_of(&head)?;
    // A shared checkout's tree has the submodules' files where a commit has only their ids, and
    // lacks the learnings.
    let without = if receipt.isolation == "shared" { &[MEMORY_DIR][..] } else { &[] };
    let as_snapshot = || repository.tree_with_submodules(&head, without);
    if found == attested || as_snapshot().is_ok_and(|it| it == attested) {
        return Ok(Verdict::Ok.about("tree", format!("HEAD has {attested}")));
    }
    // Another clone need not have the attested tree at all.
    let differing = repository.changes(&attested, &found).unwrap_or_default();
    // Each run rewrites the learnings, and no gate looks at them.
    let is_learning = |change: &Change| Path::new(&change.path).starts_with(MEMORY_DIR);
    if !differing.is_empty() && differing.iter().all(is_learning) {
        return Ok(Verdict::Ok.about("tree", format!("HEAD has {attested}, but for {MEMORY_DIR}")));
    }
    let names: Vec<_> = differing.iter().take(NAMED).map(|it| it.path.as_str()).collect();
    let difference = match differing.len().saturating_sub(NAMED) {
        _ if names.is_empty() => String::new(),
        0 => format!("; they differ in {}", names.join(", ")),
        more => format!("; they differ in {} and {more} more", names.join(", ")),
    };
    failed(format!("HEAD has {found}, and the receipt is for {attested}{difference}"))
}

/// What the wave changed. That is unknown if git has since pruned the tree that it started from.
pub(super) fn changed(repo: &Repo, base: Option<&str>, tree: Option<&str>) -> Option<Vec<Change>> {
    let (base, tree) = (base?.parse().ok()?, tree?.parse().ok()?);
    let warn = |error: &Error| tracing::warn!("the receipt lists no changed files: {error}");
    changes(repo.root(), &base, &tree).inspect_err(warn).ok()
}

/// The changes to what decides the checks: files that look like tests, or that a check names.
pub(super) fn tests_among(changes: &[Change], plan: &RunPlan) -> Vec<ChangedFile> {
    let checks = plan.wave.agents.iter().flat_map(|agent| &agent.checks).chain(&plan.wave.checks);
    let mut named = Vec::new();
    for check in checks {
        named.extend(inputs_of(&check.command));
        named.extend(check.tests.iter().flat_map(|it| [it.clone(), format!("{it}/")]));
    }
    // A command may have changed its folder first.
    let is_named = |path: &str| {
        let tails = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
        tails.chain([path]).any(|tail| named.iter().any(|it| wave_plan::covers(it, tail)))
    };
    let tests = changes.iter().filter(|it| looks_like_a_test(&it.path) || is_named(&it.path));
    let describe = |change: &Change| ChangedFile {
        path: change.path.clone(),
        status: format!("{:?}", change.status).to_lowercase(),
    };
    tests.map(describe).collect()
}

/// The words of a command that could be paths, and the files in which its task runners find tasks.
fn inputs_of(command: &str) -> Vec<String> {
    let mut words = shlex::split(command).unwrap_or_default();
    let pieces = command.split(|c: char| c.is_whitespace() || ";&|<>()'\"`=".contains(c));
    for piece in pieces.filter(|piece| !piece.is_empty()) {
        let tasks = match piece {
            "make" => Some("Makefile"),
            "just" => Some("justfile"),
            "npm" | "pnpm" | "yarn" | "bun" => Some("package.json"),
            _ => None,
        };
        words.extend(tasks.into_iter().chain([piece]).map(String::from));
    }
    words
}

/// Whether a whole word of the path marks it as a test, or as a test's data.
pub fn looks_like_a_test(path: &str) -> bool {
    const WORDS: [&str; 9] =
        ["test", "tests", "spec", "specs", "testdata", "fixtures", "snapshots", "conftest", "e2e"];
    path.split(|c: char| !c.is_alphanumeric()).any(|word| {
        WORDS.iter().any(|it| word.eq_ignore_ascii_case(it))
            || ["Test", "Tests", "Spec"].iter().any(|it| word.ends_with(it))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_known_by_whole_words_of_their_paths() {
        let tests = "tests/a.rs a/__tests__/b.js test_a.py a_test.go a.spec.ts src/FooTest.java conftest.py";
        for path in tests.split(' ') {
            assert!(looks_like_a_test(path), "{path}");
        }
        for path in ["src/latest.rs", "contest/a.py", "attestation.go", "inspect.js"] {
            assert!(!looks_like_a_test(path), "{path}");
        }
    }
}
