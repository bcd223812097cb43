//! Why a wave has not closed, and what to do about it.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use wave_engine::status::{Phase, phase};
use wave_engine::{Delivery, Failure, Gate, Kind, Outcome, RunPlan, Situation, WaveState, gates};
use wave_plan::Wave;
use wave_store::{Scope, Selection, Store};

use super::Operation;
use super::remedies::{answer_command, launch_from, next_launch, remedy};
use crate::desk::{Desk, Mode};
use crate::layout::Layout;
use crate::review::hold;

/// Explains the wave.
#[derive(Debug, Serialize, Deserialize)]
pub struct Why;

/// Where a wave stands, what is in its way, and what moves it on.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    /// The lane.
    pub lane: String,
    /// The wave.
    pub wave: u32,
    /// The part of its life that it is in.
    pub phase: Phase,
    /// The exit code of its latest launch, if that has ended.
    pub exit_code: Option<u8>,
    /// One sentence.
    pub headline: String,
    /// What is in the way, most important first.
    pub causes: Vec<Cause>,
    /// The command that goes on from here.
    pub next: Option<String>,
}

/// One thing in a wave's way.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cause {
    /// What it is.
    #[serde(flatten)]
    pub failure: Failure,
    /// The log that tells more, from the workspace root.
    pub log_path: Option<String>,
    /// The command that clears it, where running the agent again will not.
    pub remedy: Option<String>,
}

impl Operation for Why {
    const NAME: &'static str = "why";
    const MODE: Mode = Mode::Read;
    type Reply = Explanation;

    fn perform(self, desk: &mut Desk) -> Result<Explanation> {
        let snapshot = desk.snapshot(&[Selection::Blocking])?;
        Explanation::at(desk, snapshot.situation(&desk.plan))
    }
}

impl Explanation {
    /// That of the desk's wave, which a review or an earlier wave may hold back.
    pub(crate) fn at(desk: &Desk, situation: Situation<'_>) -> Result<Self> {
        if let Some(held) = Self::under_review(desk, situation)? {
            return Ok(held);
        }
        let own = Self::of(situation, desk.launcher_is_alive());
        let Some(next) = own.next.clone() else { return Ok(own) };
        Ok(Self::held_back(&desk.store, &desk.scope, &desk.plan, next)?.unwrap_or(own))
    }

    pub(crate) fn of(situation: Situation<'_>, launcher_is_alive: bool) -> Self {
        let phase = phase(situation, launcher_is_alive);
        let (plan, state) = (situation.plan, situation.state);
        let causes: Vec<_> =
            failures(situation).into_iter().map(|it| Cause::of(situation, it)).collect();
        Self {
            lane: plan.lane.name.clone(),
            wave: plan.wave.number,
            phase,
            exit_code: state.outcome().map(Outcome::exit_code),
            headline: format!(
                "Wave {} {}.",
                plan.wave.number,
                headline(situation, phase, causes.is_empty())
            ),
            causes,
            next: next_launch(situation, launcher_is_alive),
        }
    }

    /// Why the run does not go on, if a review is the reason. Reviews come between the waves.
    pub(super) fn under_review(desk: &Desk, situation: Situation<'_>) -> Result<Option<Self>> {
        let state = situation.state;
        let is_closed = state.is_done();
        if !is_closed && state.launch.is_some() {
            return Ok(None);
        }
        let Some(question) = hold::question(desk, is_closed)? else { return Ok(None) };
        let (wave, reviewed) = (desk.scope.wave, question.wave);
        let standing =
            if is_closed { "is closed, but the run cannot go on" } else { "cannot start" };
        let reason = match question.is_open() {
            true => "waits for your answer",
            false => "was answered with `abort`; the next launch asks again",
        };
        let cause = question.is_open().then(|| Cause {
            failure: Failure { evidence: question.detail.clone(), ..gates::unanswered(&question) },
            log_path: None,
            remedy: Some(answer_command(&desk.plan, reviewed, &question.id)),
        });
        let is_waiting = desk.launcher_is_alive();
        let options = state.launch.as_ref().map(|launch| &launch.options);
        Ok(Some(Self {
            headline: format!("Wave {wave} {standing}: the review of wave {reviewed} {reason}."),
            causes: Vec::from_iter(cause),
            next: (!is_waiting).then(|| launch_from(&desk.plan, options, "--auto-next")),
            ..Self::of(situation, is_waiting)
        }))
    }

