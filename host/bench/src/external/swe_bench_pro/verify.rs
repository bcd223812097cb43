//! Takes the patch out of the repository, and asks the official script about it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::{Harness, OURS, Row, program, text};
use crate::external::supervise::{Launch, STDERR, STDOUT};
use crate::external::{Arm, Category, Outcome, files};

const SCRIPT: &str = "swe_bench_pro_eval.py";
const RESULTS: &str = "eval_results.json";
const LIMIT: Duration = Duration::from_hours(1);

/// How the lines begin that the script prints when it records `false` without having run a test.
const EXCUSES: [(&str, Category); 3] = [
    ("Failed to pull or find image locally", Category::VerifierImage),
    ("Error in eval_with_docker", Category::VerifierImage),
    ("Error loading scripts", Category::SetupHarness),
];

/// A checkout of `scaleapi/SWE-bench_Pro-os`, and the Python that has its requirements.
#[derive(Clone, Debug)]
pub struct Verifier {
    /// The checkout.
    pub root: PathBuf,
    /// The interpreter: a path, or a name on `PATH`.
    pub python: String,
}

impl Verifier {
    /// Fails unless it is installed. Its paths start at the workspace `root`.
    pub fn require(&self, root: &Path) -> Result<()> {
        let checkout = root.join(&self.root);
        ensure!(
            checkout.join(SCRIPT).is_file(),
            "{} has no {SCRIPT}; clone scaleapi/SWE-bench_Pro-os there, or use --swe-bench-root",
            checkout.display()
        );
        let python = program(root, &self.python);
        let absent = || format!("cannot run {python}; install it, or use --python-bin");
        which::which(&python).map(drop).with_context(absent)
    }
}

impl Harness {
    /// Saves the arm's patch, and has it judged. An error means that there is no verdict.
    pub fn verify(&self, arm: Arm, verifier: &Verifier) -> Result<Outcome> {
        let row = self.prepared()?.row;
        let path = self.folder.join(format!("artifacts/{arm}.patch.diff"));
        let patch = self.extract(&row.base_commit, &path).context("patch extraction failed")?;
        let verdict = if patch.is_empty() {
            Outcome::failed(Category::IncorrectPatch, "the patch is empty")
        } else {
            self.ask(verifier, &row, arm, &patch)?
        };
        Ok(Outcome { patch_path: self.shown(&path), ..verdict })
    }

    /// The verifier applies the patch to the base commit, so it is taken against that, whatever the
    /// agents have committed. An index of our own is safe from what they left in theirs.
    fn extract(&self, base: &str, patch: &Path) -> Result<String> {
        files::write(patch, "")?;
        let index = text(&self.folder.join("patch.index"));
        let git = |args: &[&str]| self.git_with(&[("GIT_INDEX_FILE", &index)], args);
        git(&["read-tree", base])?;
        git(&["add", "--all"])?;
        let output = format!("--output={}", patch.display());
        let ours = OURS.map(|path| format!(":(exclude){path}"));
        let diff = ["diff-index", "--cached", "--patch", "--binary", &output, base, "--"];
        git(&[&diff[..], &ours.each_ref().map(String::as_str)].concat())?;
        Ok(String::from_utf8_lossy(&fs::read(patch)?).into_owned())
    }

    fn ask(&self, verifier: &Verifier, row: &Row, arm: Arm, patch: &str) -> Result<Outcome> {
        verifier.require(&self.root)?;
        let (checkout, eval) = (self.root.join(&verifier.root), self.folder.join("eval"));
        let [sample, patches, output] =
            ["raw-sample.jsonl", "patches.json", "output"].map(|name| eval.join(name));
        // The script would take up an earlier verdict.
        files::remove(&eval)?;
        files::write(&sample, format!("{}\n", json!(row)))?;
        let entry = json!({ "instance_id": row.instance_id, "patch": patch, "prefix": arm });
        files::write(&patches, json!([entry]).to_string())?;
        fs::create_dir(&output)?;

        let argv = [
            &program(&self.root, &verifier.python),
            SCRIPT,
            &format!("--raw_sample_path={}", sample.display()),
            &format!("--patch_path={}", patches.display()),
            &format!("--output_dir={}", output.display()),
            &format!("--scripts_dir={}", checkout.join("run_scripts").display()),
            "--num_workers=1",
            "--dockerhub_username=jefzda",
            "--use_local_docker",
        ];
        // The script opens its files in the default encoding.
        let env = [("PYTHONUTF8", "1")];
        let script = self
            .step("verifier", &Launch { argv: &argv, cwd: &checkout, env: &env, limit: LIMIT })?;
        Ok(Outcome {
            artifact_path: self.shown(&output.join(RESULTS)),
            verification_output_dir: self.shown(&output),
            verification_stdout_path: self.shown(&self.logs("verifier").join(STDOUT)),
            verification_stderr_path: self.shown(&self.logs("verifier").join(STDERR)),
            ..verdict(&output, &row.instance_id, &script.stdout).with_context(|| {
                format!("{SCRIPT} ended with {}", script.fault().unwrap_or("exit code 0".into()))
            })?
        })
    }
}

fn verdict(output: &Path, id: &str, stdout: &str) -> Result<Outcome> {
    let entry = |name: &str| {
        let mut file: Value = serde_json::from_slice(&fs::read(output.join(name)).ok()?).ok()?;
        file.get_mut(id).map(Value::take)
    };
    if let Some(Value::String(cause)) = entry("infra_errors.json") {
        return Ok(Outcome::failed(Category::VerifierImage, cause));
    }
    let crash = format!("Evaluation for {id} generated an exception");
    let excuse = EXCUSES.into_iter().chain([(crash.as_str(), Category::SetupHarness)]).find_map(
        |(start, category)| Some((category, stdout.lines().find(|line| line.starts_with(start))?)),
    );
    Ok(match (entry(RESULTS), excuse) {
        (Some(Value::Bool(true)), _) => Outcome {
            success: Some(true),
            review_category: Some(Category::Solved),
            detail: Some("every required test passed".into()),
            ..Outcome::default()
        },
        (_, Some((category, line))) => Outcome::failed(category, line),
        (Some(Value::Bool(false)), None) => {
            Outcome::failed(Category::IncorrectPatch, "a required test did not pass")
        }
        _ => bail!("{RESULTS} has no verdict on {id}"),
    })
}
