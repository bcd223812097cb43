//! From what was typed to a run on disk.

use std::fs;

use anyhow::{Result, ensure};
use wave_plan::{CONFIG_FILE, Config};
use wave_runtime::{Address, Repo};

use super::compose::compose;
use super::run::{Progress, Request, RunSpec, Stamped};
use super::{Kind, Run, Status, Task, starter};
use crate::{files, run_id, timestamp};

/// What the user asks of a new run.
#[derive(Debug, Default)]
pub struct Order {
    /// Each becomes one worker.
    pub tasks: Vec<String>,
    /// The kind of every task, in place of what its words say.
    pub kind: Option<Kind>,
    /// What every worker may change, in place of the paths that its task names.
    pub owned: Vec<String>,
    /// What the work is judged by.
    pub checking: Checking,
    /// The launch flags. They are only recorded.
    pub launcher_args: Vec<String>,
}

/// Where a run's checks come from. `validation.testCommand` always counts as well.
#[derive(Debug, Default)]
pub enum Checking {
    /// The project's test command, if its files suggest one.
    #[default]
    Found,
    /// These commands. With none, a reviewer judges the work.
    Given(Vec<String>),
}

impl Run {
    /// Plans a run in the lane at `address`. Unless a launch would accept it, nothing is kept.
    pub fn plan(repo: &Repo, address: &Address, order: &Order) -> Result<Self> {
        order.check()?;
        let lane = Config::load(repo.root())?.lane(&address.choice())?;
        let is_configured = repo.path(CONFIG_FILE).exists();
        if !is_configured {
            starter::require_git(repo)?;
        }
        let task = |(number, text): (usize, &String)| Task {
            id: format!("task-{number}"),
            text: text.trim().into(),
        };
        let request = Request {
            run_id: run_id("adhoc"),
            project: lane.project,
            lane: lane.name,
            created_at: timestamp(),
            tasks: (1..).zip(&order.tasks).map(task).collect(),
            launcher_args: order.launcher_args.clone(),
            ..Request::default()
        };
        let mut run = Self { repo: repo.clone(), request, progress: Progress::default() };
        wave_runtime::adhoc::create_folder(repo)?;
        if let Err(error) = run.write(order, is_configured) {
            // There may be no folder yet, and one without a request is never read.
            let _ = fs::remove_dir_all(repo.path(run.folder()));
            return Err(error);
        }
        Ok(run)
    }

    fn write(&mut self, order: &Order, is_configured: bool) -> Result<()> {
        if !is_configured {
            starter::furnish(&self.repo, &self.folder())?;
        }
        let workshop = self.workshop()?;
        let wants_no_check = matches!(&order.checking, Checking::Given(it) if it.is_empty());
        ensure!(
            !wants_no_check || workshop.demands(0).test_command.is_none(),
            "--no-check cannot set aside `validation.testCommand`, which every wave must pass"
        );
        let composed = compose(&workshop, &self.title(), order);
        let candidate = workshop.validate(&composed.spec)?;
        (self.request.check_source, self.request.notes) = (composed.check_source, composed.notes);
        self.request.oversight_mode = candidate.spec.oversight_mode;
        self.request.default_terminal_surface = workshop.profile().default_terminal_surface;
        let spec = RunSpec {
            spec: &candidate.spec,
            run_kind: "adhoc",
            run_id: Some(self.id()),
            source_run_id: None,
            requested_tasks: self.tasks(),
        };
        let (repo, paths) = (&self.repo, self.paths());
        files::replace(&repo.path(paths.wave_path), &candidate.markdown)?;
        files::replace_json(&repo.path(paths.spec_path), &spec)?;
        files::replace_json(&repo.path(paths.request_path), &Stamped::new(&self.request))?;
        self.record(Status::Planned)
    }
}

impl Order {
    fn check(&self) -> Result<()> {
        let are_filled = |texts: &[String]| texts.iter().all(|text| !text.trim().is_empty());
        ensure!(
            !self.tasks.is_empty() && are_filled(&self.tasks),
            "--task is blank; say what to do, as in --task 'Fix the failing test'"
        );
        ensure!(are_filled(&self.owned), "--own is blank; name a file, a folder or a pattern");
        if let Checking::Given(commands) = &self.checking {
            ensure!(are_filled(commands), "--check is blank; give a command, or use --no-check");
        }
        Ok(())
    }
}
