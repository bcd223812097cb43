//! The human queue. Its entries are the questions and escalations among the records.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use wave_engine::{Answer, Declared, Kind, OPERATOR, Priority, Record, Time};
use wave_plan::Lane;

use super::Operation;
use crate::desk::{Caller, Desk, Mode};
use crate::now;

/// Who answers, unless they give a name.
pub(super) const HUMAN_OPERATOR: &str = "human-operator";

/// An entry of the queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "docs/reference/formats.md describes the format")]
pub struct Question {
    pub id: String,
    pub project: Option<String>,
    pub created_at: Time,
    pub updated_at: Time,
    pub lane: String,
    pub wave: u32,
    pub agent_id: String,
    pub orchestrator_id: Option<String>,
    pub status: QuestionStatus,
    pub question: String,
    #[serde(default)]
    pub context: String,
    pub response: Option<Answer>,
    /// The entry's file, from the workspace root.
    #[serde(rename = "__filePath", default)]
    pub file_path: String,
}

/// Whether a question still waits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum QuestionStatus {
    /// It does.
    Pending,
    /// It was answered, or closed in another way.
    Answered,
}

impl Question {
    pub(crate) fn of(lane: &Lane, record: &Record) -> Self {
        // An id is one word, but may be any word.
        let file =
            record.id.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_");
        Self {
            id: record.id.clone(),
            project: Some(lane.project.clone()),
            created_at: record.created_at,
            updated_at: record.updated_at,
            lane: record.lane.clone(),
            wave: record.wave,
            agent_id: record.target_agents().next().unwrap_or(&record.agent_id).into(),
            orchestrator_id: record.orchestrator_id.clone(),
            status: if record.is_open() {
                QuestionStatus::Pending
            } else {
                QuestionStatus::Answered
            },
            question: record.summary.clone(),
            context: record.detail.clone(),
            response: record.answer.clone(),
            file_path: format!(
                "{}/feedback/requests/{file}.json",
                lane.paths.orchestrator_dir.trim_end_matches('/')
            ),
        }
    }

    /// The record that stands for this entry.
    pub(crate) fn into_record(self) -> Record {
        let blank =
            Record::new(self.id, Kind::HumanFeedback, &self.lane, self.wave, self.created_at);
        Record {
            targets: vec![format!("agent:{}", self.agent_id)],
            agent_id: self.agent_id,
            status: match self.status {
                QuestionStatus::Pending => wave_engine::Status::Open,
                QuestionStatus::Answered => wave_engine::Status::Resolved,
            },
            priority: Priority::High,
            updated_at: self.updated_at,
            summary: self.question,
            detail: self.context,
            source: "agent".into(),
            orchestrator_id: self.orchestrator_id,
            answer: self.response,
            ..blank
        }
    }
}

/// Asks a person.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "the fields are the flags of `wave feedback ask`")]
pub struct Ask {
    pub agent: Option<String>,
    pub question: String,
    pub context: String,
    pub orchestrator_id: Option<String>,
    pub declared: Declared,
}

impl Operation for Ask {
    const NAME: &'static str = "feedback ask";
    const MODE: Mode = Mode::Write;
    type Reply = Question;

    fn perform(self, desk: &mut Desk) -> Result<Question> {
        ensure!(!self.question.trim().is_empty(), "the question must not be empty");
        let (agent_id, now) = (desk.author(Self::NAME, self.agent.as_deref())?, now());
        let (lane, wave) = (desk.plan.lane.name.clone(), desk.scope.wave);
        let digits: String = now.to_string().chars().filter(char::is_ascii_digit).collect();
        let asker: String = agent_id
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
            .take(48)
            .collect();
        let entry = Question {
            id: format!("{digits}-{lane}-w{wave}-{asker}-{:06x}", fastrand::u32(..1 << 24)),
            project: None,
            created_at: now,
            updated_at: now,
            lane,
            wave,
            agent_id,
            orchestrator_id: self.orchestrator_id,
            status: QuestionStatus::Pending,
            question: self.question.trim().into(),
            context: self.context.trim().into(),
            response: None,
            file_path: String::new(),
        };
        let mut record = Record { declared: self.declared, ..entry.into_record() };
        if desk.caller == Caller::Operator {
            record.source = OPERATOR.into();
        }
        let written = desk.write(|_| Ok(vec![record.clone()]))?;
        Ok(Question::of(&desk.plan.lane, written.first().context("nothing was written")?))
    }
}

/// Lists the questions of every wave of the lane, oldest first.
#[derive(Debug, Serialize, Deserialize)]
pub struct Questions;

impl Operation for Questions {
    const NAME: &'static str = "feedback list";
    const MODE: Mode = Mode::Read;
    const NEEDS_WAVE: bool = false;
    type Reply = Vec<Question>;

    fn perform(self, desk: &mut Desk) -> Result<Vec<Question>> {
        let records = desk.store.questions(&desk.scope.lane)?;
        let mut questions: Vec<_> =
            records.iter().map(|it| Question::of(&desk.plan.lane, it)).collect();
        questions.sort_by(|a, b| (a.created_at, &a.id).cmp(&(b.created_at, &b.id)));
        Ok(questions)
    }
}
