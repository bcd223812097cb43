//! The files that the planner is told to read.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use wave_runtime::resources::HostConfig;

use super::record::Asked;
use crate::Workshop;

const EARLIER_WAVES: usize = 4;
const MAX_HITS: usize = 16;
const MAX_KEYWORDS: usize = 64;
/// Shorter words match too many paths.
const MIN_KEYWORD_CHARS: usize = 4;

/// A file or folder that exists.
#[derive(Debug, Serialize)]
pub(super) struct Source {
    pub(super) path: String,
    pub(super) reasons: Vec<&'static str>,
    /// This and the hash are a file's, as it was before the planner began.
    bytes: Option<u64>,
    sha256: Option<String>,
}

pub(super) fn gather(workshop: &Workshop, asked: &Asked) -> Vec<Source> {
    let settings = workshop.authoring.planner();
    let mut earlier = workshop.wave_numbers();
    earlier.retain(|&wave| wave < asked.from_wave);
    let earlier = earlier.iter().rev().take(EARLIER_WAVES).map(|&wave| workshop.wave_path(wave));
    let baseline = HostConfig::load(workshop.lane(), workshop.repo.root()).baseline_path;
    let baseline = baseline.map(|baseline| baseline.path.display().to_string());
    let groups = [
        ("named in the task", workshop.paths_in(&asked.task)),
        ("about the project", settings.core_context_paths.clone()),
        ("shared plan", workshop.lane().shared_plan_docs.clone()),
        ("the baseline, whose conventions new work follows", Vec::from_iter(baseline)),
        ("lessons", settings.lessons_paths.clone()),
        ("background", settings.research_topic_paths.clone()),
        ("earlier wave", earlier.collect()),
        ("its name matches the task", keyword_hits(workshop, &asked.task)),
    ];
    let mut found = IndexMap::<_, Vec<_>>::new();
    for (reason, paths) in groups {
        for path in paths.into_iter().filter(|path| workshop.repo.path(path).exists()) {
            found.entry(path).or_default().push(reason);
        }
    }
    let describe = |(path, reasons): (String, _)| {
        let file = workshop.repo.path(&path);
        let bytes = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        Source { path, reasons, bytes, sha256: wave_runtime::sha256(&file) }
    };
    found.into_iter().map(describe).collect()
}

/// The tracked files whose paths have the most of the task's words.
fn keyword_hits(workshop: &Workshop, task: &str) -> Vec<String> {
    let task = task.to_lowercase();
    let words = task.split(|c: char| !c.is_alphanumeric());
    let words: IndexSet<_> = words.filter(|it| it.chars().count() >= MIN_KEYWORD_CHARS).collect();
    let score = |path: &str| {
        let path = path.to_lowercase();
        words.iter().take(MAX_KEYWORDS).filter(|&word| path.contains(word)).count()
    };
    let tracked = wave_workspace::tracked_files(workshop.repo.root()).unwrap_or_default();
    let scored = tracked.into_iter().map(|path| (Reverse(score(&path)), path.len(), path));
    let mut hits: Vec<_> = scored.filter(|(Reverse(score), ..)| *score > 0).collect();
    hits.sort_unstable();
    hits.into_iter().take(MAX_HITS).map(|(.., path)| path).collect()
}
