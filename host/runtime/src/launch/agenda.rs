//! Which waves a launch runs, and to which plans.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use wave_engine::{RunPlan, WaveState};
use wave_plan::{Options, Plan};
use wave_store::Store;
use wave_supervisor::JobState;

use super::{Order, Progress, Reporter, list};
use crate::{files, now};

/// The waves to run, in order.
#[derive(Default)]
pub(super) struct Agenda {
    pub(super) plans: Vec<RunPlan>,
    /// The lane as its files have it, if they load.
    pub(super) from_files: Option<Plan>,
    /// Why the waves after these cannot be read.
    pub(super) broken_files: Option<anyhow::Error>,
}

/// Fails, in the planner's words, if the lane has no wave to speak of.
pub(super) fn require_waves(order: &Order<'_>) -> Result<()> {
    if order.planner.wave_numbers().is_empty() {
        let store = order.repo.store_for_reading()?;
        if under_way(order, &store)?.is_empty() {
            order.planner.plan(&store, Options::default())?;
        }
    }
    Ok(())
}

/// `None` if every wave that was asked for is complete.
pub(super) fn make(order: &Order<'_>, reporter: &mut dyn Reporter) -> Result<Option<Agenda>> {
    let store = order.repo.store_for_reading()?;
    let under_way = under_way(order, &store)?;
    let waves = select(order, &store, &under_way)?;
    let Some(&first) = waves.first() else { return Ok(None) };
    for (&wave, state) in under_way.iter().filter(|(wave, _)| **wave != first) {
        ensure!(
            !has_live_agents(order, wave, state)?,
            "wave {wave} still has agents at work in this checkout; go on with --start-wave {wave}"
        );
    }
    let mut fixed = BTreeMap::new();
    for &wave in waves.iter().filter(|it| !order.request.replan && under_way.contains_key(it)) {
        fixed.extend(store.plan(&order.planner.scope(wave))?.map(|plan| (wave, plan)));
    }
    Ok(Some(match (read_files(order, &store, &waves, reporter), fixed.contains_key(&first)) {
        (Ok((read, lane)), _) => {
            warn_of_new_plans(order, &store, read.iter().filter(|it| !fixed.contains_key(it.0)))?;
            let plans = prefer_fixed(&waves, read, fixed)?;
            Agenda { plans, from_files: Some(lane), broken_files: None }
        }
        (Err(error), true) => {
            warn_of_old_plan(first, "the files have stopped loading");
            let plans = Vec::from_iter(fixed.remove(&first));
            Agenda { plans, from_files: None, broken_files: (waves.len() > 1).then_some(error) }
        }
        (Err(error), false) => return Err(error),
    }))
}

/// The waves that an earlier launcher left unfinished.
fn under_way(order: &Order<'_>, store: &Store) -> Result<BTreeMap<u32, WaveState>> {
    let mut waves = BTreeMap::new();
    for wave in order.planner.launched(store)? {
        waves.insert(wave, store.state(&order.planner.scope(wave))?);
    }
    waves.retain(|_, state| state.is_under_way());
    Ok(waves)
}

fn select(
    order: &Order<'_>,
    store: &Store,
    under_way: &BTreeMap<u32, WaveState>,
) -> Result<Vec<u32>> {
    let mut known = BTreeSet::from_iter(order.planner.wave_numbers());
    known.extend(under_way.keys().filter(|_| !order.request.replan));
    let (start, end) = (order.request.start_wave, order.request.end_wave);
    let range = start.unwrap_or(0)..=end.unwrap_or(u32::MAX);
    let asked: Vec<_> = known.iter().copied().filter(|wave| range.contains(wave)).collect();
    ensure!(!asked.is_empty(), "no wave is in the selected range; the lane has {}", list(known));
    // Repeating an interrupted command goes on where it stopped, and pays for nothing twice.
    let is_resuming = asked.iter().any(|wave| under_way.contains_key(wave));
    let completed = order.planner.completed(store)?;
    let is_behind = |wave: &u32| (is_resuming || start.is_none()) && completed.contains(wave);
    Ok(asked.into_iter().skip_while(is_behind).collect())
}

