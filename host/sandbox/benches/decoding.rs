//! How fast executors read output: `cargo bench -p wave-sandbox --bench decoding`.

use std::fs;
use std::time::Instant;

use anyhow::{Context, Result};
use wave_plugins::component;
use wave_sandbox::executor::Channel;
use wave_sandbox::{Plugin, Sandbox};

const LOG_BYTES: usize = 200_000_000;
const LINE: &str = "test parser::accepts_a_wave_file_with_trailing_spaces_and_crlf ... ok";

fn main() -> Result<()> {
    let cache = tempfile::tempdir()?;
    let sandbox = Sandbox::with_cache(cache.path());
    let load = |name| anyhow::Ok(sandbox.load(component(name).context("no such plugin")?)?);

    // The captured runs print one word. Large logs are large because tools print much more.
    let tool_output = format!("\"{}", format!("{LINE}\\n").repeat(60));
    println!("{:<34}{:>8}{:>16}", "200 MB log", "MB/s", "peak memory");
    for name in ["claude", "codex", "opencode"] {
        let dir = env!("CARGO_MANIFEST_DIR");
        let run =
            fs::read_to_string(format!("{dir}/tests/fixtures/transcripts/{name}/success.jsonl"))?;
        throughput(&load(name)?, "4 kB tool results", &run.replace("\"hello", &tool_output))?;
        throughput(&load(name)?, "short events only", &run)?;
    }
    throughput(&load("command")?, "plain lines", &format!("{LINE}\n"))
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
