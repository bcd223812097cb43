//! What runs inside a job's watcher: following its output, and answering an agent's mailbox.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context as _, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wave_engine::markers::Marker;
use wave_engine::{Event, GuardRuling, Pin, Usage};
use wave_sandbox::executor::{self, EnvValue, LaunchPlan, LogFormat};
use wave_store::{Guard, Scope};
use wave_supervisor::{Hooks, Job, JobSpec, Pane};

use crate::Repo;
use crate::api::{Claim, Operation, Request};
use crate::desk::{Caller, Desk};
use crate::guard::Sentry;
use crate::plugins::Pinned;
use crate::reaper::{Beat, CheckBrief, CheckOutput, Occasion, Trigger};
use crate::remote::{Echo, Outbox};
use crate::transcript::{Meter, Signals, Transcript};

/// The hidden subcommand of `wave` that must call [`watch`] with its one argument.
pub const WATCH_COMMAND: &str = "__watch";

/// In a job's folder: what its program reads first, if its stdin stays open.
pub(crate) const OPENING_FILE: &str = "opening";

/// In a job's folder: the word of its agent's latest `[wave-phase]`.
pub(crate) const PHASE_FILE: &str = "phase";

/// What a watcher is told about its job.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Brief {
    Agent(Box<AgentBrief>),
    Check(CheckBrief),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AgentBrief {
    pub(crate) side: Side,
    pub(crate) root: PathBuf,
    pub(crate) scope: Scope,
    pub(crate) caller: Caller,
    pub(crate) executor: Pin,
    pub(crate) handover: String,
    pub(crate) prompt: PathBuf,
    pub(crate) log: PathBuf,
    pub(crate) log_format: LogFormat,
    pub(crate) retry_rate_limits: bool,
    /// `None` where no tool call is to start a scan.
    pub(crate) reaper: Option<Beat>,
}

/// Which part of an agent's run a watcher has.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Side {
    /// All of it.
    Local,
    /// The relay of an agent on another machine.
    Relay,
    /// The agent, on a machine that does not have the log.
    Far,
    /// An agent outside any wave, of which the log hears nothing.
    Apart,
}

impl AgentBrief {
    /// Adds this brief and a launch plan to `spec`. Returns what its [`OPENING_FILE`] must hold.
    pub(crate) fn complete(self, spec: &mut JobSpec, plan: LaunchPlan) -> Result<Option<Vec<u8>>> {
        let from_file = plan.stdin_file().map(|file| file.content.clone().into_bytes());
        spec.keep_stdin_open = matches!(plan.stdin, executor::Stdin::Open(_));
        spec.args = plan.args;
        for variable in plan.env {
            match variable.value {
                EnvValue::Literal(value) => spec.env.insert(variable.name, value),
                EnvValue::Variable(source) => spec.env_from.insert(variable.name, source),
            };
        }
        let opening;
        (spec.stdin, opening) = match plan.stdin {
            executor::Stdin::Prompt => (Some(self.prompt.clone()), None),
            executor::Stdin::Closed => (None, None),
            executor::Stdin::Open(opening) => (Some(OPENING_FILE.into()), Some(opening)),
            executor::Stdin::File(_) => (Some(OPENING_FILE.into()), from_file),
        };
        let brief = Self { handover: plan.handover, ..self };
        spec.context = serde_json::to_value(Brief::Agent(Box::new(brief)))?;
        Ok(opening)
    }

    /// Performs a request in the agent's name. The log is opened for each, so an idle watcher holds
    /// nothing of it.
    pub(crate) fn perform(&self, repo: &Repo, request: Request) -> Result<Value> {
        request.serve(&mut Desk::within_run(repo, self.scope.clone(), self.caller.clone())?)
    }

    pub(crate) fn log_rulings(&self, repo: &Repo, rulings: Vec<GuardRuling>) -> Result<()> {
        let events: Vec<_> = rulings.into_iter().map(Event::GuardRuled).collect();
        let actor = self.caller.actor();
        repo.append(&mut repo.store()?, &self.scope, &actor, &events, Guard::None).map(drop)
    }
}

/// An agent's way to the log.
#[derive(Clone)]
enum Ledger {
    Here(Repo, Box<AgentBrief>),
    Away(Outbox),
    Nowhere,
}

