//! Checking wave files, with nothing launched and nothing written.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use wave_plan::{Config, Diagnostics, LaneChoice};

use super::lanes::{self, Surveyed};
use crate::{Address, Repo};

/// What to check. By default that is every wave of every lane.
#[derive(Clone, Debug, Default)]
pub struct LintRequest {
    /// Narrows it to a project or a lane. A wave is the default lane's, unless one is named.
    pub address: Address,
    /// Wave files or folders of them, absolute or from the workspace root. One that is in no lane's
    /// folder is checked as a wave of the lane that `address` names.
    pub paths: Vec<PathBuf>,
}

/// What was found.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Linted {
    /// Whether there is no error.
    pub ok: bool,
    /// How many of the problems are errors.
    pub error_count: usize,
    /// How many are warnings.
    pub warning_count: usize,
    /// The files that were read. An error in a lane's config keeps its files from being read.
    pub waves: Vec<LintedWave>,
    /// Every problem, once.
    pub problems: Diagnostics,
}

/// One wave file.
#[derive(Debug, Serialize)]
pub struct LintedWave {
    /// The project that it was checked in.
    pub project: String,
    /// The lane that it was checked in.
    pub lane: String,
    /// Its number.
    pub wave: u32,
    /// Its path, from the workspace root if it is inside.
    pub path: String,
    /// Whether a launch would accept it.
    pub ok: bool,
}

/// A lane, and the files to check in it if not all of its own.
type Batch = (LaneChoice, Option<Vec<String>>);

/// Finds every problem of the requested waves. Those are no failure: this fails only if the request
/// names nothing to check. It never opens the event log, so an agent may call it.
pub fn lint(repo: &Repo, request: &LintRequest) -> Result<Linted> {
    let mut linted = Linted::default();
    match Config::for_lane(repo.root(), &request.address.choice()) {
        Err(problems) => linted.problems = problems,
        Ok(mut config) => {
            for (choice, paths) in batches(repo, &config, request)? {
                match lanes::survey(repo, &mut config, &choice, paths.as_deref()) {
                    Ok(surveyed) => linted.add(surveyed),
                    Err(error) => linted.problems.extend(error.downcast::<Diagnostics>()?),
                }
            }
            if linted.waves.is_empty() && !linted.problems.has_errors() {
                let folder = config.lane(&request.address.choice())?.paths.waves_dir;
                bail!("there is no wave-<number>.md in {folder}; `wave init` writes a first one");
            }
        }
    }
    linted.error_count = linted.problems.errors().count();
    linted.warning_count = linted.problems.iter().count() - linted.error_count;
    linted.ok = linted.error_count == 0;
    Ok(linted)
}

impl Linted {
    fn add(&mut self, Surveyed { lane, survey, .. }: Surveyed) {
        let valid = survey.waves.into_iter().map(|wave| (wave.number, wave.file, true));
        let broken = survey.broken.into_iter().map(|(number, path)| (number, path, false));
        let files: BTreeSet<_> = valid.chain(broken).collect();
        self.waves.extend(files.into_iter().map(|(wave, path, ok)| {
            let (project, lane) = (lane.project.clone(), lane.name.clone());
            LintedWave { project, lane, wave, path, ok }
        }));
        self.problems.extend(survey.problems);
    }
}

fn batches(repo: &Repo, config: &Config, request: &LintRequest) -> Result<Vec<Batch>> {
    let (LintRequest { address, paths }, named) = (request, request.address.choice());
    let Ok(lane) = config.lane(&named) else { return Ok(vec![(named, None)]) };
    if let Some(number) = address.wave {
        ensure!(paths.is_empty(), "name either a wave or paths, and not both");
        let mut files = wave_plan::wave_paths(repo.root(), &lane);
        files.retain(|path| wave_plan::number_of(Path::new(path)) == Some(number));
        ensure!(!files.is_empty(), "there is no wave-{number}.md in {}", lane.paths.waves_dir);
        return Ok(vec![(named, Some(files))]);
    }
    let choices = match address.run {
        Some(_) => vec![named.clone()],
        None => lanes::choices(config, &named),
    };
    if paths.is_empty() {
        return Ok(choices.into_iter().map(|choice| (choice, None)).collect());
    }
    let mut files = BTreeSet::new();
    for path in paths {
        files.extend(wave_files_at(repo, path)?);
    }
    let mut batches = Vec::new();
    for choice in choices {
        let Ok(lane) = config.lane(&choice) else { continue };
        let mut own = wave_plan::wave_paths(repo.root(), &lane);
        own.retain(|path| real(&repo.path(path)).is_ok_and(|path| files.remove(&path)));
        batches.extend((!own.is_empty()).then_some((choice, Some(own))));
    }
    let shown =
        |path: &PathBuf| path.strip_prefix(repo.root()).unwrap_or(path).display().to_string();
    let drafts: Vec<_> = files.iter().map(shown).collect();
    batches.extend((!drafts.is_empty()).then_some((named, Some(drafts))));
    Ok(batches)
}

/// The file at a path, or the wave files directly in the folder there.
fn wave_files_at(repo: &Repo, path: &Path) -> Result<Vec<PathBuf>> {
    let (full, shown) = (repo.path(path), path.strip_prefix(repo.root()).unwrap_or(path).display());
    let cannot_read = || format!("cannot read {shown}");
    if full.metadata().with_context(cannot_read)?.is_file() {
        let is_named = wave_plan::number_of(path).is_some();
        ensure!(is_named, "{shown} is not a wave file, whose name is wave-<number>.md");
        return Ok(vec![real(&full)?]);
    }
    let entries = full.read_dir().with_context(cannot_read)?.flatten().map(|it| it.path());
    let files = entries.filter(|it| it.is_file() && wave_plan::number_of(it).is_some());
    let files = files.map(|file| real(&file)).collect::<Result<Vec<_>>>()?;
    ensure!(!files.is_empty(), "there is no wave-<number>.md in {shown}");
    Ok(files)
}

/// One spelling of a file's path. Its name is kept even if it is a link, since that is its number.
fn real(file: &Path) -> Result<PathBuf> {
    let (folder, name) = file.parent().zip(file.file_name()).context("a file needs a name")?;
    Ok(folder.canonicalize()?.join(name))
}
