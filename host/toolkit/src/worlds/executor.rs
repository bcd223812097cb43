//! The `executor` world. Nothing is started: the input says what the program printed.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wave_sandbox::executor::{Agent, Channel, Ending, Exit, Input, LaunchRequest, Resume, Verdict};
use wave_sandbox::{Answer, Cause, Cost, Fault, Settings};

use super::{AWKWARD, Kit, Rule};
use crate::diff::differences;
use crate::{Difference, Subject};

/// A launch, and what came of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Run {
    settings: Settings,
    request: LaunchRequest,
    stdout: String,
    stderr: String,
    /// Left out, the program exited with 0.
    exit: Option<Exit>,
    hook: Option<Hook>,
}

/// A call of the runtime's pre-tool hook.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Hook {
    payload: Value,
    verdict: Option<Verdict>,
}

impl Kit for Run {
    const RULES: &[Rule<Self>] =
        &[Rule { name: "reads output the same however it is batched", check: ignores_batching }];

    fn samples() -> Vec<(&'static str, Self)> {
        let run = |stdout: &str, stderr: &str, exit| {
            let (stdout, stderr) = (stdout.into(), stderr.into());
            let mut run = Self { stdout, stderr, exit: Some(exit), ..Self::default() };
            run.give_places();
            run
        };
        let code = |code| Exit { code: Some(code), ..Exit::default() };
        let stopped = Exit { signal: Some(15), stopped: true, ..Exit::default() };
        let mut awkward = run(&format!("{AWKWARD}\r\n\n{{\"type\":\nnull\n[]"), AWKWARD, code(0));
        awkward.request.prompt = AWKWARD.into();
        let mut resumed = run("Carrying on.\n", "", code(0));
        resumed.request.resume = Some(Resume { session_id: "s1".into(), ..Resume::default() });
        vec![
            ("a plain run", run("Reading the task.\nDone.\n", "a warning\n", code(0))),
            ("a run that prints nothing", run("", "", code(0))),
            ("a failing run", run("Starting.\n", "error: no such model\n", code(1))),
            ("a run that wave stopped", run("Still wor", "", stopped)),
            ("awkward text", awkward),
            ("a resumed conversation", resumed),
        ]
    }

    fn settings(&mut self) -> &mut Settings {
        &mut self.settings
    }

    fn complete(&mut self) -> Result<(), String> {
        self.give_places();
        Ok(())
    }

    /// An executor may refuse a launch or a hook's payload, so that is an answer and not a fault.
    fn ask(&self, subject: &Subject) -> Result<Answer<Value>, Fault> {
        let Subject { plugin, access } = subject;
        let (mut value, mut reads, mut cost) = (json!({}), Vec::new(), Cost::default());
        let mut handover = String::new();
        value["plan"] = or_refusal(plugin.launch(&self.launch(), access).map(|answer| {
            (reads, cost, handover) = (answer.reads, answer.cost, answer.value.handover.clone());
            answer.value
        }))?;

        let (ending, decoding) = self.decode(subject, &handover, |text| vec![text])?;
        (value["events"], value["outcome"]) = (json!(ending.events), json!(ending.outcome));
        if let Some(Hook { payload, verdict }) = &self.hook {
            let payload = payload.as_str().map_or_else(|| payload.to_string(), Into::into);
            value["toolCall"] = or_refusal(plugin.read_hook(&payload))?;
            let verdict = verdict.as_ref().unwrap_or(&Verdict::Allow);
            value["hookReply"] = json!(plugin.answer_hook(verdict)?);
        }
        let cost =
            Cost { fuel: cost.fuel + decoding.fuel, memory: cost.memory.max(decoding.memory) };
        Ok(Answer { value, reads, cost })
    }
}

impl Run {
    fn give_places(&mut self) {
        let LaunchRequest { agent: Agent { id, .. }, prompt_file, workspace, overlay_dir, .. } =
            &mut self.request;
        let defaults = [
            (id, "A1"),
            (workspace, "/workspace"),
            (prompt_file, "/attempt/prompt.md"),
            (overlay_dir, "/attempt/overlay"),
        ];
        for (field, default) in defaults.into_iter().filter(|(field, _)| field.is_empty()) {
            *field = default.into();
        }
    }

    fn launch(&self) -> Input {
        Input { settings: self.settings.clone(), request: self.request.clone() }
    }

    fn decode(
        &self,
        subject: &Subject,
        handover: &str,
        cut: fn(&str) -> Vec<&str>,
    ) -> Result<(Ending, Cost), Fault> {
        let mut session = subject.plugin.session(handover)?;
        let mut events = Vec::new();
        for (channel, text) in [(Channel::Stdout, &self.stdout), (Channel::Stderr, &self.stderr)] {
            for piece in cut(text) {
                events.extend(session.feed(channel, piece.as_bytes())?);
            }
        }
        let cost = session.cost();
        let success = Exit { code: Some(0), ..Exit::default() };
        let ending = session.finish(self.exit.unwrap_or(success))?;
        events.extend(ending.events);
        Ok((Ending { events, ..ending }, cost))
    }
}

fn or_refusal(result: Result<impl Serialize, Fault>) -> Result<Value, Fault> {
    match result {
        Err(Fault { cause: Cause::Refused(reason), .. }) => Ok(json!({"refused": reason})),
        result => result.map(|value| json!(value)),
    }
}

fn ignores_batching(run: &Run, subject: &Subject) -> Result<Vec<Difference>, Fault> {
    let plan = subject.plugin.launch(&run.launch(), &subject.access);
    let handover = plan.map(|plan| plan.value.handover).unwrap_or_default();
    let (at_once, _) = run.decode(subject, &handover, |text| vec![text])?;
    let (by_line, _) = run.decode(subject, &handover, |it| it.split_inclusive('\n').collect())?;
    Ok(differences(&json!(at_once), &json!(by_line)))
}
