//! The human queue.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail};
use wave_engine::{Action, Declared, clip};
use wave_runtime::Address;
use wave_runtime::api::{Act, Ask, Client, Question, QuestionStatus, Questions};

use super::values::{seconds, switch};
use crate::context::{AlwaysJson, LaneArgs, WaveArgs};
use crate::terminal::{print_either, print_json, print_line};
use crate::{Context, Exit};

const PREFIX: &str = "[wave-human-feedback]";

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Ask a person
    Ask(AskArgs),
    /// Answer a question
    Respond {
        /// The reply
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        response: String,
        /// Who replies [default: human-operator]
        #[arg(long, value_name = "NAME")]
        operator: Option<String>,
        /// Replace an earlier reply
        #[arg(long)]
        force: bool,
        /// Print the answered question as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        entry: EntryArgs,
    },
    /// List the lane's questions, oldest first
    List(ListArgs),
    /// List them again whenever they change
    Watch {
        /// How often to look
        #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u64).range(1..))]
        refresh_ms: u64,
        #[command(flatten)]
        list: ListArgs,
    },
    /// Print one question
    Show {
        #[command(flatten)]
        entry: EntryArgs,
        #[command(flatten)]
        json: AlwaysJson,
    },
}

#[derive(Debug, clap::Args)]
pub(crate) struct AskArgs {
    /// The question
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    question: String,
    /// What the person needs to know in order to answer
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    context: Option<String>,
    /// Who asks [default: the agent that does, or operator]
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// Whether the wave must wait for the answer [default: as the severity policy decides]
    #[arg(long, value_name = "BOOL", value_parser = switch)]
    blocking: Option<bool>,
    /// The launcher of the agent that asks
    #[arg(long, value_name = "ID", env = "WAVE_ORCHESTRATOR_ID", hide_env_values = true)]
    orchestrator_id: Option<String>,
    /// Wait for the answer, and print it
    #[arg(long)]
    wait: bool,
    /// How long to wait
    #[arg(long, value_name = "N", default_value = "1800", value_parser = seconds)]
    timeout_seconds: Duration,
    /// Print the question as JSON; with --wait, once it is closed
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    wave: WaveArgs,
}

/// The flags that name a queue.
#[derive(Debug, clap::Args)]
struct QueueArgs {
    #[command(flatten)]
    lane: LaneArgs,
    /// An ad-hoc run, in place of the lane's own waves
    #[arg(long, value_name = "ID")]
    run: Option<String>,
}

impl QueueArgs {
    fn address(&self) -> Address {
        Address { run: self.run.clone(), ..self.lane.address() }
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct EntryArgs {
    /// The question
    #[arg(long)]
    id: String,
    #[command(flatten)]
    queue: QueueArgs,
}

#[derive(Debug, clap::Args)]
pub(crate) struct ListArgs {
    /// Only those that wait for an answer
    #[arg(long)]
    pending: bool,
    /// Only this wave's
    #[arg(long, value_name = "N")]
    wave: Option<u32>,
    /// Only this agent's
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// Print them as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    queue: QueueArgs,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<Exit> {
        let client = context.client()?;
        match self {
            Self::Ask(args) => ask(&client, args)?,
            Self::Respond { response, operator, force, json, entry } => {
                let Question { id, wave, .. } = find(&client, &entry.queue.address(), &entry.id)?;
                let answer = Act {
                    response: Some(response),
                    operator,
                    overwrite: force,
                    ..Act::new(Action::Answer, &id)
                };
                client.call(&Address { wave: Some(wave), ..entry.queue.address() }, answer)?;
                let answered = find(&client, &entry.queue.address(), &id)?;
                return print_either(json, &answered, &format!("{PREFIX} answered {id}"));
            }
            Self::List(list) => list.print(&list.read(&client)?)?,
            Self::Watch { refresh_ms, list } => {
                watch(&client, &list, Duration::from_millis(refresh_ms))?
            }
            Self::Show { entry, .. } => {
                return print_json(&find(&client, &entry.queue.address(), &entry.id)?);
            }
        }
        Ok(Exit::Success)
    }
}

fn ask(client: &Client, args: AskArgs) -> Result<()> {
    let (address, give_up) = (args.wave.address(), Instant::now() + args.timeout_seconds);
    let ask = Ask {
        agent: args.agent,
        question: args.question,
        context: args.context.unwrap_or_default(),
        orchestrator_id: args.orchestrator_id,
        declared: Declared { blocking: args.blocking, severity: None },
    };
    let mut question = client.call(&address, ask)?;
    if !args.json {
        print_line(format!("{PREFIX} created {}", question.id))?;
        print_line(format!("file: {}", question.file_path))?;
    }
    // An agent's sandbox has no way to be woken by the log, so it asks again.
    while args.wait && question.status == QuestionStatus::Pending {
        if Instant::now() >= give_up {
            bail!("nobody answered {} in time; it stays in the queue", question.id);
        }
        std::thread::sleep(Duration::from_millis(500));
        question = find(client, &address, &question.id)?;
    }
    if args.json {
        return print_json(&question).map(drop);
    }
    match question.response {
        Some(answer) => {
            print_line(format!("{PREFIX} answered by {}", answer.operator))?;
            answer.text.lines().try_for_each(print_line)
        }
        None if args.wait => print_line(format!("{PREFIX} closed without an answer")),
        None => Ok(()),
    }
}

fn find(client: &Client, address: &Address, id: &str) -> Result<Question> {
    let found =
        client.call(address, Questions)?.into_iter().rfind(|question| question.id == id.trim());
    found.with_context(|| {
        format!("the lane has no question {id:?}; `wave feedback list` shows them")
    })
}

fn watch(client: &Client, list: &ListArgs, pause: Duration) -> Result<()> {
    let mut shown = None;
    loop {
        let questions = list.read(client)?;
        if shown.as_ref() != Some(&questions) {
            list.print(shown.insert(questions))?;
        }
        std::thread::sleep(pause);
    }
}

impl ListArgs {
    fn read(&self, client: &Client) -> Result<Vec<Question>> {
        let mut questions = client.call(&self.queue.address(), Questions)?;
        questions.retain(|question| {
            (!self.pending || question.status == QuestionStatus::Pending)
                && self.wave.is_none_or(|wave| wave == question.wave)
                && self.agent.as_ref().is_none_or(|agent| *agent == question.agent_id)
        });
        Ok(questions)
    }

    fn print(&self, questions: &[Question]) -> Result<()> {
        if self.json {
            return print_json(&questions).map(drop);
        }
        if questions.is_empty() {
            return print_line("(none)");
        }
        let heading =
            ["ID", "Status", "Lane", "Wave", "Agent", "Updated", "Question"].map(String::from);
        let rows = questions.iter().map(|it| {
            let Question { id, status, lane, wave, agent_id, updated_at, question, .. } = it;
            [
                id.clone(),
                status.to_string(),
                lane.clone(),
                wave.to_string(),
                clip(agent_id, 24),
                updated_at.to_string(),
                clip(question, 100),
            ]
        });
        let rows: Vec<_> = [heading].into_iter().chain(rows).collect();
        let widths: [_; 7] = std::array::from_fn(|column| {
            rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
        });
        rows.iter().try_for_each(|row| {
            let cells: Vec<_> =
                row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
            print_line(cells.join("  ").trim_end())
        })
    }
}
