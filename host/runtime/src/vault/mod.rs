//! Copies the workspace's learnings and a lane's runs into the vault that this host has for it.
//!
//! [`mirror`] is the operator's command. A launch and a review do the same unasked, and there the
//! vault's mode says what a failure means. [`Backfill`] brings other repositories in.

mod backfill;
mod learnings;
mod runs;

use std::env;

use anyhow::{Context, Result, ensure};
pub use backfill::Backfill;
use wave_plan::{Enforcement, Lane, VaultIntegration, VaultQuality};
use wave_vault::{
    Action, Commit, Error, Line, Mirror, Namespace, Options, PrivateNames, Record, Secrets, Vault,
};

use self::learnings::Learnings;
use crate::environment::variable;
use crate::planning::Planner;
use crate::resources::HostConfig;
use crate::{Address, Repo};

/// How the operator wants a pass made.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    /// Write generated notes again even if they have not changed.
    pub force: bool,
    /// Only say what would happen.
    pub dry_run: bool,
    /// Leave the notes uncommitted.
    pub no_commit: bool,
}

/// Mirrors everything, adds a line to `lines` for each record, and says what came of it.
pub fn mirror(
    repo: &Repo,
    address: &Address,
    request: Request,
    lines: &mut Vec<Line>,
) -> Result<Option<String>> {
    let planner = Planner::new(repo, address)?;
    let VaultIntegration { enabled, vault_dir, .. } = &planner.lane.vault_integration;
    if !enabled && vault_dir.is_some() {
        tracing::warn!("nothing is mirrored, since `vaultIntegration.enabled` is not true");
    }
    let Some(site) = Site::if_on(repo, &planner.lane) else { return Ok(None) };
    let runs = runs::read(&repo.store_for_reading()?, &planner.scope(0).lane)?;
    site.mirror(runs, request, lines).map(Some)
}

/// Mirrors the learnings, which have just changed.
pub fn mirror_learnings(repo: &Repo, lane: &Lane) -> Result<()> {
    let Some(site) = Site::if_on(repo, lane) else { return Ok(()) };
    site.by_mode(site.mirror(Vec::new(), Request::default(), &mut Vec::new())).map(drop)
}

/// The last step of a run. It takes in earlier runs too, so a pass that failed is made up for.
pub(crate) fn close_run(
    repo: &Repo,
    planner: &Planner<'_>,
    run_id: &str,
) -> Result<Option<String>> {
    let Some(site) = Site::if_on(repo, &planner.lane) else { return Ok(None) };
    let pass = || {
        runs::log_branch(repo, planner, run_id)?;
        let runs = runs::read(&repo.store()?, &planner.scope(0).lane)?;
        site.mirror(runs, Request::default(), &mut Vec::new())
    };
    site.by_mode(pass())
}

/// For a launch that has no wave left. A strict vault that failed its last run fails it too.
pub(crate) fn catch_up(repo: &Repo, planner: &Planner<'_>) -> Result<Option<String>> {
    let site = Site::if_on(repo, &planner.lane);
    let Some(site) = site.filter(|it| it.host.vault_level == Enforcement::Strict) else {
        return Ok(None);
    };
    let runs = runs::read(&repo.store()?, &planner.scope(0).lane)?;
    site.by_mode(site.mirror(runs, Request::default(), &mut Vec::new()))
}

/// Why the lane's runs could not be mirrored, if they are to be, and whether that would fail them.
pub(crate) fn obstacle(repo: &Repo, lane: &Lane) -> Option<(anyhow::Error, Enforcement)> {
    let site = lane.vault_integration.enabled.then(|| Site::quietly(repo, lane))?;
    let level = Some(site.host.vault_level).filter(|level| *level != Enforcement::Off)?;
    Some((site.vault().and_then(|_| site.private_names()).err()?, level))
}

/// A lane on this host.
struct Site<'a> {
    repo: &'a Repo,
    integration: VaultIntegration,
    quality: VaultQuality,
    host: HostConfig,
    secrets: Secrets,
}

impl<'a> Site<'a> {
    fn new(repo: &'a Repo, lane: &Lane) -> Self {
        let site = Self::quietly(repo, lane);
        site.host.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        site
    }