fn has_live_agents(order: &Order<'_>, wave: u32, state: &WaveState) -> Result<bool> {
    for run in state.running_agents() {
        let job = order.repo.job(&order.planner.scope(wave), &run.start.job)?;
        if matches!(job.state()?, JobState::Running { .. }) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Plans those of `waves` that have a file, and reports the warnings.
fn read_files(
    order: &Order<'_>,
    store: &Store,
    waves: &[u32],
    reporter: &mut dyn Reporter,
) -> Result<(BTreeMap<u32, RunPlan>, Plan)> {
    let options = Options {
        selected: waves[0]..=waves[waves.len() - 1],
        default_executor: order.request.default_executor.clone(),
        forced_executor: order.request.forced_executor.clone(),
        settings: order.request.settings.clone(),
        turns: order.request.turns,
        ..Options::default()
    };
    let planned = order.planner.plan(store, options)?;
    reporter.report(Progress::Planned { warnings: &planned.warnings });
    let numbers = planned.plan.waves.iter().map(|wave| wave.number);
    let plans = numbers.filter(|wave| waves.contains(wave)).map(|it| Ok((it, planned.wave(it)?)));
    Ok((plans.collect::<Result<_>>()?, planned.plan))
}

pub(super) fn write_manifest(order: &Order<'_>, lane: Option<Plan>) -> Result<()> {
    let Some(lane) = lane else { return Ok(()) };
    let manifest = wave_plan::manifest(order.repo.root(), &lane, &now().to_string());
    files::replace_json(&order.manifest_file(), &manifest)
}

/// A wave that is under way keeps the plan that it is fixed to.
fn prefer_fixed(
    waves: &[u32],
    mut read: BTreeMap<u32, RunPlan>,
    mut fixed: BTreeMap<u32, RunPlan>,
) -> Result<Vec<RunPlan>> {
    let choose = |wave: &u32| match (fixed.remove(wave), read.remove(wave)) {
        (None, None) => bail!("the file of wave {wave} vanished while it was being read"),
        (None, Some(read)) => Ok(read),
        (Some(fixed), read) => {
            let changes =
                read.map_or(vec!["its file is gone".into()], |it| differences(&fixed, &it));
            if !changes.is_empty() {
                warn_of_old_plan(*wave, &changes.join("; "));
            }
            Ok(fixed)
        }
    };
    waves.iter().map(choose).collect()
}

/// In a shared checkout, an agent of the last launch may have edited the plan that judges it.
fn warn_of_new_plans<'a>(
    order: &Order<'_>,
    store: &Store,
    plans: impl Iterator<Item = (&'a u32, &'a RunPlan)>,
) -> Result<()> {
    for (&wave, plan) in plans.filter(|_| !order.request.replan) {
        let stored = store.plan(&order.planner.scope(wave))?;
        let changes = stored.map(|stored| differences(&stored, plan)).unwrap_or_default();
        if !changes.is_empty() {
            tracing::warn!(
                "wave {wave} has a new plan. Since its last launch {}",
                changes.join("; ")
            );
        }
    }
    Ok(())
}

fn warn_of_old_plan(wave: u32, changes: &str) {
    tracing::warn!(
        "wave {wave} goes on with the plan that it started with. Since then {changes}. \
         --replan takes the files as they are"
    );
}

/// How the files now differ from the plan that a run is fixed to, a phrase for each difference.
fn differences(stored: &RunPlan, files: &RunPlan) -> Vec<String> {
    let mut found = changed_keys("the lane's", &json!(stored.lane), &json!(files.lane));
    let without_agents = |plan: &RunPlan| {
        json!(wave_plan::Wave { agents: Vec::new(), file_hash: String::new(), ..plan.wave.clone() })
    };
    found.extend(changed_keys("the wave's", &without_agents(stored), &without_agents(files)));
    found.extend(changed_keys("the plugin set's", &json!(stored.plugins), &json!(files.plugins)));
    for agent in &stored.wave.agents {
        match files.wave.agent(&agent.id) {
            Some(edited) => found.extend(changed_keys(
                &format!("{}'s", agent.id),
                &json!(agent),
                &json!(edited),
            )),
            None => found.push(format!("{} is gone", agent.id)),
        }
    }
    let added = files.wave.agents.iter().filter(|agent| stored.wave.agent(&agent.id).is_none());
    found.extend(added.map(|agent| format!("{} is new", agent.id)));
    found
}

fn changed_keys(whose: &str, before: &Value, after: &Value) -> Vec<String> {
    let fields = before.as_object().into_iter().flatten();
    let is_derived = |key: &str| matches!(key, "fingerprint" | "contestedFiles" | "promptOverlay");
    let changed = fields.filter(|(key, value)| !is_derived(key) && after[key] != **value);
    let keys: Vec<_> = changed.map(|(key, _)| key.as_str()).collect();
    Vec::from_iter((!keys.is_empty()).then(|| format!("{whose} {} changed", keys.join(", "))))
}
