//! Records as tasks: listing them and acting on them.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use wave_engine::status::Task;
use wave_engine::{Action, Coordination, Deed, Event, Kind, Record, RerunRequest};
use wave_store::Selection;

use super::Operation;
use super::questions::HUMAN_OPERATOR;
use crate::desk::{Caller, Desk, Mode};
use crate::now;

/// Lists the wave's tasks, oldest first.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tasks {
    /// Only those that this agent wrote or is named in.
    pub agent: Option<String>,
    /// Only this one, which must exist.
    pub id: Option<String>,
}

impl Operation for Tasks {
    const NAME: &'static str = "control task list";
    const MODE: Mode = Mode::Read;
    type Reply = Vec<Task>;

    fn perform(self, desk: &mut Desk) -> Result<Vec<Task>> {
        let mut records = match &self.id {
            Some(id) => vec![desk.find(id)?],
            None => desk.store.records(&desk.scope, Selection::All)?,
        };
        records.retain(|it| {
            it.is_task() && self.agent.as_ref().is_none_or(|agent| it.involves(agent))
        });
        ensure!(self.id.is_none() || !records.is_empty(), "that record is not a task");
        records.sort_by(|a, b| (a.created_at, &a.id).cmp(&(b.created_at, &b.id)));
        Ok(records.iter().map(|record| Task::of(record, now())).collect())
    }
}

/// Takes an action on a record. It answers with every record written, the main one first.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the flags of `wave control task act`")]
pub struct Act {
    pub action: Action,
    pub id: String,
    pub summary: Option<String>,
    pub detail: Option<String>,
    pub to: Option<String>,
    pub response: Option<String>,
    pub agent: Option<String>,
    pub operator: Option<String>,
    /// An answer may replace an earlier one.
    #[serde(default)]
    pub overwrite: bool,
}

impl Operation for Act {
    const NAME: &'static str = "control task act";
    const MODE: Mode = Mode::Write;
    type Reply = Vec<Record>;

    fn perform(self, desk: &mut Desk) -> Result<Vec<Record>> {
        let by = match self.action {
            Action::Answer => self.operator.clone().unwrap_or(HUMAN_OPERATOR.into()),
            _ => desk.author(Self::NAME, self.agent.as_deref())?,
        };
        let mut was_blocking = false;
        let written = desk.write(|desk| {
            let subject = desk.find(&self.id)?;
            if subject.id.starts_with("assignment:")
                && let Some(request) = subject.depends_on.first()
            {
                bail!("{} only says who has {request}; act on that request", subject.id);
            }
            self.authorise(desk, &subject)?;
            was_blocking = subject.blocks();
            let deed = Deed {
                action: self.action,
                by: &by,
                is_operator: desk.caller == Caller::Operator,
                summary: self.summary.as_deref(),
                detail: self.detail.as_deref(),
                argument: self.argument(desk, &subject)?,
                fresh_id: self.fresh_id(desk, &subject)?,
                now: now(),
            };
            let open: Coordination =
                desk.store.records(&desk.scope, Selection::Open)?.into_iter().collect();
            let records = deed.apply(&subject, &open);
            records.first().map_or(Ok(()), crate::desk::check_size).map(|()| records)
        })?;
        if self.action == Action::Answer && was_blocking {
            rerun_asker(desk, &written[0], &by)?;
        }
        Ok(written)
    }
}

impl Act {
    /// The action with none of its options.
    pub fn new(action: Action, id: &str) -> Self {
        let (summary, detail, to, response, agent, operator) = Default::default();
        Self {
            action,
            id: id.into(),
            summary,
            detail,
            to,
            response,
            agent,
            operator,
            overwrite: false,
        }
    }

    fn authorise(&self, desk: &mut Desk, subject: &Record) -> Result<()> {
        let Caller::Agent { id, .. } = &desk.caller else { return Ok(()) };
        let reason = match self.action {
            Action::Answer | Action::ResolvePolicy => "only the operator may do this".into(),
            _ if !subject.is_open() => {
                format!("it is {}, and only the operator may change that", subject.status)
            }
            _ if subject.answers_to(id) => return Ok(()),
            _ => format!("{id} is neither its author nor its assignee"),
        };
        Err(desk.refuse(&format!("{} of {}", self.action, subject.id), reason))
    }

    /// An earlier escalation is never overwritten: it has its own author, and perhaps an answer.
    fn fresh_id(&self, desk: &Desk, subject: &Record) -> Result<String> {
        let first = format!("escalation-{}", subject.id);
        Ok(match self.action {
            Action::Reassign => super::fresh_id(Kind::Request),
            Action::Escalate => match desk.store.record(&desk.scope, &first)? {
                None => first,
                Some(earlier) if earlier.is_open() => {
                    bail!("{first} is waiting for a person already")
                }
                Some(_) => super::fresh_id(Kind::HumanEscalation),
            },
            _ => super::fresh_id(Kind::ResolvedByPolicy),
        })
    }

    fn argument<'a>(&'a self, desk: &Desk, subject: &Record) -> Result<&'a str> {
        let given =
            |value: &'a Option<String>| value.as_deref().map(str::trim).filter(|it| !it.is_empty());
        match self.action {
            Action::Reassign => {
                let to = given(&self.to).context("reassign needs --to")?;
                desk.agent(to).map(|_| to)
            }
            Action::Answer => {
                let response = given(&self.response).context("an answer needs --response")?;
                ensure!(
                    subject.kind.is_human(),
                    "{} is a {}, not a question to a person",
                    subject.id,
                    subject.kind
                );
                if let Some(earlier) = subject.answer.as_ref().filter(|_| !self.overwrite) {
                    bail!(
                        "{} has answered {} already; --force replaces that answer",
                        earlier.operator,
                        subject.id
                    );
                }
                Ok(response)
            }
            _ => Ok(""),
        }
    }
}

/// An agent that has stopped learns of an answer only by running again, so it joins the
/// active rerun request, or a new one.
fn rerun_asker(desk: &mut Desk, question: &Record, by: &str) -> Result<()> {
    let state = desk.store.state(&desk.scope)?;
    let is_attempt_running = state.open_attempt().is_some() && desk.launcher_is_alive();
    let has_finished = |id: &&str| state.runs_of(id).last().is_some_and(|run| run.end.is_some());
    let askers = question.target_agents().chain([question.agent_id.as_str()]);
    let askers = askers.filter(|id| desk.plan.wave.agent(id).is_some());
    let askers: Vec<_> = askers.filter(|id| !is_attempt_running || has_finished(id)).collect();
    if state.is_completed() || askers.is_empty() {
        return Ok(());
    }
    let fresh = || RerunRequest {
        reason: Some(format!("{} was answered", question.id)),
        ..RerunRequest::new(desk.scope.wave, by, now())
    };
    let mut request = state.rerun.unwrap_or_else(fresh);
    askers.into_iter().for_each(|asker| request.include(asker));
    desk.record(&[Event::RerunRequested(Box::new(request))])
}

impl Desk {
    pub(super) fn find(&self, id: &str) -> Result<Record> {
        let record = self.store.record(&self.scope, id.trim())?;
        record.with_context(|| {
            format!(
                "wave {} has no record {id:?}; `wave control task list` shows the ids",
                self.scope.wave
            )
        })
    }
}
