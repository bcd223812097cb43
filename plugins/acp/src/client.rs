//! The client's side of one conversation.

use std::mem;

use serde_json::Value;
use serde_json::value::RawValue;
use wave_sdk::executor::json::{parse_line, parse_raw};
use wave_sdk::executor::{Event, Exit, Outcome, OutcomeKind, Session, Tail, Usage, Verdict};

use crate::rpc::{self, End, INVALID_PARAMS, METHOD_NOT_FOUND, Message};
use crate::setup::{Brief, Request, Setup, Step};
use crate::tools::Tools;
use crate::turn::{Block, Notice, Stop, Update};

/// How many more turns an agent is given to hear why calls were refused.
const MAX_FOLLOW_UPS: u32 = 10;
/// How many refusals one of those turns tells of.
const MAX_REFUSALS: usize = 20;

#[derive(Default)]
pub(crate) struct Client {
    /// Not while a stored log is read, when there is nobody to talk to.
    is_live: bool,
    setup: Setup,
    /// The request that awaits its response.
    asked: Option<(u64, Step)>,
    tools: Tools,
    /// Those that the agent has not heard the reasons for.
    refusals: Vec<String>,
    follow_ups: u32,
    /// The id of the message that is being streamed.
    speaking: Option<String>,
    /// The session's cost in dollars: as last heard, and as last passed on.
    cost: f64,
    counted_cost: f64,
    end: Option<End>,
    stderr: Tail,
}

impl Session for Client {
    fn new(handover: &str) -> Self {
        let Ok(brief) = serde_json::from_str::<Brief>(handover) else { return Self::default() };
        Self {
            is_live: true,
            asked: Some((0, Step::Initialize)),
            tools: Tools::within(&brief.cwd),
            counted_cost: brief.earlier_cost,
            setup: Setup::new(brief),
            ..Self::default()
        }
    }

    fn stdout(&mut self, line: &str, events: &mut Vec<Event>) {
        let Some(mut message) = parse_line::<Message<'_>>(line, events) else { return };
        match (message.method.take().as_deref(), message.id.take()) {
            (Some("session/update"), None) => self.notice(message.params, events),
            (Some("session/request_permission"), Some(id)) => match parse_raw(message.params) {
                Some(plea) => {
                    self.break_off(events);
                    self.tools.ask(id, plea, events);
                }
                None => events.push(rpc::refusal(&id, INVALID_PARAMS, "Invalid params")),
            },
            (Some(_), Some(id)) => {
                events.push(rpc::refusal(&id, METHOD_NOT_FOUND, "Method not found"));
            }
            (Some(_), None) => {}
            (None, id) => self.response(id, &message, events),
        }
    }

    fn stderr(&mut self, line: &str) {
        self.stderr.push(line);
    }

    fn permit(&mut self, call_id: &str, verdict: Verdict, events: &mut Vec<Event>) {
        self.refusals.extend(self.tools.permit(call_id, verdict, events));
        self.refusals.truncate(MAX_REFUSALS);
    }

    fn finish(&mut self, exit: Exit, events: &mut Vec<Event>) -> Outcome {
        self.count_cost(events);
        Outcome::of_stream(exit, self.end.take().map(|end| end.outcome(exit.at)), &self.stderr)
    }
}

impl Client {
    fn notice(&mut self, params: Option<&RawValue>, events: &mut Vec<Event>) {
        let Some(Notice { session_id, update: raw }) = parse_raw(params) else { return };
        let Some(update) = parse_raw::<Update<'_>>(Some(raw)) else { return };
        // A session that is being loaded replays its past, markers included.
        let is_past = self.asked.is_some_and(|(_, step)| step != Step::Prompt);
        let is_ours = !self.is_live || self.setup.session_id == *session_id;
        match &*update.session_update {
            _ if is_past => {}
            "tool_call" | "tool_call_update" => {
                self.break_off(events);
                self.count_cost(events);
                parse_raw(Some(raw)).iter().for_each(|change| self.tools.update(change, events));
            }
            // A sub-agent's words are not the agent's.
            _ if !is_ours => {}
            "agent_message_chunk" => {
                if self.speaking.as_deref() != Some(&update.message_id) {
                    self.break_off(events);
                    self.speaking = Some(update.message_id.into());
                }
                let block = parse_raw::<Block<'_>>(update.content).unwrap_or_default();
                events.push(Event::Fragment(block.text.into()));
            }
            "agent_thought_chunk" => self.break_off(events),
            // It is passed on later, since an event here could split a marker.
            "usage_update" => {
                self.cost = update.cost.and_then(|cost| cost.dollars()).unwrap_or(self.cost);
            }
            _ => {}
        }
    }

