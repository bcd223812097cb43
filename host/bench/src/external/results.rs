//! What a run has found so far, in the shape of `results.json`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use wave_engine::Time;

use super::failure_review::FailureReview;
use super::{
    Adapter, Arm, ArmTemplate, Category, Disposition, Experiment, Judgement, Manifest, Rate,
    Settings, Stage, Summary, Tokens, Trial, Validity, Verification, html, markdown,
};
use crate::report::{save, save_json};
use crate::stats::Figure;

const REVIEW: &str = "failure-review.md";
const REVIEW_JSON: &str = "failure-review.json";

/// A run's results.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Results {
    pub generated_at: Time,
    pub dry_run: bool,
    pub mode: &'static str,
    pub selected_arms: Vec<Arm>,
    pub pending: usize,
    pub comparison_ready: bool,
    pub comparison_mode: &'static str,
    pub comparison_blockers: Vec<String>,
    pub config_hash: String,
    pub attestation: Value,
    pub adapter: Adapter,
    pub manifest: Manifest,
    pub arm_templates: BTreeMap<Arm, ArmTemplate>,
    pub failure_review_path: String,
    pub failure_review_json_path: String,
    pub run_config: Value,
    pub tasks: Vec<TaskResult>,
    pub summary: Summary,
    pub output_dir: String,
}

/// The result of one task and arm.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct TaskResult {
    pub benchmark_id: String,
    pub benchmark_title: String,
    pub split: Option<String>,
    pub task_number: usize,
    pub task_id: String,
    pub repo: Option<String>,
    pub repo_language: Option<String>,
    pub complexity_level: Option<String>,
    pub protocol: Option<String>,
    pub team_size: Option<u32>,
    pub arm: Arm,
    pub arm_template: String,
    #[serde(flatten)]
    pub settings: Settings,
    pub success: bool,
    pub claimed_success: bool,
    pub verification: Verification,
    pub scored: bool,
    pub wall_clock_ms: u64,
    pub total_cost_usd: Option<Figure>,
    pub token_usage: Option<Tokens>,
    pub partial_correctness: Option<Figure>,
    pub communication_density: Option<Figure>,
    #[serde(flatten)]
    pub paths: Paths,
    pub command: Option<String>,
    pub command_exit_code: Option<i32>,
    pub review_category: Category,
    pub review_disposition: Disposition,
    pub review_validity: Validity,
    pub detail: String,
}

/// Where a trial's evidence is.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Paths {
    pub trial_dir: Option<String>,
    pub verification_artifact_path: Option<String>,
    pub patch_path: Option<String>,
    pub trace_path: Option<String>,
    pub summary_path: Option<String>,
    pub verification_stdout_path: Option<String>,
    pub verification_stderr_path: Option<String>,
    pub verification_output_dir: Option<String>,
}

impl Results {
    /// `judged` has an entry for each of the `trials`.
    pub(super) fn of(
        experiment: &Experiment,
        trials: &[Trial<'_>],
        judged: &[Option<Judgement>],
    ) -> Self {
        let comparison_blockers = comparison_blockers(experiment, judged);
        let is_ready = comparison_blockers.is_empty();
        let tasks = trials.iter().zip(judged).filter_map(|(trial, judgement)| {
            Some(TaskResult::of(experiment, trial, judgement.clone()?, is_ready))
        });
        let tasks: Vec<_> = tasks.collect();
        let Experiment { dry_run, output_dir, .. } = experiment;
        Self {
            generated_at: wave_runtime::now(),
            dry_run: *dry_run,
            mode: if *dry_run { "plan" } else { "execution" },
            selected_arms: experiment.arms.clone(),
            pending: trials.len() - tasks.len(),
            comparison_ready: is_ready,
            comparison_mode: if is_ready { "pairwise-comparison" } else { "review-only" },
            comparison_blockers,
            config_hash: experiment.config_hash.clone(),
            attestation: experiment.attestation.clone(),
            adapter: experiment.adapter.clone(),
            manifest: experiment.manifest.clone(),
            arm_templates: experiment.templates.clone(),
            failure_review_path: format!("{output_dir}/{REVIEW}"),
            failure_review_json_path: format!("{output_dir}/{REVIEW_JSON}"),
            run_config: run_config(experiment),
            summary: Summary::of(experiment, &tasks, is_ready),
            tasks,
            output_dir: output_dir.clone(),
        }
    }

    /// The arm that a gate looks at, with its success rate: the whole wave, if that ran.
    pub fn score(&self) -> Option<(Arm, Figure)> {
        let (arm, summary) = self.summary.overall.last_key_value()?;
        Some((*arm, summary.rate.success_rate))
    }

    /// The findings, in a few lines for a terminal.
    pub fn digest(&self) -> Vec<String> {
        let arms = self.summary.overall.iter().map(|(arm, summary)| {
            let Rate { tasks, solved, success_rate } = summary.rate;
            let tokens = markdown::tokens(summary.token_usage_totals.as_ref());
            let unscored = match tasks - summary.scored {
                0 => String::new(),
                count => format!(", {count} not scored"),
            };
            format!("{arm}: solved {solved}/{tasks} ({success_rate}%){unscored}, tokens: {tokens}")
        });
        let difference = self.summary.comparison.map(|it| markdown::difference(Some(it)));
        arms.chain(difference).chain([markdown::standing(&self.comparison_blockers)]).collect()
    }

    /// The settings that were given, as `modelId` and so on.
    pub(super) fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        let entries = self.run_config.as_object().into_iter().flatten();
        entries.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
    }

