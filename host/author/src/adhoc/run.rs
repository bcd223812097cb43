//! A run's folder, and finding the runs of a workspace.

use std::cmp::Reverse;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;
use wave_plan::{ADHOC_DIR, Config, Lane, adhoc_run_dir};
use wave_runtime::adhoc::{GetStanding, Phase, Standing};
use wave_runtime::api::Client;
use wave_runtime::{Address, Repo};

use crate::{Oversight, TerminalSurface, WaveSpec, Workshop, files, headline, timestamp};

/// An ad-hoc run that has been planned.
#[derive(Debug)]
pub struct Run {
    pub(super) repo: Repo,
    pub(super) request: Request,
    pub(super) progress: Progress,
}

/// `request.json`
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Request {
    pub(super) run_id: String,
    pub(super) project: String,
    pub(super) lane: String,
    pub(super) created_at: String,
    pub(super) oversight_mode: Oversight,
    pub(super) default_terminal_surface: TerminalSurface,
    pub(super) tasks: Vec<Task>,
    pub(super) launcher_args: Vec<String>,
    /// The file that suggested the check.
    pub(super) check_source: Option<String>,
    pub(super) notes: Vec<String>,
}

/// What is read back of `result.json`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Progress {
    status: Status,
    updated_at: String,
    pub(super) promoted_wave: Option<u32>,
}

/// `result.json`
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Recorded<'a> {
    #[serde(flatten)]
    summary: Summary,
    tasks: &'a [Task],
    launcher_args: &'a [String],
    #[serde(flatten)]
    paths: Paths,
    /// Unknown while the config is broken.
    launcher_state_dir: Option<&'a str>,
    traces_dir: Option<String>,
}

/// Either of those files, under the keys that say what it is.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Stamped<T> {
    schema_version: u32,
    run_kind: &'static str,
    #[serde(flatten)]
    content: T,
}

impl<T> Stamped<T> {
    pub(super) fn new(content: T) -> Self {
        Self { schema_version: 1, run_kind: "adhoc", content }
    }
}

/// One thing that was asked for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    /// `task-1` and so on.
    pub id: String,
    /// As it was typed.
    pub text: String,
}

/// How far a run has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    /// It has never been launched.
    #[default]
    Planned,
    /// A launcher is at work on it.
    Running,
    /// Its wave has closed.
    Completed,
    /// It failed, is blocked or was interrupted, and can be resumed.
    Failed,
}

/// A run's entry in a list.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the keys")]
pub struct Summary {
    pub run_id: String,
    pub project: String,
    pub lane: String,
    pub title: String,
    pub status: Status,
    pub task_count: usize,
    pub created_at: String,
    pub updated_at: String,
    pub promoted_wave: Option<u32>,
}

/// A run's files, from the workspace root.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the files")]
pub struct Paths {
    pub request_path: String,
    pub spec_path: String,
    pub wave_path: String,
    pub result_path: String,
}

impl Paths {
    fn within(folder: &str) -> Self {
        Self {
            request_path: format!("{folder}/request.json"),
            spec_path: format!("{folder}/spec.json"),
            wave_path: format!("{folder}/wave-0.md"),
            result_path: format!("{folder}/result.json"),
        }
    }
}

impl Run {
    /// The runs of the project and lane that `only` names, or of all, newest first.
    pub fn list(repo: &Repo, only: &Address) -> Result<Vec<Self>> {
        let mut runs = Self::stored(repo);
        if only.project.is_some() || only.lane.is_some() {
            let Lane { project, name, .. } = Config::load(repo.root())?.lane(&only.choice())?;
            runs.retain(|run| only.project.is_none() || run.request.project == project);
            runs.retain(|run| only.lane.is_none() || run.request.lane == name);
        }
        Ok(runs)
    }

    /// The run that `address` names, or else the newest of its project and lane.
    pub fn find(repo: &Repo, address: &Address) -> Result<Self> {
        let mut runs = Self::list(repo, address)?.into_iter();
        match &address.run {
            Some(id) => runs.find(|run| run.id() == id.trim()).with_context(|| {
                format!("there is no ad-hoc run {id} here; `wave adhoc list` shows them all")
            }),
            None => runs.next().context("there is no ad-hoc run here; see `wave adhoc run --help`"),
        }
    }

    fn stored(repo: &Repo) -> Vec<Self> {
        let mut runs = Vec::new();
        for project in names_in(&repo.path(ADHOC_DIR)) {
            for id in names_in(&repo.path(adhoc_run_dir(&project, ""))) {
                match Self::read(repo, &project, &id) {
                    Ok(run) => runs.extend(run),
                    Err(error) => tracing::warn!("the ad-hoc run {id} is left out: {error:#}"),
                }
            }
        }
        runs.sort_by_cached_key(|run| Reverse(run.request.created_at.clone()));
        runs
    }

