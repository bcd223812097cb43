//! The persona gate: who sits on a panel, what they are asked, and what their votes come to.

mod catalog;
mod prompts;
mod votes;

pub(crate) use catalog::{Persona, roster};
pub(crate) use prompts::{dissent, prompt, subject};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};
pub(crate) use votes::{Ballot, Panel};
use wave_engine::RunPlan;
use wave_plan::{Enforcement, Lane};

/// How the ids of the gate's questions begin.
pub(crate) const QUESTIONS: &str = "persona-gate-";

/// How a persona's agent id, job and slug begin. Those of a wave's own agents' runs cannot.
const PREFIX: &str = "persona-";

/// What the operator may do about a blocked verdict.
#[derive(Clone, Copy, Debug, PartialEq)]
#[derive(Serialize, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Choice {
    Proceed,
    Revise,
    Abort,
}

pub(crate) fn is_on(lane: &Lane) -> bool {
    lane.persona_gate_wave.enabled && lane.persona_gate_wave.mode != Enforcement::Off
}

/// Whether the gate comes after this wave.
pub(crate) fn follows(RunPlan { lane, wave, .. }: &RunPlan) -> bool {
    is_on(lane) && wave.role.as_ref() == Some(&lane.persona_gate_wave.after)
}

/// The name of a job, which is its agent's slug too. A try follows one that was interrupted.
pub(crate) fn job_name(persona: &Persona, sitting: u64, attempt: u32) -> String {
    format!("{PREFIX}{}_{sitting}_{attempt}", persona.name)
}

/// The agent id that goes with a job or a slug, if it is a persona's.
pub(crate) fn persona_of(job: &str) -> Option<&str> {
    job.split_once('_').map(|(id, _)| id).filter(|id| id.starts_with(PREFIX))
}
