//! Whether each task was done.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use wave_engine::{Delivery, RunPlan, WaveState};
use wave_plan::{DocsTask, covers};
use wave_workspace::FileDiff;

use super::range::{Range, checkout};
use crate::Repo;

const MARKER: &str = "<!-- REVIEW: source needed -->";
/// How much of the session's changed lines is read.
const DIFF_LIMIT: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Status {
    Ok,
    Partial,
    Gap,
    Skipped,
}

/// How one task stands.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Finding {
    #[serde(flatten)]
    pub(crate) task: DocsTask,
    status: Status,
    /// For each file that changed, the review markers in its new lines.
    markers: BTreeMap<String, usize>,
    /// Why it was skipped.
    reason: Option<String>,
}

/// Checks `tasks` against all that has changed since `pin`. The plan and the state are those of
/// the session's last wave.
pub(crate) fn check(
    repo: &Repo,
    (plan, state): (&RunPlan, &WaveState),
    pin: Option<&str>,
    tasks: &[&DocsTask],
) -> Vec<Finding> {
    let changes = changes(repo, plan, state, pin);
    let judge = |&task: &&DocsTask| match &changes {
        Ok(changes) => Finding::of(task, changes),
        Err(error) => {
            let reason = Some(format!("{error:#}"));
            Finding { status: Status::Skipped, reason, ..Finding::of(task, &[]) }
        }
    };
    tasks.iter().map(judge).collect()
}

/// Work that is still on the wave's branch counts, and so does a fix in the checkout.
fn changes(
    repo: &Repo,
    plan: &RunPlan,
    state: &WaveState,
    pin: Option<&str>,
) -> Result<Vec<FileDiff>> {
    let left = match &state.seal.delivery {
        Some(Delivery::LeftOnBranch { branch, .. }) => {
            wave_workspace::Repository::open(repo.root())?.branch(branch)?
        }
        _ => None,
    };
    let range = Range::resolve(repo, pin, left)?;
    let (git, from) = (&range.git, range.tree(plan, &range.fork)?);
    let mut changes = Vec::new();
    if !git.is_ancestor(&range.end, &git.head()?.commit)? {
        changes = git.diff(&from, &range.tree(plan, &range.end)?, DIFF_LIMIT)?;
    }
    changes.extend(git.diff(&from, &checkout(repo, plan)?, DIFF_LIMIT)?);
    Ok(changes)
}

impl Finding {
    fn of(task: &DocsTask, changes: &[FileDiff]) -> Self {
        let files =
            changes.iter().filter(|it| covers(&task.target, &it.path) && is_substantive(it));
        let count =
            |file: &FileDiff| file.added.iter().map(|(_, line)| line.matches(MARKER).count()).sum();
        let markers: BTreeMap<_, usize> = files.map(|it| (it.path.clone(), count(it))).collect();
        let status = match markers.values().max() {
            None => Status::Gap,
            Some(0) => Status::Ok,
            Some(_) => Status::Partial,
        };
        Self { task: task.clone(), status, markers, reason: None }
    }

    pub(crate) fn is_ok(&self) -> bool {
        self.status == Status::Ok
    }

    pub(crate) fn is_gap(&self) -> bool {
        self.status == Status::Gap
    }

    /// A line that counts each status.
    pub(crate) fn summary(findings: &[Self]) -> String {
        let counts = [Status::Ok, Status::Partial, Status::Gap, Status::Skipped].map(|status| {
            format!("{} {status}", findings.iter().filter(|it| it.status == status).count())
        });
        format!("Documentation: {}", counts.join(", "))
    }
}

fn is_substantive(file: &FileDiff) -> bool {
    fn ink(lines: &[(u32, String)]) -> impl Iterator<Item = char> {
        lines.iter().flat_map(|(_, line)| line.chars()).filter(|c| !c.is_whitespace())
    }
    file.binary
        || file.truncated
        || file.old_path.is_some()
        || ink(&file.added).ne(ink(&file.removed))
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}): {}", self.task.target, self.task.audience, self.status)?;
        if self.is_gap() {
            f.write_str(", since no file that it names has changed, whitespace aside")?;
            if !self.task.target.contains(['.', '*']) && !self.task.target.ends_with('/') {
                f.write_str(" (a folder ends in `/`)")?;
            }
        }
        if let Some(reason) = &self.reason {
            write!(f, ", since {reason}")?;
        }
        let mut marked = self.markers.iter().filter(|(_, count)| **count > 0);
        marked.try_for_each(|(file, count)| write!(f, "; {count} review marker(s) in {file}"))
    }
}

#[cfg(test)]
mod tests {
    use wave_plan::Audience;

    use super::*;

    fn edit(path: &str, removed: &str, added: &str) -> FileDiff {
        let lines = |text: &str| (1..).zip(text.lines().map(String::from)).collect();
        FileDiff {
            path: path.into(),
            old_path: None,
            status: wave_workspace::Status::Modified,
            binary: false,
            added: lines(added),
            removed: lines(removed),
            truncated: false,
        }
    }

    #[test]
    fn a_task_is_judged_by_the_changed_lines_of_its_files() {
        let task = DocsTask {
            audience: Audience::User,
            target: "docs/*.md".into(),
            rationale: "r".into(),
        };
        let twice = format!("a {MARKER}\nb {MARKER}");
        let gap = "gap, since no file that it names has changed, whitespace aside";
        for (changes, expected) in [
            (vec![], gap),
            (vec![edit("README.md", "", "new")], gap),
            (vec![edit("docs/a.md", "one two", "one\n\t two \n")], gap),
            (vec![edit("docs/a.md", MARKER, &format!(" {MARKER}"))], gap),
            (vec![edit("docs/a.md", "one", "two")], "ok"),
            (vec![edit("docs/a.md", "one", "")], "ok"),
            (vec![edit("docs/a.md", MARKER, "<!-- source: diff -->")], "ok"),
            (vec![FileDiff { binary: true, ..edit("docs/a.md", "", "") }], "ok"),
            (vec![edit("docs/a.md", "", "new"), edit("README.md", "", MARKER)], "ok"),
            (
                vec![
                    edit("docs/a.md", "", &twice),
                    edit("docs/b.md", "", "new"),
                    edit("docs/c.md", "", MARKER),
                ],
                "partial; 2 review marker(s) in docs/a.md; 1 review marker(s) in docs/c.md",
            ),
        ] {
            assert_eq!(
                Finding::of(&task, &changes).to_string(),
                format!("docs/*.md (user): {expected}")
            );
        }
    }
}
