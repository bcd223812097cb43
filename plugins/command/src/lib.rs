//! Runs any program as an agent, from settings alone.

mod texts;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wave_sdk::executor::{
    Event, Executor, Exit, LaunchPlan, LaunchRequest, Limits, Outcome, PlainText, Session, Stdin,
};

const PROMPT_FILE: &str = "{prompt_file}";
const MODEL: &str = "{model}";

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
struct Command {
    /// The program to start: a name on PATH, or a path from the workspace root.
    command: Option<String>,
    /// Its arguments. `{prompt_file}` becomes the path of the prompt, which is then not sent on
    /// stdin, and `{model}` becomes the agent's model.
    #[schemars(extend("x-wave-merge" = "replace"))]
    args: Vec<String>,
}

impl Executor for Command {
    type Session = Output;

    fn launch(&self, request: &LaunchRequest) -> Result<LaunchPlan, String> {
        let program = self.command.as_deref().filter(|program| !program.is_empty());
        let mut plan =
            LaunchPlan::new(program.ok_or("set `command.command` to the program to run")?);
        let uses = |placeholder| self.args.iter().any(|arg| arg.contains(placeholder));
        if uses(MODEL) && request.model.is_none() {
            return Err(format!("`command.args` uses {MODEL}, but the agent has no `model`"));
        }
        if uses(PROMPT_FILE) {
            plan.stdin = Stdin::Closed;
        }
        plan.args = self.args.iter().map(|arg| fill(arg, request)).collect();
        plan.limits = Limits::unset("not-set-by-wave", "Any turn limit is the program's own.");
        if request.model.is_some() && !uses(MODEL) {
            plan.limits.notes.push(format!("`model` is unused: `command.args` has no {MODEL}."));
        }
        Ok(plan)
    }
}

/// Fills both placeholders in one pass, so that a value is never searched for the other.
fn fill(arg: &str, request: &LaunchRequest) -> String {
    let model = request.model.as_deref().unwrap_or_default();
    let parts: Vec<_> = arg.split(PROMPT_FILE).map(|part| part.replace(MODEL, model)).collect();
    parts.join(&request.prompt_file)
}

/// Plain text, in which a JSON line also yields the texts inside it.
struct Output(PlainText);

impl Session for Output {
    fn new(handover: &str) -> Self {
        Self(PlainText::new(handover))
    }

    fn stdout(&mut self, line: &str, events: &mut Vec<Event>) {
        // The line itself stays, because it may be part of a fence or of an echoed prompt.
        self.0.stdout(line, events);
        events.extend(texts::in_line(line).into_iter().map(Event::Message));
    }

    fn stderr(&mut self, line: &str) {
        self.0.stderr(line);
    }

    fn finish(&mut self, exit: Exit, events: &mut Vec<Event>) -> Outcome {
        self.0.finish(exit, events)
    }
}

wave_sdk::export_executor!(Command, name = "command");
