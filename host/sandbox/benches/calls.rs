//! Holds the sandbox to its two goals: `cargo bench -p wave-sandbox --bench calls`.
//!
//! A cached plugin loads in under a millisecond, and a call costs at most 1.5 times what wasmtime
//! takes to instantiate and call it with no fuel, deadline, memory limit or check of the answer.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wasmtime::component::{Component, ComponentExportIndex, InstancePre, Linker};
use wasmtime::{Engine, Store};
use wave_sandbox::severity::{Decision, Input, Record};
use wave_sandbox::{Access, Sandbox, World};

const LOAD_GOAL: Duration = Duration::from_millis(1);
const CALL_GOAL: f64 = 1.5;
const RUNS: usize = 1000;

fn main() -> Result<()> {
    let cache = tempfile::tempdir()?;
    let sandbox = Sandbox::with_cache(cache.path());
    let mut missed = Vec::new();

    println!("{:<18}{:>6}{:>10}{:>12}", "plugin", "kB", "compile", "from cache");
    for &(name, component) in wave_plugins::ALL {
        let load = || Ok(sandbox.load(component)?.compile()?);
        let ([cold], [warm]) = (medians(1, [&load])?, medians(RUNS, [&load])?);
        println!("{name:<18}{:>6}{cold:>10.0?}{warm:>12.0?}", component.len() / 1000);
        missed.extend((warm >= LOAD_GOAL).then(|| format!("loading {name}")));
    }

    let component = wave_plugins::component(wave_plugins::DEFAULT_SEVERITY).context("no policy")?;
    let (plugin, bare, access) =
        (sandbox.load(component)?, Bare::new(component)?, Access::default());
    println!("\n{:<10}{:>14}{:>16}{:>8}", "records", "sandbox", "bare wasmtime", "ratio");
    for count in [1, 16, 256] {
        let input = Input { records: (0..count).map(record).collect(), ..Input::default() };
        ensure!(
            plugin.decide(&input, &access)?.value == bare.decide(&input)?,
            "the answers differ"
        );
        let sandboxed = || Ok(plugin.decide(&input, &access).map(drop)?);
        let [ours, theirs] = medians(RUNS, [&sandboxed, &|| bare.decide(&input).map(drop)])?;
        let ratio = ours.div_duration_f64(theirs);
        println!("{count:<10}{ours:>14.1?}{theirs:>16.1?}{ratio:>8.2}");
        missed.extend((ratio > CALL_GOAL).then(|| format!("a call with {count} records")));
    }
    ensure!(missed.is_empty(), "over the goal: {}", missed.join(", "));
    Ok(())
}

fn record(number: usize) -> Record {
    Record {
        id: format!("blocker-{number}"),
        kind: "blocker".into(),
        author: "A1".into(),
        source: "agent".into(),
        artifact_refs: vec!["src/parser.rs".into()],
        summary: "The parser needs a token that the lexer does not have".into(),
        ..Record::default()
    }
}

/// The policy on wasmtime's default settings, linked and looked up in advance.
struct Bare {
    template: InstancePre<()>,
    function: ComponentExportIndex,
}

impl Bare {
    fn new(component: &[u8]) -> Result<Self> {
        let engine = Engine::default();
        let component = Component::from_binary(&engine, component)?;
        let mut linker = Linker::new(&engine);
        linker.define_unknown_imports_as_traps(&component)?;
        let interface =
            component.get_export_index(None, World::SeverityPolicy.interface().as_str());
        let function = component.get_export_index(interface.as_ref(), "decide");
        Ok(Self {
            template: linker.instantiate_pre(&component)?,
            function: function.context("no export")?,
        })
    }

    fn decide(&self, input: &Input) -> Result<Vec<Decision>> {
        let mut store = Store::new(self.template.engine(), ());
        let instance = self.template.instantiate(&mut store)?;
        let decide = instance.get_typed_func::<_, (Vec<Decision>,)>(&mut store, self.function)?;
        Ok(decide.call(&mut store, ("{}", input.now, &input.records))?.0)
    }
}

/// The rivals take turns, so that the machine's other work slows them alike.
fn medians<const N: usize>(
    runs: usize,
    rivals: [&dyn Fn() -> Result<()>; N],
) -> Result<[Duration; N]> {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..runs {
        for (rival, times) in rivals.iter().zip(&mut times) {
            let start = Instant::now();
            rival()?;
            times.push(start.elapsed());
        }
    }
    Ok(times.map(|mut times| *times.select_nth_unstable(runs / 2).1))
}
