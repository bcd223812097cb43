//! Which signal a wave or an agent has. This reads no files.

use serde_json::json;
use wave_engine::status::{AgentState, Inquiry, LogicalAgent, Phase, Task, WaveStatus, status};
use wave_engine::{OutcomeKind, Record, Situation, clip};

use super::{SignalState, Subject, Word};
use crate::now;

/// How many of the newest tasks that do not block are looked at.
pub(super) const OTHER_TASKS: usize = 100;

/// All that the signals of one wave are made from.
pub(super) struct Circumstances<'a> {
    situation: Situation<'a>,
    pub(super) status: WaveStatus,
    /// The open tasks that ask for something.
    pending: Vec<&'a Record>,
    /// A submitted run will take the wave up again.
    is_queued: bool,
}

/// A signal's word, its status and its reason.
type Verdict = (Word, &'static str, String);

impl<'a> Circumstances<'a> {
    pub(super) fn new(situation: Situation<'a>, launcher_is_alive: bool, is_queued: bool) -> Self {
        let tasks = situation.coordination.records().filter(|record| record.is_task());
        let (mut pending, mut others): (Vec<_>, Vec<_>) = tasks.partition(|task| task.blocks());
        // Callers read different amounts of history, and must all come to the same signal.
        let by_age = |a: &&Record, b: &&Record| (a.created_at, &a.id).cmp(&(b.created_at, &b.id));
        others.sort_by(by_age);
        pending.extend(others.into_iter().rev().take(OTHER_TASKS));
        pending.retain(|task| task.is_open() && task.kind.is_edge() && !task.is_seed());
        pending.sort_by(by_age);
        let status = status(situation, Inquiry { agent: None, launcher_is_alive, now: now() });
        Self { situation, status, pending, is_queued }
    }

    /// The questions that a person has answered since the latest attempt began.
    pub(super) fn answers(&self) -> Vec<&'a Record> {
        let began = self.situation.state.attempts.last().map(|attempt| attempt.started.at);
        let is_fresh = |record: &&Record| {
            record.answer.as_ref().is_some_and(|it| Some(it.answered_at) > began)
        };
        let records = self.situation.coordination.records();
        records.filter(|record| record.kind.is_human()).filter(is_fresh).collect()
    }

    pub(super) fn is_stalled(&self) -> bool {
        let kind = self.status.outcome.as_ref().map(|outcome| outcome.kind);
        kind == Some(OutcomeKind::Blocked) && !self.is_queued
    }

    pub(super) fn of_wave(&self, answered: Vec<String>) -> SignalState {
        let WaveStatus { blocking_edge, logical_agents, .. } = &self.status;
        let held = if blocking_edge.is_some() { "blocked" } else { "running" };
        let detail = blocking_edge.as_ref().map(|edge| edge.detail.clone());
        let is_running = self.status.active_attempt.is_some();
        let is_due = !is_running && logical_agents.iter().any(|agent| agent.selected_for_rerun);
        let verdict =
            self.attention(&self.pending, &answered, held).unwrap_or_else(|| match detail {
                _ if is_due => (Word::ResumeReady, "running", "agents are due to run again".into()),
                Some(detail) => (Word::Waiting, "blocked", detail),
                None if is_running => (Word::Waiting, "running", "an attempt is running".into()),
                None => (Word::Stable, "running", "nothing needs attention".into()),
            });
        let awaited = blocking_edge.as_ref().and_then(|edge| edge.agent_id.as_ref());
        let is_target = |agent: &&LogicalAgent| {
            let is_selected = if is_running {
                agent.selected_for_active_attempt
            } else {
                agent.selected_for_rerun
            };
            is_selected || awaited == Some(&agent.agent_id)
        };
        let targets = logical_agents.iter().filter(is_target).map(|agent| agent.agent_id.clone());
        let subject = Subject::Wave {
            selection_source: self.status.selection_source.clone(),
            target_agent_ids: targets.collect(),
        };
        self.state(verdict, &self.pending, answered, subject)
    }

    pub(super) fn of_agent(&self, agent: &LogicalAgent, answered: Vec<String>) -> SignalState {
        let id = agent.agent_id.as_str();
        let is_own = |task: &&Record| {
            task.involves(id) || task.assignments().any(|it| it.assignee() == Some(id))
        };
        let pending: Vec<_> = self.pending.iter().copied().filter(is_own).collect();
        let verdict = self.attention(&pending, &answered, "running").unwrap_or_else(|| {
            let is_due = agent.selected_for_rerun && self.status.active_attempt.is_none();
            let (word, status) = match agent.state {
                _ if is_due => (Word::ResumeReady, "running"),
                AgentState::NeedsRerun => (Word::Failed, "failed"),
                AgentState::Working => (Word::Waiting, "running"),
                AgentState::Blocked => (Word::Waiting, "blocked"),
                _ => (Word::Stable, "waiting"),
            };
            (
                word,
                status,
                agent.reason.clone().unwrap_or_else(|| format!("{id} is {}", agent.state)),
            )
        });
        let subject = Subject::Agent {
            logical_state: agent.state,
            selected_for_rerun: agent.selected_for_rerun,
            selected_for_active_attempt: agent.selected_for_active_attempt,
            pending_coordination_action: pending.first().map(|record| {
                let Task { task_id, task_type, state, title, .. } = Task::of(record, now());
                json!({ "taskId": task_id, "taskType": task_type, "state": state, "title": clip(&title, 240) })
            }),
        };
        let mut state = self.state(verdict, &pending, answered, subject);
        state.blocking.take_if(|edge| edge.agent_id.as_deref() != Some(id));
        SignalState { kind: "agent-signal".into(), agent_id: Some(id.into()), ..state }
    }

    /// The rules that the wave and its agents share, which come before their own.
    fn attention(
        &self,
        pending: &[&Record],
        answered: &[String],
        held: &'static str,
    ) -> Option<Verdict> {
        let failure = self.status.outcome.as_ref().and_then(|outcome| outcome.failures.first());
        Some(match (self.status.phase, questions(pending).next(), answered.first()) {
            (Phase::Completed, ..) => (Word::Completed, "completed", "every gate passed".into()),
            (Phase::Failed, ..) if self.is_queued => {
                (Word::ResumeReady, "running", "a submitted run will launch the wave again".into())
            }
            (Phase::Failed, ..) => {
                (Word::Failed, "failed", failure.map(|it| it.detail.clone()).unwrap_or_default())
            }
            (Phase::Interrupted, ..) => {
                (Word::Failed, "failed", "the launcher is gone; a new launch goes on".into())
            }
            (_, Some(question), _) => (Word::FeedbackRequested, "blocked", question.title().into()),
            (_, _, Some(id)) => (Word::FeedbackAnswered, "running", format!("{id} was answered")),
            _ => (Word::CoordinationAction, held, pending.first()?.title().into()),
        })
    }

    fn state(
        &self,
        (signal, status, reason): Verdict,
        pending: &[&Record],
        answered: Vec<String>,
        subject: Subject,
    ) -> SignalState {
        SignalState {
            kind: "wave-signal".into(),
            lane: self.status.lane.clone(),
            wave: self.status.wave,
            agent_id: None,
            status: status.into(),
            phase: self.status.phase,
            signal,
            reason: clip(&reason, 240),
            attempt: self.status.attempt,
            blocking: self.status.blocking_edge.clone(),
            open_feedback_request_ids: questions(pending).map(|it| it.id.clone()).collect(),
            answered_feedback_request_ids: answered,
            pending_task_ids: pending.iter().map(|task| task.id.clone()).collect(),
            subject,
        }
    }
}

/// A question that has been downgraded no longer waits for a person.
fn questions<'a>(pending: &[&'a Record]) -> impl Iterator<Item = &'a Record> {
    pending.iter().copied().filter(|task| task.kind.is_human() && task.blocks())
}
