//! Finding an ad-hoc run in the log, and saying what has come of it.

use std::collections::BTreeMap;
use std::fs;
use std::io::BufReader;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use wave_engine::Delivery;
use wave_engine::markers::ProofState;
pub use wave_engine::status::Phase;
use wave_plan::{ADHOC_DIR, Config, adhoc_run_dir, wave_numbers};
use wave_store::Selection;

use crate::api::{Explanation, Operation, Why};
use crate::{Address, Desk, Mode, Repo, files};

/// Creates the folder of the ad-hoc runs, which git ignores.
pub fn create_folder(repo: &Repo) -> Result<()> {
    files::create_ignored(&repo.path(ADHOC_DIR))
}

impl Address {
    /// Fills in what the log knows of ad-hoc runs: the lane of the one that is named or, where a
    /// lane has no waves of its own, the run that was at work last.
    pub fn located(&self, repo: &Repo) -> Result<Self> {
        let is_settled = self.dry_run
            || !repo.path(ADHOC_DIR).exists()
            || self.run.is_none() && self.has_waves(repo)?;
        if is_settled {
            return Ok(self.clone());
        }
        let scopes = repo.store_for_reading()?.scopes()?;
        let runs = scopes.iter().filter_map(|(scope, seq)| Some((seq, self.within(&scope.lane)?)));
        Ok(runs.max_by_key(|(seq, _)| *seq).map_or_else(|| self.clone(), |(_, run)| run))
    }

    /// Fills in the project and lane that the named ad-hoc run was planned for. Unlike the log, its
    /// folder knows them before it has been launched.
    pub(crate) fn as_planned(&self, repo: &Repo) -> Self {
        let Some(run) = &self.run else { return self.clone() };
        let projects = fs::read_dir(repo.path(ADHOC_DIR)).into_iter().flatten().flatten();
        let mut planned = projects.filter_map(|project| {
            let project = project.file_name().into_string().ok()?;
            let request = repo.path(adhoc_run_dir(&project, run)).join("request.json");
            let request: Value =
                serde_json::from_reader(BufReader::new(files::open_regular(&request)?)).ok()?;
            self.within(&format!("{project}/{}/adhoc/{run}", request["lane"].as_str()?))
        });
        planned.next().unwrap_or_else(|| self.clone())
    }

    fn has_waves(&self, repo: &Repo) -> Result<bool> {
        let lane = Config::load(repo.root())?.lane(&self.choice())?;
        Ok(!wave_numbers(repo.root(), &lane).is_empty()
            || !repo.store_for_reading()?.waves(&self.key(&lane))?.is_empty())
    }

    /// The ad-hoc run that the log keeps under `key`, if nothing in this address rules it out.
    fn within(&self, key: &str) -> Option<Self> {
        let [project, lane, "adhoc", run] = key.split('/').collect::<Vec<_>>()[..] else {
            return None;
        };
        let agreed = |named: &Option<String>, logged: &str| {
            named.as_ref().is_none_or(|it| it == logged).then(|| Some(logged.to_owned()))
        };
        Some(Self {
            project: agreed(&self.project, project)?,
            lane: agreed(&self.lane, lane)?,
            run: agreed(&self.run, run)?,
            dry_run: self.dry_run,
            wave: self.wave.is_none_or(|wave| wave == 0).then_some(self.wave)?,
        })
    }
}

/// Asks what has come of a run.
#[derive(Debug, Serialize, Deserialize)]
pub struct GetStanding;

/// Where a run stands, and where its work is.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    /// As `wave why` has it.
    pub why: Explanation,
    /// What became of the work once the wave had closed.
    pub delivery: Option<Delivery>,
    /// The commit that the work started from, if it has a branch.
    pub base: Option<String>,
    /// The head of that branch.
    pub commit: Option<String>,
    /// The branch that closure moves forward.
    pub target: Option<String>,
    /// What each agent that has run was last started on.
    pub executors: BTreeMap<String, String>,
    /// The agents that said that work is left, each with its words.
    pub gaps: Vec<(String, String)>,
}

impl Operation for GetStanding {
    const NAME: &'static str = "adhoc show";
    const MODE: Mode = Mode::Read;
    type Reply = Standing;

    fn perform(self, desk: &mut Desk) -> Result<Standing> {
        let (why, snapshot) = (Why.perform(desk)?, desk.snapshot(&[Selection::Blocking])?);
        let situation = snapshot.situation(&desk.plan);
        let gaps = situation.agents().filter_map(|agent| {
            let proof = situation.claims(agent)?.proof.as_ref()?;
            (proof.state == ProofState::Gap).then(|| (agent.id.clone(), proof.detail.clone()))
        });
        let executors = situation.agents().filter_map(|agent| {
            let last = situation.state.runs_of(&agent.id).last()?;
            Some((agent.id.clone(), last.start.executor.clone()))
        });
        Ok(Standing {
            why,
            delivery: situation.state.seal.delivery.clone(),
            base: situation.branch().map(|branch| branch.start().commit.clone()),
            commit: situation.branch().map(|branch| branch.head().commit.clone()),
            target: situation.branch().and_then(|branch| branch.target.clone()),
            executors: executors.collect(),
            gaps: gaps.collect(),
        })
    }
}
