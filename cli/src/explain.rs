//! Prints why a wave has not closed.

use std::io::{self, Write};

use wave_runtime::api::{Cause, Explanation};

use crate::terminal::{BAD, FAINT, STRONG, harmless};

/// How many causes are spelt out. The rest are only counted.
const CAUSES_SHOWN: usize = 20;

pub(crate) fn explanation(out: &mut impl Write, explanation: &Explanation) -> io::Result<()> {
    writeln!(out, "{STRONG}{}{STRONG:#}", harmless(&explanation.headline))?;
    for cause in explanation.causes.iter().take(CAUSES_SHOWN) {
        writeln!(out)?;
        self::cause(out, cause)?;
    }
    if let Some(more @ 1..) = explanation.causes.len().checked_sub(CAUSES_SHOWN) {
        writeln!(out, "\nand {more} more; `wave why --json` lists them all")?;
    }
    match &explanation.next {
        Some(command) => writeln!(out, "\nNext: {STRONG}{}{STRONG:#}", harmless(command)),
        None => Ok(()),
    }
}

fn cause(out: &mut impl Write, Cause { failure, log_path, remedy }: &Cause) -> io::Result<()> {
    let who = harmless(failure.agent_id.as_deref().unwrap_or("wave"));
    let code = harmless(&failure.status_code);
    writeln!(out, "{STRONG}{who}{STRONG:#}  {BAD}{code}{BAD:#}  {FAINT}{}{FAINT:#}", failure.gate)?;
    writeln!(out, "  {}", harmless(&failure.detail))?;
    for line in failure.evidence.lines() {
        writeln!(out, "  {FAINT}|{FAINT:#} {}", harmless(line))?;
    }
    for (label, value) in [("log", log_path), ("fix", remedy)] {
        if let Some(value) = value {
            writeln!(out, "  {FAINT}{label}:{FAINT:#} {}", harmless(value))?;
        }
    }
    Ok(())
}
