//! What the optional parts of a run need: personas, a signing key and a vault.

use wave_plan::{Enforcement, Severity};

use super::programs;
use super::report::{Area, Draft};
use crate::review::panel;
use crate::upkeep::lanes::Surveyed;
use crate::{Repo, receipt, vault};

pub(super) fn examine(repo: &Repo, lanes: &[Surveyed], report: &mut Draft) {
    let may_run_git = programs::is_trusted(repo.root(), "git");
    for Surveyed { lane, .. } in lanes {
        let mut add = |severity, error: anyhow::Error, hint| {
            report.add(severity, Area::Config, format!("{error:#}"), hint);
        };
        if panel::is_on(lane)
            && let Err(error) = panel::roster(repo.root(), &lane.persona_gate_wave.personas)
        {
            add(Severity::Error, error, "mend the personas, or switch `personaGateWave` off");
        }
        if let Err(error) = receipt::find_key(repo, lane) {
            add(Severity::Error, error, "name a key that this machine has");
        }
        if may_run_git && let Some((error, level)) = vault::obstacle(repo, lane) {
            let is_strict = level == Enforcement::Strict;
            let severity = if is_strict { Severity::Error } else { Severity::Warning };
            add(severity, error, "`wave vault mirror --dry-run` then passes");
        }
    }
}
