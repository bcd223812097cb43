//! Whether a review holds up the run. It is read from the questions, which are indexed, so that
//! a status need not go through the lane's whole history.

use anyhow::Result;
use wave_engine::{Record, Status};

use super::panel::{self, Choice};
use super::{docs, inquiry};
use crate::desk::Desk;

/// The question that keeps the run from going past the desk's wave if that `is_closed`, and
/// otherwise from reaching it. It is open, or its answer was to abort.
pub(crate) fn question(desk: &Desk, is_closed: bool) -> Result<Option<Record>> {
    let (lane, wave) = (&desk.plan.lane, desk.scope.wave);
    let mut prefixes = Vec::from_iter(panel::is_on(lane).then_some(panel::QUESTIONS));
    // A gap holds up only the run's end.
    if is_closed && !lane.docs_orchestrator.active_tasks().is_empty() {
        prefixes.push(docs::QUESTIONS);
    }
    if prefixes.is_empty() {
        return Ok(None);
    }
    let is_ours = |it: &Record| prefixes.iter().any(|prefix| inquiry::is_of(prefix, it));
    let questions = desk.store.questions(&desk.scope.lane)?.into_iter().filter(is_ours);
    let latest = questions.max_by_key(|it| it.created_at);
    let is_in_the_way = |it: &Record| if is_closed { it.wave == wave } else { it.wave < wave };
    Ok(latest.filter(is_in_the_way).filter(|it| it.is_open() || is_abort(it)))
}

fn is_abort(question: &Record) -> bool {
    let choice = question.answer.as_ref().and_then(inquiry::read);
    question.status != Status::Superseded && matches!(choice, Some((Choice::Abort, _)))
}
