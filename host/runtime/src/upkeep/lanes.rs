//! Finding every lane of a workspace, and reading its waves without touching its state.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use wave_plan::{Config, Diagnostic, Diagnostics, Lane, LaneChoice, Options, Severity, Survey};

use super::doctor::programs;
use crate::Repo;
use crate::plugins::Catalog;

/// A wave that asks for less than the matrix has, which is in order only once it has closed.
const SURPASSED_TARGET: &str = "V13";

/// A lane with its plugins and its waves.
pub(super) struct Surveyed {
    pub(super) choice: LaneChoice,
    pub(super) lane: Lane,
    pub(super) catalog: Catalog,
    pub(super) survey: Survey,
    pub(super) completed: BTreeSet<u32>,
}

/// The lanes that `within` leaves open: the default ones, those that the config has an entry for,
/// and those that only have waves. A config that cannot say gives just `within`.
pub(super) fn choices(config: &Config, within: &LaneChoice) -> Vec<LaneChoice> {
    let (Ok(levels), Ok(_), None) = (config.levels(), config.lane(within), &within.lane) else {
        return vec![within.clone()];
    };
    let config = &mut config.clone();
    config.assume_checked();
    let mut projects = vec![within.project.clone()];
    if within.project.is_none() {
        let entries = levels.iter().map(|level| &level.choice).filter(|it| it.lane.is_none());
        projects.extend(entries.filter_map(|it| it.project.clone()).map(Some));
    }
    let choice = |project: &Option<String>, lane| LaneChoice {
        project: project.clone(),
        lane,
        ..LaneChoice::default()
    };
    let (mut found, mut names, mut folders) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for project in &projects {
        let id = config.lane(&choice(project, None)).ok().map(|lane| lane.project);
        let entries = levels.iter().map(|level| &level.choice);
        for entry in entries.filter(|entry| entry.project.is_none() || entry.project == id) {
            let choice = choice(project, entry.lane.clone());
            // A lane that cannot be resolved is kept, so that its errors are found.
            let is_new = config.lane(&choice).map_or(true, |lane| {
                folders.insert(lane.paths.waves_dir);
                names.insert((lane.project, lane.name))
            });
            found.extend(is_new.then_some(choice));
        }
    }
    for project in &projects {
        let unlisted = folders_of_docs(config, project).into_iter();
        found.extend(unlisted.map(|name| choice(project, Some(name))).filter(|choice| {
            config.lane(choice).is_ok_and(|lane| {
                !wave_plan::wave_numbers(config.root(), &lane).is_empty()
                    && folders.insert(lane.paths.waves_dir)
            })
        }));
    }
    found
}

/// The folders in a project's docs, any of which may be a lane's.
fn folders_of_docs(config: &Config, project: &Option<String>) -> BTreeSet<String> {
    let lane = Some("any-lane-without-an-entry".to_owned());
    let other = config.lane(&LaneChoice { project: project.clone(), lane, ..Default::default() });
    let docs =
        other.ok().and_then(|it| Some(config.root().join(it.paths.docs_dir).parent()?.to_owned()));
    let entries = docs.into_iter().filter_map(|docs| docs.read_dir().ok()).flatten().flatten();
    entries
        .filter(|it| it.path().is_dir())
        .filter_map(|it| it.file_name().into_string().ok())
        .collect()
}

/// Checks the files at `paths`, or else all of the lane's. The user's mistakes are [`Diagnostics`].
/// Those in the other lanes' entries are reported only until one lane has got through.
pub(super) fn survey(
    repo: &Repo,
    config: &mut Config,
    choice: &LaneChoice,
    paths: Option<&[String]>,
) -> Result<Surveyed> {
    let catalog = Catalog::load(repo, config, choice).map_err(|error| {
        match (error.downcast::<Diagnostics>(), config.lane(choice)) {
            (Ok(mut problems), rest) => {
                problems.extend(rest.err().into_iter().flatten());
                problems.into()
            }
            (Err(other), _) => other,
        }
    })?;
    let closed = config.lane(choice).ok().and_then(|lane| closed_waves(repo, &lane));
    let options = Options {
        executors: catalog.executor_schemas(),
        completed: closed.clone().unwrap_or_default(),
        tracked_files,
        ..Options::default()
    };
    let mut survey = wave_plan::survey(config, choice, &options, paths)?;
    if closed.is_none() && survey.problems.errors().any(|it| it.rule == SURPASSED_TARGET) {
        let doubts: Vec<_> = survey.problems.iter().filter_map(doubt).collect();
        let completed = survey.broken.iter().map(|(number, _)| *number).collect();
        survey = wave_plan::survey(config, choice, &Options { completed, ..options }, paths)?;
        survey.problems.extend(doubts);
    }
    config.assume_checked();
    let (lane, completed) = (config.lane(choice)?, closed.unwrap_or_default());
    Ok(Surveyed { choice: choice.clone(), lane, catalog, survey, completed })
}

/// A fresh clone cannot tell which waves have closed, so there this error only warns.
fn doubt(problem: &Diagnostic) -> Option<Diagnostic> {
    (problem.rule == SURPASSED_TARGET).then(|| Diagnostic {
        severity: Severity::Warning,
        hint: format!("if the wave has yet to close, {}", problem.hint),
        ..problem.clone()
    })
}

/// Read from the export, which Wave JS writes too and which an agent may open.
fn closed_waves(repo: &Repo, lane: &Lane) -> Option<BTreeSet<u32>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct RunState {
        completed_waves: BTreeSet<u32>,
    }
    let file = File::open(repo.path(&lane.paths.state_dir).join("run-state.json")).ok()?;
    serde_json::from_reader(BufReader::new(file)).ok().map(|it: RunState| it.completed_waves)
}

fn tracked_files(root: &Path) -> Vec<String> {
    let files = programs::is_trusted(root, "git").then(|| wave_workspace::tracked_files(root).ok());
    files.flatten().unwrap_or_default()
}