impl Ledger {
    fn perform(&self, request: Request) -> Result<Value> {
        match self {
            Self::Here(repo, brief) => brief.perform(repo, request),
            Self::Away(outbox) => outbox.forward(&request),
            Self::Nowhere => bail!("this agent works outside any wave, so it has no board to use"),
        }
    }

    fn log_rulings(&self, rulings: Vec<GuardRuling>) -> Result<()> {
        match self {
            Self::Here(repo, brief) => brief.log_rulings(repo, rulings),
            Self::Away(outbox) => outbox.report_rulings(rulings),
            Self::Nowhere => Ok(()),
        }
    }

    fn meter(&self) -> Box<dyn FnMut(Usage) + Send> {
        match self.clone() {
            Self::Here(repo, brief) => {
                let mut meter = Meter::new(repo, brief.scope, brief.caller);
                Box::new(move |total| meter.read(total))
            }
            Self::Away(outbox) => Box::new(move |total| outbox.report_usage(total)),
            Self::Nowhere => Box::new(|_| ()),
        }
    }
}

/// Runs the job in the folder `argument`, and returns once its exit is on disk.
pub fn watch(argument: &Path) -> Result<()> {
    Ok(wave_supervisor::watch(argument, |job, spec, pane| {
        hooks(job, spec, pane).map_err(|error| format!("{error:#}").into())
    })?)
}

fn hooks(job: &Job, spec: &JobSpec, pane: Pane) -> Result<Hooks> {
    let brief = match Brief::deserialize(&spec.context)? {
        Brief::Check(brief) => {
            return Ok(Hooks { observer: Box::new(CheckOutput::new(brief, pane)?), mailbox: None });
        }
        Brief::Agent(brief) if brief.side == Side::Relay => {
            return Ok(Hooks { observer: Box::new(Echo::to(pane)), mailbox: None });
        }
        Brief::Agent(brief) => brief,
    };
    let repo = Repo::at(&brief.root)?;
    let executor = Pinned::open(&repo, &brief.executor)?.plugin;
    let session = executor.session(&brief.handover)?;
    let ledger = match brief.side {
        Side::Far => Ledger::Away(Outbox::of(job)),
        Side::Apart => Ledger::Nowhere,
        _ => Ledger::Here(repo.clone(), brief.clone()),
    };
    let for_rulings = ledger.clone();
    let log = Box::new(move |it| for_rulings.log_rulings(it));
    let sentry = Arc::new(Mutex::new(Sentry::post(&repo, job, executor, log)));
    let prompt = fs::read_to_string(&brief.prompt).context("cannot read the prompt")?;
    let mut transcript = Transcript::new(session, &prompt, &brief.log, brief.log_format, pane)?;
    transcript.meter = Some(ledger.meter());
    transcript.phase_file = Some(job.dir().join(PHASE_FILE));
    let judge = Arc::clone(&sentry);
    transcript.judge =
        Box::new(move |call| judge.lock().unwrap_or_else(PoisonError::into_inner).permit(call));
    let signals = transcript.signals();
    let mut reaper = Trigger::new(brief.reaper);
    let answer = move |_: &str, request: &[u8]| {
        if let Some(reply) = sentry.lock().unwrap_or_else(PoisonError::into_inner).answer(request) {
            reaper.pull(Occasion::ToolCall);
            return reply;
        }
        let reply = serve(&ledger, &signals, request).map_err(|error| format!("{error:#}"));
        serde_json::json!(reply).to_string().into_bytes()
    };
    Ok(Hooks { observer: Box::new(transcript), mailbox: Some(Box::new(answer)) })
}

fn serve(ledger: &Ledger, signals: &Signals, request: &[u8]) -> Result<Value> {
    let request: Request = serde_json::from_slice(request).context("the request is damaged")?;
    let claimed = (request.name == Claim::NAME)
        .then(|| -> Result<Marker> { Ok(Claim::deserialize(&request.operation)?.line.parse()?) });
    let claimed = claimed.transpose()?;
    let reply = ledger.perform(request)?;
    claimed.into_iter().for_each(|marker| signals.send(marker));
    Ok(reply)
}
