//! Totals for each arm, and the difference between the two.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;

use super::{Arm, Experiment, TaskResult, Tokens};
use crate::stats::{Estimate, Figure, Interval, mean};

/// Rates for each arm, under each value of some property of the tasks.
type Breakdown = BTreeMap<String, BTreeMap<Arm, Rate>>;

/// A run's figures.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Summary {
    pub benchmark_id: String,
    pub benchmark_title: String,
    pub dataset_version: Option<String>,
    pub verification_harness: Option<String>,
    pub overall: BTreeMap<Arm, ArmSummary>,
    pub comparison: Option<Comparison>,
    pub breakdown_by_level: Breakdown,
    pub breakdown_by_team_size: Breakdown,
}

/// How many tasks were solved.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rate {
    /// All that have a result, whatever it is.
    pub tasks: usize,
    /// Those that the verifier passed.
    pub solved: usize,
    /// The percentage, or 0 of no tasks.
    pub success_rate: Figure,
}

/// One arm's figures.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct ArmSummary {
    #[serde(flatten)]
    pub rate: Rate,
    pub scored: usize,
    pub confidence_interval: Option<Interval>,
    pub total_cost_usd: Option<Figure>,
    pub total_wall_clock_ms: u64,
    pub token_usage_totals: Option<Tokens>,
    pub review_buckets: BTreeMap<String, usize>,
    pub review_dispositions: BTreeMap<String, usize>,
    pub cost_per_solved_task: Option<Figure>,
    pub wall_clock_per_solved_task_ms: Option<u64>,
}

/// The whole wave's success rate minus the single agent's, over the tasks that both were scored on.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    /// How many such tasks there are.
    pub n: usize,
    /// The difference, in points.
    pub mean_delta: Figure,
    /// Its paired bootstrap interval.
    pub confidence_interval: Interval,
    /// The tasks on which the wave did better.
    pub wins: usize,
    /// The tasks on which the single agent did.
    pub losses: usize,
    /// Whether the wave is ahead by more than chance would explain, in a valid comparison.
    pub statistically_confident: bool,
}

impl Summary {
    pub(super) fn of(experiment: &Experiment, tasks: &[TaskResult], is_valid: bool) -> Self {
        // Picked tasks, or those that happen to have finished, can show anything.
        let comparison = Comparison::of(&scored_pairs(tasks)).map(|it| Comparison {
            statistically_confident: it.statistically_confident && is_valid,
            ..it
        });
        let overall = |&arm: &Arm| (arm, ArmSummary::of(&of_arm(tasks, arm)));
        Self {
            benchmark_id: experiment.adapter.id.clone(),
            benchmark_title: experiment.adapter.title.clone(),
            dataset_version: experiment.settings.dataset_version.clone(),
            verification_harness: experiment.settings.verification_harness.clone(),
            overall: experiment.arms.iter().map(overall).collect(),
            comparison,
            breakdown_by_level: breakdown(tasks, |task| task.complexity_level.clone()),
            breakdown_by_team_size: breakdown(tasks, |task| Some(task.team_size?.to_string())),
        }
    }
}

impl Rate {
    fn of(tasks: &[&TaskResult]) -> Self {
        let solved = tasks.iter().filter(|task| task.success).count();
        Self {
            tasks: tasks.len(),
            solved,
            success_rate: Figure::percent(solved, tasks.len().max(1)),
        }
    }
}

impl ArmSummary {
    fn of(tasks: &[&TaskResult]) -> Self {
        let rate = Rate::of(tasks);
        let scores: Vec<_> = tasks.iter().map(|task| points(task.success)).collect();
        let costs = tasks.iter().map(|task| Some(task.total_cost_usd?.0));
        let cost = costs.sum::<Option<f64>>().filter(|_| !tasks.is_empty());
        let dollars = |cost: f64| Figure((cost * 1e4).round() / 1e4);
        let time = tasks.iter().map(|task| task.wall_clock_ms).fold(0, u64::saturating_add);
        Self {
            rate,
            scored: tasks.iter().filter(|task| task.scored).count(),
            confidence_interval: Estimate::of(&scores, "success").map(|it| it.interval),
            total_cost_usd: cost.map(dollars),
            total_wall_clock_ms: time,
            token_usage_totals: token_totals(tasks),
            review_buckets: tally(tasks, |task| task.review_category.to_string()),
            review_dispositions: tally(tasks, |task| task.review_disposition.to_string()),
            cost_per_solved_task: cost
                .filter(|_| rate.solved > 0)
                .map(|cost| dollars(cost / rate.solved as f64)),
            wall_clock_per_solved_task_ms: time.checked_div(rate.solved as u64),
        }
    }
}

