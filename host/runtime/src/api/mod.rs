//! The operations that every surface offers, and how they reach the log.
//!
//! The operator's process performs them itself. An agent's never opens the log: its requests go
//! through its mailbox to its watcher, which performs them in the agent's name.

mod adjudications;
mod approval;
mod claim;
mod contradictions;
mod coord;
mod explain;
mod proof;
mod questions;
mod remedies;
mod rerun;
mod status;
mod tasks;
mod tickets;
mod why;

use std::path::{Path, PathBuf};

pub use adjudications::GetAdjudications;
use anyhow::{Context, Result, bail, ensure};
pub use approval::{Approval, Approve};
pub use claim::Claim;
pub use contradictions::{Contradictions, MoveContradiction, OpenContradiction};
pub use coord::{CreateTask, InboxPaths, Post, ReadInbox, Render, Show, Shown};
pub use explain::Explain;
pub(crate) use proof::spoiled_bundles;
pub use proof::{GetProof, RegisterProof, RevokeProof};
pub use questions::{Ask, Question, QuestionStatus, Questions};
pub(crate) use remedies::launch_command;
pub use rerun::{ClearRerun, GetRerun, RequestRerun, RerunStanding};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use status::{Status, StatusReport};
pub use tasks::{Act, Tasks};
pub use tickets::{
    OwnedTickets, PostTicket, RenderTickets, ResolveTicket, TicketPaths, WaveTickets,
};
use wave_engine::Kind;
use wave_supervisor::{Job, JobSpec, mailbox};
pub use why::{Cause, Explanation, Why};

use crate::desk::{Caller, Desk, Mode};
use crate::memory::Propose;
use crate::review::panel::persona_of;
use crate::runs::ReadSignals;
use crate::{Address, Repo};

/// Something that can be asked of a wave.
pub trait Operation: Serialize + DeserializeOwned {
    /// The command that it stands for.
    const NAME: &'static str;
    /// What it does to the log.
    const MODE: Mode;
    /// Whether it needs the wave's agents. If not, the wave need not even have a file.
    const NEEDS_WAVE: bool = true;
    /// What it answers.
    type Reply: Serialize + DeserializeOwned;

    /// Does it, in the name of the desk's caller.
    fn perform(self, desk: &mut Desk) -> Result<Self::Reply>;
}

/// An operation on its way from an agent to its watcher.
#[derive(Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) name: String,
    address: Address,
    pub(crate) operation: Value,
}

impl Request {
    /// Performs the request if it is one that agents may make, about their own wave.
    pub(crate) fn serve(self, desk: &mut Desk) -> Result<Value> {
        let is_persona =
            matches!(&desk.caller, Caller::Agent { job, .. } if persona_of(job).is_some());
        macro_rules! offer {
            ($($operation:ty),+) => {
                $(if self.name == <$operation>::NAME {
                    if is_persona && <$operation>::MODE == Mode::Write {
                        return Err(desk.refuse(&self.name, "a persona may only read".into()));
                    }
                    let reply = <$operation>::deserialize(self.operation)?.perform(desk)?;
                    return Ok(serde_json::to_value(reply)?);
                })+
            };
        }
        if !self.is_about(desk) {
            return Err(desk.refuse(&self.name, format!("an agent works only on {}", desk.scope)));
        }
        offer!(Status, Why, Explain, Show, Render, ReadInbox, Tasks, Questions, Contradictions);
        offer!(OwnedTickets, WaveTickets, GetRerun, GetProof, GetAdjudications, ReadSignals);
        offer!(
            Post,
            Claim,
            Propose,
            Act,
            Ask,
            PostTicket,
            ResolveTicket,
            OpenContradiction,
            MoveContradiction
        );
        Err(desk.refuse(&self.name, "only the operator may do this".into()))
    }

    fn is_about(&self, desk: &Desk) -> bool {
        let Address { project, lane, run, dry_run, wave } = &self.address;
        let own = &desk.plan.lane;
        let agrees = |named: &Option<String>, own: &str| {
            named.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(own))
        };
        agrees(project, &own.project)
            && agrees(lane, &own.name)
            && agrees(run, own.adhoc_run_id.as_deref().unwrap_or_default())
            && wave.is_none_or(|wave| wave == desk.scope.wave)
            && !dry_run
    }
}

/// This process's way to a workspace's waves.
#[derive(Debug)]
pub struct Client {
    repo: Repo,
    route: Route,
    /// The jobs that this process is part of, in any workspace, nearest first.
    enclosing: Vec<Job>,
}

#[derive(Debug)]
enum Route {
    Direct(Caller),
    Mailbox(PathBuf),
}

