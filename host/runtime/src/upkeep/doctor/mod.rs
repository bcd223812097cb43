//! Everything that could keep a workspace's waves from running on this machine.
//!
//! Nothing is written, and no program that the repository names or holds is run.

mod extras;
mod machine;
mod plans;
pub(super) mod programs;
mod report;
mod state;

use anyhow::Result;
pub use report::{Area, Check, Examination, Finding, Status};
use wave_plan::Config;

use super::install::Install;
use crate::Repo;

/// Examines every lane, and this machine. Whatever goes wrong on the way is one of the findings.
pub fn doctor(repo: &Repo) -> Examination {
    examine(repo, Install::read(repo))
}

pub(super) fn examine(repo: &Repo, install: Result<Option<Install>>) -> Examination {
    let mut report = report::Draft::default();
    let config = Config::load(repo.root()).map_err(|problems| report.add_all(problems)).ok();
    let lanes = config.as_ref().map(|it| plans::examine(repo, it, &mut report)).unwrap_or_default();
    extras::examine(repo, &lanes, &mut report);
    state::examine_install(install, &mut report);
    state::examine_logs(repo, &lanes, &mut report);
    machine::examine(repo, &lanes, &mut report);
    report.finish(repo)
}
