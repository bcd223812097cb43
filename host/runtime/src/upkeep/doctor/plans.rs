//! The files that the user wrote: the config, the plugins' pins, the waves and the skills.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use wave_engine::counted;
use wave_plan::{CONFIG_FILE, Config, Diagnostics, LaneChoice, Role, Severity};
use wave_registry::{LOCK_FILE, Lock};

use super::report::{Area, Draft, Status};
use crate::Repo;
use crate::plugins::{self, Activity, Approval, Manager, Operator, Origin, Shelf};
use crate::resources::HostConfig;
use crate::upkeep::lanes::{self, Surveyed};

/// Returns the lanes whose waves could be read.
pub(super) fn examine(repo: &Repo, config: &Config, report: &mut Draft) -> Vec<Surveyed> {
    let choices = lanes::choices(config, &LaneChoice::default());
    let (config, mut lanes) = (&mut config.clone(), Vec::new());
    for choice in &choices {
        match lanes::survey(repo, config, choice, None) {
            Ok(lane) => lanes.push(lane),
            Err(error) => plugin_trouble(error, report),
        }
    }
    if lanes.is_empty() {
        return lanes;
    }
    let file = match repo.path(CONFIG_FILE).exists() {
        true => CONFIG_FILE.to_owned(),
        false => format!("no {CONFIG_FILE}, so the defaults"),
    };
    report.sum_up(Area::Config, Status::Ok, format!("{file}, {}", counted(choices.len(), "lane")));
    for warning in HostConfig::load(&lanes[0].lane, repo.root()).warnings {
        let hint = "correct it; `wave config show` lists what is in force";
        report.add(Severity::Warning, Area::Config, warning, hint);
    }
    if let Err(error) = examine_plugins(repo, report) {
        plugin_trouble(error, report);
    }
    examine_waves(repo, &lanes, report);
    examine_skills(config, &lanes, lanes.len() == choices.len(), report);
    lanes
}

/// What is not a mistake at some line is about the lockfile or the store.
fn plugin_trouble(error: anyhow::Error, report: &mut Draft) {
    match error.downcast::<Diagnostics>() {
        Ok(problems) => report.add_all(problems),
        Err(error) => {
            let hint = "once that is put right, run `wave plugin sync`";
            report.add(Severity::Error, Area::Plugins, format!("{error:#}"), hint);
        }
    }
}

fn examine_plugins(repo: &Repo, report: &mut Draft) -> Result<()> {
    let listed = plugins::list(repo, &crate::Address::default())?;
    let mut counts = BTreeMap::<_, usize>::new();
    for plugin in &listed {
        *counts.entry(plugin.origin).or_default() += 1;
        if let (Origin::Installed, Some(problem)) = (plugin.origin, &plugin.problem) {
            let message = format!("plugin {}, which you have installed, {problem}", plugin.name);
            let hint = "run `wave plugin sync --installed`, or remove it";
            report.add(Severity::Warning, Area::Plugins, message, hint);
        }
    }
    let parts: Vec<_> = counts.iter().map(|(origin, count)| format!("{count} {origin}")).collect();
    report.sum_up(Area::Plugins, Status::Ok, parts.join(", "));
    if Lock::read(repo.root())?.plugins.is_empty() {
        return Ok(());
    }
    for verified in Manager::open(repo, Shelf::Repository, &Nobody)?.verify()? {
        let Some(problem) = verified.problem else { continue };
        let message = format!("plugin {} does not match {LOCK_FILE}: {problem}", verified.name);
        report.add(Severity::Error, Area::Plugins, message, "`wave plugin verify` then passes");
    }
    Ok(())
}

/// Verifying asks nothing, and waits for nothing.
struct Nobody;

impl Operator for Nobody {
    fn approve(&self, approval: &Approval<'_>) -> Result<()> {
        bail!("plugin {} has not been approved", approval.manifest.name)
    }

    fn show(&self, _: Activity<'_>) {}
}

fn examine_waves(repo: &Repo, lanes: &[Surveyed], report: &mut Draft) {
    let (mut valid, mut broken) = (0, 0);
    for Surveyed { lane, survey, completed, .. } in lanes {
        (valid, broken) = (valid + survey.waves.len(), broken + survey.broken.len());
        report.add_all(survey.problems.clone());
        let open = survey.waves.iter().filter(|wave| !completed.contains(&wave.number));
        let has_steward = open.flat_map(|it| &it.agents).any(|it| it.role == Role::Documentation);
        let is_missing = |doc: &&String| has_steward && !repo.path(doc).exists();
        for doc in lane.shared_plan_docs.iter().filter(is_missing) {
            let message = format!("{doc}, which the documentation steward is to keep, is missing");
            let hint = "create it, or list the right documents in `sharedPlanDocs`";
            report.add(Severity::Warning, Area::Waves, message, hint);
        }
    }
    let detail = match (valid, broken) {
        (0, 0) => {
            let message =
                format!("there is no wave-<number>.md in {}", lanes[0].lane.paths.waves_dir);
            let hint = "write one with `wave draft`, or run a single task with `wave adhoc run`";
            report.add(Severity::Warning, Area::Waves, message, hint);
            "none".into()
        }
        (_, 0) => counted(valid, "wave"),
        _ => format!("{}, {broken} with errors", counted(valid + broken, "wave")),
    };
    report.sum_up(Area::Waves, Status::Ok, detail);
}

fn examine_skills(config: &Config, lanes: &[Surveyed], are_all: bool, report: &mut Draft) {
    let waves = lanes.iter().flat_map(|lane| &lane.survey.waves);
    let kinds: BTreeSet<_> =
        waves.flat_map(|wave| &wave.deploy_environments).map(|it| it.kind.clone()).collect();
    let are_known = are_all && lanes.iter().all(|lane| lane.survey.broken.is_empty());
    let mut skills = BTreeMap::new();
    for Surveyed { choice, catalog, .. } in lanes {
        match config.audit_skills(choice, &catalog.executor_schemas(), are_known.then_some(&kinds))
        {
            Ok(audit) => {
                skills.extend(audit.skills);
                report.add_all(audit.problems);
            }
            Err(problems) => report.add_all(problems),
        }
    }
    let cases = skills.values().map(|skill| skill.eval_cases.len()).sum();
    let detail = format!("{}, {}", counted(skills.len(), "skill"), counted(cases, "eval case"));
    report.sum_up(Area::Skills, Status::Ok, detail);
}
