//! An agent's proposal. Its watcher queues it, under the settings that the run started with.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wave_engine::{Event, Note};
use wave_memory::{Admission, Draft, Fields, Limits};

use super::{Memory, now, store};
use crate::api::{Client, Operation};
use crate::desk::{Desk, Mode};
use crate::{Address, remote};

/// The topic of the note that a proposal was queued.
pub(crate) const QUEUED: &str = "memory-proposed";
/// The topic of the note that the store failed to take one.
pub(super) const STORE_FAILED: &str = "memory-store-failed";

/// What became of a proposal.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the fields")]
pub enum Answer {
    /// It waits for review.
    Queued { position: String, wave: u32, id: String },
    /// The launcher's machine is out of reach. The proposal goes there as soon as it is back.
    Deferred,
    /// It would pass, as far as can be told without queueing it.
    DryRunOk,
    /// The wave's agents have proposed all that they may.
    QuotaExceeded { quota: u32, dropped: u32 },
    /// It is under the floor.
    RejectedLowConfidence { floor: f64, provided: f64 },
    /// Nothing can be proposed from here.
    RejectedWrongContext { reason: String },
    /// It is malformed, or could not be stored.
    Error { validation: Vec<String> },
}

impl Answer {
    /// The exit code of `wave memory propose`.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Queued { .. } | Self::Deferred | Self::DryRunOk => 0,
            Self::QuotaExceeded { .. } => 1,
            Self::RejectedLowConfidence { .. } => 2,
            Self::RejectedWrongContext { .. } => 3,
            Self::Error { .. } => 4,
        }
    }

    fn wrong_context(reason: &str) -> Self {
        Self::RejectedWrongContext { reason: reason.into() }
    }

    fn dry_run(draft: &Draft, floor: f64) -> Self {
        match draft.confidence {
            provided if provided < floor => Self::RejectedLowConfidence { floor, provided },
            _ => Self::DryRunOk,
        }
    }
}

/// Proposes a learning in the name of the agent that this process belongs to.
pub fn propose(
    client: &Client,
    address: &Address,
    fields: Fields,
    dry_run: bool,
) -> Result<Answer> {
    Ok(match fields.check() {
        Err(validation) => Answer::Error { validation },
        Ok(_) if client.is_agent() => match client.call(address, Propose { fields, dry_run }) {
            Err(error) if error.is::<remote::Queued>() => Answer::Deferred,
            answer => answer?,
        },
        Ok(draft) if dry_run => {
            let settings = Memory::open(client.repo(), address)?.lane.memory.proposals;
            Answer::dry_run(&draft, settings.confidence_floor)
        }
        Ok(_) => Answer::wrong_context("only an agent that `wave launch` started can propose"),
    })
}

/// It carries the fields as they were typed, since the watcher trusts no check made by an agent.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Propose {
    fields: Fields,
    dry_run: bool,
}

impl Operation for Propose {
    const NAME: &'static str = "memory propose";
    const MODE: Mode = Mode::Write;
    type Reply = Answer;

    fn perform(self, desk: &mut Desk) -> Result<Answer> {
        let settings = desk.plan.lane.memory.proposals;
        let draft = match self.fields.check() {
            Err(validation) => return Ok(Answer::Error { validation }),
            Ok(draft) if self.dry_run => {
                return Ok(Answer::dry_run(&draft, settings.confidence_floor));
            }
            Ok(draft) => draft,
        };
        if !settings.enabled {
            return Ok(Answer::wrong_context("memory.proposals.enabled is false"));
        }
        let Some(launch) = desk.store.state(&desk.scope)?.launch.filter(|it| it.outcome.is_none())
        else {
            return Ok(Answer::wrong_context("the wave has ended"));
        };
        let limits = Limits { quota: settings.quota_per_wave, floor: settings.confidence_floor };
        enqueue(desk, draft, &launch.options.run_id, limits)
    }
}

fn enqueue(desk: &mut Desk, draft: Draft, run: &str, limits: Limits) -> Result<Answer> {
    let (Limits { quota, floor }, wave) = (limits, desk.scope.wave);
    let (name, provided) = (format!("{}/{}", draft.kind, draft.subject), draft.confidence);
    let admission = store(&desk.repo)
        .change_queue(|queue| queue.admit(draft, (&desk.scope.lane, run, wave), limits, now()))
        .map_err(anyhow::Error::from)
        .inspect_err(|error| {
            note(desk, STORE_FAILED, format!("a proposal was not stored: {error:#}"), Value::Null);
        })?;
    Ok(match admission {
        Admission::BelowFloor => Answer::RejectedLowConfidence { floor, provided },
        Admission::OverQuota { dropped } => Answer::QuotaExceeded { quota, dropped },
        Admission::Queued { id, position } => {
            note(desk, QUEUED, format!("a learning is proposed: {name}"), json!({ "id": id }));
            Answer::Queued { position: format!("{position}/{quota}"), wave, id }
        }
    })
}

/// The event's actor is the only record of who proposed what. Failing to log changes no answer.
fn note(desk: &mut Desk, topic: &str, summary: String, data: Value) {
    if let Err(error) = desk.record(&[Event::Noted(Note { topic: topic.into(), summary, data })]) {
        tracing::warn!("{error:#}");
    }
}
