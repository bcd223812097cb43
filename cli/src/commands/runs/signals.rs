//! What `scripts/wave-status.sh` and `scripts/wave-watch.sh` run, and an agent's ack loop.

use std::time::{Duration, Instant};

use anyhow::Result;
use wave_runtime::Address;
use wave_runtime::api::{Client, Status};
use wave_runtime::runs::{Listener, ReadSignals, Signals, Word};

use crate::commands::values::seconds;
use crate::context::WaveArgs;
use crate::terminal::{print_json, print_json_line, print_line, show_error};
use crate::{Context, Exit};

const USAGE: Exit = Exit::Code(2);
const ACTIVE: Exit = Exit::Code(10);
const INPUT_REQUIRED: Exit = Exit::Code(20);
const CHANGED: Exit = Exit::Code(30);
const FAILED: Exit = Exit::Code(40);

/// How soon `next` notices that the launcher has died.
const REFRESH: Duration = Duration::from_secs(2);

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
#[command(
    after_help = "Exit codes: 0 completed, 10 still active, 20 a person is needed, 30 changed and still active, 40 failed, 2 bad usage"
)]
pub(crate) enum Command {
    /// Print the signal
    Status {
        /// This agent's, or resident-orchestrator's, in place of the wave's
        #[arg(long, value_name = "ID")]
        agent: Option<String>,
        /// Print all of `control status` as JSON, and exit 0
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        wave: WaveArgs,
    },
    /// Print the signal at each change, until the wave ends or needs a person
    Watch {
        /// This agent's, or resident-orchestrator's, in place of the wave's
        #[arg(long, value_name = "ID")]
        agent: Option<String>,
        /// Go on after a change, which is the default
        #[arg(long)]
        follow: bool,
        /// Exit at the first change
        #[arg(long, overrides_with = "follow")]
        until_change: bool,
        /// The longest between two looks; an event is seen at once
        #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u64).range(1..))]
        refresh_ms: u64,
        /// Print each signal as a line of JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        wave: WaveArgs,
    },
    /// Wait for a version that an agent has not acknowledged, acknowledge it and print it
    Next {
        /// The agent, or resident-orchestrator
        #[arg(long, value_name = "ID", env = "WAVE_AGENT_ID", hide_env_values = true)]
        agent: String,
        /// When to give up, and exit 10 if the wave is still active
        #[arg(long, value_name = "N", default_value = "60", value_parser = seconds)]
        timeout_seconds: Duration,
        /// Print the signal as a line of JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        wave: WaveArgs,
    },
}

impl Command {
    /// Exit 1 means nothing to the scripts that call these, so every error is a usage error.
    pub(super) fn run(self, context: &Context) -> Exit {
        match self.perform(context).map_err(|error| show_error(&error)) {
            Err(Exit::Failure) => USAGE,
            Ok(exit) | Err(exit) => exit,
        }
    }

    fn perform(self, context: &Context) -> Result<Exit> {
        let client = context.client()?;
        let reader = |wave: WaveArgs, agent, json| Reader {
            client: &client,
            address: wave.address(),
            agent,
            json,
        };
        match self {
            Self::Status { agent, json: true, wave } => {
                print_json(&client.call(&wave.address(), Status { agent, ..Status::default() })?)
            }
            Self::Status { agent, wave, .. } => {
                let mut reader = reader(wave, agent, false);
                let signals = reader.read(false)?;
                Ok(reader.show(&signals)?.unwrap_or(ACTIVE))
            }
            Self::Watch { agent, until_change, refresh_ms, json, wave, .. } => {
                reader(wave, agent, json).watch(until_change, Duration::from_millis(refresh_ms))
            }
            Self::Next { agent, timeout_seconds, json, wave } => {
                reader(wave, Some(agent), json).next(timeout_seconds)
            }
        }
    }
}

/// Reads one signal of one wave, again and again.
struct Reader<'a> {
    client: &'a Client,
    address: Address,
    agent: Option<String>,
    json: bool,
}

impl Reader<'_> {
    fn read(&mut self, acknowledge: bool) -> Result<Signals> {
        let signals = self
            .client
            .call(&self.address, ReadSignals { agent: self.agent.clone(), acknowledge })?;
        // The default wave moves on when this one closes, which the reader has to see.
        self.address.wave = Some(signals.wave.state.wave);
        Ok(signals)
    }

    /// Prints the signal, and returns the exit code if there is no more to wait for.
    fn show(&self, signals: &Signals) -> Result<Option<Exit>> {
        let signal = signals.of(self.agent.as_deref());
        if self.json { print_json_line(signal) } else { print_line(signal.line()) }?;
        Ok(self.ending(signals))
    }

    fn ending(&self, signals: &Signals) -> Option<Exit> {
        match signals.of(self.agent.as_deref()).state.signal {
            Word::Completed => Some(Exit::Success),
            Word::Failed => Some(FAILED),
            Word::FeedbackRequested => Some(INPUT_REQUIRED),
            _ => signals.stalled.then_some(INPUT_REQUIRED),
        }
    }

    fn watch(mut self, until_change: bool, refresh: Duration) -> Result<Exit> {
        let (mut listener, mut shown) = (Listener::new(self.client.repo()), None);
        loop {
            let signals = self.read(false)?;
            let version = signals.of(self.agent.as_deref()).version;
            let before = shown.replace(version);
            if before != Some(version) {
                self.show(&signals)?;
            }
            match self.ending(&signals) {
                Some(exit) => return Ok(exit),
                None if until_change && before.is_some_and(|it| it != version) => {
                    return Ok(CHANGED);
                }
                None => listener.wait(refresh)?,
            }
        }
    }

    fn next(mut self, limit: Duration) -> Result<Exit> {
        let (mut listener, began) = (Listener::new(self.client.repo()), Instant::now());
        loop {
            let signals = self.read(true)?;
            let is_news = signals.of(self.agent.as_deref()).is_news();
            match limit.checked_sub(began.elapsed()) {
                Some(left) if !is_news => listener.wait(left.min(REFRESH))?,
                _ => {
                    return Ok(self.show(&signals)?.unwrap_or(if is_news {
                        CHANGED
                    } else {
                        ACTIVE
                    }));
                }
            }
        }
    }
}
