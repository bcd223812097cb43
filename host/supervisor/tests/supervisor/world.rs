//! A scratch folder in which shell scripts run as jobs.

use std::cell::RefCell;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use wave_supervisor::*;

pub(crate) const STAND_IN: &str = env!("CARGO_BIN_EXE_wave-stand-in");
pub(crate) const SECRET: &str = "hunter2-d0c5a1";
/// Longer than any test may take, for limits that must not be reached.
pub(crate) const NEVER: Duration = Duration::from_secs(600);
/// Turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(60);

/// Leaves four descendants that are hard to end, each with its pid in a file named in [`HYDRA_HEADS`].
pub(crate) const HYDRA: &str = r#"
    head='trap "$1" TERM; echo $$ > "$0"; exec sleep 600'
    sh -c "$head" deaf '' &
    setsid sh -c "$head" own-session - &
    (sh -c "$head" orphan - &)
    (env -i setsid /bin/sh -c "$head" hidden '' >/dev/null 2>&1 &)
"#;
pub(crate) const HYDRA_HEADS: [&str; 4] = ["deaf", "own-session", "orphan", "hidden"];
/// Shell code that waits for [`World::release`].
pub(crate) const AWAIT_RELEASE: &str = "until [ -e release ]; do sleep 0.01; done";

pub(crate) struct World {
    pub backend: Arc<dyn Backend>,
    jobs: RefCell<Vec<Job>>,
    scratch: TempDir,
}

impl World {
    pub(crate) fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        let backend = Arc::new(ProcessBackend::new(watcher_in(scratch.path())));
        Self { backend, jobs: RefCell::default(), scratch }
    }

    pub(crate) fn dir(&self) -> &Path {
        self.scratch.path()
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.dir().join(name)
    }

    pub(crate) fn watcher(&self) -> WatcherCommand {
        watcher_in(self.dir())
    }

    /// A job that is killed when the test ends, however that happens.
    pub(crate) fn job(&self, name: &str) -> Job {
        let job = Job::at(self.path(name)).unwrap();
        self.jobs.borrow_mut().push(job.clone());
        job
    }

    pub(crate) fn spec(&self, script: &str) -> JobSpec {
        let name = format!("wave1_1-a{}", self.jobs.borrow().len());
        let mut spec = JobSpec::new(name, "/bin/sh", self.dir(), NEVER);
        spec.args = vec!["-c".into(), script.into()];
        spec.env.insert("STAND_IN".into(), STAND_IN.into());
        spec.kill_grace = Duration::from_millis(100);
        spec
    }

    pub(crate) fn start(&self, spec: &JobSpec) -> Job {
        let name = format!("job{}", self.jobs.borrow().len());
        let job = self.job(&name);
        self.backend.start(&job, spec).unwrap();
        job
    }

    pub(crate) fn follow(&self, job: &Job) -> ExitRecord {
        block_on(self.backend.follow(job)).unwrap()
    }

    /// Runs a job to its end, and returns that with its stdout.
    pub(crate) fn run(&self, spec: &JobSpec) -> (ExitRecord, String) {
        let job = self.start(spec);
        (self.follow(&job), kept(&job, "stdout"))
    }

    pub(crate) fn release(&self) {
        fs::write(self.path("release"), "").unwrap();
    }

    /// The process that writes its pid to `file`, once it has.
    pub(crate) fn process(&self, file: &str) -> ProcessId {
        let pid = || fs::read_to_string(self.path(file)).ok()?.strip_suffix('\n')?.parse().ok();
        until(file, || pid().is_some());
        ProcessId::of(pid().unwrap()).unwrap()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        for job in self.jobs.take() {
            let _ = fs::remove_file(job.dir().join("stalled"));
            let _ = self.backend.stop(&job, Stop::Forced);
            let _ = block_on(self.backend.follow(&job));
        }
        let _ = self.backend.clean_up();
    }
}

fn watcher_in(dir: &Path) -> WatcherCommand {
    WatcherCommand::new(STAND_IN, ["watch"])
        .env("HOME", dir)
        .env("TMUX_TMPDIR", dir)
        .env("API_KEY", SECRET)
}

pub(crate) fn block_on<T>(future: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async { tokio::time::timeout(PATIENCE, future).await }).expect("it hung")
}

pub(crate) fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// A file that the stand-in keeps in a job's folder.
pub(crate) fn kept(job: &Job, name: &str) -> String {
    fs::read_to_string(job.dir().join(name)).unwrap_or_default()
}

pub(crate) fn watcher_of(job: &Job) -> ProcessId {
    match job.state().unwrap() {
        JobState::Running { watcher, .. } => watcher,
        state => panic!("the job is not running: {state:?}"),
    }
}

pub(crate) fn pid(number: u32) -> Pid {
    Pid::from_raw(number.cast_signed()).unwrap()
}

pub(crate) fn signal(process: ProcessId, signal: Signal) {
    assert!(process.is_alive());
    kill_process(pid(process.pid), signal).unwrap();
}

/// The stand-in in a process group of its own, once it is ready. It ends when this is dropped.
pub(crate) fn hold(args: &[&str]) -> Child {
    let mut command = Command::new(STAND_IN);
    command.args(args).process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, "ready\n");
    child
}

/// Fails if [`SECRET`] is in a file under `dir` or on any process's command line.
pub(crate) fn assert_secret_is_kept(dir: &Path) {
    let holds =
        |file: &Path| String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).contains(SECRET);
    let mut folders = vec![dir.to_owned()];
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            assert!(!(path.is_file() && holds(&path)), "{} holds the secret", path.display());
            folders.extend(path.is_dir().then_some(path));
        }
    }
    for process in fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path()) {
        assert!(!holds(&process.join("cmdline")), "{} shows the secret", process.display());
    }
}
