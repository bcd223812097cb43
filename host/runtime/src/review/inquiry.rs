//! A question with set answers, which the launcher puts in the human queue.

use anyhow::Result;
use strum::VariantNames;
use wave_engine::{Answer, Kind, LAUNCHER, Priority, Record, Status};
use wave_store::Scope;

use crate::api::Question;
use crate::desk::{Caller, Desk};
use crate::{Address, Repo, now};

pub(crate) struct Inquiry {
    /// Each asking has this id, with a number after it.
    pub(crate) stem: String,
    pub(crate) question: String,
    pub(crate) context: String,
}

pub(crate) enum Standing<C> {
    Pending(Box<Question>),
    Answered { id: String, choice: C, operator: String },
}

impl Inquiry {
    /// Asks, unless the question is waiting or has its answer. One that was closed in any other
    /// way is asked again, and so is `spent`, whose answer has been acted on.
    pub(crate) fn pursue<C: std::str::FromStr + VariantNames>(
        &self,
        desk: &mut Desk,
        spent: Option<&str>,
    ) -> Result<Standing<C>> {
        let mut asked = Vec::new();
        let id = loop {
            let id = format!("{}-{}", self.stem, asked.len() + 1);
            match desk.store.record(&desk.scope, &id)? {
                Some(record) => asked.push(record),
                None => break id,
            }
        };
        if let Some(last) = asked.pop().filter(|it| Some(&*it.id) != spent) {
            if last.is_open() {
                return Ok(Standing::Pending(Question::of(&desk.plan.lane, &last).into()));
            }
            if let Some(answer) = last.answer {
                if let Some((choice, _)) = read(&answer) {
                    return Ok(Standing::Answered {
                        id: last.id,
                        choice,
                        operator: answer.operator,
                    });
                }
                tracing::warn!("the answer to {} is none of: {}", last.id, C::VARIANTS.join(", "));
            }
        }
        let record = Record {
            priority: Priority::High,
            summary: format!("{} Answer {}.", self.question, C::VARIANTS.join(" or ")),
            detail: self.context.clone(),
            ..Record::new(id, Kind::HumanFeedback, &desk.plan.lane.name, desk.scope.wave, now())
        };
        desk.write(|_| Ok(vec![record.clone()]))?;
        Ok(Standing::Pending(Question::of(&desk.plan.lane, &record).into()))
    }
}

impl Address {
    /// The command that answers one of this lane's questions, but for the answer itself.
    pub fn respond_command(&self, id: &str) -> String {
        let choices = [("project", &self.project), ("lane", &self.lane), ("run", &self.run)];
        let flag =
            |(name, value): (&str, &Option<String>)| Some(format!(" --{name} {}", value.as_ref()?));
        let flags: String = choices.into_iter().filter_map(flag).collect();
        format!("wave feedback respond{flags} --id {id} --response")
    }
}

/// An answer is one word, and perhaps a colon and a remark. A sentence that merely begins with the
/// word, like "proceed only if it is safe", is none.
pub(super) fn read<C: std::str::FromStr>(answer: &Answer) -> Option<(C, &str)> {
    let (word, remark) = answer.text.split_once(':').unwrap_or((&answer.text, ""));
    let word = word.trim().trim_end_matches(['.', '!']).to_lowercase();
    Some((word.parse().ok()?, remark.trim()))
}

/// Whether the launcher asked this for the review whose ids have this prefix.
pub(super) fn is_of(prefix: &str, question: &Record) -> bool {
    question.agent_id == LAUNCHER && question.id.starts_with(prefix)
}

/// Moves the launcher's questions whose ids have this prefix to `status`, where they are `chosen`.
pub(crate) fn retire(
    repo: &Repo,
    lane: &str,
    prefix: &str,
    status: Status,
    chosen: impl Fn(&Record) -> bool,
) -> Result<()> {
    let is_ours = |it: &&Record| is_of(prefix, it);
    let questions = repo.store()?.questions(lane)?;
    for record in questions.iter().filter(is_ours).filter(|it| it.status != status && chosen(it)) {
        let scope = Scope { lane: lane.into(), wave: record.wave };
        Desk::within_run(repo, scope, Caller::Launcher)?
            .write(|_| Ok(vec![record.moved_to(status, now())]))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::panel::Choice;

    #[test]
    fn only_the_word_itself_is_an_answer() {
        for (text, expected) in [
            ("proceed", Some((Choice::Proceed, ""))),
            (" Abort. ", Some((Choice::Abort, ""))),
            ("REVISE: keep it: short", Some((Choice::Revise, "keep it: short"))),
            ("proceed only if it is safe", None),
            ("proceed?", None),
            ("yes", None),
            ("", None),
        ] {
            let answer = Answer { operator: "op".into(), text: text.into(), answered_at: now() };
            assert_eq!(read(&answer), expected, "{text:?}");
        }
    }
}
