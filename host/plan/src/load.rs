//! From a lane's files to its plan.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::Path;

use serde_json::{Map, Value};

use crate::catalogs::Context7Index;
use crate::input::{Field, Source};
use crate::resolve::{self, Shared};
use crate::schema::{self, Schema};
use crate::{
    Config, Diagnostic, Diagnostics, Executors, Lane, LaneChoice, Plan, Severity, TurnChoice, Wave,
    claims,
};
use crate::{parse, paths, text, validate};

/// What a plan depends on besides the workspace's files.
#[derive(Clone, Debug)]
pub struct Options {
    /// Every executor that the config and the waves may name.
    pub executors: Executors,
    /// The waves that must be valid. A broken one outside them is left out, with a warning.
    pub selected: RangeInclusive<u32>,
    /// The waves that have closed, whose components may have moved on since.
    pub completed: BTreeSet<u32>,
    /// `--executor`: for agents that get none from their own keys, their profile or their role.
    pub default_executor: Option<String>,
    /// `--force-executor`: for every agent, without fallbacks.
    pub forced_executor: Option<String>,
    /// Settings from the command line, by executor. They rank between the lane's and a profile's,
    /// and apply only to agents that start on that executor.
    pub settings: BTreeMap<String, Map<String, Value>>,
    /// The turn budget that this run asks for.
    pub turns: TurnChoice,
    /// `WAVE_GATE_TIMEOUT_MS`, which outranks `gate.timeoutMs`.
    pub gate_timeout_ms: Option<u64>,
    /// Lists the files that git tracks under a root. Only waves with `*` patterns need them.
    pub tracked_files: fn(&Path) -> Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            executors: Executors::new(),
            selected: 0..=u32::MAX,
            completed: BTreeSet::new(),
            default_executor: None,
            forced_executor: None,
            settings: BTreeMap::new(),
            turns: TurnChoice::default(),
            gate_timeout_ms: None,
            tracked_files: |_| Vec::new(),
        }
    }
}

/// Reads and checks a lane's waves. Returns the plan with its warnings, or every problem found.
///
/// The plan holds all valid waves, selected or not.
pub fn load(
    config: &Config,
    choice: &LaneChoice,
    options: &Options,
) -> Result<(Plan, Diagnostics), Diagnostics> {
    let options = options.checked()?;
    let (mut settings, mut problems) = config.resolve(choice, Some(&options.executors))?;
    options.turns.apply(&mut settings.lane);
    settings.limit_checks(options.gate_timeout_ms);
    let lane = &settings.lane;
    let Some(context7) = keep(Context7Index::read(config.root(), lane), &mut problems) else {
        return Err(problems);
    };
    let files = wave_files(config.root(), lane);
    if files.is_empty() {
        let dir = &lane.paths.waves_dir;
        let message =
            format!("lane {} has no waves: there is no wave-<number>.md in {dir}", lane.name);
        problems.extend([Diagnostic::error("P1", dir, &message, "write one, or run `wave init`")]);
    }
    let shared = Shared::new(config, &settings, &options, context7);
    let mut waves = Vec::new();
    for (number, paths) in files {
        let read = read_wave(number, &paths, &shared);
        if options.selected.contains(&number) {
            waves.extend(keep(read, &mut problems));
        } else {
            let warn = |broken| problems.extend(left_out(number, &broken));
            waves.extend(read.map(|(wave, _warnings)| wave).map_err(warn).ok());
        }
    }
    problems.guard(Plan { lane: lane.clone(), waves })
}

/// The numbers of a lane's waves in ascending order, from the names of their files alone.
pub fn wave_numbers(root: &Path, lane: &Lane) -> Vec<u32> {
    wave_files(root, lane).into_keys().collect()
}

