//! What plugins cost: `cargo bench -p wave-sandbox`.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use wave_plugins::{DEFAULT_ROUTER, DEFAULT_SEVERITY, component};
use wave_sandbox::executor::Channel;
use wave_sandbox::{Access, Plugin, Sandbox, router, severity};

const LOG_BYTES: usize = 200_000_000;
const LINE: &str = "test parser::accepts_a_wave_file_with_trailing_spaces_and_crlf ... ok";

fn main() -> Result<()> {
    let cache = tempfile::tempdir()?;
    let sandbox = Sandbox::with_cache(cache.path());
    let load = |name| anyhow::Ok(sandbox.load(component(name).context("no such plugin")?)?);

    println!("{:<18}{:>8}{:>12}{:>12}", "plugin", "kB", "compile", "from cache");
    for &(name, bytes) in wave_plugins::ALL {
        let cold = median(1, || Ok(load(name)?.compile()?))?;
        let warm = median(50, || Ok(load(name)?.compile()?))?;
        println!("{name:<18}{:>8}{cold:>12.0?}{warm:>12.2?}", bytes.len() / 1000);
    }
    decisions(&load)?;

    // The captured runs print one word. Large logs are large because tools print much more.
    let tool_output = format!("\"{}", format!("{LINE}\\n").repeat(60));
    println!("\n{:<34}{:>8}{:>16}", "200 MB log", "MB/s", "peak memory");
    for name in ["claude", "codex", "opencode"] {
        let dir = env!("CARGO_MANIFEST_DIR");
        let run =
            fs::read_to_string(format!("{dir}/tests/fixtures/transcripts/{name}/success.jsonl"))?;
        throughput(&load(name)?, "4 kB tool results", &run.replace("\"hello", &tool_output))?;
        throughput(&load(name)?, "short events only", &run)?;
    }
    throughput(&load("command")?, "plain lines", &format!("{LINE}\n"))
}

fn decisions(load: &dyn Fn(&'static str) -> Result<Plugin>) -> Result<()> {
    let access = Access::default();
    let record = severity::Record { kind: "request".into(), ..Default::default() };
    let records = severity::Input { records: vec![record], ..Default::default() };
    let request = router::Input::default();
    let policy = load(DEFAULT_SEVERITY)?;
    let decide = median(500, || Ok(policy.decide(&records, &access)?))?;
    let post = median(50, || {
        load(DEFAULT_SEVERITY)?.decide(&records, &access)?;
        Ok(load(DEFAULT_ROUTER)?.route(&request, &access)?)
    })?;
    println!("\none decision in a fresh instance: {decide:.0?}");
    println!("loading and asking both policy and router: {post:.2?}");
    Ok(())
}

fn throughput(executor: &Plugin, shape: &str, sample: &str) -> Result<()> {
    let piece = sample.repeat((64 << 10) / sample.len());
    // Forgets the peak that compiling left behind.
    fs::write("/proc/self/clear_refs", "5")?;
    let before = peak_kb()?;
    let mut session = executor.session("")?;
    let start = Instant::now();
    for _ in 0..LOG_BYTES.div_ceil(piece.len()) {
        session.feed(Channel::Stdout, piece.as_bytes())?;
    }
    let rate = LOG_BYTES as f64 / 1e6 / start.elapsed().as_secs_f64();
    let growth = format!("+{} kB", peak_kb()?.saturating_sub(before));
    println!("{:<10}{shape:<24}{rate:>8.0}{growth:>16}", executor.manifest().name);
    Ok(())
}

fn peak_kb() -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM")?;
    Ok(peak.trim_end_matches("kB").trim().parse()?)
}

fn median<T>(runs: usize, run: impl Fn() -> Result<T>) -> Result<Duration> {
    let timed = |_| {
        let start = Instant::now();
        run().map(|_| start.elapsed())
    };
    let mut times = (0..runs).map(timed).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[runs / 2])
}
