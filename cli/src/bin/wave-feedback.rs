//! `wave feedback`, under the name that Wave JS also gives it.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let wave = std::env::current_exe().map_or("wave".into(), |own| own.with_file_name("wave"));
    let error = Command::new(&wave).arg("feedback").args(std::env::args_os().skip(1)).exec();
    eprintln!("[wave] cannot run {}: {error}", wave.display());
    ExitCode::FAILURE
}