impl Client {
    /// Finds out who this process is. `mailbox` is the value of `WAVE_MAILBOX`, which is needed
    /// where a sandbox hides the process's ancestors. Unsetting it does not make an operator.
    pub fn new(repo: Repo, mailbox: Option<&Path>) -> Self {
        let jobs = repo.jobs_dir();
        let enclosing: Vec<_> = wave_supervisor::enclosing_jobs().collect();
        let own = enclosing.iter().find(|job| job.dir().starts_with(&jobs));
        let route = match (own, mailbox.filter(|mailbox| mailbox.starts_with(&jobs))) {
            (Some(job), _) if job.spec().is_ok_and(|spec| !spec.mailbox) => {
                Route::Direct(Caller::Check)
            }
            (Some(job), _) => Route::Mailbox(job.mailbox_dir()),
            (None, Some(mailbox)) => Route::Mailbox(mailbox.into()),
            (None, None) => Route::Direct(Caller::Operator),
        };
        Self { repo, route, enclosing }
    }

    /// The same, except that an agent's worktree stands for the workspace that launched the agent.
    /// This is for a process that an agent's runtime starts there with none of its variables.
    pub fn at_home(self) -> Result<Self> {
        let works_here =
            |spec: &JobSpec| spec.cwd.canonicalize().is_ok_and(|it| it == self.repo.root());
        let mut specs = self.enclosing.iter().filter_map(|job| job.spec().ok());
        match specs.find(works_here).and_then(|mut spec| spec.env.remove("WAVE_REPO_ROOT")) {
            Some(root) => Ok(Self::new(Repo::at(root.as_ref())?, None)),
            None => Ok(self),
        }
    }

    /// The workspace.
    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    /// Whether this process belongs to one of the workspace's agents.
    pub fn is_agent(&self) -> bool {
        self.mailbox().is_some()
    }

    /// The way to the watcher, if this process belongs to an agent.
    pub(crate) fn mailbox(&self) -> Option<&Path> {
        match &self.route {
            Route::Mailbox(mailbox) => Some(mailbox),
            Route::Direct(_) => None,
        }
    }

    /// Performs an operation on the wave at `address`.
    pub fn call<O: Operation>(&self, address: &Address, operation: O) -> Result<O::Reply> {
        match &self.route {
            Route::Direct(caller) => {
                let open = if O::NEEDS_WAVE { Desk::open } else { Desk::open_lane };
                let mut desk = open(&self.repo, address, caller.clone(), O::MODE)?;
                if *caller == Caller::Check && O::MODE == Mode::Write {
                    return Err(desk.refuse(O::NAME, "a check may only read".into()));
                }
                operation.perform(&mut desk)
            }
            Route::Mailbox(mailbox) => {
                let operation = serde_json::to_value(operation)?;
                send(
                    mailbox,
                    &Request { name: O::NAME.into(), address: address.clone(), operation },
                )
            }
        }
    }

    /// The workspace, for a command that only its operator may run. An agent's try is logged.
    pub fn as_operator(&self, command: &str) -> Result<&Repo> {
        match &self.route {
            Route::Direct(Caller::Operator) => return Ok(&self.repo),
            Route::Direct(_) => {}
            Route::Mailbox(mailbox) => {
                let request = Request {
                    name: command.into(),
                    address: Address::default(),
                    operation: Value::Null,
                };
                send::<Value>(mailbox, &request)?;
            }
        }
        bail!("{command} is refused: only the operator may do this")
    }
}

fn send<T: DeserializeOwned>(mailbox: &Path, request: &Request) -> Result<T> {
    exchange(mailbox, &serde_json::to_vec(request)?)
}

/// Sends the watcher a request, and returns its answer or its refusal.
pub(crate) fn exchange<T: DeserializeOwned>(mailbox: &Path, request: &[u8]) -> Result<T> {
    let reply = mailbox::send(mailbox, &mailbox::fresh_key(), request)?;
    let reply: Result<T, String> =
        serde_json::from_slice(&reply).context("the watcher's reply is damaged")?;
    reply.map_err(crate::remote::refusal)
}

fn fresh_id(kind: Kind) -> String {
    format!("coord-{kind}-{:012x}", fastrand::u64(..1 << 48))
}

/// How the ids of `wave`'s own records begin.
const RESERVED_PREFIXES: [&str; 7] =
    ["wave-", "assignment:", "repair-wave-", "escalation-", "route-", "policy-", "triage-"];

/// Checks an id that the caller chose.
fn chosen_id(id: Option<String>) -> Result<Option<String>> {
    let Some(id) = id.as_deref().map(str::trim) else { return Ok(None) };
    let is_word = !id.contains(|c: char| c.is_whitespace() || c.is_control());
    ensure!(is_word && (1..=200).contains(&id.len()), "--id must be one word of at most 200 bytes");
    let is_reserved = RESERVED_PREFIXES.iter().any(|it| id.starts_with(it));
    ensure!(!is_reserved, "the id {id} has a prefix that only the launcher uses");
    Ok(Some(id.into()))
}
