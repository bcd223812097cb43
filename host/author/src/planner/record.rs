//! What a run records: what was asked, and how it ended.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::Display;
use wave_plan::{Lane, PlannerSettings};
use wave_runtime::consult::Usage;
use wave_runtime::{Address, Repo};

use super::folder::Folder;
use crate::{WaveSpec, Workshop, files, timestamp};

/// `request.json`
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Asked {
    schema_version: u32,
    created_at: String,
    project: String,
    lane: String,
    pub(super) task: String,
    pub(super) from_wave: u32,
    pub(super) max_waves: u32,
    planner_executor_profile: Option<String>,
    planner_config: PlannerSettings,
}

impl Asked {
    pub(super) fn new(
        workshop: &Workshop,
        task: &str,
        from: u32,
        most: u32,
        on: Option<&str>,
    ) -> Self {
        let lane = workshop.lane();
        Self {
            schema_version: 1,
            created_at: timestamp(),
            project: lane.project.clone(),
            lane: lane.name.clone(),
            task: task.into(),
            from_wave: from,
            max_waves: most.max(1),
            planner_executor_profile: on.map(Into::into),
            planner_config: workshop.authoring.planner().clone(),
        }
    }
}

/// How a run stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum State {
    /// Its plan passed, and has yet to be applied.
    Planned,
    /// It has no plan that passed.
    #[default]
    Failed,
    /// Waves of it have been written to the lane.
    Applied,
}

/// `result.json`. `docs/reference/formats.md` describes the keys.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[allow(missing_docs, reason = "the fields are the keys of that file")]
pub struct Outcome {
    pub schema_version: u32,
    pub run_id: String,
    pub generated_at: String,
    pub state: State,
    pub project: Option<String>,
    pub lane: String,
    pub planner_source: String,
    pub planner_executor_profile: Option<String>,
    pub planner_context7: Option<Value>,
    pub executor: Option<String>,
    pub usage: Usage,
    pub log_path: Option<String>,
    pub attempts: Vec<Attempt>,
    pub summary: String,
    pub wave_order: Vec<u32>,
    pub open_questions: Vec<String>,
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    pub paths: Paths,
    pub preview_matrix_available: bool,
    pub applied_at: Option<String>,
    pub applied_waves: Vec<u32>,
    pub applied: Vec<Applied>,
    pub matrix_json_path: Option<String>,
    pub matrix_doc_path: Option<String>,
}

/// One reply, and what was wrong with it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs, reason = "the fields are keys of `result.json`")]
pub struct Attempt {
    pub attempt: usize,
    pub source: String,
    pub ok: bool,
    pub errors: Vec<String>,
}

/// A wave that has been written to the lane.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "the fields are keys of `result.json`")]
pub struct Applied {
    pub wave: u32,
    pub markdown_path: String,
    pub spec_path: String,
}

/// A run's files, from the workspace root.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[allow(missing_docs, reason = "each field is its file")]
pub struct Paths {
    pub request_path: String,
    pub sources_path: String,
    pub prompt_path: String,
    pub plan_path: String,
    pub verification_path: String,
    pub result_path: String,
    pub candidate_dir: String,
    pub preview_matrix_json_path: Option<String>,
    pub preview_matrix_doc_path: Option<String>,
}

impl Outcome {
    pub(super) fn new(folder: &Folder, asked: &Asked) -> Self {
        Self {
            schema_version: 1,
            run_id: folder.id.clone(),
            generated_at: timestamp(),
            project: Some(asked.project.clone()),
            lane: asked.lane.clone(),
            planner_source: "executor".into(),
            planner_executor_profile: asked.planner_executor_profile.clone(),
            errors: vec!["the run has not ended".into()],
            paths: Paths {
                request_path: folder.path("request.json"),
                sources_path: folder.path("sources.json"),
                prompt_path: folder.path("planner-prompt.md"),
                plan_path: folder.path("plan.json"),
                verification_path: folder.path("verification.json"),
                result_path: folder.path("result.json"),
                candidate_dir: folder.path("candidate"),
                ..Paths::default()
            },
            ..Self::default()
        }
    }

    /// Its lane. A run of Wave JS records no project, and then the one that is asked for counts.
    pub(super) fn workshop(&self, repo: &Repo, asked: &Address) -> Result<Workshop> {
        let project = self.project.clone().or_else(|| asked.project.clone());
        let address = Address { project, lane: Some(self.lane.clone()), ..Address::default() };
        let workshop = Workshop::open(repo, &address)?;
        let Lane { project, name, .. } = workshop.lane();
        for (what, asked, own) in
            [("project", &asked.project, project), ("lane", &asked.lane, name)]
        {
            let agrees = asked.as_ref().is_none_or(|asked| asked.eq_ignore_ascii_case(own));
            ensure!(agrees, "run {} was planned for {what} {own}", self.run_id);
        }
        Ok(workshop)
    }

    /// The candidate waves, in their order.
    pub fn specs(&self, repo: &Repo) -> Result<Vec<WaveSpec>> {
        let folder = Folder::open(repo, &self.run_id)?;
        self.wave_order.iter().map(|&wave| folder.require(&folder.candidate(wave)[1])).collect()
    }
}

/// All that a run recorded. A file that it never got to is `None`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "each field is its file")]
pub struct Shown {
    pub run_id: String,
    pub request: Option<Value>,
    pub sources: Option<Value>,
    pub plan: Option<Value>,
    pub verification: Option<Value>,
    pub result: Outcome,
}

/// The run with this id. `latest` is the one that began last.
pub fn show(repo: &Repo, id: &str) -> Result<Shown> {
    let folder = Folder::open(repo, id)?;
    let read = |name| files::read_value(repo.root(), &folder.path(name), "C1");
    Ok(Shown {
        request: read("request.json")?,
        sources: read("sources.json")?,
        plan: read("plan.json")?,
        verification: read("verification.json")?,
        result: folder.require(&folder.path("result.json"))?,
        run_id: folder.id,
    })
}