    /// Why a wave may not start, if it may not: a hard blocker holds back every later wave, even
    /// one that came after its own wave had closed. `next` is the launch to try afterwards.
    pub(crate) fn held_back(
        store: &Store,
        scope: &Scope,
        plan: &RunPlan,
        next: String,
    ) -> Result<Option<Self>> {
        for number in store.blocked_waves(&scope.lane)?.into_iter().filter(|&it| it < scope.wave) {
            let records =
                store.records(&Scope { wave: number, ..scope.clone() }, Selection::Blocking)?;
            let earlier = Situation {
                plan: &RunPlan {
                    lane: plan.lane.clone(),
                    wave: Wave { number, ..Wave::default() },
                    ..RunPlan::default()
                },
                state: &WaveState::default(),
                coordination: &records.into_iter().collect(),
            };
            let blockers = gates::failures(earlier, &[Gate::BlockerBarrier]);
            if !blockers.is_empty() {
                return Ok(Some(Self {
                    lane: plan.lane.name.clone(),
                    wave: scope.wave,
                    phase: Phase::Blocked,
                    exit_code: None,
                    headline: format!(
                        "Wave {} cannot start while wave {number} has a blocker open.",
                        scope.wave
                    ),
                    causes: blockers
                        .into_iter()
                        .map(|blocker| Cause::of(earlier, blocker))
                        .collect(),
                    next: Some(next),
                }));
            }
        }
        Ok(None)
    }
}

/// Faults in the work stand as the last attempt found them. Records and contradictions are read
/// as they are now, since someone may have dealt with them.
fn failures(situation: Situation<'_>) -> Vec<Failure> {
    let state = situation.state;
    if state.is_completed() {
        return Vec::new();
    }
    let is_contradiction = |it: &Failure| it.status_code == "integration-contradiction-open";
    let ended = state.launch_attempts().iter().rfind(|attempt| !attempt.is_open());
    let faults = ended.into_iter().flat_map(|attempt| attempt.failures().to_vec());
    let is_approved = |it: &Failure| {
        it.status_code == "approval-needed"
            && !gates::failures(situation, &[Gate::Landing]).contains(it)
    };
    let faults =
        faults.filter(|it| !it.gate.is_barrier() && !is_contradiction(it) && !is_approved(it));
    let contradictions =
        gates::failures(situation, &[Gate::Integration]).into_iter().filter(is_contradiction);
    // Closing such a clarification would throw away the answer that its escalation asks for.
    let is_escalated = |failure: &Failure| {
        let mut escalations = situation.coordination.blocking(Kind::HumanEscalation);
        failure.record_id.as_ref().is_some_and(|id| escalations.any(|it| it.is_linked_to(id)))
    };
    let barriers = Gate::BARRIERS.into_iter().flat_map(|gate| gates::failures(situation, &[gate]));
    faults.chain(contradictions).chain(barriers.filter(|it| !is_escalated(it))).collect()
}

fn headline(situation: Situation<'_>, phase: Phase, is_clear: bool) -> String {
    let state = situation.state;
    let attempts = state.launch_attempts().len();
    let mut running: Vec<_> =
        state.running_agents().map(|run| run.start.agent_id.clone()).collect();
    running.extend(state.running_check().map(|run| format!("`{}`", run.start.check.command)));
    match phase {
        Phase::Planned => "has not been launched".into(),
        Phase::Completed if state.rerun.is_some() => {
            "is closed, and a rerun has been requested".into()
        }
        Phase::Completed => match &state.seal.delivery {
            Some(Delivery::LeftOnBranch { branch, .. }) => {
                format!("is closed: every gate passed, and its work is on the branch {branch}")
            }
            _ => "is closed: every gate passed".into(),
        },
        Phase::Failed => format!("failed after {attempts} attempt(s)"),
        Phase::Interrupted => {
            "was interrupted; a new launch keeps what is done and adopts what is running".into()
        }
        _ if state.is_under_way() && running.is_empty() => format!("is in attempt {attempts}"),
        _ if state.is_under_way() => {
            format!("is in attempt {attempts}, waiting for {}", running.join(", "))
        }
        _ if is_clear => "was blocked, and nothing is in its way any more".into(),
        _ => "is blocked".into(),
    }
}

impl Cause {
    pub(crate) fn of(situation: Situation<'_>, failure: Failure) -> Self {
        let (layout, state) = (Layout::of(situation.plan), situation.state);
        let log_path = failure.job.as_ref().and_then(|job| match failure.check {
            Some(_) => Some(layout.check_log(job)),
            None => {
                let agent = situation.wave().agent(failure.agent_id.as_ref()?)?;
                let run = state.runs_of(&agent.id).iter().find(|run| run.start.job == *job)?;
                Some(layout.log_of(state, agent, run))
            }
        });
        let remedy = remedy(situation, &failure);
        Self { failure, log_path, remedy }
    }
}
