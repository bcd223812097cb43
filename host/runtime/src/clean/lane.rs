//! Which of a lane's waves may be cleaned.

use std::collections::BTreeSet;

use anyhow::Result;
use wave_engine::{WaveState, brief};
use wave_store::{Scope, Store};
use wave_supervisor::{Job, JobState, LaneLock, LockError};

use super::sweep::{Sweep, entries};
use super::{Age, Kind, Request, files, git, spares};
use crate::desk::{Caller, Desk};
use crate::{Repo, now};

pub(super) fn clean(
    repo: &Repo,
    key: &str,
    request: &Request,
    sweep: &mut Sweep<'_>,
) -> Result<()> {
    let store = repo.store_for_reading()?;
    let _locks = match hold(repo, &store, key, sweep.report.dry_run)? {
        Ok(locks) => locks,
        Err(reason) => {
            sweep.keep(Kind::Lane, key, reason);
            return Ok(());
        }
    };
    let (mut newest, mut is_all_over) = (None, true);
    for scope in scopes(&store, key)? {
        let (name, state) = (format!("{key} wave {}", scope.wave), store.state(&scope)?);
        if let Some(reason) = need_for(&store, &scope, &state, request.older_than)? {
            sweep.keep(Kind::Wave, &name, reason);
            is_all_over = false;
        } else if let Some(plan) = store.plan(&scope)? {
            let (repo, store) = (repo.clone(), repo.store()?);
            let desk = Desk { repo, store, scope, plan, caller: Caller::Operator };
            files::clean(&desk, &state, sweep)?;
            let cleaned = git::clean(&desk, &state, sweep)
                .and_then(|()| spares::clean_replaced(&desk, request.replaced, sweep));
            if let Err(error) = cleaned {
                sweep.fail(Kind::Wave, &name, &error);
            }
            newest = Some(desk);
        }
    }
    newest.map_or(Ok(()), |desk| git::clean_checks(&desk, is_all_over, sweep))
}

fn scopes(store: &Store, key: &str) -> Result<Vec<Scope>> {
    Ok(store.waves(key)?.into_iter().map(|wave| Scope { lane: key.into(), wave }).collect())
}

/// Keeps launchers out of the lane, or says how it is in use. A dry run only looks.
fn hold(
    repo: &Repo,
    store: &Store,
    key: &str,
    dry_run: bool,
) -> Result<Result<Vec<LaneLock>, String>> {
    let (scopes, mut locks) = (scopes(store, key)?, Vec::new());
    // The config may have moved the lane's state between two waves.
    let mut homes = BTreeSet::new();
    for scope in &scopes {
        homes.extend(store.plan(scope)?.map(|it| (it.lane.paths.state_dir, it.lane.name)));
    }
    for (folder, lane) in homes {
        let folder = repo.path(folder);
        if let Some(holder) = LaneLock::holder(&folder).filter(|holder| holder.is_alive()) {
            return Ok(Err(format!("it is in use ({holder})")));
        }
        if !dry_run {
            crate::files::create_ignored(&folder)?;
            match LaneLock::acquire(&folder, &lane, "clean") {
                Err(held @ LockError::Held { .. }) => return Ok(Err(held.to_string())),
                lock => locks.push(lock?),
            }
        }
    }
    // Agents and checks outlive their launcher.
    for scope in &scopes {
        for folder in entries(&files::jobs_of(repo, scope)?).iter().filter(|it| it.is_dir()) {
            if matches!(Job::at(folder)?.state()?, JobState::Running { .. }) {
                return Ok(Err(format!("a job of wave {} is still running", scope.wave)));
            }
        }
    }
    Ok(Ok(locks))
}

/// Why all of a wave is to stay, if it is.
fn need_for(store: &Store, scope: &Scope, state: &WaveState, age: Age) -> Result<Option<String>> {
    if !state.is_completed() {
        return Ok(Some("it has not closed".into()));
    }
    if state.rerun.is_some() {
        return Ok(Some("a rerun is requested".into()));
    }
    // A wave that Wave JS closed was never observed, and gets no receipt.
    if state.seal.receipt.is_none() && state.observed.seq > 0 {
        return Ok(Some("its work is not handed over yet; launch again to finish".into()));
    }
    let end = store.progress(scope)?.into_iter().rfind(|entry| entry.name == "launch-ended");
    let since = now().since(end.map_or_else(now, |entry| entry.moment.at));
    Ok((since < age.0).then(|| format!("it closed only {} ago", brief(since))))
}
