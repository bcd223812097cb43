//! Stands in for the `wave` binary in this crate's tests and benchmark.
//!
//! Its watcher copies each stream to a file of that name in the job's folder. A line that starts
//! with `!` is an order to the observer, and the mailbox answers `<key>:<body>`.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::{env, thread};

use serde_json::json;
use wave_supervisor::*;

fn main() -> Result<(), BoxError> {
    let args: Vec<String> = env::args().collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [_, "watch", argument] => watch(Path::new(argument), hooks)?,
        [_, "whereami"] => enclosing_jobs().for_each(|job| println!("{}", job.dir().display())),
        [_, "send", mailbox, key, body] => {
            io::stdout().write_all(&mailbox::send(Path::new(mailbox), key, body.as_bytes())?)?;
        }
        [program, "launch", dir, spec] => {
            let backend = ProcessBackend::new(WatcherCommand::new(program, ["watch"]));
            backend.start(&Job::at(dir)?, &serde_json::from_str(spec)?)?;
            hold()?;
        }
        [_, "lock", dir] => {
            let _lock = LaneLock::acquire(Path::new(dir), "main", "launch")?;
            hold()?;
        }
        _ => return Err(format!("unknown arguments: {args:?}").into()),
    }
    Ok(())
}

/// Says so, and stays until stdin closes.
fn hold() -> io::Result<()> {
    println!("ready");
    io::stdin().read_to_end(&mut Vec::new()).map(drop)
}

fn hooks(job: &Job, spec: &JobSpec, pane: Pane) -> Result<Hooks, BoxError> {
    if spec.context == "fail in setup" {
        return Err("no observer today".into());
    }
    let dir = job.dir().to_owned();
    let (stdout, stderr) = (File::create(dir.join("stdout"))?, File::create(dir.join("stderr"))?);
    let discard = spec.context == "discard";
    let recorder =
        Recorder { discard, stdout, stderr, pane, dir: dir.clone(), lines: 0, skipped: Vec::new() };
    let handler = move |key: &str, body: &[u8]| {
        match body {
            b"!panic" => panic!("as ordered"),
            b"!stall" => stall(&dir),
            _ => {}
        }
        let served = File::options().create(true).append(true).open(dir.join("served"));
        writeln!(served.expect("the job's folder is writable"), "{key}")
            .expect("the disk has room");
        [key.as_bytes(), b":", body].concat()
    };
    Ok(Hooks { observer: Box::new(recorder), mailbox: Some(Box::new(handler)) })
}

/// Creates `stalled`, and blocks until someone removes it.
fn stall(dir: &Path) {
    fs::write(dir.join("stalled"), "").expect("the job's folder is writable");
    while dir.join("stalled").exists() {
        thread::sleep(std::time::Duration::from_millis(5));
    }
}

struct Recorder {
    /// Set to measure the watcher alone.
    discard: bool,
    stdout: File,
    stderr: File,
    pane: Pane,
    dir: PathBuf,
    lines: u64,
    skipped: Vec<u64>,
}

impl Observer for Recorder {
    fn lines(
        &mut self,
        stream: Stream,
        lines: Lines<'_>,
        stdin: &mut Stdin,
    ) -> Result<(), BoxError> {
        if self.discard {
            return Ok(());
        }
        let file = if stream == Stream::Stdout { &mut self.stdout } else { &mut self.stderr };
        file.write_all(lines.as_bytes())?;
        self.pane.write_all(lines.as_bytes())?;
        for line in lines.iter() {
            self.lines += 1;
            match line {
                b"!ping" => stdin.send(b"pong\n"),
                b"!close" => stdin.close(),
                b"!fail" => return Err("as ordered".into()),
                b"!panic" => panic!("as ordered"),
                b"!stall" => stall(&self.dir),
                _ => {}
            }
        }
        Ok(())
    }

    fn skipped_line(&mut self, _: Stream, length: u64) -> Result<(), BoxError> {
        self.skipped.push(length);
        Ok(())
    }

    fn finish(&mut self, exit: &ExitRecord) -> Result<serde_json::Value, BoxError> {
        let status = fs::read_to_string("/proc/self/status")?;
        let peak = status.lines().find_map(|row| row.strip_prefix("VmHWM:")).map(str::trim);
        Ok(json!({
            "status": exit.status,
            "cause": exit.cause,
            "lines": self.lines,
            "skipped": self.skipped,
            "peakMemory": peak,
        }))
    }
}