    pub(super) fn save(&self, folder: &Path) -> Result<()> {
        let review = FailureReview::of(self);
        save_json(folder, "results.json", self)?;
        save(folder, "results.md", &markdown::results(self))?;
        save(folder, "results.html", &html::results(self))?;
        save_json(folder, REVIEW_JSON, &review)?;
        save(folder, REVIEW, &markdown::failure_review(&review))
    }
}

impl TaskResult {
    fn of(
        experiment: &Experiment,
        trial: &Trial<'_>,
        judgement: Judgement,
        is_ready: bool,
    ) -> Self {
        let (task, template) = (trial.task.clone(), &experiment.templates[&trial.arm]);
        let (scored, review_validity) = (judgement.is_scored(), judgement.validity(is_ready));
        let Judgement { category, verification, claimed, exit_code, outcome } = judgement;
        Self {
            benchmark_id: experiment.adapter.id.clone(),
            benchmark_title: experiment.adapter.title.clone(),
            split: trial.split(),
            task_number: trial.number,
            task_id: task.task_id,
            repo: task.repo,
            repo_language: task.repo_language,
            complexity_level: task.complexity_level,
            protocol: task.protocol,
            team_size: task.team_size,
            arm: trial.arm,
            arm_template: template.path.clone(),
            settings: experiment.settings.clone(),
            success: category == Category::Solved,
            claimed_success: claimed,
            verification,
            scored,
            wall_clock_ms: outcome.wall_clock_ms.unwrap_or_default().round() as u64,
            total_cost_usd: outcome.total_cost_usd.map(Figure),
            token_usage: outcome.token_usage,
            partial_correctness: outcome.partial_correctness.map(Figure),
            communication_density: outcome.communication_density.map(Figure),
            paths: Paths {
                trial_dir: trial.logs(),
                verification_artifact_path: outcome.artifact_path,
                patch_path: outcome.patch_path,
                trace_path: outcome.trace_path.filter(|_| template.traces_required),
                summary_path: outcome.summary_path,
                verification_stdout_path: outcome.verification_stdout_path,
                verification_stderr_path: outcome.verification_stderr_path,
                verification_output_dir: outcome.verification_output_dir,
            },
            command: trial.command(Stage::Solve).filter(|_| verification != Verification::Canned),
            command_exit_code: exit_code,
            review_disposition: category.disposition(),
            review_category: category,
            review_validity,
            detail: outcome.detail.unwrap_or_default(),
        }
    }

    /// The task's id, and its team size if it has one.
    pub(super) fn label(&self) -> String {
        let size = self.team_size.map(|size| format!(" (team of {size})"));
        format!("{}{}", self.task_id, size.unwrap_or_default())
    }
}

fn run_config(experiment: &Experiment) -> Value {
    let mut config = json!({ "benchmarkId": experiment.adapter.id });
    for (name, value) in json!(experiment.settings).as_object().into_iter().flatten() {
        config[name] = if value.is_number() { value.to_string().into() } else { value.clone() };
    }
    config
}

/// Why the run is no valid comparison of the two arms. Only a verified run of a whole manifest is.
fn comparison_blockers(experiment: &Experiment, judged: &[Option<Judgement>]) -> Vec<String> {
    let manifest = &experiment.manifest;
    let is_whole = manifest.tasks.iter().all(|task| experiment.selects(&task.task_id));
    let facts = [
        (experiment.dry_run, "it is a dry run"),
        (experiment.arms != Arm::BOTH, "only one arm is selected"),
        (manifest.review_only, "the manifest is for review only"),
        (!is_whole, "only part of the manifest is selected"),
        (!experiment.has_verifier(), "there is no verify command"),
    ];
    let count = |is: fn(&Judgement) -> bool| judged.iter().flatten().filter(|it| is(it)).count();
    let counts = [
        (count(|it| it.verification == Verification::Canned), "have canned outcomes"),
        (count(|it| it.category.is_fault()), "failed in the harness or the verifier"),
        (judged.iter().filter(|it| it.is_none()).count(), "have not finished"),
    ];
    let facts = facts.into_iter().filter(|(holds, _)| *holds).map(|(_, fact)| fact.to_owned());
    let counts = counts.into_iter().filter(|(count, _)| *count > 0);
    facts.chain(counts.map(|(n, what)| format!("{n} of {} trials {what}", judged.len()))).collect()
}
