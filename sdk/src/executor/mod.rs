//! The `executor` world: how to start an agent, and what its output means.
//!
//! An [`Executor`] plans the launch. Its [`Session`] then reads the program's output a line at a
//! time; [`PlainText`] does for any program that prints prose. Times are Unix milliseconds.
//!
//! ```
//! use wave_sdk::executor::{Executor, LaunchPlan, LaunchRequest, PlainText};
//! use wave_sdk::{Grants, testing};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Acme {
//!     /// How hard to think. A wave file sets it as `acme.depth`.
//!     depth: Option<u32>,
//! }
//!
//! impl Executor for Acme {
//!     type Session = PlainText;
//!     const GRANTS: Grants = Grants { programs: &["acme"], ..Grants::NONE };
//!
//!     fn launch(&self, request: &LaunchRequest) -> Result<LaunchPlan, String> {
//!         let mut plan = LaunchPlan::new("acme");
//!         plan.option("--model", &request.model).option("--depth", self.depth);
//!         Ok(plan)
//!     }
//! }
//!
//! wave_sdk::export_executor!(Acme, name = "acme");
//!
//! let acme: Acme = testing::configured(r#"{"depth": 3}"#);
//! assert_eq!(acme.launch(&LaunchRequest::default()).unwrap().args, ["--depth", "3"]);
//! ```

mod export;
pub mod json;
mod outcome;
mod plan;
mod values;

pub use bindings::exports::wave::executor::adapter::{
    Agent, Budget, Channel, Command, ComponentTarget, Confinement, Ending, EnvValue, EnvVar,
    EvalTarget, Event, Exit, ExitContract, HookReply, LaunchPlan, LaunchRequest, Limits, LogFormat,
    Outcome, OutcomeKind, OverlayFile, Resume, Skills, Stdin, ToolCall, ToolResult, Usage, Verdict,
};
pub use outcome::Tail;
pub use values::patched_paths;

use crate::{Grants, Settings};

#[doc(hidden)]
#[allow(unsafe_code, missing_docs, reason = "generated")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "wit/executor",
        pub_export_macro: true,
        additional_derives: [PartialEq],
        additional_type_attributes: {
            "wave:executor/adapter@0.1.0/agent": [#[derive(Default)]],
            "wave:executor/adapter@0.1.0/budget": [#[derive(Default)]],
            "wave:executor/adapter@0.1.0/exit-contract": [#[derive(Default)]],
            "wave:executor/adapter@0.1.0/launch-request": [#[derive(Default)]],
            "wave:executor/adapter@0.1.0/limits": [#[derive(Default)]],
            "wave:executor/adapter@0.1.0/skills": [#[derive(Default)]],
            "wave:executor/adapter@0.1.0/tool-call": [#[derive(Default)]],
            "wave:executor/adapter@0.1.0/usage": [#[derive(Default)]],
        },
        with: {
            "wave:host/log@0.1.0": crate::host::bindings::wave::host::log,
            "wave:host/workspace@0.1.0": crate::host::bindings::wave::host::workspace,
        },
    });
}

/// Connects `wave` to an agent runtime.
pub trait Executor: Settings {
    /// Reads the output of one run.
    type Session: Session;

    /// What the executor asks to be allowed.
    const GRANTS: Grants = Grants::NONE;

    /// Plans a launch, or tells the user why it cannot.
    fn launch(&self, request: &LaunchRequest) -> Result<LaunchPlan, String>;

    /// Reads the payload that the runtime gave the hook command.
    fn read_hook(_payload: &str) -> Result<ToolCall, String> {
        Err("this executor has no hook".into())
    }

    /// Puts a verdict in the runtime's form. By default, exit code 2 blocks and stderr says why.
    fn answer_hook(verdict: Verdict) -> HookReply {
        verdict.into()
    }
}

/// Reads the output of one run. Lines come without their line ends.
pub trait Session: 'static {
    /// `handover` is the launch plan's, or empty when a stored log is being read.
    fn new(handover: &str) -> Self;

    /// Decodes a line of standard output.
    fn stdout(&mut self, line: &str, events: &mut Vec<Event>);

    /// Takes note of a line of standard error, which is shown but is never the agent's words.
    fn stderr(&mut self, _line: &str) {}

    /// Answers an [`Event::PermissionRequest`], usually with an [`Event::Send`].
    fn permit(&mut self, _call_id: &str, _verdict: Verdict, _events: &mut Vec<Event>) {}

    /// Classifies the run, after its last line.
    fn finish(&mut self, exit: Exit, events: &mut Vec<Event>) -> Outcome;
}

/// The session of a program whose standard output is the agent's words.
#[derive(Debug, Default)]
pub struct PlainText {
    stdout: Tail,
    stderr: Tail,
}

impl Session for PlainText {
    fn new(_handover: &str) -> Self {
        Self::default()
    }

    fn stdout(&mut self, line: &str, events: &mut Vec<Event>) {
        self.stdout.push(line);
        events.push(Event::Line(line.into()));
    }

    fn stderr(&mut self, line: &str) {
        self.stderr.push(line);
    }

    fn finish(&mut self, exit: Exit, _events: &mut Vec<Event>) -> Outcome {
        let on_stderr = Outcome::of_exit(exit, &self.stderr.text());
        // Some programs print their last error on stdout.
        let on_stdout = Outcome::of_exit(exit, self.stdout.last());
        let stdout_explains = on_stdout.kind != OutcomeKind::Failed;
        if on_stderr.kind == OutcomeKind::Failed && stdout_explains { on_stdout } else { on_stderr }
    }
}

/// Going line by line is what makes the events independent of batching.
pub(crate) fn feed(session: &mut impl Session, channel: Channel, lines: &str) -> Vec<Event> {
    let mut events = Vec::new();
    for line in lines.lines() {
        match channel {
            Channel::Stdout => session.stdout(line, &mut events),
            Channel::Stderr => {
                session.stderr(line);
                events.push(Event::Other(line.into()));
            }
        }
    }
    events
}

/// Exports an [`Executor`](crate::executor::Executor) as the plugin `name`, which is also its id in
/// wave files.
#[macro_export]
macro_rules! export_executor {
    ($plugin:ty, name = $name:literal) => {
        $crate::__export!($plugin, $name, "executor", executor, Executor);
    };
}