impl Comparison {
    /// From the single agent's and the wave's points on each task, if there is any.
    pub fn of(pairs: &[(f64, f64)]) -> Option<Self> {
        let Estimate { mean, interval, n } =
            Estimate::paired(pairs.iter().copied(), "overall:full-wave")?;
        let wins = pairs.iter().filter(|(single, wave)| wave > single).count();
        let losses = pairs.iter().filter(|(single, wave)| wave < single).count();
        Some(Self {
            n,
            mean_delta: mean,
            confidence_interval: interval,
            wins,
            losses,
            // Resampling two wins out of two gives an interval of no width, hence the exact test.
            statistically_confident: interval.low.0 > 0.0 && sign_test(wins, losses) <= 0.025,
        })
    }
}

/// The chance of so few losses, if wins and losses were equally likely.
fn sign_test(wins: usize, losses: usize) -> f64 {
    let tosses = (wins + losses) as f64;
    // In logarithms, since 2 to the power of a large benchmark's size is no f64.
    let mut log_chance = -tosses * 2_f64.ln();
    let chances = (0..=losses).map(|k| {
        let chance = log_chance.exp();
        log_chance += ((tosses - k as f64) / (k as f64 + 1.0)).ln();
        chance
    });
    chances.sum()
}

pub(super) fn of_arm(tasks: &[TaskResult], arm: Arm) -> Vec<&TaskResult> {
    tasks.iter().filter(|task| task.arm == arm).collect()
}

fn points(is_solved: bool) -> f64 {
    if is_solved { 100.0 } else { 0.0 }
}

/// A task that is repeated for each team size or protocol is still one task, with its mean points.
fn scored_pairs(tasks: &[TaskResult]) -> Vec<(f64, f64)> {
    let mut by_task: IndexMap<_, Vec<_>> = IndexMap::new();
    for arms in tasks.chunk_by(|a, b| a.task_number == b.task_number) {
        if let [single, wave] = arms
            && single.scored
            && wave.scored
        {
            let pair = [points(single.success), points(wave.success)];
            by_task.entry(&single.task_id).or_default().push(pair);
        }
    }
    let mean_of = |runs: &[[f64; 2]], arm: usize| mean(runs.iter().map(|pair| pair[arm]));
    by_task.values().map(|runs| (mean_of(runs, 0), mean_of(runs, 1))).collect()
}

fn breakdown(tasks: &[TaskResult], key: fn(&TaskResult) -> Option<String>) -> Breakdown {
    let mut groups: BTreeMap<(String, Arm), Vec<_>> = BTreeMap::new();
    for (key, task) in tasks.iter().filter_map(|task| Some((key(task)?, task))) {
        groups.entry((key, task.arm)).or_default().push(task);
    }
    let mut rates = Breakdown::new();
    for ((key, arm), tasks) in groups {
        rates.entry(key).or_default().insert(arm, Rate::of(&tasks));
    }
    rates
}

fn tally(tasks: &[&TaskResult], key: fn(&TaskResult) -> String) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for task in tasks {
        *counts.entry(key(task)).or_default() += 1;
    }
    counts
}

fn token_totals(tasks: &[&TaskResult]) -> Option<Tokens> {
    let mut totals = Tokens::new();
    for (name, count) in tasks.iter().flat_map(|task| &task.token_usage).flatten() {
        let total = totals.entry(name.clone()).or_default();
        *total = total.saturating_add(*count);
    }
    (!totals.is_empty()).then_some(totals)
}
