//! The harness for SWE-bench Pro.
//!
//! A [`Harness`] has three steps, which share nothing but a working folder: [`Harness::prepare`]
//! checks out a [`Row`]'s repository, [`Harness::solve`] has a [`Team`] work on it through
//! `wave launch`, and [`Harness::verify`] gives the patch to the official [`Verifier`]. They are
//! apart so that only the second is on an arm's clock.

mod checkout;
mod row;
mod solve;
mod team;
mod verify;
mod wave_file;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
pub use checkout::Checkout;
pub use row::{DATASET_URL, Row};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
pub use team::Team;
pub use verify::Verifier;

use super::supervise::{Launch, Supervisor};
use super::{Arm, Category, Finished, Interrupted, Outcome, files};
use crate::report::save_json;

/// All that we add to a repository is here, in `.wave` or in its config, so that no file of the
/// repository's own has to be kept out of the patch.
const PLAN_DIR: &str = ".wave-bench";
const OURS: [&str; 3] = [PLAN_DIR, ".wave", wave_plan::CONFIG_FILE];
const TASK_FILE: &str = "task.json";
const GIT_LIMIT: Duration = Duration::from_mins(20);

/// Works on one task in one folder.
pub struct Harness {
    /// The workspace, which paths in outcomes start from.
    root: PathBuf,
    folder: PathBuf,
    wave: PathBuf,
    supervisor: Supervisor,
}

/// What [`Harness::prepare`] leaves for the other steps.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Prepared {
    row: Row,
    /// The files that the row's setup put in place. Hidden tests are not named.
    test_files: Vec<String>,
}

impl Harness {
    /// The harness for `folder`, which starts at the workspace `root`. `wave` is our own binary.
    pub fn at(root: &Path, folder: &Path, wave: &Path) -> Result<Self> {
        let supervisor = Supervisor::new(wave)?;
        Ok(Self { root: root.into(), folder: root.join(folder), wave: wave.into(), supervisor })
    }

    /// The name of a folder of its own for one run.
    pub fn new_folder(row: &Row, arm: Arm) -> String {
        format!("{}-{arm}-{:08x}", files::slug(&row.instance_id, 160), fastrand::u32(..))
    }

    /// All three steps. The outcome, with the task's names added, is also saved.
    pub fn run(
        &self,
        row: &Row,
        checkout: &Checkout,
        team: &Team,
        verifier: &Verifier,
    ) -> Result<Value> {
        verifier.require(&self.root)?;
        // It holds a whole repository, which must not show in the workspace's own.
        files::write(&self.folder.join(".gitignore"), "*\n")?;
        self.prepare(row, checkout)?;
        let work = self.solve(team)?;
        let outcome = match work.review_category {
            Some(ref category) if category.is_fault() => bail!(work.detail.unwrap_or_default()),
            Some(Category::Timeout) => work,
            _ => work.judged_by(self.verify(team.arm, verifier)?),
        };
        let mut object = json!(outcome);
        object["generatedAt"] = json!(wave_runtime::now());
        object["instanceId"] = json!(row.instance_id);
        object["repo"] = json!(row.repo);
        object["arm"] = json!(team.arm);
        save_json(&self.folder.join("artifacts"), &format!("{}.result.json", team.arm), &object)?;
        Ok(object)
    }

    fn repo(&self) -> PathBuf {
        self.folder.join("repo")
    }

    fn prepared(&self) -> Result<Prepared> {
        let path = self.folder.join(TASK_FILE);
        let read = || -> Result<_> { Ok(serde_json::from_slice(&fs::read(&path)?)?) };
        read().with_context(|| format!("cannot read {}; run `prepare` first", path.display()))
    }

    fn shown(&self, path: &Path) -> Option<String> {
        Some(files::shown(&self.root, path))
    }

    fn logs(&self, step: &str) -> PathBuf {
        self.folder.join("steps").join(step)
    }

    /// Runs a program, whose logs replace those of the last step of that name.
    fn step(&self, name: &str, launch: &Launch<'_>) -> Result<Finished> {
        self.supervisor.discard(&self.logs(name))?;
        self.supervisor.run(&self.logs(name), launch)
    }

    /// Runs git in the repository, and returns what it printed.
    fn git(&self, args: &[&str]) -> Result<String> {
        self.git_with(&[], args)
    }

    fn git_with(&self, env: &[(&str, &str)], args: &[&str]) -> Result<String> {
        // The user's own hooks and ignore rules must not shape a task or its patch.
        let git = ["git", "-c", "core.hooksPath=/dev/null", "-c", "core.excludesFile=/dev/null"];
        let argv = [&git, args].concat();
        let env = [env, &[("GIT_TERMINAL_PROMPT", "0")]].concat();
        let launch = Launch { argv: &argv, cwd: &self.repo(), env: &env, limit: GIT_LIMIT };
        let git = self.step("git", &launch)?;
        match git.fault() {
            Some(fault) => bail!("git {} failed: {fault}", args[0]),
            None => Ok(git.stdout),
        }
    }
}

/// An outcome for an error of the harness's own, which must never be taken for a wrong patch.
/// An interruption stays an error.
pub fn broken(error: anyhow::Error) -> Result<Outcome> {
    if error.is::<Interrupted>() {
        return Err(error);
    }
    Ok(Outcome::failed(Category::SetupHarness, format!("{error:#}")))
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// A program that is named by a path from `root`, or left to be found on `PATH`.
fn program(root: &Path, name: &str) -> String {
    if name.contains('/') { text(&root.join(name)) } else { name.into() }
}
