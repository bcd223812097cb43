use std::path::PathBuf;

use anyhow::Result;
use wave_runtime::runs::verify_trace;

use crate::Exit;
use crate::terminal::{print_json, print_line};

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Check a bundle's files, and compute its gates and quality again from them alone
    Verify {
        /// The bundle, such as .tmp/main-wave-launcher/traces/wave-0/attempt-1
        #[arg(value_name = "DIR")]
        bundle: PathBuf,
        /// Print the findings as JSON
        #[arg(long)]
        json: bool,
    },
}

impl Command {
    pub(super) fn run(self) -> Result<Exit> {
        let Self::Verify { bundle, json } = self;
        let found = verify_trace(&bundle)?;
        let shown = match (json, found.ok) {
            (true, _) => print_json(&found).map(drop),
            (false, true) => print_line(format!(
                "{} files are as recorded, and the gates and the quality replay the same.",
                found.files
            )),
            (false, false) => {
                found.errors.iter().chain(&found.differences).try_for_each(print_line)
            }
        };
        // A reader that has gone away must not turn a difference into a success.
        if found.ok { shown.map(|()| Exit::Success) } else { Ok(Exit::Failure) }
    }
}