    /// Keeps the next message off the last line of this one.
    fn break_off(&mut self, events: &mut Vec<Event>) {
        if self.speaking.take().is_some() {
            events.push(Event::Fragment("\n".into()));
        }
    }

    fn count_cost(&mut self, events: &mut Vec<Event>) {
        if self.cost > self.counted_cost {
            let more = self.cost - mem::replace(&mut self.counted_cost, self.cost);
            events.push(Event::Usage(Usage { cost_usd: Some(more), ..Usage::default() }));
        }
    }

    fn response(&mut self, id: Option<Value>, message: &Message<'_>, events: &mut Vec<Event>) {
        // An error with no id is about a request that the agent could not read.
        let answers = |asked: &mut (u64, Step)| match &id {
            Some(id) => *id == asked.0,
            None => message.error.is_some(),
        };
        let Some((number, step)) = self.asked.take_if(answers) else {
            if let Some(stop) = parse_raw::<Stop<'_>>(message.result).filter(|_| !self.is_live) {
                self.end = Some(End::Judged(self.stopped(&stop, events)));
            }
            return;
        };
        match self.proceed(step, message, events) {
            Ok((step, params)) => {
                self.asked = Some((number + 1, step));
                events.push(Event::Send(rpc::request(number + 1, step.method(), &params)));
            }
            Err(end) => {
                self.end = Some(end);
                events.push(Event::CloseStdin);
            }
        }
    }

    /// What follows the response to `step`: another request, or the end.
    fn proceed(
        &mut self,
        step: Step,
        response: &Message<'_>,
        events: &mut Vec<Event>,
    ) -> Result<Request, End> {
        let failed = |detail: String| End::Judged(Outcome::new(OutcomeKind::Failed, &detail));
        match (step, &response.error) {
            (Step::Load | Step::Resume, Some(error)) => {
                events.push(Event::Other(format!("Starting afresh: {}", error.words())));
                Ok(self.setup.open())
            }
            (_, Some(error)) => {
                let status = if step == Step::Authenticate { Some(401) } else { error.status() };
                Err(End::Refused { status, words: format!("{}: {}", step.method(), error.words()) })
            }
            (Step::Prompt, None) => {
                let outcome = self.stopped(&parse_raw(response.result).unwrap_or_default(), events);
                self.follow_up(outcome.kind).ok_or(End::Judged(outcome))
            }
            (_, None) => {
                let result = parse_raw(response.result).unwrap_or_default();
                let next = self.setup.after(step, result).map_err(failed)?;
                if matches!(step, Step::New | Step::Load | Step::Resume) {
                    events.push(Event::SessionId(self.setup.session_id.clone()));
                }
                if step == Step::New {
                    self.counted_cost = 0.0;
                }
                Ok(next)
            }
        }
    }

    fn stopped(&mut self, stop: &Stop<'_>, events: &mut Vec<Event>) -> Outcome {
        self.break_off(events);
        events.extend(stop.usage().map(Event::Usage));
        self.count_cost(events);
        stop.outcome()
    }

    /// A refusal can carry no reason, and some agents end their turn at one. So the reasons are
    /// the next prompt.
    fn follow_up(&mut self, kind: OutcomeKind) -> Option<Request> {
        let may_go_on = matches!(kind, OutcomeKind::Done | OutcomeKind::Other);
        if !may_go_on || self.refusals.is_empty() || self.follow_ups == MAX_FOLLOW_UPS {
            return None;
        }
        self.follow_ups += 1;
        let text = format!(
            "It was wave that refused these tool calls, and not a person:\n\n{}\n\n\
             Do not try them again. Go on with the task another way, or end your turn if it is done.",
            mem::take(&mut self.refusals).join("\n")
        );
        Some(self.setup.prompt(&text))
    }
}