    fn quietly(repo: &'a Repo, lane: &Lane) -> Self {
        let host = HostConfig::load(lane, repo.root());
        let variables = env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()));
        // Agents are given these too. `vault` refuses a file that cannot be read.
        let local = wave_plan::local_env(repo.root()).unwrap_or_default();
        let (integration, quality) = (lane.vault_integration.clone(), lane.vault_mirror.quality);
        Self { repo, integration, quality, host, secrets: Secrets::among(variables.chain(local)) }
    }

    fn if_on(repo: &'a Repo, lane: &Lane) -> Option<Self> {
        let site = lane.vault_integration.enabled.then(|| Self::new(repo, lane))?;
        let is_off = site.host.vault_level == Enforcement::Off;
        if let Some(tier) = site.host.host_override.filter(|_| is_off) {
            tracing::warn!("nothing is mirrored to the vault, since {tier} turns that off");
        }
        (!is_off).then_some(site)
    }

    /// Refused while anything that could keep a name or a secret out of it is unknown.
    fn vault(&self) -> Result<Vault> {
        ensure!(
            !self.host.owner_is_faulty,
            "mend owner.yaml first: what is ignored in it may be a list of private names, \
             another vault, or the word that turns mirroring off"
        );
        wave_plan::local_env(self.repo.root())?;
        let dir = self.host.vault_dir.as_ref().ok_or(Error::NoVault)?;
        Ok(Vault::open(&dir.path, variable("WAVE_VAULT_CANONICAL_SUFFIX").as_deref())?)
    }

    fn private_names(&self) -> Result<PrivateNames> {
        let HostConfig { confidential_names_file: list, namespace_map_path: map, .. } = &self.host;
        Ok(PrivateNames::load(list.as_deref(), map.as_deref(), env::home_dir().as_deref())?)
    }

    fn namespace(&self) -> Result<Namespace> {
        let (chosen, names) = (self.integration.vault_name.as_deref(), self.private_names()?);
        let namespace = Namespace::of_repository(self.repo.root(), chosen, &names, &self.secrets)?;
        if namespace.is_pseudonym {
            tracing::warn!("this repository's name is private, so the vault calls it {namespace}");
        }
        Ok(namespace)
    }

    fn mirror(&self, runs: Vec<Record>, request: Request, lines: &mut Vec<Line>) -> Result<String> {
        let (vault, namespace) = (self.vault()?, self.namespace()?);
        let (quality, now) = (self.quality, jiff::Timestamp::now());
        let options = Options {
            min_confidence: quality.min_confidence,
            min_narrative_chars: quality.min_narrative_chars,
            force: request.force,
            dry_run: request.dry_run,
            now,
        };
        let Learnings { records, unread, damage } = Learnings::read(self.repo, &self.secrets, now)?;
        let mut mirror = Mirror::new(vault, namespace.clone(), self.secrets.clone(), options)?;
        for record in runs.iter().chain(&records) {
            lines.push(mirror.add(record)?);
        }
        lines.extend(unread);
        let ending = match (!request.no_commit).then(|| mirror.commit()).transpose()? {
            Some(Commit::Made(commit)) => format!("; committed as {commit:.8}"),
            Some(Commit::Skipped(reason)) => {
                tracing::warn!("the vault's notes are not committed: {reason}");
                String::new()
            }
            Some(Commit::Nothing) | None => String::new(),
        };
        ensure!(damage.is_none(), "{}", damage.unwrap_or_default());
        let count =
            |actions: &[Action]| lines.iter().filter(|it| actions.contains(&it.action)).count();
        let written = count(&[Action::Created, Action::Updated, Action::SkippedCollisionResolved]);
        let unchanged = count(&[Action::SkippedNoop]);
        let skipped = lines.len() - written - unchanged;
        let verb = if request.dry_run { "to write" } else { "written" };
        Ok(format!(
            "{namespace}: {written} {verb}, {unchanged} unchanged, {skipped} skipped{ending}"
        ))
    }

    fn by_mode(&self, pass: Result<String>) -> Result<Option<String>> {
        match pass.context("the vault is not up to date; `wave vault mirror` tries again") {
            Err(error) if self.host.vault_level != Enforcement::Strict => {
                tracing::warn!("{error:#}");
                Ok(None)
            }
            pass => pass.map(Some),
        }
    }
}
