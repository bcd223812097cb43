//! Every owned path of a wave, indexed so that finding collisions does not compare all pairs.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};

use crate::parse::WaveText;
use crate::{Agent, paths, pattern};

/// Wildcards that start alike cannot be indexed, and are compared in pairs.
const MAX_GLOBS: usize = 5000;

/// Reports a wave that has too many wildcards to compare.
pub(crate) fn are_within_limit(written: &WaveText<'_>) -> bool {
    let entries = written.agents.iter().flat_map(|agent| &agent.owned);
    let excess = entries.filter(|(entry, _)| pattern::is_glob(entry)).nth(MAX_GLOBS);
    let message = "this wave is over the limit of 5,000 owned paths with wildcards";
    excess.map(|(_, at)| written.source.error("L1", at, message, "own whole folders")).is_none()
}

/// One entry of an agent's ownership, in its comparable form.
#[derive(Debug)]
pub(crate) struct Claim<'a> {
    /// The agent's place in the wave.
    pub(crate) owner: usize,
    pub(crate) entry: Cow<'a, str>,
}

/// Claims by the text that every path they cover starts with.
#[derive(Debug, Default)]
pub(crate) struct Claims<'a> {
    files: HashMap<String, Vec<Claim<'a>>>,
    patterns: HashMap<String, Vec<Claim<'a>>>,
    head_lengths: BTreeSet<usize>,
}

impl<'a> Claims<'a> {
    /// Indexes the entries that `wanted` accepts.
    pub(crate) fn new(agents: &'a [Agent], wanted: fn(&str) -> bool) -> Self {
        let mut claims = Self::default();
        for (owner, agent) in agents.iter().enumerate() {
            let entries = agent.owned_paths.iter().map(|path| paths::comparable(path));
            for entry in entries.filter(|entry| wanted(entry)) {
                let head = pattern::head(&entry).to_owned();
                let index = if pattern::is_pattern(&entry) {
                    claims.head_lengths.insert(head.len());
                    &mut claims.patterns
                } else {
                    &mut claims.files
                };
                index.entry(head).or_default().push(Claim { owner, entry });
            }
        }
        claims
    }

    /// The claims that may cover some of an entry. Of two that collide, one is near the other.
    pub(crate) fn near<'s>(&'s self, entry: &'s str) -> impl Iterator<Item = &'s Claim<'a>> {
        let head = pattern::head(entry);
        let lengths = self.head_lengths.range(..=head.len().min(paths::PATH_MAX));
        let patterns = lengths.filter_map(|&length| self.patterns.get(head.get(..length)?));
        self.files.get(entry).into_iter().chain(patterns).flatten()
    }
}

/// Fills in [`Agent::contested_files`], with one file for each set of patterns that share any.
///
/// Only patterns that stay at one depth need a file to show their collision: if either of two is
/// recursive, whatever they both match makes them collide by prefix too.
pub(crate) fn mark_contested<'f>(agents: &mut [Agent], tracked: impl FnOnce() -> &'f [String]) {
    let is_flat = |entry: &str| pattern::is_glob(entry) && !pattern::is_recursive(entry);
    let has_flat = |agent: &&Agent| agent.owned_paths.iter().any(|path| is_flat(path));
    if agents.iter().filter(has_flat).count() < 2 {
        return;
    }
    let claims = Claims::new(agents, is_flat);
    let declared = agents.iter().flat_map(|agent| &agent.owned_paths);
    let declared = declared.map(|path| paths::comparable(path));
    let files = declared.filter(|path| !pattern::is_pattern(path));
    let (mut seen, mut contested) = (HashSet::new(), vec![Vec::new(); agents.len()]);
    for file in files.chain(tracked().iter().map(Cow::from)) {
        let hits = claims.near(&file).filter(|claim| pattern::matches(&claim.entry, &file));
        let (owners, entries): (BTreeSet<_>, BTreeSet<_>) =
            hits.map(|claim| (claim.owner, &claim.entry)).unzip();
        if owners.len() > 1 && entries.len() > 1 && seen.insert(owners.clone()) {
            owners.iter().for_each(|&owner| contested[owner].push(file.to_string()));
        }
    }
    for (agent, files) in agents.iter_mut().zip(contested) {
        agent.contested_files = files;
    }
}