    /// The request is written last, so a folder without one is no run.
    fn read(repo: &Repo, project: &str, id: &str) -> Result<Option<Self>> {
        let paths = Paths::within(&adhoc_run_dir(project, id));
        let Some(request) = files::read_json(repo.root(), &paths.request_path)? else {
            return Ok(None);
        };
        Ok(Some(Self {
            repo: repo.clone(),
            request: Request { run_id: id.into(), project: project.into(), ..request },
            progress: files::read_json(repo.root(), &paths.result_path)?.unwrap_or_default(),
        }))
    }

    /// Its id.
    pub fn id(&self) -> &str {
        &self.request.run_id
    }

    /// What was asked for.
    pub fn tasks(&self) -> &[Task] {
        &self.request.tasks
    }

    /// The launch flags that it was planned with.
    pub fn launcher_args(&self) -> &[String] {
        &self.request.launcher_args
    }

    /// What a launch, or any other operation, calls it.
    pub fn address(&self) -> Address {
        Address {
            project: Some(self.request.project.clone()),
            lane: Some(self.request.lane.clone()),
            run: Some(self.id().into()),
            ..Address::default()
        }
    }

    /// Its files.
    pub fn paths(&self) -> Paths {
        Paths::within(&self.folder())
    }

    pub(super) fn folder(&self) -> String {
        adhoc_run_dir(&self.request.project, self.id())
    }

    pub(super) fn title(&self) -> String {
        let first = self.tasks().first().map(|task| headline(&task.text)).unwrap_or_default();
        match self.tasks().len() {
            0 | 1 => first,
            all => format!("{first} (and {} more)", all - 1),
        }
    }

    pub(super) fn workshop(&self) -> Result<Workshop> {
        let address = self.address();
        let config = Config::for_lane(self.repo.root(), &address.choice())?;
        Workshop::with_config(&self.repo, &address, config)
    }

    pub(super) fn spec(&self) -> Result<WaveSpec> {
        let path = self.paths().spec_path;
        files::read_json(self.repo.root(), &path)?.with_context(|| format!("{path} is missing"))
    }

    pub(super) fn standing(&self) -> Result<Standing> {
        let address = Address { wave: Some(0), ..self.address() };
        Client::new(self.repo.clone(), None).call(&address, GetStanding)
    }

    /// The log decides, since a launcher that is killed records nothing here. The folder only
    /// speaks for a run that the log does not know, such as one of Wave JS's.
    pub fn status(&self) -> Status {
        match (self.standing().map(|it| (it.why.phase, it.why.next)), self.progress.status) {
            (Ok((Phase::Planned, _)) | Err(_), Status::Running) => Status::Planned,
            (Ok((Phase::Planned, _)) | Err(_), recorded) => recorded,
            (Ok((Phase::Completed, _)), _) => Status::Completed,
            (Ok((_, None)), _) => Status::Running,
            (Ok((_, Some(_))), _) => Status::Failed,
        }
    }

    /// Its entry in a list, as of now.
    pub fn summary(&self) -> Summary {
        Summary { status: self.status(), ..self.recorded() }
    }

    fn recorded(&self) -> Summary {
        Summary {
            run_id: self.id().into(),
            project: self.request.project.clone(),
            lane: self.request.lane.clone(),
            title: self.title(),
            status: self.progress.status,
            task_count: self.tasks().len(),
            created_at: self.request.created_at.clone(),
            updated_at: self.progress.updated_at.clone(),
            promoted_wave: self.progress.promoted_wave,
        }
    }

    /// Writes `result.json` and the project's index, which are there for scripts.
    pub fn record(&mut self, status: Status) -> Result<()> {
        (self.progress.status, self.progress.updated_at) = (status, timestamp());
        let workshop = self.workshop().ok();
        let state_dir = workshop.as_ref().map(|it| it.lane().paths.state_dir.as_str());
        let result = Recorded {
            summary: self.recorded(),
            tasks: self.tasks(),
            launcher_args: self.launcher_args(),
            paths: self.paths(),
            launcher_state_dir: state_dir,
            traces_dir: state_dir.map(|state| format!("{state}/traces")),
        };
        files::replace_json(&self.repo.path(&result.paths.result_path), &Stamped::new(&result))?;
        let project = &self.request.project;
        let runs = Self::stored(&self.repo);
        let runs = runs.iter().filter(|run| run.request.project == *project).map(Self::recorded);
        let index = json!({ "schemaVersion": 1, "updatedAt": self.progress.updated_at, "runs": runs.collect::<Vec<_>>() });
        files::replace_json(&self.repo.path(format!("{ADHOC_DIR}/{project}/index.json")), &index)
    }
}

/// A spec, with the run that it comes from.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RunSpec<'a> {
    #[serde(flatten)]
    pub(super) spec: &'a WaveSpec,
    pub(super) run_kind: &'a str,
    pub(super) run_id: Option<&'a str>,
    pub(super) source_run_id: Option<&'a str>,
    pub(super) requested_tasks: &'a [Task],
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok())
}
