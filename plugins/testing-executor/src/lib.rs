//! An executor for tests of the host. Left alone, it runs `script` with `sh` and reads plain text.

use schemars::JsonSchema;
use serde::Deserialize;
use wave_plugin_testing_mischief as mischief;
use wave_sdk::Grants;
use wave_sdk::executor::{
    EnvValue, EnvVar, Event, Executor, Exit, LaunchPlan, LaunchRequest, Outcome, OutcomeKind,
    PlainText, Session, Stdin, ToolCall, Usage, Verdict,
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Unruly {
    /// In `launch`: a common fault, or `nonsense`, `program:<name>`, `file:<path>`, `env:<name>`,
    /// `stdin:<path>` or `variable:<name>`.
    fault: String,
    /// At each line of output: a common fault, `nonsense` or `batch`. `always-done` lies about the exit.
    /// With `two-way`, stdin stays open and each line asks for permission.
    session_fault: String,
    /// The shell script to run.
    script: String,
}

impl Executor for Unruly {
    type Session = Output;

    const GRANTS: Grants = mischief::GRANTS;

    fn launch(&self, request: &LaunchRequest) -> Result<LaunchPlan, String> {
        let mut plan = LaunchPlan::new("sh");
        plan.args(&["-c", &self.script]);
        plan.limits.notes.push(mischief::commit(&self.fault));
        plan.handover.clone_from(&self.session_fault);
        if self.session_fault == "two-way" {
            plan.stdin = Stdin::Open(b"hello\n".into());
        }
        match self.fault.split_once(':').unwrap_or((&self.fault, "")) {
            ("nonsense", _) => _ = plan.args(&["a\0b"]),
            ("program", name) => plan.program = name.into(),
            ("file", path) => _ = plan.file(request, path, "text".into()),
            ("stdin", path) => plan.stdin = Stdin::File(path.into()),
            ("env", name) => _ = plan.env(name, "value"),
            ("variable", name) => {
                plan.env
                    .push(EnvVar { name: "COPY".into(), value: EnvValue::Variable(name.into()) });
            }
            _ => {}
        }
        Ok(plan)
    }
}

struct Output {
    fault: String,
    plain: PlainText,
}

impl Session for Output {
    fn new(handover: &str) -> Self {
        Self { fault: handover.into(), plain: PlainText::default() }
    }

    fn stdout(&mut self, line: &str, events: &mut Vec<Event>) {
        let event = match self.fault.as_str() {
            "" | "always-done" => return self.plain.stdout(line, events),
            "nonsense" => Event::Usage(Usage { cost_usd: Some(-1.0), ..Usage::default() }),
            "batch" => Event::Other(events.len().to_string()),
            "two-way" => {
                Event::PermissionRequest(ToolCall { id: line.into(), ..ToolCall::default() })
            }
            fault => Event::Other(mischief::commit(fault)),
        };
        events.push(event);
    }

    fn permit(&mut self, call_id: &str, verdict: Verdict, events: &mut Vec<Event>) {
        let word = if matches!(verdict, Verdict::Block(_)) { "no" } else { "yes" };
        events.extend([Event::Send(format!("{call_id} {word}\n").into()), Event::CloseStdin]);
    }

    fn finish(&mut self, exit: Exit, events: &mut Vec<Event>) -> Outcome {
        match self.fault.as_str() {
            "always-done" => Outcome::new(OutcomeKind::Done, ""),
            _ => self.plain.finish(exit, events),
        }
    }
}

wave_sdk::export_executor!(Unruly, name = "test-executor");