/// The files that claim each number.
pub(crate) fn wave_files(root: &Path, lane: &Lane) -> BTreeMap<u32, BTreeSet<String>> {
    let dir = &lane.paths.waves_dir;
    let mut files = BTreeMap::<_, BTreeSet<_>>::new();
    for entry in root.join(dir).read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if let Some(number) = wave_number(&name).filter(|_| !entry.path().is_dir()) {
            files.entry(number).or_default().insert(paths::join(&[dir, &name]));
        }
    }
    files
}

pub(crate) fn wave_number(file_name: &str) -> Option<u32> {
    let digits = file_name.strip_prefix("wave-")?.strip_suffix(".md")?;
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

pub(crate) fn read_wave(
    number: u32,
    paths: &BTreeSet<String>,
    shared: &Shared<'_>,
) -> Result<(Wave, Diagnostics), Diagnostics> {
    let paths: Vec<_> = paths.iter().map(String::as_str).collect();
    let [path] = paths[..] else {
        let message = format!("{} are both wave {number}", paths.join(" and "));
        return Err(Diagnostic::error("P13", paths[0], &message, "renumber or remove one").into());
    };
    check_wave(number, Source::read(shared.root, path, "P1")?, shared)
}

pub(crate) fn check_wave(
    number: u32,
    mut source: Source,
    shared: &Shared<'_>,
) -> Result<(Wave, Diagnostics), Diagnostics> {
    let blocks = parse::scan(&mut source);
    let parsed = parse::wave(&source, &blocks, number, &shared.options.executors);
    let parsed = parsed.filter(|(_, written)| claims::are_within_limit(written));
    let wave = parsed.filter(|_| !source.is_hopeless()).map(|(mut wave, written)| {
        resolve::wave(&mut wave, &written, shared);
        validate::allow_benchmarks(&mut wave, shared);
        validate::wave(&wave, &written, shared);
        wave
    });
    let mut problems = source.into_problems();
    problems.extend(shared.take_problems());
    problems.guard(wave.unwrap_or_default())
}

/// The value of a reading, if it has one. Its problems join the others.
pub(crate) fn keep<T>(
    read: Result<(T, Diagnostics), Diagnostics>,
    problems: &mut Diagnostics,
) -> Option<T> {
    let (value, found) =
        read.map_or_else(|errors| (None, errors), |(value, warnings)| (Some(value), warnings));
    problems.extend(found);
    value
}

/// One warning for a broken wave that was not selected, at its first error.
fn left_out(number: u32, problems: &Diagnostics) -> Option<Diagnostic> {
    let first = problems.errors().next()?.clone();
    let more = match problems.errors().count() {
        1 => String::new(),
        all => format!(" (the first of {all} errors)"),
    };
    let message = format!("wave {number} cannot run yet: {}{more}", first.message);
    Some(Diagnostic { severity: Severity::Warning, message, ..first })
}

impl Options {
    /// The options with their executors and settings checked, and spelt as the schemas have them.
    pub(crate) fn checked(&self) -> Result<Self, Diagnostics> {
        let source = Source::new("the command line", "");
        let field =
            |name: &str| Field { source: &source, at: "-", name: name.to_owned(), rule: "C1" };
        let id =
            |flag, word: &String| schema::executor_id(&self.executors, &field(flag), word.trim());
        let mut checked = self.clone();
        checked.default_executor =
            self.default_executor.as_ref().and_then(|word| id("--executor", word));
        checked.forced_executor =
            self.forced_executor.as_ref().and_then(|word| id("--force-executor", word));
        for (id, values) in &mut checked.settings {
            let schema = Schema(self.executors.get(id).unwrap_or(&Value::Null));
            for (name, value) in values {
                let field = field(&format!("{id}.{name}"));
                let known = schema.properties().map(|(name, _)| name);
                let property = schema
                    .property(name)
                    .or_else(|| field.reject("is not known", &text::suggest(name, known)));
                *value = property
                    .and_then(|property| property.coerce(value.take(), &field))
                    .unwrap_or_default();
            }
        }
        source.into_problems().guard(checked).map(|(checked, _warnings)| checked)
    }
}
